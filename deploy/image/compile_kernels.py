"""Fill numba's cache, by taking every model, policy and scaler through the life of a stream."""

from itertools import product

from paperpace.demo.synthetic import synthetic_bars
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.scalers import SCALERS
from paperpace_strategies.models import MODELS
from paperpace_strategies.plan.line_up import BUILT_IN
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.plan.settings import ExperimentSettings, StrategySettings
from paperpace_strategies.policies import POLICIES

PERIOD = 60_000

pairs = {f"{m}.{p}": StrategySettings(model=m, policy=p) for m, p in product(MODELS, POLICIES)}
bars = synthetic_bars(1000, period=PERIOD, start=0)
for scaling in SCALERS:
    # So low a multiplier makes sure that the gate opens.
    held = ExperimentSettings(strategies=(*BUILT_IN, *pairs), scaling=scaling, gate_multiplier=0.5)
    experiment = Experiment(Plan(experiment=held, strategy=pairs), PERIOD)
    # numba compiles anew for each memory layout, and one row's differs from that of many.
    for piece in bars[:-2], bars[-2:-1], bars[-1:]:
        experiment.advance(piece)
        experiment.summary()
