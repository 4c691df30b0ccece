"""A plug-in that is given a secret, and cannot save its state."""


class Keyed:
    def __init__(self, api_key, lean):
        self.lean, self.ups, self.count = lean, 1, 2

    def predict_proba_one(self, x):
        return {True: self.ups / self.count + self.lean * (x["return"] > 0)}

    def learn_one(self, x, y):
        self.ups, self.count = self.ups + y, self.count + 1
