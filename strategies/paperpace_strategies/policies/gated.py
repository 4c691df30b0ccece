"""A middle pace: learn only while forecasts are going badly."""

import math

from paperpace_strategies.compiled import kernel
from paperpace_strategies.evaluation.scores import log_loss
from paperpace_strategies.evaluation.summary import Gate
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.models.base import Model
from paperpace_strategies.plan.table import Tuning
from paperpace_strategies.policies.triggered import Triggered


class Gated(Triggered):
    """Step gently through the newest `gate_batch` samples when the loss runs high, then rest.

    The gate opens when an exponential moving average of the strategy's own log loss exceeds
    `gate_multiplier` times the reference loss. It is a heuristic, not a drift detector.
    """

    settings = tuple(name for name in Tuning.model_fields if name.startswith("gate_"))
    saved = ("_threshold", "_ema", "_cooldown")

    def __init__(self, tuning: Tuning) -> None:
        super().__init__(tuning)
        self._threshold = self._ema = math.nan
        self._cooldown = 0

    def begin(self, reference_loss: float) -> None:
        self._threshold = self._tuning.gate_multiplier * reference_loss
        self._ema = reference_loss

    @property
    def memory(self) -> int:
        return self._tuning.gate_batch

    @property
    def gate(self) -> Gate:
        return Gate(ema=self._ema, threshold=self._threshold, cooldown=self._cooldown)

    def _watch(self, forecasts: Floats, labels: Floats) -> tuple[int, bool]:
        alpha = self._tuning.gate_ema_alpha
        seen, opened, self._ema, self._cooldown = _watch(
            forecasts, labels, self._ema, self._cooldown, alpha, self._threshold
        )
        return seen, opened

    def _update(self, model: Model, newest: Samples) -> None:
        model.step_through(newest, self._tuning.gate_rate_scale)
        self._cooldown = self._tuning.gate_cooldown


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
