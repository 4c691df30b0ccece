"""Status, events and availability on an MQTT broker."""

from paperpace.outputs.mqtt.client import try_broker
from paperpace.outputs.mqtt.publisher import Publisher

__all__ = ["Publisher", "try_broker"]
