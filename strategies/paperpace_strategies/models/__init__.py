"""Models know how to learn. Register a new one in `MODELS`."""

from collections.abc import Sequence

from paperpace_strategies.models.auto import Auto
from paperpace_strategies.models.base import AnyModel
from paperpace_strategies.models.bayes import Bayes
from paperpace_strategies.models.logistic import Logistic
from paperpace_strategies.models.mlp import Mlp
from paperpace_strategies.models.plug_in import PlugIn, PlugInSettings
from paperpace_strategies.models.river_style import RiverStyle
from paperpace_strategies.models.sklearn_style import SklearnStyle
from paperpace_strategies.plan.table import SettingsTable
from paperpace_strategies.user_code.guard import Guard
from paperpace_strategies.user_code.imports import find

MODELS: dict[str, type[AnyModel]] = {"logistic": Logistic, "bayes": Bayes, "mlp": Mlp, "auto": Auto}


def model_class(name: str) -> type[AnyModel]:
    """Any name that is not in `MODELS` is a plug-in's."""
    return MODELS.get(name, PlugIn)


def make_model(name: str, table: SettingsTable, features: Sequence[str], guard: Guard) -> AnyModel:
    """The model takes its own settings from the table. A plug-in that fails tells its guard."""
    if name in MODELS:
        return MODELS[name](MODELS[name].Settings.part_of(table), features)
    found: list[object] = []
    guard.run(lambda: found.append(guard.call(name, find, name)))
    in_batches = found and not hasattr(found[0], "learn_one") and hasattr(found[0], "predict_proba")
    style = SklearnStyle if in_batches else RiverStyle
    return style(name, PlugInSettings.part_of(table), features, guard)
