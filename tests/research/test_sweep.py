import os
import sys
from collections import Counter

import polars as pl
import pytest
from distributed import Client, LocalCluster

from paperpace.bar_files import Selection, Series, series_from_frame
from paperpace.config.sources import load
from paperpace.errors import InputError
from paperpace.research.replay import replay
from paperpace.research.start_points import start_points
from paperpace.research.sweep import run, tasks
from paperpace.research.sweep.findings import fragile_in_market, usual_in_market
from paperpace.research.sweep.grid import Grid, parse_axes
from paperpace.research.sweep.pools import cluster, processes, threads
from paperpace.research.sweep.run import sweep
from paperpace.research.sweep.tally import RunSet, StrategyTally, Survival, Tally
from paperpace_strategies import experiment
from paperpace_strategies.evaluation.summary import Answer, Interval, Profit, Verdict
from paperpace_strategies.features import bars as bars_module
from paperpace_strategies.plan.plan import Plan
from parts.markets import market, rough_market

BARS = rough_market(1500)
MARKETS = {"rough": pl.DataFrame(BARS), "smooth": pl.DataFrame(market(900))}
SMALL = {"learning_rate": [0.01, 0.3], "window": [50, 100]}


def swept(grid, markets=MARKETS, pool=None, **more):
    with pool or threads(3) as started:
        return sweep(markets, grid, started, **more)


@pytest.fixture(scope="module")
def found():
    return swept(Grid(Plan()))


def test_the_default_grid_is_the_neighbours_of_the_base_settings():
    assert Grid(Plan()).axes == {
        "learning_rate": [0.01, 0.02, 0.04],
        "retrain_every": [16, 32, 64],
        "window": [120, 240, 480],
        "gate_multiplier": [1.05, 1.1, 1.2],
    }
    axes = Grid(Plan(experiment={"learning_rate": 0.1, "retrain_every": 1})).axes
    assert (axes["learning_rate"], axes["retrain_every"]) == ([0.05, 0.1, 0.2], [1, 2])


@pytest.mark.parametrize(
    ("plan", "axes"),
    [
        (Plan(), {"learning_rate": [0.01, 0.04], "retrain_every": [16, 32, 48], "window": [9, 99]}),
        (Plan(), {"cost_bps": [0, 9], "long_threshold": [0.5, 0.6], "l2": [0, 0.1]}),
        (Plan(), {"warmup_samples": [50, 400], "scaling": ["fixed", "online"]}),
        (
            Plan(
                experiment={"strategies": ["slow", "bayes", "mlp_sgd", "adwin", "own"]},
                strategy={
                    "slow": {"policy": "online", "learning_rate": 0.002},
                    "own": {"model": "parts.plug_ins:Saves"},
                },
            ),
            {"learning_rate": [0.01, 0.05], "hidden_units": [1, 2]},
        ),
        (
            Plan(
                experiment={"strategies": ["mine"]},
                strategy={"mine": {"features": ["hint", "oldest"], "against": "online"}},
                feature={"hint": {"column": "hint"}, "oldest": {"function": lambda b: b[0].close}},
            ),
            {"feature.oldest.lookback": [1, 5], "online.l2": [0, 0.5]},
        ),
    ],
)
def test_each_cell_equals_the_single_replay_with_its_settings(plan, axes, monkeypatch):
    monkeypatch.setattr(bars_module, "PIECE", 700)
    frame = MARKETS["rough"].with_columns(hint=pl.col("volume").sqrt())
    grid, selection = Grid(plan, axes), Selection(since=int(BARS["time"][300]))
    (rough,) = swept(grid, {"rough": frame}, selection=selection).markets

    def single(plan):
        wanted = selection._replace(extras=plan.columns)
        return replay(series_from_frame(frame, plan.experiment.warmup_bars, wanted), plan)

    assert len({cell.summary.model_dump_json() for cell in rough.cells}) == len(grid.points) > 3
    for cell, point in zip(rough.cells, grid.points, strict=True):
        assert cell.summary == single(point.plan).summary
    expected = [point._asdict() for point in start_points(single(plan))]
    assert [dict(start) for start in rough.start_points] == expected
    assert len(expected) == 10


def test_the_grid_reaches_a_strategy_and_leaves_the_others_alone():
    plan = Plan(strategy={"slow": {"policy": "online", "l2": 0.5}})
    grid = Grid(plan, parse_axes(["slow.learning-rate=.2,0.1", "strategy.slow.learning_rate=0.1"]))

    assert grid.axes == {"slow.learning_rate": [0.1, 0.2]}
    slow, online = (dict(grid.points[0].line_up[name].settings) for name in ("slow", "online"))
    assert (slow["learning_rate"], slow["l2"], online["learning_rate"]) == (0.2, 0.5, 0.02)


def test_nothing_is_learned_twice(monkeypatch):
    made, learner = [], experiment.Learner
    monkeypatch.setattr(experiment, "Learner", lambda s, g: made.append(s.recipe) or learner(s, g))
    swept(Grid(Plan()), {"short": MARKETS["rough"][:330]}, threads(1))
    assert Counter(r.policy if r.model == "logistic" else r.model for r in made) == {
        "fixed": 3, "online": 3, "rolling": 27, "gated": 9, "auto": 2,
    }  # fmt: skip


def test_a_result_counts_once_for_each_setting_that_can_affect_it(found):
    rough = found.markets[0]
    online = [cell.summary.strategies["online"] for cell in rough.cells[::27]]
    tally = rough.across_settings.strategies["online"]

    assert tally.verdicts == Counter(own.verdict for own in online)
    assert [*dict(tally.advantage).values()] == sorted(own.vs_fixed.advantage for own in online)
    assert [*dict(tally.vs_coin).values()] == sorted(own.vs_coin.advantage for own in online)
    assert [*dict(tally.net_log_return).values()] == sorted(own.net_log_return for own in online)
    assert rough.across_settings.strategies["auto"].runs == 1
    assert rough.across_settings.answers == Counter(cell.summary.answer for cell in rough.cells)
    overall = found.overall.across_settings
    assert (overall.runs, overall.strategies["rolling"].runs) == (162, 54)


def test_a_result_that_holds_at_one_point_only_is_flagged(found):
    some = found.markets[0].cells[0].summary.strategies["online"]

    def tally(*verdicts):
        runs = [some.model_copy(update={"verdict": v, "vs_coin": None}) for v in verdicts]
        return Tally.of(RunSet([Answer.UNCLEAR] * len(runs), {"online": runs}))

    lucky = tally(Verdict.ADAPTING, Verdict.BETTER_THAN_FIXED, Verdict.CHASING_NOISE)
    assert fragile_in_market(lucky, tally(Verdict.ADAPTING)) == [
        "updating hurts online at only 1 of 3 settings"
    ]


@pytest.mark.parametrize(
    ("settings", "starts", "expected"),
    [
        ({"per_bar": 41, "no_skill": 40}, {"no_skill": 6, "per_bar": 4}, "no_skill"),
        ({"per_bar": 81}, {"no_skill": 10}, "unclear"),
        ({"per_bar": 81}, {"per_bar": 9, "suspect": 1}, "suspect"),
        ({"middle": 2, "unclear": 1}, {}, "middle"),
    ],
)
def test_the_usual_answer_weighs_settings_and_start_points_alike(settings, starts, expected):
    tallies = (Tally(runs=sum(n.values()), answers=n, strategies={}) for n in (settings, starts))
    assert usual_in_market(*tallies) == expected


@pytest.mark.parametrize(
    ("skills", "returns", "from_starts", "expected"),
    [
        ([1, -1], [9, 9], [1], Survival.NO_ADVANTAGE),
        ([1, 1], [9, 9], [1, -1], Survival.FRAGILE),
        ([1, 1, -1], [9, 9, -9], [1], Survival.PAYS),
        ([1, 1], [9, 1], [1], Survival.UNPROVEN),
        ([1, 1, 1], [9, 0, 0], [1], Survival.DOES_NOT_PAY),
    ],
)
def test_an_advantage_pays_only_if_most_runs_show_it(found, skills, returns, from_starts, expected):
    some = found.markets[0].cells[0].summary.strategies["online"]

    def one(skill, net=0):
        profit = Profit(total=net, low=net - 2, high=net + 2)
        vs_coin = Interval(advantage=skill, low=skill, high=skill)
        return some.model_copy(update={"vs_coin": vs_coin, "profit": profit, "net_log_return": net})

    tallies = [*map(one, skills, returns)], [*map(one, from_starts)]
    assert Survival.of(*map(StrategyTally.of, tallies), suspect=False) is expected


def test_a_market_that_fails_at_any_stage_loses_no_other(tmp_path, monkeypatch):
    def run_task(series, *rest):
        if len(series.bars) == 900:
            raise MemoryError("no room")
        return tasks.run_task(series, *rest)

    monkeypatch.setattr(run, "run_task", run_task)
    done = []
    markets = {"gone": [tmp_path / "gone"]} | MARKETS
    found = swept(Grid(Plan(), SMALL), markets, show=lambda *both: done.append(both))

    assert [market.name for market in found.markets] == ["rough"]
    assert [(f.name, f.exit_status) for f in found.failures] == [("gone", 2), ("smooth", 1)]
    assert max(done) == pytest.approx((3, 3))


def test_processes_give_the_same_results(found):
    assert swept(Grid(Plan()), pool=processes(2)) == found


class Fatal(Series):
    """Ends the process that receives it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_market_that_kills_its_process_loses_no_other():
    markets = {"deadly": MARKETS["rough"][:330], "harmless": MARKETS["rough"][:340]}
    with processes(1) as pool:
        deadly = pool._replace(send=lambda s: Fatal(*s) if len(s.bars) == 330 else s)
        found = sweep(markets, Grid(Plan(), SMALL), deadly)
    assert [failure.error for failure in found.failures] == [
        "deadly: its sweep failed: the worker process ended (exit status 1)"
    ]
    assert [market.name for market in found.markets] == ["harmless"]


def test_a_dask_cluster_gives_the_same_results(found):
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as dask:
        assert swept(Grid(Plan()), pool=cluster(dask.scheduler_address)) == found
        with Client(dask) as client:
            tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert [count > 0 for count in tasks.values()] == [True, True]


def test_without_dask_a_scheduler_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install distributed"), cluster("tcp://127.0.0.1:1"):
        pass


@pytest.mark.parametrize("address", ["http://127.0.0.1:1/status", "tls://127.0.0.1:1"])
def test_an_unusable_scheduler_address_is_refused(address):
    with pytest.raises(InputError, match="tls://"), cluster(address):
        pass


def test_workers_are_sent_no_password(monkeypatch):
    monkeypatch.setenv("PAPERPACE_MQTT__PASSWORD", "hunter2")
    grid = Grid(load(), SMALL)
    assert {type(plan) for plan in (grid.base, *(point.plan for point in grid.points))} == {Plan}


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["windw=1,2"], "nearest: experiment.window"),
        (["window=120,lots"], "window = 'lots'"),
        (["=1"], "expected KEY=A,B"),
        (["window"], "as in window=120,240"),
        (["strategies=online"], "single values for strategies"),
        (["auto.features=wide,basic"], "single values for auto.features"),
        (["online.windw=1,2"], "nearest: strategy.online.window"),
        (["short_threshold=0.9"], "is above long_threshold"),
        ([f"{name}={'1,' * 30}" for name in ("window", "epochs", "l2")], "27,000 points"),
    ],
)
def test_a_bad_grid_is_named(texts, message):
    with pytest.raises(InputError, match=message):
        Grid(Plan(), parse_axes(texts))
