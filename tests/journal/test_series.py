import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperpace.journal import formats
from paperpace.journal.series import BARS, StoredSeries
from parts.markets import MINUTE, market, rough_market

ROUGH = rough_market(20_000)


def blank():
    sql = sqlite3.connect(":memory:")
    formats.create(sql)
    return closing(sql)


@settings(max_examples=30)
@given(
    cuts=st.lists(st.integers(0, 3000) | st.integers(0, len(ROUGH)), min_size=1, max_size=12),
    span=st.tuples(st.integers(0, 4000), st.integers(0, 9000)),
    count=st.integers(1, 2000),
)
def test_rows_read_back_alike_however_they_were_added(cuts, span, count):
    bars = ROUGH[: max(cuts)]
    after, until = ROUGH["time"][[span[0], sum(span)]].tolist()
    with blank() as sql:
        series, other = StoredSeries(sql, BARS, 1), StoredSeries(sql, BARS, 2)
        for piece in np.split(bars, sorted(cuts)):
            series.append(piece, MINUTE)
            other.append(piece[::2], MINUTE)

        assert np.array_equal(series.between(), bars)
        assert np.array_equal(series.between(after, until), bars[span[0] + 1 : sum(span) + 1])
        assert np.array_equal(series.newest(count), bars[-count:])
        assert series.last_time() == bars["time"].max(initial=-1)


def test_streams_that_close_together_pack_their_rows_at_different_bars():
    bars, blocks = market(1040), []
    with blank() as sql:
        for piece in np.split(bars, range(1020, 1040)):
            for stream in range(1, 9):
                StoredSeries(sql, BARS, stream).append(piece, MINUTE)
            blocks += sql.execute("SELECT count(*) FROM bar_blocks").fetchone()
    assert (blocks[-1], max(np.diff(blocks))) == (8, 1)


def test_a_changed_block_is_damage():
    with blank() as sql:
        StoredSeries(sql, BARS, 1).append(ROUGH, MINUTE)
        sql.execute("UPDATE bar_blocks SET rows = zeroblob(length(rows)) WHERE rowid = 2")
        with pytest.raises(sqlite3.DatabaseError, match="fails its checksum"):
            StoredSeries(sql, BARS, 1).between()
