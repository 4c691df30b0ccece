"""A stream as a Home Assistant device, whose sensors read its retained status."""

import json
from importlib.metadata import version

from paperpace.outputs.mqtt.topics import Topics
from paperpace.status import Condition, Status
from paperpace_strategies.evaluation.summary import Answer

_ORIGIN = {"name": "paperpace", "sw_version": version("paperpace")}


def discovery(status: Status, topics: Topics) -> str:
    """Every stream has the same sensors, since one that is merely left out is never removed."""
    stream = status.stream
    device = topics.device_id(stream)
    sensors = _sensors(status, topics.status(stream))
    return json.dumps(
        {
            "device": {"identifiers": [device], "name": str(stream), "manufacturer": "paperpace"},
            "origin": _ORIGIN,
            "state_topic": topics.status(stream),
            "availability_topic": topics.availability,
            "components": {
                key: {"platform": "sensor", "unique_id": f"{device}_{key}", **sensor}
                for key, sensor in sensors.items()
            },
        }
    )


def _sensors(status: Status, topic: str) -> dict[str, dict[str, object]]:
    """A template that gives `None` makes its sensor unknown."""
    *_, name = status.asked
    live = f"value_json.live.get({json.dumps(name)}, {{}})"
    auto = "value_json.strategies.get('auto')"
    has_skill = f"{auto} and {auto}.pace and {auto}.vs_coin and {auto}.vs_coin.low > 0"
    return {
        "health": _sensor(
            "Health", "value_json.condition", device_class="enum", options=list(Condition)
        ),
        # A state holds 255 characters at most, so the sentences are an attribute.
        "answer": _sensor(
            "Answer",
            "value_json.answer",
            device_class="enum",
            options=list(Answer),
            json_attributes_topic=topic,
            json_attributes_template="{{ {'conclusion': value_json.conclusion} | tojson }}",
        ),
        "winner": _sensor("Winner", "value_json.winner or 'nobody'"),
        "pace": _sensor(
            "Pace",
            f"{auto}.pace.best_bars if {has_skill} and value_json.answer != 'suspect' else None",
            unit_of_measurement="bars",
            state_class="measurement",
        ),
        "position": _sensor(
            f"Position of {name}", f"{live}.get('position')", state_class="measurement"
        ),
        "forward_return": _sensor(
            f"Forward return of {name}",
            f"(100 * (2.718281828459045 ** {live}.get('net_log_return', 0) - 1)) | round(2)",
            unit_of_measurement="%",
            state_class="measurement",
        ),
    }


def _sensor(name: str, expression: str, **options: object) -> dict[str, object]:
    return {"name": name, "value_template": f"{{{{ {expression} }}}}", **options}
