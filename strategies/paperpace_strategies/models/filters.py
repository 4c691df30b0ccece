"""Kalman filters that differ only in their memory, each in a vector lane of its own.

A filter believes its parameters to be N(w, Σ). With u = (x, 1), s = w·u and v = uᵀΣu, its *lean*
is s / √(1 + s² + v), and its probability of "up" is (1 + lean) / 2. A step towards a target
between -1 and 1, with k = Σu / (1 + v), is w += k·(target - lean) and Σ -= k·(Σu)ᵀ.

Then it forgets: w and Σ fade, and Σ's diagonal gains noise. Σ is kept as its lower triangle.

The last lane is a coin: a filter that is certain that w is 0, and never forgets it.
"""

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.models.lanes import LANES, Lanes, load, root, store

MEMORIES = (32, 128, 512, 2_048, 8_192, 32_768, 131_072)

_FIRST_VARIANCE = 0.0002
_USUAL_VARIANCE = 0.005
"""Of a parameter left to drift. Fading holds it to this, so a short memory is never wild."""
_EVEN_NOISE = 0.25
"""The share of the noise that all parameters get alike. The rest goes by their squares."""
_EARLY_NOISE, _EARLY_STEPS = 3.0, 1_000
"""More noise by squares, at first. Without it, a large parameter would pass for a drifting one."""

# With noise of 2 * fade * usual variance, a sample's sway falls by 1 / memory at each later step.
_BY_LANE = np.array([[*MEMORIES, np.inf]])
_FADES = np.hypot(_USUAL_VARIANCE, 1 / _BY_LANE) - _USUAL_VARIANCE


def first_beliefs(size: int) -> tuple[Floats, Floats]:
    """w and Σ for so many parameters, with a column for each lane."""
    triangle = _FIRST_VARIANCE * np.eye(size)[np.tril_indices(size)]
    return np.zeros((size, LANES)), np.outer(triangle, np.isfinite(_BY_LANE))


@kernel
def predict(means: Floats, covariance: Floats, u: Floats, spread: Floats) -> tuple[Lanes, Lanes]:
    """Give the lean and v, and fill in `spread` with Σu."""
    row = 0
    for j in range(len(u)):
        value = u[j]
        product = load(covariance, row + j) * value
        for k in range(j):
            entry = load(covariance, row + k)
            product += entry * u[k]
            store(spread, k, load(spread, k) + entry * value)
        store(spread, j, product)
        row += j + 1
    score, variance = load(means, 0) * u[0], load(spread, 0) * u[0]
    for j in range(1, len(u)):
        score += load(means, j) * u[j]
        variance += load(spread, j) * u[j]
    return score / root(1.0 + score * score + variance), variance


@kernel
def step(
    means: Floats, covariance: Floats, spread: Floats, gain: Lanes, error: Lanes, steps: int
) -> None:
    """Learn with k = gain · Σu, and then forget. `steps` counts those taken so far."""
    fade = load(_FADES, 0)
    keep, noise = 1.0 - fade, 2 * _USUAL_VARIANCE * fade
    squares = 0.0 * noise + 1e-30  # Never quite 0.
    for j in range(len(means)):
        mean = keep * (load(means, j) + gain * error * load(spread, j))
        store(means, j, mean)
        squares += mean * mean

    early = _EARLY_NOISE * _EARLY_STEPS / (steps + _EARLY_STEPS) ** 2
    even, by_square = _EVEN_NOISE * noise, (1 - _EVEN_NOISE) * len(means) * noise / squares + early
    row, kept = 0, keep * keep
    for j in range(len(means)):
        mean, shrink = load(means, j), kept * gain * load(spread, j)
        for k in range(j + 1):
            store(covariance, row + k, kept * load(covariance, row + k) - shrink * load(spread, k))
        store(covariance, row + j, load(covariance, row + j) + even + by_square * mean * mean)
        row += j + 1
