"""Plug-ins that misbehave, or are awkward."""

import itertools
import math
import random
import sys
from typing import ClassVar

import numpy as np


class Restless:
    """Its forecasts depend on every call that it has had, and it spoils what it is given."""

    def __init__(self, seed=None):
        self.random, self.lean = random.Random(seed), 0

    def predict_proba_one(self, x):
        up = 0.4 + 0.1 * self.random.random() + 0.1 * (self.lean * x.pop("return") > 0)
        return {False: 1 - up, True: up}

    def learn_one(self, x, y):
        self.lean += x.pop("return") * (y - self.random.random())


class Unseeded:
    """No two start alike."""

    made = itertools.count()

    def __init__(self, number):
        self.up = 0.4 + next(self.made) / 1e6

    def predict_proba_one(self, x):
        return {True: self.up}

    def learn_one(self, x, y):
        pass


class Saves:
    """Its forecasts depend on every call too, and it can save its state."""

    def __init__(self, fault=None):
        self.fault, self.lean = fault, 0.0

    def predict_proba_one(self, x):
        self.lean += 1
        return {True: 0.5 + 0.1 * math.sin(self.lean + x["body"])}

    def learn_one(self, x, y):
        self.lean += y

    def save_state(self):
        return {"save": None, "objects": {"lean": object()}}.get(self.fault, {"lean": self.lean})

    def restore_state(self, state):
        self.lean = float(state["typo" if self.fault == "restore" else "lean"])


class Breaks:
    """Gives 0.6 until it has learned `after` samples."""

    def __init__(self, how, after):
        self.how, self.left = how, after

    def predict_proba_one(self, x):
        if self.left <= 0 and self.how == "exit":
            sys.exit("goodbye")
        answers = {"nan": {True: float("nan")}, "over": {True: 1.5}, "words": {"up": 1}, "bare": 1}
        return answers[self.how] if self.left <= 0 else {True: 0.6}

    def learn_one(self, x, y):
        self.left -= 1
        if self.left <= 0 and self.how == "learn":
            raise RuntimeError("out of\nideas")


class Spy:
    calls: ClassVar = []

    def predict_proba_one(self, x):
        self.calls.append((self, "forecast", x["return"]))
        return {}

    def learn_one(self, x, y):
        self.calls.append((self, "learn", x["return"]))


class Remote:
    """Quotes its secrets when it fails."""

    def __init__(self, api_key, pin, limit):
        self.secrets, self.left = f"{api_key} and {pin}", limit

    def predict_proba_one(self, x):
        return {}

    def learn_one(self, x, y):
        self.left -= 1
        if not self.left:
            raise PermissionError(f"the server refused {self.secrets}")


class Batches:
    """In scikit-learn's style. It spoils what it is given."""

    def __init__(self):
        self.lean = 0.0

    def partial_fit(self, rows, labels, classes):
        for x, y in zip(rows[:, 0].tolist(), labels.tolist(), strict=True):
            self.lean = 0.9 * self.lean + 0.01 * x * (y - 0.5)
        rows[:] = 0

    def predict_proba(self, rows):
        up = np.clip(0.5 + self.lean * rows[:, 0], 0, 1)
        rows[:] = 0
        return np.column_stack([1 - up, up])


class Peeks:
    """Reads each row's label off the next row, if it is shown that."""

    def fit(self, rows, labels):
        pass

    def predict_proba(self, rows):
        up = 0.5 + 0.01 * np.tanh(rows[:, 2]) + 0.3 * np.append(np.sign(rows[1:, 1]), 0)
        return np.column_stack([1 - up, up])
