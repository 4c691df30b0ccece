"""The shipped files under the real programs. Only addresses, folders and intervals are changed."""

import asyncio
import getpass
import json
import math
import re
import shutil
import subprocess
import time
from contextlib import asynccontextmanager
from functools import partial
from itertools import product
from pathlib import Path
from string import Template

import aiohttp
import aiomqtt
import pytest
import yaml

from paperpace_strategies.evaluation.verdict import HEADLINES
from parts.machine import free_port, program, until
from parts.mosquitto import listening
from parts.process import running

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def replaced(text, replacements):
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


@asynccontextmanager
async def started(port, name, *arguments):
    process = await asyncio.create_subprocess_exec(program(name), *arguments)
    try:
        await until(lambda: listening(port))
        yield
    finally:
        process.kill()
        await process.wait()


def make_passwords(folder):
    program("mosquitto_passwd")
    folder.mkdir(exist_ok=True)
    subprocess.run(["sh", DEPLOY / "mosquitto" / "passwords.sh", folder], check=True)
    return {name: (folder / name).read_text().strip() for name in ("paperpace", "reader", "admin")}


@pytest.fixture
def passwords(tmp_path):
    return make_passwords(tmp_path / "passwords")


@pytest.fixture
async def mqtt_port(tmp_path, passwords):
    port, config = free_port(), tmp_path / "mosquitto.conf"
    changes = {
        "listener 1883": f"user {getpass.getuser()}\nlistener {port} 127.0.0.1",
        "/passwords/": f"{tmp_path}/passwords/",
        "/mosquitto/data/": f"{tmp_path}/",
    }
    config.write_text(replaced((DEPLOY / "mosquitto" / config.name).read_text(), changes))
    async with started(port, "mosquitto", "-c", config):
        yield port


@pytest.fixture
async def daemon(tmp_path, mqtt_port):
    """With the command and the variables that compose gives it."""
    main, demo = (
        yaml.safe_load((DEPLOY / name).read_text())["services"]["paperpace"]
        for name in ("compose.yaml", "compose.demo.yaml")
    )
    changes = {
        "mosquitto:1883": f"127.0.0.1:{mqtt_port}",
        "/passwords/": f"{tmp_path}/passwords/",
        "/etc/paperpace.toml": DEPLOY / "paperpace.toml",
    }
    command, environment = json.loads(
        replaced(json.dumps([demo["command"], main["environment"]]), changes)
    )
    variables = {k.removeprefix("PAPERPACE_").lower(): v for k, v in environment.items() if v}
    async with running(tmp_path, *command, **variables) as process:
        await process.until_all(lambda status: status["live"]["auto"]["scored"] > 1)
        yield process


@pytest.fixture
async def prometheus(tmp_path, daemon):
    """A function that asks its API, once it has seen a few bars and a fill."""
    port, folder = free_port(), shutil.copytree(DEPLOY / "prometheus", tmp_path / "prometheus")
    config = folder / "prometheus.yml"
    url = next(line["url"] for line in daemon.log if line["event"] == "started")
    changes = {"paperpace:9464": url.removeprefix("http://"), "15s": "1s"}
    config.write_text(replaced(config.read_text(), changes))

    async def ask(path, **query):
        url = f"http://127.0.0.1:{port}/api/v1/{path}"
        async with aiohttp.request("GET", url, params=query) as response:
            if response.status == 503:  # Still starting.
                return {"result": []}
            assert response.status == 200, await response.text()
            return (await response.json())["data"]

    async def has_seen_bars():
        query = "changes(paperpace_bars_scored_total[1h] offset 2s) > 0 and on () up == 1"
        query += " and on () paperpace_live_slippage_bps"
        return (await ask("query", query=query))["result"]

    options = f"--config.file={config}", f"--storage.tsdb.path={folder}/data"
    async with started(port, "prometheus", *options, f"--web.listen-address=127.0.0.1:{port}"):
        await until(has_seen_bars)
        yield ask


async def resolved(variables, ask):
    """Each variable's choices, found as Grafana finds them."""
    choices = {"__rate_interval": ["1m"]}
    for variable in variables:
        if variable["type"] == "query":
            query = Template(variable["query"]).substitute({k: v[0] for k, v in choices.items()})
            selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", query).groups()
            found = await ask(f"label/{label}/values", **{"match[]": selector})
        else:
            found = variable["query"].split(",")
        assert found, variable["name"]
        choices[variable["name"]] = found
    return choices


def filled_in(expression, choices, panel):
    """Unless the panel repeats for each strategy, the variable stands for all of them at once."""
    if panel.get("repeat") != "strategy":
        choices = choices | {"strategy": [f"({'|'.join(choices['strategy'])})"]}
    template = Template(expression)
    names = template.get_identifiers()
    for values in product(*(choices[name] for name in names)):
        yield template.substitute(dict(zip(names, values, strict=True)))


async def answers(ask, query, *, instant=True):
    """The labels and the last value of each series. There must be some, and all finite."""
    now = time.time()
    span = {} if instant else {"start": now - 60, "end": now, "step": 1}

    async def result():
        return (await ask("query" if instant else "query_range", query=query, **span))["result"]

    # There is an entry price only while some strategy is in the market.
    found = await (until(result) if "entry_price" in query else result())
    last = [(s["metric"], float((s["value"] if instant else s["values"][-1])[1])) for s in found]
    assert last, query
    assert all(math.isfinite(value) for _, value in last), query
    return last


async def test_every_query_gets_data_from_the_running_daemon(prometheus, daemon):
    board = json.loads((DEPLOY / "grafana" / "dashboards" / "paperpace.json").read_text())
    choices = await resolved(board["templating"]["list"], prometheus)
    assert choices["strategy"] == ["auto", "fixed", "gated", "online", "rolling"]

    shown = {}
    for panel in board["panels"]:
        for target in panel.get("targets", []):
            for query in filled_in(target["expr"], choices, panel):
                for labels, value in await answers(prometheus, query, instant=target["instant"]):
                    assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= set(labels)
                    for mapping in panel["fieldConfig"]["defaults"].get("mappings", []):
                        word = mapping["options"].get(f"{value:.0f}", {}).get("text")
                        shown[panel["title"], labels.get("strategy")] = word
    assert shown["Conclusion", None] in HEADLINES.values()
    assert shown["Health", None] == shown["Stream", None] in ("live", "late")
    assert shown["Alerts", None] == "none"

    docs = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    examples = re.findall(r"```promql\n(.*?)```", docs, re.DOTALL)
    assert examples
    for example in examples:
        await answers(prometheus, example)

    (group,) = (await prometheus("rules"))["groups"]
    for rule in group["rules"]:
        assert (rule["health"], rule["state"]) == ("ok", "inactive"), rule
        for selector in re.findall(r"(?:paperpace_\w+|^up)(?:{.*?})?", rule["query"]):
            await answers(prometheus, selector)


async def test_the_broker_lets_only_the_daemon_publish(mqtt_port, passwords, daemon):
    client = partial(aiomqtt.Client, "127.0.0.1", mqtt_port)
    for stranger in client(), client(username="paperpace", password=passwords["reader"]):
        with pytest.raises(aiomqtt.MqttError, match="Not authorized"):
            async with stranger:
                await stranger.publish("paperpace/forged")

    topics = []
    async with client(username="reader", password=passwords["reader"]) as reader:
        await reader.publish("paperpace/forged", "x", qos=1, retain=True)
        await reader.subscribe("#")
        async with asyncio.timeout(60):
            while not any(topic.endswith("/event/position") for topic in topics):
                topics.append((await anext(reader.messages)).topic.value)

    assert "paperpace/demo/binance/SYNTHETIC-USD/1s/status" in topics
    assert "paperpace/forged" not in topics


def test_passwords_are_private_and_last_and_differ_between_installations(tmp_path, passwords):
    assert make_passwords(tmp_path / "passwords") == passwords
    assert len({*passwords.values(), *make_passwords(tmp_path / "other").values()}) == 6
    assert all(re.fullmatch("[0-9a-f]{32}", password) for password in passwords.values())
    assert all(file.stat().st_mode & 0o077 == 0 for file in (tmp_path / "passwords").iterdir())
