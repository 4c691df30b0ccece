"""A plug-in with scikit-learn's `predict_proba`, and its `fit` or `partial_fit`."""

import numpy as np

from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.models.base import Learned, Needs
from paperpace_strategies.models.plug_in import PlugIn

_CLASSES = np.array([0, 1])
_TRIAL_ROWS = 24
_ALIKE = 1e-6  # Single precision gives a row a slightly different answer in a batch.


class SklearnStyle(PlugIn):
    """Forecasts many rows in one call, once it has shown that each row's answer is its own.

    The next row gives away this row's label, so a classifier that looks across rows is shown one
    at a time.
    """

    saved = ("rows_ahead", "_constant", "_tried")
    rows_ahead = 1
    _constant = np.nan  # The forecast after a fit on one class, which most classifiers refuse.
    _tried = False

    def check(self, needs: Needs) -> None:
        super().check(needs)
        if not hasattr(self._classifier, "predict_proba"):
            raise ValueError(
                f"cannot use {self._name}: with these arguments it has no predict_proba"
            )
        if not self._takes_steps and not hasattr(self._classifier, "fit"):
            raise ValueError(f"cannot use {self._name}: it needs fit or partial_fit")
        if needs.steps and not self._takes_steps:
            raise ValueError(
                f"cannot learn a bar at a time, as {self._name} has no partial_fit; "
                'set policy = "rolling" to refit it at intervals'
            )

    def forecast(self, features: Floats) -> Floats:
        forecasts = np.full(len(features), np.nan)

        def work() -> None:
            size = len(features) if self.rows_ahead > 1 else 1
            for start in range(0, len(features), size):
                forecasts[start : start + size] = self._ask(features[start : start + size])

        if len(features):
            self._guard.run(work)
        return forecasts

    def test_then_train(self, samples: Samples) -> Learned:
        """One that cannot take steps comes here only in the warm-up, and keeps its first fit."""
        forecasts, labels = np.full(len(samples), np.nan), samples.labels

        def work() -> None:
            for i in range(len(samples)):
                forecasts[i] = self._ask(samples.features[i : i + 1])[0]
                if self._takes_steps:
                    self._step(samples.features[i : i + 1], labels[i : i + 1])

        self._guard.run(work)
        return Learned(forecasts, np.arange(len(samples)), np.empty((len(samples), 0)))

    def step_through(self, samples: Samples, rate_scale: float) -> None:
        self._guard.run(lambda: self._step(samples.features, samples.labels))

    def fit(self, samples: Samples) -> None:
        self.forget()
        self._guard.run(lambda: self._fit(samples.features, samples.labels))

    @property
    def _takes_steps(self) -> bool:
        return hasattr(self._classifier, "partial_fit")

    def _fit(self, rows: Floats, labels: Floats) -> None:
        one_class = labels.min() == labels.max()
        self._constant = np.nan
        if hasattr(self._classifier, "fit") and not one_class:
            self._guard.call("fit", self._classifier.fit, rows.copy(), labels.astype(int))
        elif self._takes_steps:
            self._step(rows, labels)
        else:
            self._constant = float(labels.sum() + 1) / (len(labels) + 2)
        if not self._tried:
            self._try_batches(rows[-_TRIAL_ROWS:])

    def _step(self, rows: Floats, labels: Floats) -> None:
        learn = self._classifier.partial_fit
        self._guard.call(
            "partial_fit", lambda: learn(rows.copy(), labels.astype(int), classes=_CLASSES)
        )

    def _ask(self, rows: Floats) -> Floats:
        if not np.isnan(self._constant):
            return np.full(len(rows), self._constant)
        # A copy, so that the classifier can neither spoil the rows nor reach later ones.
        answer = self._guard.call("predict_proba", self._classifier.predict_proba, rows.copy())
        table: Floats = np.asarray(answer, np.float64)
        if table.shape != (len(rows), 2) or not (abs(table - 0.5) <= 0.5 + 1e-9).all():
            raise ValueError(f"gave {answer!r:.80}, not a row of [1 - p, p] for each row")
        return table[:, 1]

    def _try_batches(self, rows: Floats) -> None:
        alone = np.concatenate([self._ask(row[None]) for row in rows])
        self._tried = bool(np.ptp(alone))  # The same answer for every row shows nothing.
        if self._tried and np.allclose(self._ask(rows), alone, rtol=0, atol=_ALIKE):
            self.rows_ahead = PlugIn.rows_ahead
