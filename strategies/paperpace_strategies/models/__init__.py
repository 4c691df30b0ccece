"""Models know how to learn. Register a new one in `MODELS`."""

from collections.abc import Mapping
from functools import cache
from pkgutil import resolve_name
from typing import Any

from paperpace_strategies.models.base import Model
from paperpace_strategies.models.plug_in import PlugIn
from paperpace_strategies.plan.table import Tuning

MODELS = {"logistic": "logistic:Logistic", "bayes": "bayes:Bayes", "mlp": "mlp:Mlp"}
"""Where each is in this package. One that is not used is not imported."""


@cache
def model_class(name: str) -> type[Model]:
    """Any name that is not in `MODELS` is a plug-in's."""
    kind: type[Model] = resolve_name(f"{__name__}.{MODELS[name]}") if name in MODELS else PlugIn
    return kind


def make_model(name: str, arguments: Mapping[str, Any], tuning: Tuning) -> Model:
    return model_class(name)(tuning) if name in MODELS else PlugIn(name, arguments, tuning)
