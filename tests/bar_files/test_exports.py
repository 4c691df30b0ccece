"""Files in the shapes that sites and terminals export, with made-up numbers."""

import io
import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import xlsxwriter

from paperpace.bar_files import Selection, read_series
from paperpace.cli.convert import convert, parse_columns
from paperpace.errors import InputError
from paperpace.times import DAY
from paperpace_strategies.features.bars import BAR
from parts.markets import HEADER, MINUTE, csv_text, market

HOUR = 60 * MINUTE
MIDNIGHT = 1_704_844_800_000  # 10 January 2024
BARS = np.array(
    [
        (MIDNIGHT + n * DAY, 1200.5 + n, 1210.25 + n, 1190.75 + n, 1201.5 + n, 1_234_500 + 10 * n)
        for n in range(30)
    ],
    BAR,
)
HOURLY = market(60, period=HOUR, start=MIDNIGHT)
EUROPEAN = str.maketrans(",.;", ".,,")


@pytest.fixture
def read(tmp_path):
    def read(content, on_grid=False, **selection):
        path = tmp_path / "bars"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_series([path], 1, Selection(**selection), on_grid=on_grid)

    return read


def text(header, template, bars=BARS, zone=UTC):
    """Write bars by a template. `d` is the date, `e` the close's, `k` the volume in thousands."""
    rows = [header] if header else []
    for n, (t, o, h, low, c, v) in enumerate(bars.tolist()):
        d = datetime.fromtimestamp(t / 1000, zone)
        values = {
            "o": o,
            "h": h,
            "l": low,
            "c": c,
            "v": v,
            "k": v / 1000,
            "p": f"{o},{h},{low},{c}",
        }
        rows.append(template.format(n=n, t=t, d=d, e=d + timedelta(days=1), **values))
    return "\n".join(rows) + "\n"


def investing(header, date):
    template = f'"{date}";' + '"{c:,}";"{o:,}";"{h:,}";"{l:,}";"{k:,}K";"0.1%"'
    return f"\ufeff{header}\n" + text("", template, BARS[::-1]).translate(EUROPEAN)


def oanda(complete):
    candles = [
        {"complete": True, "volume": v, "time": t, "bid": dict.fromkeys("ohlc", "1")}
        | {"mid": dict(zip("ohlc", map(str, prices), strict=True))}
        for t, *prices, v in BARS.tolist()
    ]
    candles[-1]["complete"] = complete
    return json.dumps({"instrument": "EUR_USD", "candles": candles})


CLOSE_FIRST = "{c},{o},{h},{l},{v}"
EXPORTS = {
    "Investing.com": text(
        "Date,Price,Open,High,Low,Vol.,Change %", '"{d:%b %d, %Y}","{c:,}",{o},{h},{l},{k}K,1%'
    )
    + '"","Highest:1,239.25","Lowest:1,190.75","Difference:48.5","Average:1,216","Change %:2"\n',
    "in Spanish": investing("Fecha,Último,Apertura,Máximo,Mínimo,Vol.,% var.", "{d:%d,%m,%Y}"),
    "in French": investing("Date,Dernier,Ouv., Plus Haut,Plus Bas,Vol.,Var %", "{d:%d/%m/%Y}"),
    "in German": investing("Datum,Zuletzt,Eröffn.,Hoch,Tief,Vol.,+/- %", "{d:%d,%m,%Y}"),
    "in Turkish": investing("Tarih,Şimdi,Açılış,Yüksek,Düşük,Hac.,Fark %", "{d:%d,%m,%Y}"),  # noqa: RUF001
    "in Russian": text("Дата,Цена,Откр.,Макс.,Мин.,Объём", "{d:%F}," + CLOSE_FIRST).encode(
        "cp1251"
    ),
    "in Korean": text("날짜,종가,시가,고가,저가,거래량", "{d:%Y- %m- %d}," + CLOSE_FIRST).encode(
        "cp949"
    ),
    "in Japanese": text(
        "日付,終値,始値,高値,安値,出来高", "{d:%Y年%m月%d日}," + CLOSE_FIRST
    ).encode("cp932"),
    "NetEase": text(
        "日期,股票代码,名称,收盘价,最高价,最低价,开盘价,前收盘,成交量,成交金额",
        "{d:%F},'600000,银行,{c},{h},{l},{o},1,{v},2065110000",
    ).encode("gbk"),
    "TongDaXin": (
        "600000 银行 日线 不复权\n"
        + text(
            "  日期\t  开盘\t  最高\t  最低\t  收盘\t  成交量\t  成交额", "{d:%Y/%m/%d},{p},{v},9"
        )
        + "#数据来源:通达信\n"
    ).encode("gbk"),
    "MetaTrader 5 in UTF-16": text("", "{d:%Y.%m.%d},{p},{v},0").encode("utf-16"),
    "Nasdaq": text("Date,Close/Last,Volume,Open,High,Low", "{d:%m/%d/%Y},${c},{v},${o},${h},${l}"),
    "NSE": text(
        "Symbol,Date,Prev Close,Open Price,High Price,Low Price,Last Price,Close Price,"
        "Total Traded Quantity",
        'X,{d:%d-%b-%Y},1,{o},{h},{l},1,{c},"{v:,.0f}"',
    ).replace('"1,234,', '"12,34,'),
    "CoinMarketCap": text(
        "timeOpen;timeClose;timeHigh;name;open;high;low;close;volume;marketCap;timestamp",
        "{d:%FT%T.000Z};{d:%F}T23:59:59.999Z;{d:%FT%TZ};1;{o};{h};{l};{c};{v};9;{d:%F}T23:59:59.999Z",
    ),
    "CoinMarketCap's page": text(
        "Date,Open*,High,Low,Close**,Volume,Market Cap",
        '{d:%d-%b-%y},"${o:,} ",${h},${l},${c},"${v:,.0f} ",4514800000',
    ),
    "euros": text("Date;Open;High;Low;Close;Volume", "{d:%F};{o} €;{h} €;{l} €;{c} €;{k} k")
    .replace(".", ",")
    .encode("cp1252"),
    "Barchart": text("Time,Open,High,Low,Last,Change,Volume", "{d:%m/%d/%Y},{p},1,{v}")
    + '"Downloaded from Barchart.com as of 02-09-2024 09:00am CST"\n',
    "Databento": text(
        "ts_event,rtype,publisher_id,instrument_id,open,high,low,close,volume,symbol",
        "{t}000000,35,1,42,{p},{v},X",
    ),
    "Upbit": text(
        "market,candle_date_time_utc,candle_date_time_kst,opening_price,high_price,low_price,"
        "trade_price,timestamp,candle_acc_trade_price,candle_acc_trade_volume",
        "KRW-X,{d:%FT%T},{d:%F}T09:00:00,{p},1704844812345,9,{v}",
    ),
    "CoinDesk": text(
        "Date,Closing Price (USD),24h Open (USD),24h High (USD),24h Low (USD),Volume,Ticks",
        "{d:%F}," + CLOSE_FIRST + ",12{n:02}",
    ),
    "Alpha Vantage": text("date,1. open,2. high,3. low,4. close,5. volume", "{d:%F},{p},{v}"),
    "an unknown word for the date": text("Päivä,open,high,low,close,volume", "{d:%F},{p},{v}"),
    "OANDA": oanda(complete=True),
    "with a total": csv_text(BARS) + "Total,1,1,1,1,1\n",
    "timed by the last millisecond": text(HEADER, "{d:%F} 23:59:59.999,{p},{v}"),
    "timed by the last second": text(HEADER, "{d:%F} 23:59:59,{p},{v}"),
    "timed by the last microsecond": text(HEADER, "{d:%F} 23:59:59.999999,{p},{v}"),
    "timed by the close": text(f"close_{HEADER}", "{e:%F %T},{p},{v}"),
    "timed by both": text(f"close_time,bar_{HEADER}", "{e:%F %T},{d:%F %T},{p},{v}"),
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_each_export_gives_the_same_bars(read, kind):
    assert read(EXPORTS[kind]).bars.tolist() == BARS.tolist()


@pytest.mark.parametrize("scale", [1, 1000])
def test_unix_close_times_become_open_times(read, scale):
    closes = HOURLY.copy()
    closes["time"] = (closes["time"] + HOUR) * scale - 1
    series = read(csv_text(closes))
    assert series.bars.tolist() == HOURLY.tolist()
    assert "its times are closes" in series.notes[0]


@pytest.mark.parametrize(
    ("name", "zone"),
    [("Time (EET)", "Europe/Athens"), ("time_kst", "Asia/Seoul"), ("Date (UTC-3)", "Etc/GMT+3")],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_zone_in_the_header_is_applied_even_as_the_clocks_go_back(read, name, zone, order):
    bars = market(96, period=HOUR, start=1_729_900_800_000)  # From 26 October 2024.
    header = HEADER.replace("time", name)
    for time in ("{d:%F %T}", "{d}", "{t}"):
        content = text(header, time + ",{p},{v}", bars[::order], ZoneInfo(zone))
        assert read(content).bars.tolist() == bars.tolist()


NEXT = MIDNIGHT + 30 * DAY


@pytest.mark.parametrize(
    ("content", "count", "note"),
    [
        (csv_text(BARS)[:-12], 29, "last line, which is cut short"),
        (csv_text(BARS) + "17074", 30, "last line, which is cut short"),
        (csv_text(BARS) + f"{NEXT},1230,1240,1220,NaN,5\n", 30, "last bar, which is unfinished"),
        (csv_text(BARS) + f"{NEXT - 83_000},1230,1230,1230,1230,0\n", 30, "32: dropped a last bar"),
        (csv_text(BARS) + f"{NEXT},,,,,0\n", 30, "no prices: 1"),
        (oanda(complete=False), 29, "last bar, which is unfinished"),
        (EXPORTS["Barchart"], 30, "not bars: 1, the first being 'Downloaded"),
        (csv_text(BARS).replace("time", "Time (CST)"), 30, "is not known"),
        (EXPORTS["Barchart"], 30, "not used: 'Change'"),
    ],
    ids=range(9),
)
def test_what_is_dropped_is_said(read, content, count, note):
    series = read(content)
    assert series.bars.tolist() == BARS[:count].tolist()
    assert note in " ".join(series.notes)


@pytest.mark.parametrize(
    ("header", "template", "note"),
    [
        (HEADER, "{t},{p},-", "taken as 0: 30"),
        (f"{HEADER} MA", "{t},{p},1", "no volume column"),
        ("", "{t},{p}", "no volume column"),
    ],
)
def test_a_missing_volume_is_zero(read, header, template, note):
    series = read(text(header, template))
    assert series.bars.tolist() == [(*bar[:5], 0) for bar in BARS.tolist()]
    assert note in " ".join(series.notes)


@pytest.mark.parametrize("late", [[0], [7, 8], range(0, 59, 6)])
def test_a_bar_that_opens_late_keeps_its_time_but_is_replayed_in_its_place(read, late):
    bars = HOURLY.copy()
    bars["time"][late] += 5 * MINUTE
    series = read(csv_text(bars))
    assert (series.bars.tolist(), series.period) == (bars.tolist(), HOUR)
    assert f"open a little late: {len(late)}" in series.notes[0]
    assert read(csv_text(bars), on_grid=True).bars.tolist() == HOURLY.tolist()


def test_a_late_bar_may_not_share_its_place(read):
    bars = np.insert(HOURLY, 9, HOURLY[8])
    bars["time"][9] += 5 * MINUTE
    with pytest.raises(InputError, match="line 11: this bar is too soon after the one before"):
        read(csv_text(bars))


def test_a_workbook_keeps_every_digit_below_a_title_on_a_later_sheet(read):
    bars, content = BARS.copy(), io.BytesIO()
    for price in ("open", "high", "low", "close"):
        bars[price] = [float(f"{value}e-9") for value in bars[price]]
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        workbook.add_worksheet().write(0, 0, "About")
        workbook.add_worksheet()
        sheet = workbook.add_worksheet()
        sheet.write(1, 1, "Prices")
        sheet.write_row(3, 1, HEADER.split(","))
        for row, (time, *values) in enumerate(bars.tolist(), start=4):
            sheet.write_row(row, 1, [datetime(1970, 1, 1) + timedelta(milliseconds=time), *values])  # noqa: DTZ001
        sheet.write(35, 1, "Source: made up")
    assert read(content.getvalue()).bars.tolist() == bars.tolist()


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("a,b,c,d,e,f", "time=a,close=b,open=c,high=d,low=e,volume=f"),
        ('time,"Päätös, EUR",open,high,low,Määrä', "close=Päätös, EUR, volume=maara"),
        ("", "time=1,close=2,open=3,high=4,low=5,volume=6"),
    ],
)
def test_columns_may_be_named_or_numbered(tmp_path, header, columns):
    (tmp_path / "in.csv").write_text(text(header, "{t}," + CLOSE_FIRST))
    convert([tmp_path / "in.csv"], tmp_path / "out.csv", columns)
    assert (tmp_path / "out.csv").read_text() == csv_text(BARS)


def test_a_named_column_comes_before_a_known_one(read):
    content = text(f"{HEADER},Adj Close,Day", "1704844800,{o},{h},{l},1,{v},{c},{d:%F}")
    series = read(content, columns={"close": "Adj Close", "time": "Day"})
    assert series.bars.tolist() == BARS.tolist()


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("time", "name each once"),
        ("time=x", "no 'x' column among 'time, open"),
        ("tim=1", "none of"),
    ],
)
def test_a_mistake_in_the_columns_is_named(read, columns, cause):
    with pytest.raises(InputError, match=cause):
        read(csv_text(BARS), columns=parse_columns(columns))


def test_a_pipe_is_read_once():
    source, sink = os.pipe()
    os.write(sink, EXPORTS["Nasdaq"].encode())
    os.close(sink)
    assert read_series([Path(f"/dev/fd/{source}")], 1).bars.tolist() == BARS.tolist()
    os.close(source)
