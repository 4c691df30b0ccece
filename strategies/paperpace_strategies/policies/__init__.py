"""Policies know when to learn. Register a new one in `POLICIES`."""

from typing import Any

from paperpace_strategies.policies.base import Policy
from paperpace_strategies.policies.drift import Adwin, Ddm
from paperpace_strategies.policies.fixed import Fixed
from paperpace_strategies.policies.gated import Gated
from paperpace_strategies.policies.online import Online
from paperpace_strategies.policies.rolling import Rolling

POLICIES: dict[str, type[Policy[Any]]] = {
    "fixed": Fixed,
    "online": Online,
    "rolling": Rolling,
    "gated": Gated,
    "adwin": Adwin,
    "ddm": Ddm,
}
