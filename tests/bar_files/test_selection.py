import numpy as np
import pandas as pd
import polars as pl
import pytest

from paperpace.bar_files import Selection, is_frame, read_series, series_from_frame
from paperpace.errors import InputError
from paperpace.times import DAY
from parts.markets import MINUTE, market

HOUR = 60 * MINUTE
MIDNIGHT = 1_704_844_800_000  # Wednesday 10 January 2024
BARS = market(200, period=HOUR, start=MIDNIGHT)
FRAME = pl.DataFrame(BARS).with_columns(mood=pl.int_range(200) / 8)


def select(frame=FRAME, warm_up=1, **selection):
    return series_from_frame(frame, warm_up, Selection(**selection))


def test_an_extra_column_stays_with_its_bars_through_merging(tmp_path):
    frame = FRAME.with_columns(FRAME["mood"].scatter([110], None))
    frame[100:].reverse().write_csv(tmp_path / "a.csv", separator=";", decimal_comma=True)
    frame[:120].rename({"mood": "Mood"}).write_csv(tmp_path / "b.csv")
    series = read_series(sorted(tmp_path.iterdir()), 1, Selection(extras=["mood"]))
    assert (series.bars.tolist(), series.notes) == (BARS.tolist(), [])
    np.testing.assert_array_equal(series.columns["mood"], frame["mood"].to_numpy())


def test_a_column_of_true_and_false_reads_the_same_from_a_file_as_from_a_frame(tmp_path):
    frame = pd.DataFrame(BARS).assign(rose=BARS["close"] > BARS["open"])
    frame.to_csv(tmp_path / "bars.csv")
    written = read_series([tmp_path / "bars.csv"], 1, Selection(extras=["rose"]))
    for series in (written, select(frame, extras=["rose"])):
        assert series.columns["rose"].tolist() == frame["rose"].tolist()


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (FRAME.drop("mood"), "no 'mood' column among 'time, open"),
        (FRAME.with_columns(mood=pl.lit("glad")), "row 1: column 'mood' is 'glad'; expected a num"),
        (FRAME.with_columns(mood=None), "the column 'mood' has no value for these bars"),
        (pl.concat([FRAME, FRAME[:1].with_columns(mood=9.0)]), "row 201: the bar at .* differs"),
    ],
)
def test_a_bad_extra_column_is_refused(frame, cause):
    with pytest.raises(InputError, match=cause):
        select(frame, extras=["mood"])


@pytest.mark.parametrize(("since", "first"), [(100, 70), (99.5, 70), (10, 0), (-5, 0)])
def test_since_keeps_the_warm_up_before_it_and_until_is_left_out(since, first):
    since, until = MIDNIGHT + int(since * HOUR), MIDNIGHT + 150 * HOUR
    series = select(warm_up=30, since=since, until=until, extras=["mood"])
    assert series.bars.tolist() == BARS[first:150].tolist()
    assert series.columns["mood"].tolist() == FRAME["mood"][first:150].to_list()


def test_a_span_counts_back_from_the_last_close():
    series = select(warm_up=5, since=-DAY, until=-2 * HOUR)
    assert series.bars.tolist() == BARS[-29:-2].tolist()


@pytest.mark.parametrize(
    ("selection", "cause"),
    [
        ({"since": MIDNIGHT + 200 * HOUR}, "no bar is in that range; it has 200 bars of 1h from"),
        ({"until": MIDNIGHT + 9 * HOUR, "warm_up": 10}, "too few bars: found 9, need 10"),
        ({"period": 90 * MINUTE}, "bars of 90m on UTC boundaries cannot be made of its 200 bars"),
        ({"period": MINUTE}, "cannot be made"),
        ({"period": 30 * DAY}, "no bar is in that range"),
    ],
)
def test_a_selection_that_cannot_be_made_is_refused(selection, cause):
    with pytest.raises(InputError, match=cause):
        select(**selection)


def test_bars_that_straddle_a_boundary_are_not_resampled():
    with pytest.raises(InputError, match="cannot be made"):
        select(FRAME.with_columns(pl.col("time") + 30 * MINUTE), period=4 * HOUR)


def test_heikin_ashi_bars_are_not_resampled_for_that_would_hide_what_they_are():
    close = pl.mean_horizontal("open", "high", "low", "close")
    opens = pl.col("close").ewm_mean(alpha=0.5, adjust=False).shift().backward_fill()
    smooth = FRAME.with_columns(close=close).with_columns(open=opens)
    with pytest.raises(InputError, match="Heikin-Ashi"):
        select(smooth, period=4 * HOUR)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("hours", "rule"), [(4, "4h"), (24, "D"), (168, "W-MON")])
def test_resampling_agrees_with_pandas_and_drops_incomplete_ends(seed, hours, rule):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(market(900, period=HOUR, start=MIDNIGHT + seed * HOUR))
    frame = frame.assign(mood=random.normal(size=900)).drop(random.integers(1, 899, 200))
    frame.index = pd.to_datetime(frame.pop("time"), unit="ms", utc=True)
    joins = {"open": "first", "high": "max", "low": "min", "close": "last", "volume": "sum"}
    expected = frame.resample(rule, closed="left", label="left").agg(joins | {"mood": "last"})
    latest = frame.index[-1] - pd.Timedelta(hours=hours - 1)
    expected = expected.dropna()[frame.index[0] : latest]

    series = select(frame, period=hours * HOUR, extras=["mood"])

    assert series.period == hours * HOUR
    assert series.bars["time"].tolist() == expected.index.as_unit("ms").asi8.tolist()
    found = np.column_stack([*(series.bars[name] for name in joins), series.columns["mood"]])
    np.testing.assert_allclose(found, expected.to_numpy(), rtol=1e-14)


def test_resampling_uses_the_true_times_of_bars_that_follow_daylight_saving():
    bars = market(40, period=2 * HOUR, start=MIDNIGHT + HOUR)[np.arange(40) % 12 < 6]
    bars["time"][12:] -= HOUR
    series = select(pl.DataFrame(bars), period=DAY)
    assert series.bars["open"].tolist() == bars["open"][[6, 12]].tolist()


PANDAS = pd.DataFrame(BARS)
TIMES = pd.DatetimeIndex(pd.to_datetime(BARS["time"], unit="ms", utc=True))
INDEXED = PANDAS.drop(columns="time").set_index(TIMES)
FRAMES = {
    "plain": PANDAS,
    "UTC index": INDEXED,
    "zoned index": INDEXED.tz_convert("America/New_York").rename_axis("Time (ET)"),
    "index without a zone": INDEXED.tz_localize(None),
    "index and column of one name": PANDAS.set_index("time", drop=False),
    "index of periods": INDEXED.tz_localize(None).to_period("h"),
    "index with the symbol": pd.concat({"X": INDEXED}, names=["symbol", "timestamp"]),
    "yfinance": pd.concat({"X": INDEXED}, axis=1).swaplevel(axis=1),
    "ccxt's lists": pd.DataFrame(BARS.tolist()),
    "text": PANDAS.astype(str),
    "nullable": PANDAS.convert_dtypes().assign(other=pd.NA, kind=pd.Categorical(["a"] * 200)),
    "arrow": INDEXED.reset_index().convert_dtypes(dtype_backend="pyarrow"),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_a_pandas_frame_is_taken_as_it_is(kind):
    assert is_frame(FRAMES[kind])
    assert select(FRAMES[kind]).bars.tolist() == BARS.tolist()


def test_a_split_is_refused_only_where_it_would_be_booked_as_a_return(tmp_path):
    prices = pl.col("open", "high", "low", "close")
    frame = pl.concat([FRAME[:50].with_columns(prices * 10), FRAME[50:]])
    with pytest.raises(
        InputError, match=r"jumps from .* at 2024-01-12T02:00:00Z, as after a split"
    ):
        select(frame)
    with pytest.raises(InputError, match="as after a split"):
        select(frame, period=DAY)
    assert len(select(frame, until=MIDNIGHT + 50 * HOUR).bars) == 50
    assert len(select(frame, warm_up=30, since=MIDNIGHT + 60 * HOUR).bars) == 150
    frame.write_csv(tmp_path / "bars.csv")
    assert len(read_series([tmp_path / "bars.csv"], 1, on_grid=False).bars) == 200
