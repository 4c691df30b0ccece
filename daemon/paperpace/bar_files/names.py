"""What sources call the columns and the time zones. Within a meaning, the surest name is first."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from paperpace_strategies.features.bars import PRICES

_NAMES = {
    "time": """opentime timeopen opentimestamp opendatetime starttime start begin timeperiodstart
        candledatetimeutc unix unixtime unixtimestamp epoch timestamp ts t mts ticks tsevent
        datetime gmttime utctime localtime time 时间 時間 時刻 시간 hora czas zeit время date
        tradedate 日期 交易日期 日付 날짜 일자 data fecha datum дата tarih tanggal ngày""",
    "open": """open o opening first 开盘 開盤 开 始値 시가 otwarcie abertura apertura ouv ouverture
        eröffnung eröffn erster откр открытие açılış pembukaan mở""",
    "high": """high h highest max maximum 最高 高 高値 고가 najwyższy máxima máximo massimo plushaut
        haut hoch макс максимум yüksek tertinggi cao hoog""",
    "low": """low l lowest min minimum 最低 低 安値 저가 najniższy mínima mínimo plusbas bas tief мин
        минимум düşük terendah thấp laag""",
    "close": """close c closing closelast 收盘 收盤 收 終値 종가 zamknięcie fechamento cierre chiusura
        clôture schluss schlusskurs закрытие kapanış tradeprice last último dernier zuletzt
        ostatnio laatste şimdi terakhir lầncuối 현재가 цена price""",
    # MetaTrader's other volume is usually zero.
    "volume": """tickvol tickvolume basevolume volume v volumefrom vol candleacctradevolume 成交量
        交易量 成交股數 出来高 거래량 누적거래량 wolumen volumen volumi объём hac hacim kl sharestraded
        totaltradedquantity noofshares""",
    "symbol": "symbol s ticker pair instrument instid tscode 股票代码",
    "closed": "complete closed isclosed confirm",
}
_ZONES = {
    "Europe/Athens": "EET EEST",
    "Europe/Berlin": "CET CEST",
    "Europe/London": "BST",
    "Europe/Moscow": "MSK",
    "Asia/Kolkata": "IST",
    "Asia/Singapore": "SGT HKT 北京",
    "Asia/Tokyo": "JST KST",
    "America/New_York": "ET EST EDT",
    "America/Chicago": "CT CDT",
    "America/Los_Angeles": "PT PST PDT",
    "America/Sao_Paulo": "BRT",
}
_LETTERS = dict(zip("ohlc", PRICES, strict=True))


def plain(name: str) -> str:
    """
    >>> [plain(name) for name in ("<TICKVOL>", "Open time", "Último")]
    ['tickvol', 'opentime', 'ultimo']
    """
    return re.sub(r"[\W_]", "", normalize("NFKD", name)).casefold()


_MEANINGS = {
    plain(name): (meaning, rank)
    for meaning, names in _NAMES.items()
    for rank, name in enumerate(names.split())
}


def meaning_of(name: str) -> tuple[str, int]:
    """Give what a column holds and the rank of its name, or else the name in a plain form.

    >>> [meaning_of(name)[0] for name in ("priceOpen", "4. close (USD)", "最高价", "bid.l")]
    ['open', 'close', 'high', 'bidlow']
    """
    bare = plain(re.sub(r"^\d\w?\. |(?<=.)[(\[].*", "", normalize("NFKC", name)))
    core = re.sub(r"price|kurs|[价價]$|(?<=...)(utc|gmt|ms|us|iso)$", "", bare)
    spelt = re.sub(r"(?<=[\W_])[ohlc]$", lambda letter: _LETTERS[letter[0]], name.casefold())
    return _MEANINGS.get(bare) or _MEANINGS.get(core) or (plain(spelt), len(_MEANINGS))


def prices_named(header: Iterable[str]) -> int:
    """How many of the four prices these name. With three it is a header of bars."""
    meanings = [meaning_of(name)[0] for name in header]
    return len({next((name for name in meanings if p in name), None) for p in PRICES} - {None})


def zone_in(name: str) -> str | None:
    """
    >>> [zone_in(name) for name in ("Time (EET)", "time_kst", "Date (UTC+8)", "Time")]
    ['Europe/Athens', 'Asia/Tokyo', 'Etc/GMT-8', None]
    """
    if offset := re.search(r"(?:UTC|GMT) ?([-+]\d\d?)(?::?00)?(?![:\d])", name.upper()):
        return f"Etc/GMT{-int(offset[1]):+}"
    if place := re.search(r"\b(Africa|America|Asia|Australia|Europe|Pacific|US)/\w+", name):
        return place[0]
    words = set(re.findall("[A-Z]+|北京", name.upper()))
    return next((zone for zone, marks in _ZONES.items() if words & set(marks.split())), None)
