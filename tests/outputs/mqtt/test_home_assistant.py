"""The rules here are those of Home Assistant's MQTT discovery schema and sensor platform."""

import json
import math
import re

import pytest
from jinja2 import StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from paperpace.outputs.mqtt.home_assistant import discovery
from paperpace.outputs.mqtt.topics import Topics
from paperpace.stream import Stream
from parts.markets import status
from parts.statuses import changed

TOPICS = Topics("paperpace")
JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined)


def rendered(template, message):
    return JINJA.from_string(template).render(value_json=json.loads(message.model_dump_json()))


def states(message):
    """What each sensor shows. Its state must be one that its kind allows."""
    shown = {}
    for sensor in json.loads(discovery(message, TOPICS))["components"].values():
        state = rendered(sensor["value_template"], message)
        assert 0 < len(state) <= 255
        if state == "None":
            state = None
        elif "options" in sensor:
            assert state in sensor["options"]
        elif "state_class" in sensor:
            state = float(state)
        shown[sensor["name"]] = state
    return shown


def test_a_device_has_what_discovery_requires():
    config = json.loads(discovery(status(), TOPICS))
    assert set(config) == {"device", "origin", "components", "state_topic", "availability_topic"}
    assert config["device"]["identifiers"]
    assert config["origin"]["name"]
    sensors = config["components"].values()
    assert len({sensor["unique_id"] for sensor in sensors}) == len(sensors)
    for sensor in sensors:
        assert sensor["platform"] == "sensor"
        assert ("options" in sensor) == (sensor.get("device_class") == "enum")
        assert not ("options" in sensor and {"state_class", "unit_of_measurement"} & set(sensor))


def test_every_stream_and_prefix_has_a_legal_topic_of_its_own():
    streams = [Stream("x", symbol, "1m") for symbol in ("币/USDT", "元/USDT", "A.B/C", "A_B/C")]
    topics = {Topics(prefix).discovery(stream) for prefix in ("a", "a/demo") for stream in streams}
    assert len(topics) == 8
    assert all(re.fullmatch(r"homeassistant/device/[a-zA-Z0-9_-]+/config", t) for t in topics)


def test_the_sensors_show_a_live_stream():
    live = {"scored": 5, "log_loss": 0.7, "vs_coin": None, "position": -1}
    message = changed(
        status(), winner=None, live={"auto": live | {"net_log_return": math.log(0.875)}}
    )
    auto = message.strategies["auto"]
    assert states(message) == {
        "Health": "live",
        "Answer": message.answer,
        "Winner": "nobody",
        "Pace": None,
        "Position of auto": -1,
        "Forward return of auto": -12.5,
    }

    skilled = auto.model_copy(update={"vs_coin": auto.vs_coin.model_copy(update={"low": 0.01})})
    won = changed(message, winner="auto", strategies=message.strategies | {"auto": skilled})
    assert states(won)["Winner"] == "auto"
    assert states(won)["Pace"] == auto.pace.best_bars
    assert states(changed(won, answer="suspect"))["Pace"] is None


@pytest.mark.parametrize("bars", [0, 3, 326])
def test_the_sensors_cope_with_a_stream_that_has_not_started(bars):
    shown = states(changed(status(bars, state="warming_up"), live={}, error="no"))
    assert (shown["Health"], shown["Pace"], shown["Position of auto"]) == ("retrying", None, None)


def test_the_conclusion_is_an_attribute_and_stays_text():
    message = changed(status(), conclusion='It said "{{ 1 }}".\n' * 30)
    answer = json.loads(discovery(message, TOPICS))["components"]["answer"]
    assert answer["json_attributes_topic"] == TOPICS.status(message.stream)
    attributes = json.loads(rendered(answer["json_attributes_template"], message))
    assert attributes == {"conclusion": message.conclusion}
