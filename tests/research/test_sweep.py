import json
import os
import re
import sys
from collections import Counter

import polars as pl
import pytest
from distributed import Client, LocalCluster

from paperpace.bar_files import Series
from paperpace.config.sources import load
from paperpace.errors import InputError
from paperpace.research.replay import replay
from paperpace.research.sweep import run, shares
from paperpace.research.sweep.findings import Runs, Tally, fragile_in_market
from paperpace.research.sweep.grid import Grid, parse_axes
from paperpace.research.sweep.run import sweep
from paperpace.research.sweep.workers import cluster, processes, threads
from paperpace.views.html.sweep import sweep_report
from paperpace_strategies.evaluation.summary import Answer, Verdict
from paperpace_strategies.features import bars as bars_module
from paperpace_strategies.plan.line_up import Plan
from parts.browser import PHONE, drawn, overflows, visiting
from parts.markets import MINUTE, csv_text, market, rough_market
from parts.plans import start_points
from parts.process import paperpace

BARS = rough_market(1500)
MARKETS = {"rough": pl.DataFrame(BARS), "smooth": pl.DataFrame(market(900))}
SMALL = {"learning_rate": [0.01, 0.3], "window": [50, 100]}


def swept(grid, markets=MARKETS, workers=None, **more):
    with workers or threads(3) as hands:
        return sweep(markets, grid, hands, **more)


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
        (Plan(), None),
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
    ],
)
def test_each_cell_equals_the_single_replay_with_its_settings(plan, axes, monkeypatch):
    monkeypatch.setattr(bars_module, "PIECE", 700)
    (rough,) = swept(Grid(plan, axes), {"rough": MARKETS["rough"]}).markets

    for cell in rough.cells:
        experiment = plan.experiment.model_dump() | cell.settings
        single = Plan(experiment=experiment, strategy=plan.strategy)
        assert cell.summary == replay(Series(BARS, MINUTE), single).summary
    expected = [point._asdict() for point in start_points(BARS, plan, MINUTE)]
    assert [dict(start) for start in rough.start_points] == expected
    assert len(expected) == 10


def test_nothing_is_learned_twice(monkeypatch):
    made, learner = [], shares.Learner
    monkeypatch.setattr(shares, "Learner", lambda *both: made.append(both[0]) or learner(*both))
    swept(Grid(Plan()), {"rough": MARKETS["rough"]}, threads(1))
    assert Counter(s.policy for s in made) == {"fixed": 3, "online": 3, "rolling": 27, "gated": 9}


def test_a_result_counts_once_for_each_setting_that_can_affect_it(found):
    rough = found.markets[0]
    online = [cell.summary.strategies["online"] for cell in rough.cells[::27]]
    tally = rough.across_settings.strategies["online"]

    assert tally.verdicts == Counter(own.verdict for own in online)
    assert [*dict(tally.advantage).values()] == sorted(own.vs_fixed.advantage for own in online)
    assert rough.across_settings.answers == Counter(cell.summary.answer for cell in rough.cells)
    overall = found.overall.across_settings
    assert (overall.runs, overall.strategies["rolling"].runs) == (162, 54)


def test_a_result_that_holds_at_one_point_only_is_flagged(found):
    some = found.markets[0].cells[0].summary.strategies["online"]

    def tally(*verdicts):
        runs = [some.model_copy(update={"verdict": v, "vs_coin": None}) for v in verdicts]
        return Tally.of(Runs([Answer.UNCLEAR] * len(runs), {"online": runs}))

    lucky = tally(Verdict.ADAPTING, Verdict.UNDECIDED, *[Verdict.CHASING_NOISE] * 2)
    assert fragile_in_market(lucky, tally(Verdict.ADAPTING)) == [
        "online is adapting at only 1 of 4 settings"
    ]


def test_a_result_that_holds_on_one_market_only_is_flagged():
    seesaw = market(3000)
    seesaw["close"] = seesaw["open"] * ([1.001, 0.999] * 200 + [1.001] * 2600)
    found = swept(Grid(Plan(), SMALL), MARKETS | {"seesaw": pl.DataFrame(seesaw)})
    assert "online beats the coin on only 1 of 3 markets: seesaw" in found.overall.fragile


def test_a_market_that_fails_at_any_stage_loses_no_other(tmp_path, monkeypatch):
    def work(series, share):
        if len(series.bars) == 900:
            raise MemoryError("no room")
        return shares.work(series, share)

    monkeypatch.setattr(run, "work", work)
    done = []
    found = swept(Grid(Plan(), SMALL), {"gone": tmp_path / "gone"} | MARKETS, advance=done.append)

    assert [market.name for market in found.markets] == ["rough"]
    assert [(f.name, f.exit_status) for f in found.failures] == [("gone", 2), ("smooth", 1)]
    assert sum(done) == pytest.approx(3)


def test_processes_give_the_same_results(found):
    assert swept(Grid(Plan()), workers=processes(2)) == found


class Fatal(Series):
    """Ends the process that receives it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_market_that_kills_its_process_loses_no_other():
    with processes(1) as workers:
        deadly = workers._replace(send=lambda s: Fatal(*s) if len(s.bars) == len(BARS) else s)
        found = sweep(MARKETS, Grid(Plan(), SMALL), deadly)
    assert [one.name for one in (*found.failures, *found.markets)] == ["rough", "smooth"]
    assert len(found.markets) == 1


def test_a_dask_cluster_gives_the_same_results(found):
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as dask:
        assert swept(Grid(Plan()), workers=cluster(dask.scheduler_address)) == found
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
        (["window"], "as in window=120,240"),
        (["strategies=online"], "single values for strategies"),
        (["short_threshold=0.9"], "is above long_threshold"),
        ([f"{name}={'1,' * 30}" for name in ("window", "epochs", "l2")], "27,000 points"),
    ],
)
def test_a_bad_grid_is_named(texts, message):
    with pytest.raises(InputError, match=message):
        Grid(Plan(), parse_axes(texts))


def test_the_command_reports_the_good_files_and_names_the_bad_one(tmp_path):
    (tmp_path / "good.csv").write_text(csv_text(BARS))
    (tmp_path / "short.csv").write_text(csv_text(BARS[:100]))
    files, report = [tmp_path / "short.csv", tmp_path / "good.csv"], tmp_path / "sweep.html"

    table = paperpace("sweep", *files, "--grid", "window=50,100", "--report", report)
    as_json = paperpace("sweep", files[1], "--grid", "window=50,100,50", "--json")

    error, _wrote = table.stderr.splitlines()
    assert (table.returncode, "short.csv: too few bars" in error) == (2, True)
    assert re.search(r"Across 2 settings.*rolling .* of 2 .*Across 10 start", table.stdout, re.S)
    assert "Left out" in report.read_text()
    cells = json.loads(as_json.stdout, parse_constant=pytest.fail)["markets"][0]["cells"]
    assert [cell["settings"] for cell in cells] == [{"window": 50}, {"window": 100}]
    assert as_json.returncode == 0


def test_a_report_never_replaces_an_input(tmp_path):
    (file := tmp_path / "bars.html").write_text(csv_text(BARS))
    result = paperpace("sweep", file, "--report", file)
    assert (result.returncode, file.read_text()) == (2, csv_text(BARS))


@pytest.mark.parametrize(
    ("bars", "plan"), [(326, Plan()), (400, Plan(experiment={"strategies": ["fixed"]}))]
)
def test_a_sweep_with_nothing_to_compare_still_has_a_report(bars, plan):
    markets = {name: frame[:bars] for name, frame in MARKETS.items()}
    assert "<h1>No clear answer, in every run</h1>" in sweep_report(swept(Grid(plan), markets))


async def test_the_report_maps_each_strategy_by_the_settings_that_affect_it(tmp_path):
    name = "<b>ETH</b> & co"
    found = swept(Grid(Plan(), SMALL), {name: MARKETS["rough"], "other": MARKETS["smooth"]})
    (tmp_path / "sweep.html").write_text(sweep_report(found), "utf-8")

    async with visiting((tmp_path / "sweep.html").as_uri(), **PHONE) as page:
        assert len(await drawn(page)) == 9
        assert await page.locator("h2").all_text_contents() == ["All markets", name, "other"]
        for strategy, cells in ("rolling", slice(None)), ("online", slice(None, None, 2)):
            figure = page.locator("figure", has_text=f"of {strategy} by").first
            shown = await figure.locator(".heatmap-label text").all_text_contents()
            runs = [cell.summary.strategies[strategy] for cell in found.markets[0].cells[cells]]
            assert shown == [f"{own.vs_fixed.advantage:+.4f}" for own in runs]
        assert not await overflows(page)
