import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from paperpace.views.charts.thinning import extremes


@given(st.integers(1, 5000), st.integers(4, 300), st.integers(0, 99))
def test_few_points_are_kept_and_the_ends_and_extremes_are_among_them(count, most, seed):
    random = np.random.default_rng(seed)
    values = random.standard_cauchy(count)
    values[1:][random.random(count - 1) < 0.1] = np.nan

    kept = extremes(values, most)

    known = np.flatnonzero(~np.isnan(values))
    assert min(len(known), most // 4) <= len(kept) <= most
    assert {known[0], known[-1], np.nanargmin(values), np.nanargmax(values)} <= {*kept} <= {*known}
    assert (np.diff(kept) > 0).all()


def test_every_spike_survives_and_not_only_the_largest():
    values = np.zeros(1_000_000)
    spikes = np.arange(7, len(values), 10_007)
    values[spikes] = np.random.default_rng(0).standard_normal(len(spikes))
    assert {*spikes} <= {*extremes(values, 1200)}
