"""How this folder's journal.sqlite and published.json were written, by the real 0.1.0 daemon.

It runs in a checkout of that release, whose modules it imports:

    PYTHONPATH=tests .venv/bin/python THIS_FOLDER/write.py

The daemon runs twice, with two secrets. One bar closes at 1,000 times its high.
"""

import asyncio
import json
import shutil
import tempfile
import time
from pathlib import Path

from paperpace.sandbox.stand_in import StandIn
from prometheus_client.parser import text_string_to_metric_families

from paperpace.stream import Stream
from parts.machine import until
from parts.markets import market
from parts.mosquitto import Mosquitto
from parts.process import paperpace, running

HERE = Path(__file__).parent
STREAM = Stream("binance", "ETH/USDT", "1s")


async def main(folder):
    bars = market(400, period=1000, start=(int(time.time()) - 200) * 1000)
    bars["close"][160] = 1000 * bars["high"][160]
    stand_in, broker = StandIn({STREAM: bars}, lambda: int(time.time() * 1000)), Mosquitto(folder)
    shutil.copy(HERE / "keyed.py", folder)
    await broker.start()
    async with stand_in.serving() as url, broker.watching() as topics:
        for secret in ("secret-before", "secret-now"):
            settings = (HERE / "paperpace.toml").read_text().replace("secret-now", secret)
            (folder / "paperpace.toml").write_text(settings)
            places = {"exchanges__binance__base_url": url, "mqtt__url": broker.url}
            async with running(folder, "run", "--config", "paperpace.toml", **places) as daemon:
                (status,) = await daemon.until_all(
                    lambda s: s["state"] == "live" and s["live"]["keyed"]["scored"] >= 6
                )
                _, metrics = await daemon.get("/metrics")
                await daemon.stop()
        await until(lambda: topics["paperpace/availability"] == "offline")
    await broker.stop()

    shutil.copy(folder / "data/journal.sqlite", HERE)
    data = ("--data-dir", folder / "data")
    series = (s for family in text_string_to_metric_families(metrics) for s in family.samples)
    published = {
        "api_status": status,
        "last_status": json.loads(paperpace("status", "--json", *data).stdout)["streams"][0],
        "export_header": paperpace("export", *data).stdout.partition("\n")[0],
        "metrics": {s.name: sorted(s.labels) for s in series if s.name.startswith("paperpace")},
        "topics": {
            topic: sorted(json.loads(text)) if text.startswith("{") else []
            for topic, text in topics.items()
        },
    }
    (HERE / "published.json").write_text(json.dumps(published) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(main(Path(name)))
