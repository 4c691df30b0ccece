import bz2
import gzip
import io
import json
import lzma
import re
import subprocess
import sys
import zipfile
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from paperpace.bar_files import piece, plain, read_series, unpack
from paperpace.errors import InputError
from paperpace.times import DAY
from paperpace_strategies.features.bars import BAR
from parts.machine import shared
from parts.markets import HEADER, MINUTE, START, csv_text, market

HOUR = 60 * MINUTE
MIDNIGHT = 1_704_844_800_000  # 10 January 2024
BARS = market(30, period=4 * HOUR, start=MIDNIGHT)
DAILY = market(30, period=DAY, start=MIDNIGHT)
CLEAN = csv_text(BARS)
ROWS = CLEAN.splitlines()[1:]
LATER = MIDNIGHT + 30 * 4 * HOUR


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bars")

    def read(*contents, names=("0.csv", "1.csv"), at_least=1, on_grid=True):
        paths = [folder / name for name in names[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_series(paths, at_least, on_grid=on_grid)

    return read


def lines(*rows):
    return "\n".join(rows)


def rows(template, bars=BARS):
    """Write bars by a template. `d` is the date, `east` that at +08:00, `q` the quote volume."""
    written = []
    for n, (t, o, h, low, c, v) in enumerate(bars.tolist()):
        d = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=t)
        east = d.astimezone(timezone(timedelta(hours=8)))
        times = {"t": t, "s": t // 1000, "d": d, "east": east, "serial": t / DAY + 25569}
        values = {"o": o, "h": h, "l": low, "c": c, "v": v, "q": v * c, "p": f"{o},{h},{low},{c}"}
        written.append(template.format(n=n, **times, **values))
    return written


def text(header, template, bars=BARS):
    return lines(*filter(None, [header]), *rows(template, bars))


def array(template, envelope="@"):
    return envelope.replace("@", f"[{','.join(rows(template))}]").replace("'", '"')


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member)
    return content.getvalue()


def written(method, frame):
    content = io.BytesIO()
    getattr(frame, method)(content)
    return content.getvalue()


FRAME = pl.DataFrame(BARS)
DATED = FRAME.with_columns(pl.from_epoch("time", "ms").dt.cast_time_unit("ns"))
KEYED = {str(bar.pop("time")): bar for bar in FRAME.to_dicts()}
EUROPEAN = str.maketrans(",.", ".,")
CDD = "https://www.CryptoDataDownload.com\nunix,date,symbol,open,high,low,close"
MT5 = "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>"
YFINANCE = "Price,Adj Close,Close,High,Low,Open,Volume\nTicker" + ",7203.T" * 6 + "\nDate,,,,,,"

SAVED_AS = {
    "clean": CLEAN,
    "on Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "on an old Mac": CLEAN.replace("\n", "\r"),
    "with tabs": CLEAN.replace(",", "\t"),
    "with decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "with thousands": text(HEADER, '"{t:,}",{p},"{v:,}"'),
    "with thousands points": text(
        HEADER.replace(",", ";"), "{t:,};{o};{h};{l};{c};{v:,}"
    ).translate(EUROPEAN),
    "with thousands spaces": text(HEADER, "{t},{p},{v:_}").replace("_", "\N{NO-BREAK SPACE}"),
    "padded, in capitals": CLEAN.upper().replace(",", " , "),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "with a title and blank rows": lines("Prices, 2023", "", HEADER, "", *ROWS, ",,,,,", " ", ""),
    "with units": lines(HEADER, "ms,$,$,$,$,coins", *ROWS),
    "newest first": lines(HEADER, *ROWS[::-1]),
    "joined with cat": CLEAN + lines(HEADER, *ROWS[3:9]),
    "joined with cat, the first without a header": lines(*ROWS[:9], HEADER, *ROWS[9:]),
    "with a dated title": lines("Saved,2024-01-31,30,,,", HEADER, *ROWS),
    "with dated hours": text(HEADER, "{d:%Y%m%d%H},{p},{v}"),
    "with midnights beside the time": text(f"date,{HEADER}", "{d:%F} 00:00:00,{d:%T},{p},{v}"),
    "with other columns": lines(*(f"x,{','.join(r.split(',')[::-1])}," for r in (HEADER, *ROWS))),
    "by numpy": text(f"# {HEADER}", "{t:.18e},{p},{v:.18e}"),
    "by pandas, with its index": text(f",{HEADER}", "{n},{t}.0,{p},{v}"),
    "by pandas, without names": text(",0,1,2,3,4,5", "{n},{t},{p},{v}"),
    "by pandas, indexed by time": text(",open,high,low,close,volume", "{d},{p},{v}"),
    "with adorned names": text(
        "Open time,Open (USD),High (USD),Low (USD),Close (USD),Volume (USD),Close time",
        "{t},{p},{v},{t}9",
    ),
    "gzipped": gzip.compress(CLEAN.encode()),
    "with bzip2": bz2.compress(CLEAN.encode()),
    "with xz": lzma.compress(CLEAN.encode()),
    "zipped on a Mac": zipped(
        {
            "bars/": "",
            "bars/b.csv": csv_text(BARS[12:]),
            "bars/a.csv.gz": gzip.compress(csv_text(BARS[:15]).encode()),
            "bars/.DS_Store": b"\0\0\0\1",
            "__MACOSX/bars/._b.csv": b"\0\5\x16\7",
        }
    ),
}

KINDS = {
    "Binance dump": text("", "{t},{p},{v},{t},{q},9,1,1,0"),
    "Binance dump, from ms to µs": lines(
        *rows("{t},{p},{v},{t},{q},9,1,1,0")[:9], *rows("{t}000,{p},{v},{t},{q},9,1,1,0")[9:]
    ),
    "Kraken dump": text("", "{s},{p},{v},7"),
    "MetaTrader 4": text("", "{d:%Y.%m.%d},{d:%H:%M},{p},{v}"),
    "MetaTrader 5": text(MT5, "{d:%Y.%m.%d\t%H:%M:%S}\t{o}\t{h}\t{l}\t{c}\t{v}\t0\t2"),
    "MetaTrader 5 chart": text("", "{d:%Y.%m.%d %H:%M},{p},{v},0"),
    "MetaTrader 5 from Python": text(
        ",time,open,high,low,close,tick_volume,spread,real_volume", "{n},{d:%F %T},{p},{v},2,0"
    ),
    "MetaStock": text(
        "<TICKER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>",
        "X,{d:%Y%m%d},{d.hour}0000,{p},{v}",
    ),
    "TradingView": text(
        "time,open,high,low,close,Plot,Plot,Volume MA,Volume", "{s},{p},,NaN,1,{v}"
    ),
    "CryptoDataDownload, in two units": lines(
        f"{CDD},Volume ETH,Volume USD",
        *rows("{t},{d:%F %T},ETH/USD,{p},{v},{q}")[:9:-1],
        *rows("{s}.0,{d:%F %I-%p},ETH/USD,{p},{v},{q}")[9::-1],
    ),
    "CryptoDataDownload, mislabelled": text(
        f"{CDD},Volume ETH,Volume USD", "{s},{d:%F %T},ETHUSD,{p},{q},{v}"
    ),
    "CryptoDataDownload, from a spreadsheet": text(
        f"{CDD},Volume USD,Volume ETH", "{t:.5E},{d:%m/%d/%Y %H:%M},ETHUSD,{p},{q},{v}"
    ),
    "yfinance": text(YFINANCE, "{d},1,{c},{h},{l},{o},{v}"),
    "yfinance, flattened": text(
        "Date,Close_X,High_X,Low_X,Open_X,Volume_X", "{d},{c},{h},{l},{o},{v}"
    ),
    "Yahoo, with a holiday": lines(CLEAN, f"{LATER},null,null,null,null,null"),
    "freqtrade JSON": array("[{t},{p},{v}]"),
    "Feather": written("write_ipc", DATED.with_columns(pl.col("time").dt.replace_time_zone("UTC"))),
    "Parquet": written("write_parquet", FRAME.with_columns(tags=[1, 2])),
    "Parquet with an index": written("write_parquet", DATED.rename({"time": "__index_level_0__"})),
    "Coinbase Exchange": array("[{s},{l},{h},{o},{c},{v}]"),
    "Coinbase": array(
        "{{'start':'{s}','low':'{l}','high':'{h}','open':'{o}','close':'{c}','volume':'{v}'}}",
        "{'candles':@}",
    ),
    "Bitfinex": array("[{t},{o},{c},{h},{l},{v}]"),
    "Gate": array("['{s}','{q}','{c}','{h}','{l}','{o}','{v}','true']"),
    "OKX spot": array("['{t}',{p},{v},{q},{q},'1']", "{'code':'0','data':@}"),
    "OKX swap": array("['{t}',{p},77,{v},{q},'1']", "{'code':'0','data':@}"),
    "Kraken": array("[{s},{p},{c},{v},7]", "{'error':[],'result':{'XETHZUSD':@,'last':1}}"),
    "Kraken's reply as CSV": text("", "{s},{p},{c},{v},7"),
    "HTX": array(
        "{{'id':{s},'open':{o},'close':{c},'low':{l},'high':{h},'vol':{q},'amount':{v}}}",
        "{'data':@}",
    ),
    "JSON lines": written("write_ndjson", FRAME),
    "JSON pages": lines(*(json.dumps(page.tolist()) for page in (BARS[9:], BARS[:9]))),
    "JSON columns": json.dumps({"result": FRAME.to_dict(as_series=False)}),
    "pandas' JSON": json.dumps({n: {t: KEYED[t][n] for t in KEYED} for n in FRAME.columns[1:]}),
    "pandas' JSON by index": json.dumps(KEYED),
    "pandas' split JSON": json.dumps(
        {"columns": FRAME.columns[::-1], "index": list(range(30)), "data": FRAME[:, ::-1].rows()}
    ),
}


@pytest.mark.parametrize("form", SAVED_AS | KINDS)
def test_each_kind_of_file_gives_the_same_bars_however_it_was_saved(read, form):
    series = read((SAVED_AS | KINDS)[form])
    assert (series.bars.tolist(), series.period) == (BARS.tolist(), 4 * HOUR)


@pytest.mark.parametrize(
    "spelling",
    [
        "{s}",
        "{t}000000",
        "{t}000000.0",
        "{t}000.0",
        "{serial:.6f}",
        "{d:%FT%TZ}",
        "{d:%FT%T.000000}",
        "{d:%F %T UTC}",
        "{east:%FT%T+08:00}",
        "{east:%F %T+08}",
        "{east:%d.%m.%Y %T.000 GMT+0800}",
        "{d:%Y/%m/%d %H:%M}",
        "{d:%d/%m/%Y %H:%M}",
        "{d.month}/{d.day}/{d:%y} {d.hour}:00",
        "{d:%m/%d/%Y %I:%M:%S %p}",
        "{d:%F %I-%p}",
        "{d:%d-%b-%y %H:%M}",
        '"{d:%B %d, %Y %H:%M}"',
        '"{d:%a, %d %b %Y %T GMT}"',
        "{d:%Y%m%d %H%M%S}",
        "{d:%Y%m%d%H%M}",
    ],
)
def test_each_spelling_of_a_time_gives_the_same_bars(read, spelling):
    assert read(text(HEADER, spelling + ",{p},{v}")).bars.tolist() == BARS.tolist()


def test_a_midnight_may_be_left_out(read):
    content = text(HEADER, "{d:%m/%d/%Y %H:%M},{p},{v}").replace(" 00:00", "")
    assert read(content).bars.tolist() == BARS.tolist()


@pytest.mark.parametrize(
    ("header", "template"),
    [
        (MT5.replace("<TIME>\t", ""), "{d:%Y.%m.%d}\t{o}\t{h}\t{l}\t{c}\t{v}\t0\t2"),
        ("", "{d:%Y.%m.%d},{p},{v},0"),
        (HEADER, "{d:%Y%m%d},{p},{v}"),
        (f"{HEADER},turnover", "{serial:.0f},{p},{v},702563700"),
    ],
)
def test_daily_bars_need_no_time_of_day(read, header, template):
    assert read(text(header, template, DAILY)).bars.tolist() == DAILY.tolist()


def test_milliseconds_around_1970_are_not_taken_for_seconds(read):
    bars = market(400, period=DAY, start=-100 * DAY)
    assert read(csv_text(bars)).bars.tolist() == bars.tolist()


@pytest.mark.parametrize("period", [4 * HOUR, DAY, 7 * DAY])
@pytest.mark.parametrize("shift", [-HOUR, HOUR])
def test_bars_may_follow_daylight_saving(read, period, shift):
    bars = market(12, period=period, start=MIDNIGHT + 5 * HOUR)
    even = bars.tolist()
    bars["time"][5:] += shift
    assert read(csv_text(bars)).bars.tolist() == even
    series = read(csv_text(bars), on_grid=False)
    assert (series.bars.tolist(), series.period) == (bars.tolist(), period)
    assert not series.gaps().any()


@pytest.mark.parametrize("steps", [[1, 2, 2, 2, 3] * 6, [1, *range(1, 30)]])
def test_the_timeframe_is_found_even_when_most_bars_are_missing(read, steps):
    bars = BARS.copy()
    bars["time"] = START + MINUTE * np.cumsum(steps)
    series = read(csv_text(bars))
    assert (series.period, list(series.gaps() + 1)) == (MINUTE, steps[1:])


def test_overlapping_pieces_of_different_kinds_merge(read):
    series = read(json.dumps(BARS[10:].tolist()), text("", "{s},{p},{v},7", BARS[:15]))
    assert series.bars.tolist() == BARS.tolist()


@pytest.mark.parametrize("folder", ["formats", "more-formats"])
def test_every_shared_sample_gives_its_expected_bars(folder):
    expectations = sorted(shared(f"data/{folder}/expected").iterdir())
    assert expectations
    for expected in expectations:
        bars = read_series([expected.parents[1] / expected.stem], 1, on_grid=False).bars
        assert bars.tolist() == np.loadtxt(expected, BAR, delimiter=",", skiprows=1).tolist()


@pytest.mark.parametrize(
    "venue", ["binance", "bitget", "bybit", "gate", "hyperliquid", "kraken", "kucoin", "okx"]
)
def test_a_real_reply_gives_the_bars_that_ccxt_reads_in_it(read, venue):
    for call in json.loads(shared(f"data/replies/{venue}.json").read_text())["fetchOHLCV"]:
        bars = read(json.dumps(call["httpResponse"])).bars.tolist()
        assert set(map(tuple, call["parsedResponse"])) <= set(bars)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"{LATER},1,1,2,1,1", "the high is below the low"),
        (f"{LATER},1,1,1,1000,1", "the open or the close is more than 10% outside"),
        (f"{LATER},0,1,1,1,1", "a price is not positive"),
        (f"{LATER},1,1,1,inf,1", "a value is not a finite number"),
        (f"{LATER},1,1,1,x,1", "close is 'x'"),
        (f"{LATER},1,1,1", "close is missing"),
        (",1,1,1,1,1", "time is missing"),
        (f"{LATER};1;1;1;1;1", f"time is '{LATER};1"),
        (f"{LATER},1,1,1,1,1,500", "this row has more cells"),
        (f'{LATER},1,1,1,1,"1,5"', "volume is '1,5'"),
        ("1.70000E+12,1,1,1,1,1", r"time is '1.70000E\+12', which a spreadsheet has rounded"),
        (f"{MIDNIGHT},1,1,1,1,1", r"the bar at 2024-01-10T00:00:00Z differs from .*line 2$"),
        (f"{LATER + 30 * MINUTE},1,1,1,1,1", "this bar is 270m after the one before, but .* 4h"),
        (f"{MIDNIGHT + 9 * HOUR},1,1,1,1,1", "this bar is 1h after the one before"),
    ],
)
def test_a_bad_row_is_refused_with_its_line_and_cause(read, row, cause):
    with pytest.raises(InputError, match=rf"0\.csv, line 33: {cause}"):
        read(lines(HEADER, *ROWS, "", row, f"{LATER + DAY},1,1,1,1,1"))


REFUSED = {
    "found no table of bars": "Hello",
    "found no bars$": HEADER,
    "found no bars in .*Invalid symbol": '{"code": -1121, "msg": "Invalid symbol."}',
    "not valid JSON": KINDS["Bitfinex"][:-9],
    "maximum recursion": "[" * 10_000,
    "the file is damaged": KINDS["Parquet"][:-9],
    "ended before": SAVED_AS["gzipped"][:-20],
    "limit of 2,000 columns": lines(HEADER + ",x" * 2000, *ROWS),
    "damaged or too large": zipped({"[Content_Types].xml": ""}),
    "this is a web page": "\n<!DOCTYPE html>\n<style>a{b:c;d:e;f:g;h:i;j:k}</style>",
    "no 'time' column.*--columns time=": text("n,open,high,low,close,volume", "{n},{p},{v}"),
    "no 'close' column": CLEAN.replace("close", "Adj Close"),
    "two columns are named 'close'": text(f"{HEADER},Close", "{t},{p},{v},1"),
    "several sets of prices": text(
        "time,bidopen,bidhigh,bidlow,bidclose,askopen,askhigh,asklow,askclose", "{t},{p},{p}"
    ),
    "several volumes": text(f"{HEADER} bought,volume sold", "{t},{p},{v},1"),
    "a column is missing": text("", "x,{t},{o},{h},{l}"),
    "in no known order": text("", "{t},{h},{l},{c},{o},{v}"),
    "no known order; add a header": text("", "{t},{c},{h},{l},{o},{v}"),
    "no header, and is in no known": text("", "{d:%Y%m%d},000000,{p},{v}", DAILY[:5]),
    "line 32: time is '17000000001'": lines(text(HEADER, "{s},{p},{v}"), "17000000001,1,1,1,1,1"),
    "line 2: time is '0'": text(HEADER, "{n},{p},{v}"),
    "line 1: high is 'x'": lines(f"{LATER},1,x,1,1,1", *ROWS),
    "row 31: the high is below": json.dumps([*BARS.tolist(), [LATER, 1, 1, 2, 1, 1]]),
    "line 2: '10/01/2024' could have the day or the month first": text(
        HEADER, "{d:%d/%m/%Y},{p},{v}", DAILY[:3]
    ),
    "line 32: time is '02/13/2024'": lines(
        text(HEADER, "{d:%d/%m/%Y},{p},{v}", DAILY), "02/13/2024,1,1,1,1,1"
    ),
    "line 2: time is '2024-01-10 00:00 EST'": text(f"{HEADER},cap", "{d:%F %H:%M} EST,{p},{v},{s}"),
    "line 2: time is '1704840000000', which a spreadsheet": lines(
        HEADER, *(f"{round(time, -7)},1,1,1,1,1" for time in BARS["time"].tolist())
    ),
    "open is '1,234'.* decimals or thousands": lines(
        HEADER.replace(",", ";"), f"{START};1,234;1,234;1,234;1,234;5"
    ),
    "line 3: the symbol is 'X1', but was 'X0'": text(f"{HEADER},Symbol", "{t},{p},{v},X{n}"),
    "line 33: from here the timeframe is 1d, but elsewhere it is 4h": lines(
        HEADER, *ROWS, *rows("{t},{p},{v}", market(12, period=DAY, start=LATER))
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(read, cause):
    with pytest.raises(InputError, match=rf"0\.csv.*{cause}"):
        read(REFUSED[cause])


def test_too_few_bars_are_refused(read):
    with pytest.raises(InputError, match="too few bars: found 30, need 31"):
        read(CLEAN, at_least=31)


def test_pieces_of_different_timeframes_are_refused(read):
    with pytest.raises(InputError, match=r"1\.csv: its timeframe is 1d, but other files have 4h"):
        read(CLEAN, csv_text(market(30, period=DAY, start=LATER)))


def test_pieces_of_different_symbols_are_refused(read):
    early, late = BARS[:15], BARS[15:].copy()
    with pytest.raises(InputError, match=r"symbol is 'BTCUSDT', but .* has 'ETHUSDT'"):
        read(csv_text(early), csv_text(late), names=["ETHUSDT-4h-1.csv", "BTCUSDT-4h-2.csv"])
    with pytest.raises(InputError, match=r"symbol is 'X', but .* has '7203\.T'"):
        read(KINDS["yfinance"], KINDS["MetaStock"])
    for price in ("open", "high", "low", "close"):
        late[price] *= 20
    with pytest.raises(InputError, match=r"1\.csv, line 2: .* the symbols seem to differ"):
        read(csv_text(early), csv_text(late))


@pytest.mark.parametrize(
    "content", [CLEAN, SAVED_AS["gzipped"], SAVED_AS["zipped on a Mac"]], ids=range(3)
)
def test_the_size_limit_applies_to_the_unpacked_bytes(read, monkeypatch, content):
    monkeypatch.setattr(unpack, "MAX_BYTES", len(CLEAN) - 1)
    with pytest.raises(InputError, match="over the limit"):
        read(content)


@pytest.mark.parametrize("unit", [b"[],", b"{},", b"[0,0,0,0,0],", b'"a",', b"[[]],"])
def test_json_that_cannot_be_bars_is_refused_before_it_is_parsed(read, monkeypatch, unit):
    monkeypatch.delattr(json, "JSONDecoder")
    content = b"[" + unit * 2_000_000 + b"[]]"
    with pytest.raises(InputError, match="found no bars"):
        read(content)
    with pytest.raises(InputError, match="250 times its packed size"):
        read(gzip.compress(content))


def test_damage_that_aborts_a_decoder_is_refused(read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match=r"damaged or too large: .* ended \(Aborted\)"):
        read(content.getvalue())


@pytest.mark.parametrize("few_bytes", [0, 10_000])
@pytest.mark.parametrize("last", ["", f"{LATER},1,1,1,,1", f"{LATER},1,1,1,nan,1", "End"])
def test_a_plain_file_reads_the_same_in_blocks(read, monkeypatch, few_bytes, last):
    monkeypatch.setattr(unpack, "BLOCK_BYTES", 500)
    monkeypatch.setattr(plain, "_FEW_BYTES", few_bytes)
    assert read(CLEAN + last).bars.tolist() == BARS.tolist()
    with pytest.raises(InputError, match="line 32: the high is below the low"):
        read(f"{CLEAN}{LATER},1,1,2,1,1")


def test_a_short_plain_file_is_read_without_polars(tmp_path):
    (tmp_path / "bars.csv").write_text(CLEAN)
    code = (
        "import pathlib, sys; from paperpace.bar_files import read_series;"
        "print(len(read_series([pathlib.Path('bars.csv')], 1).bars), 'polars' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) == b"30 False\n"


@pytest.mark.parametrize("content", [CLEAN, KINDS["yfinance"], KINDS["Gate"]], ids=range(3))
def test_rows_are_limited_too(read, monkeypatch, content):
    monkeypatch.setattr(piece, "MAX_ROWS", 29)
    with pytest.raises(InputError, match="over the limit of 29"):
        read(content)


DAMAGE = st.binary(max_size=4) | st.sampled_from([b'"', b",", b"\n", b"[", b"e99", b"-"])


@given(st.integers(0, len(CLEAN)), DAMAGE)
def test_damage_at_one_place_is_refused_or_touches_one_bar(read, place, damage):
    try:
        bars = read(CLEAN.encode()[:place] + damage + CLEAN.encode()[place:]).bars
    except InputError:
        return
    assert len(set(BARS.tolist()) - set(bars.tolist())) <= 1


# Each of these takes a process of its own, which is too slow to try by the hundred.
COLUMNAR = ("Parquet", "Feather")
FORMS = [form for form in SAVED_AS | KINDS if not form.startswith(COLUMNAR)]


@settings(max_examples=200)
@given(st.sampled_from(FORMS), st.floats(0, 1), st.integers(0, 9), DAMAGE)
def test_a_damaged_file_of_any_kind_gives_ordered_bars_or_one_line(read, form, share, cut, damage):
    content = (SAVED_AS | KINDS)[form]
    content = content if isinstance(content, bytes) else content.encode()
    place = int(share * len(content))
    try:
        holds = (
            np.diff(read(content[:place] + damage + content[place + cut :]).bars["time"]) > 0
        ).all()
    except InputError as error:
        holds = "0.csv" in str(error)
    assert holds


@pytest.mark.parametrize("first_move", [HOUR, -HOUR])
def test_two_hour_bars_do_not_drift_as_the_seasons_change(read, first_move):
    bars = market(4000, period=2 * HOUR, start=MIDNIGHT)
    bars["time"] += np.arange(4000) // 500 % 2 * first_move
    times = read(csv_text(bars)).bars["time"]
    assert abs(times - bars["time"]).max() <= 2 * HOUR
    assert np.diff(times).min() == 2 * HOUR


def test_a_header_far_down_a_file_that_began_without_one_is_passed_over(read):
    bars = market(300)
    header, *plain = csv_text(bars).splitlines()
    assert read(lines(*plain[:200], header, *plain[200:])).bars.tolist() == bars.tolist()
