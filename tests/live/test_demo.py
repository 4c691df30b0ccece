import signal
from datetime import datetime

import numpy as np

from parts.machine import until
from parts.markets import csv_text, replayed, rough_market
from parts.process import running


async def test_the_demo_trades_on_a_market_labelled_synthetic_and_leaves_real_data_alone(tmp_path):
    async with running(tmp_path, "demo", data_dir=tmp_path / "data") as demo:
        (first,) = await demo.until_all(lambda status: status["state"] == "live")
        (later,) = await demo.until_all(
            lambda status: any(live["slippage_bps"] for live in status["live"].values())
        )
        assert await demo.stop(signal.SIGHUP) == 0

    assert later["scored"] > first["scored"] >= 4000 - 1
    assert (bool(first["winner"]), first["flags"]) == (True, [])
    links, title, *_ = demo.stdout.splitlines()
    assert links.startswith("Charts at http://127.0.0.1:")
    assert title.startswith("Synthetic market (made-up prices): live")
    assert not (tmp_path / "data").exists()


async def test_a_file_is_played_to_its_end_with_the_results_of_a_replay(tmp_path):
    bars = rough_market(330)
    (tmp_path / "[b]ars.csv").write_text(csv_text(bars))

    async with running(tmp_path, "demo", "[b]ars.csv") as demo:
        assert await demo.exit_status() == 0

    *_, last = (line for line in demo.log if "forecasts" in line)
    bars = bars[: 326 + last["scored"]]  # While it catches up, not every bar is logged.
    end = datetime.fromisoformat(last["last_bar"]).timestamp()
    bars["time"] = 1000 * (end - np.arange(len(bars))[::-1])
    expected = replayed(bars, 1000)["strategies"]
    assert last["forecasts"] == {
        name: round(own["probability"], 4) for name, own in expected.items()
    }
    assert "[b]ars.csv, played at a bar a second" in demo.stdout
    assert "4 bars scored" in demo.stdout


async def test_the_demo_publishes_under_a_prefix_of_its_own(tmp_path, broker):
    await broker.start()
    async with broker.watching() as topics, running(tmp_path, "demo", mqtt__url=broker.url):
        await until(lambda: "paperpace/demo/binance/SYNTHETIC-USD/1s/status" in topics)
    assert all(topic.startswith("paperpace/demo/") for topic in topics)
