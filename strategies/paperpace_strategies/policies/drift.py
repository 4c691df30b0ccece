"""Start again when one of River's drift detectors says that the rate of wrong calls has changed."""

from abc import abstractmethod
from typing import Any, TypeVar

from pydantic import Field

from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.models.base import AnyModel, Needs
from paperpace_strategies.plan.table import Count, Factor
from paperpace_strategies.policies.rolling import WindowSettings
from paperpace_strategies.policies.triggered import Triggered
from paperpace_strategies.user_code.imports import check_river

W = TypeVar("W", bound=WindowSettings)


class Drift(Triggered[W]):
    """On an alarm, fit afresh on the newest `window` samples. The detector then starts over."""

    opaque = True
    _detector: Any

    def needs(self) -> Needs:
        check_river()
        return Needs(fit_samples=self.settings.window)

    def begin(self, reference_loss: float) -> None:
        check_river()  # A stored plan was not checked when it was read.
        from river import drift

        self._detector = self._make_detector(drift)

    @property
    def memory(self) -> int:
        return self.settings.window

    @abstractmethod
    def _make_detector(self, drift: Any) -> Any: ...

    def _watch(self, forecasts: Floats, labels: Floats) -> tuple[int, bool]:
        for seen, wrong in enumerate(((forecasts >= 0.5) != (labels == 1)).tolist(), start=1):
            self._detector.update(wrong)
            if self._detector.drift_detected:
                return seen, True
        return len(labels), False

    def _update(self, model: AnyModel, newest: Samples) -> None:
        model.fit(newest)


class AdwinSettings(WindowSettings):
    adwin_delta: float = Field(default=0.002, gt=0, lt=1)


class Adwin(Drift[AdwinSettings]):
    """Raises an alarm when an older and a newer part of the record have different means."""

    Settings = AdwinSettings

    def _make_detector(self, drift: Any) -> Any:
        return drift.ADWIN(delta=self.settings.adwin_delta)


class DdmSettings(WindowSettings):
    ddm_threshold: Factor = 3.0
    ddm_warm_start: Count = 30


class Ddm(Drift[DdmSettings]):
    """Raises an alarm when the error rate is `ddm_threshold` standard errors above its lowest."""

    Settings = DdmSettings

    def _make_detector(self, drift: Any) -> Any:
        settings = self.settings
        return drift.binary.DDM(settings.ddm_warm_start, drift_threshold=settings.ddm_threshold)
