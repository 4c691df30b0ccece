"""A plug-in with River's `predict_proba_one` and `learn_one`."""

import math
from collections.abc import Mapping

import numpy as np

from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.models.base import Learned, Needs
from paperpace_strategies.models.plug_in import PlugIn

_METHODS = ("predict_proba_one", "learn_one")
_NO_ROW = np.empty(0)


class RiverStyle(PlugIn):
    """Shows the classifier one sample at a time, for the next row gives away this row's label."""

    saved = ("_row", "_probability")
    rows_ahead = 1
    # The standing forecast is asked for again when its bar comes, if that is in another span.
    # A classifier must be called alike however bars are split, so the answer is kept.
    _row, _probability = _NO_ROW, math.nan

    def check(self, needs: Needs) -> None:
        if not all(hasattr(self._classifier, method) for method in _METHODS):
            raise ValueError(
                f"cannot use {self._name}: a plug-in needs predict_proba_one and learn_one, "
                "as in River, or predict_proba and fit or partial_fit, as in scikit-learn"
            )
        super().check(needs)

    def forecast(self, features: Floats) -> Floats:
        return self._go_through(features, labels=None, ask=True)

    def test_then_train(self, samples: Samples) -> Learned:
        forecasts = self._go_through(samples.features, samples.labels, ask=True)
        return Learned(forecasts, np.arange(len(samples)), np.empty((len(samples), 0)))

    def step_through(self, samples: Samples, rate_scale: float) -> None:
        self._go_through(samples.features, samples.labels, ask=False)

    def fit(self, samples: Samples) -> None:
        self.forget()
        self.step_through(samples, 1.0)

    def _go_through(self, rows: Floats, labels: Floats | None, *, ask: bool) -> Floats:
        forecasts = np.full(len(rows), np.nan)

        def work() -> None:
            for i, row in enumerate(rows):
                if ask:
                    forecasts[i] = self._ask(row)
                if labels is not None:
                    self._row = _NO_ROW
                    learn = self._classifier.learn_one
                    self._guard.call("learn_one", learn, self._named(row), bool(labels[i]))

        self._guard.run(work)
        return forecasts

    def _ask(self, row: Floats) -> float:
        if row.tobytes() != self._row.tobytes():
            predict = self._classifier.predict_proba_one
            answer = self._guard.call("predict_proba_one", predict, self._named(row))
            self._row, self._probability = row.copy(), _probability_of_up(answer)
        return self._probability

    def _named(self, row: Floats) -> dict[str, float]:
        return dict(zip(self.features, row.tolist(), strict=True))


def _probability_of_up(answer: object) -> float:
    """River leaves out a class that it has not seen, and gives {} before it has seen any."""
    if isinstance(answer, Mapping) and answer.keys() <= {False, True}:
        up = float(answer[True] if True in answer else 1 - answer.get(False, 0.5))
        if -1e-9 <= up <= 1 + 1e-9:
            return up
    raise ValueError(f"gave {answer!r:.80}, not {{False: 1 - p, True: p}} with p from 0 to 1")
