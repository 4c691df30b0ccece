"""Start again when one of River's drift detectors says that the rate of wrong calls has changed."""

from abc import abstractmethod
from typing import Any

from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.imports import check_river
from paperpace_strategies.models.base import Model
from paperpace_strategies.plan.table import Tuning
from paperpace_strategies.policies.triggered import Triggered


class Drift(Triggered):
    """On an alarm, fit afresh on the newest `window` samples. The detector then starts over."""

    opaque = True

    def __init__(self, tuning: Tuning) -> None:
        super().__init__(tuning)
        self._detector: Any = None

    def begin(self, reference_loss: float) -> None:
        check_river()  # A stored plan was not checked when it was read.
        from river import drift

        self._detector = self._make_detector(drift)

    @property
    def memory(self) -> int:
        return self._tuning.window

    @abstractmethod
    def _make_detector(self, drift: Any) -> Any: ...

    def _watch(self, forecasts: Floats, labels: Floats) -> tuple[int, bool]:
        for seen, wrong in enumerate(((forecasts >= 0.5) != (labels == 1)).tolist(), start=1):
            self._detector.update(wrong)
            if self._detector.drift_detected:
                return seen, True
        return len(labels), False

    def _update(self, model: Model, newest: Samples) -> None:
        model.fit(newest)


class Adwin(Drift):
    """Raises an alarm when an older and a newer part of the record have different means."""

    settings = ("window", "adwin_delta")

    def _make_detector(self, drift: Any) -> Any:
        return drift.ADWIN(delta=self._tuning.adwin_delta)


class Ddm(Drift):
    """Raises an alarm when the error rate is `ddm_threshold` standard errors above its lowest."""

    settings = ("window", "ddm_threshold", "ddm_warm_start")

    def _make_detector(self, drift: Any) -> Any:
        tuning = self._tuning
        return drift.binary.DDM(tuning.ddm_warm_start, drift_threshold=tuning.ddm_threshold)
