"""The method once more, slowly and a bar at a time, to check the engine by."""

from math import dist, exp, log
from statistics import fmean, pstdev


def clip(value, low, high):
    return min(max(value, low), high)


def features(bars, t):
    _, open_, high, low, close, volume = bars[t]
    closes = [bar[4] for bar in bars[t - 5 : t + 1]]
    returns = [log(closes[i + 1] / closes[i]) for i in range(5)]
    return [
        returns[-1],
        log(close / open_),
        log(high / low),
        max(high - max(open_, close), 0) / open_,
        max(min(open_, close) - low, 0) / open_,
        log((volume + 1e-12) / (bars[t - 1][5] + 1e-12)),
        log(close / closes[-4]),
        pstdev(returns),
    ]


def probability(theta, x):
    return 1 / (1 + exp(-theta[-1] - sum(w * v for w, v in zip(theta[:-1], x, strict=True))))


def forecast(theta, x):
    return clip(probability(theta, x), 1e-6, 1 - 1e-6)


def loss(p, y):
    return -log(p if y else 1 - p)


def train(theta, samples, rate, l2):
    for x, y in samples:
        e = probability(theta, x) - y
        weights = [
            w - rate * clip(e * v + l2 * w, -5, 5) for w, v in zip(theta[:-1], x, strict=True)
        ]
        theta = [*weights, theta[-1] - rate * e]
    return theta


def fit(samples, s):
    return train([0] * 9, samples * s.epochs, s.learning_rate, s.l2)


def learn(bars, experiment, s):
    """Give one strategy's forecasts, the standing one included, and its drift and moves."""
    count, split = experiment.warmup_samples, experiment.warmup_samples * 4 // 5
    raw = [features(bars, t) for t in range(5, len(bars))]
    scaler = [(fmean(c), pstdev(c)) for c in zip(*raw[:split], strict=True)]
    rows = [
        [
            clip((v - m) / (d if d > 1e-12 else 1), -6, 6)
            for v, (m, d) in zip(r, scaler, strict=True)
        ]
        for r in raw
    ]
    samples = [(x, bar[4] > bar[1]) for x, bar in zip(rows[:-1], bars[6:], strict=True)]

    theta, losses = fit(samples[:split], experiment), []
    for x, y in samples[split:count]:
        losses.append(loss(forecast(theta, x), y))
        theta = train(theta, [(x, y)], experiment.learning_rate, experiment.l2)
    start, reference = theta, fmean(losses)

    forecasts, moves, ema, cooldown = [], [], reference, 0
    for scored, (x, y) in enumerate(samples[count:], start=1):
        forecasts.append(forecast(theta, x))
        seen = samples[: count + scored]
        ema = (1 - s.gate_ema_alpha) * ema + s.gate_ema_alpha * loss(forecasts[-1], y)
        cooldown = max(cooldown - 1, 0)
        if s.policy == "online":
            updated = train(theta, seen[-1:], s.learning_rate, s.l2)
        elif s.policy == "rolling" and scored % s.retrain_every == 0:
            updated = fit(seen[-s.window :], s)
        elif s.policy == "gated" and cooldown == 0 and ema > s.gate_multiplier * reference:
            updated = train(theta, seen[-s.gate_batch :], s.learning_rate * s.gate_rate_scale, s.l2)
            cooldown = s.gate_cooldown
        else:
            continue
        moves.append(dist(theta, updated))
        theta = updated
    return [*forecasts, forecast(theta, rows[-1])], dist(start, theta), moves
