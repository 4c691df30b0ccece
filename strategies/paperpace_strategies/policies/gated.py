"""A middle pace: learn only while forecasts are going badly."""

import math

from pydantic import Field

from paperpace_strategies.compiled import kernel
from paperpace_strategies.evaluation.forecasts import log_loss
from paperpace_strategies.evaluation.summary import Gate
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.models.base import AnyModel, Needs
from paperpace_strategies.plan.table import Count, Factor, SettingsTable
from paperpace_strategies.policies.triggered import Triggered


class GatedSettings(SettingsTable):
    gate_ema_alpha: float = Field(default=0.05, gt=0, le=1)
    gate_multiplier: Factor = 1.10
    gate_batch: Count = 32
    gate_rate_scale: Factor = 0.25
    gate_cooldown: int = Field(default=32, ge=0, le=1_000_000)


class Gated(Triggered[GatedSettings]):
    """Step gently through the newest `gate_batch` samples when the loss runs high, then rest.

    The gate opens when an exponential moving average of the strategy's own log loss exceeds
    `gate_multiplier` times the reference loss. It is a heuristic, not a drift detector.
    """

    Settings = GatedSettings
    saved = ("_threshold", "_ema", "_cooldown")

    def __init__(self, settings: GatedSettings) -> None:
        super().__init__(settings)
        self._threshold = self._ema = math.nan
        self._cooldown = 0

    def needs(self) -> Needs:
        return Needs(steps=True, slower_steps=True)

    def begin(self, reference_loss: float) -> None:
        self._threshold = self.settings.gate_multiplier * reference_loss
        self._ema = reference_loss

    @property
    def memory(self) -> int:
        return self.settings.gate_batch

    @property
    def gate(self) -> Gate:
        return Gate(ema=self._ema, threshold=self._threshold, cooldown=self._cooldown)

    def _watch(self, forecasts: Floats, labels: Floats) -> tuple[int, bool]:
        alpha = self.settings.gate_ema_alpha
        seen, opened, self._ema, self._cooldown = _watch(
            forecasts, labels, self._ema, self._cooldown, alpha, self._threshold
        )
        return seen, opened

    def _update(self, model: AnyModel, newest: Samples) -> None:
        model.step_through(newest, self.settings.gate_rate_scale)
        self._cooldown = self.settings.gate_cooldown


@kernel
def _watch(
    forecasts: Floats, labels: Floats, ema: float, cooldown: int, alpha: float, threshold: float
) -> tuple[int, bool, float, int]:
    """Follow the loss until the gate opens: bars seen, whether it opened, the EMA, the cooldown."""
    for i in range(len(labels)):
        ema = (1 - alpha) * ema + alpha * log_loss(forecasts[i], labels[i])
        cooldown = max(cooldown - 1, 0)
        if cooldown == 0 and ema > threshold:
            return i + 1, True, ema, cooldown
    return len(labels), False, ema, cooldown
