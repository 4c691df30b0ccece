"""Settings drawn at random, and running them."""

from hypothesis import strategies as st

from paperpace_strategies.evaluation.start_points import offsets, start_point
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.scalers import SCALERS
from paperpace_strategies.models import model_class
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.policies import POLICIES
from parts.markets import MINUTE

BARS = 300
seeds = st.integers(0, 2**32)
_tunings = st.fixed_dictionaries(
    {},
    optional={
        "learning_rate": st.floats(0.001, 0.1),
        "l2": st.sampled_from([0, 0.01, 1]),
        "epochs": st.integers(1, 3),
        "window": st.integers(1, 100),
        "retrain_every": st.integers(1, 50),
        "gate_ema_alpha": st.floats(0.01, 1),
        "gate_multiplier": st.floats(0.8, 1.2),
        "gate_batch": st.integers(1, 100),
        "gate_rate_scale": st.floats(0.1, 1),
        "gate_cooldown": st.integers(0, 40),
        "adwin_delta": st.just(0.99),
        "ddm_threshold": st.floats(1, 2),
        "prior_variance": st.sampled_from([1e-4, 1]),
        "process_noise": st.sampled_from([0, 1e-3]),
        "outlier_damping": st.sampled_from([0, 5]),
        "hidden_units": st.integers(1, 5),
        "activation": st.sampled_from(["relu", "sigmoid"]),
        "weight_decay": st.sampled_from([0, 0.1]),
    },
)


@st.composite
def plans(draw, pairing):
    """A strategy named `own`, and its twin."""
    experiment = {
        "strategies": ["own"],
        "warmup_samples": draw(st.integers(2, 90)),
        "scaling": draw(st.sampled_from([*SCALERS])),
    }
    reads = model_class(pairing.get("model", "logistic")).Settings.model_fields
    reads = reads | POLICIES[pairing["policy"]].Settings.model_fields
    own = {name: value for name, value in draw(_tunings).items() if name in reads}
    return Plan(experiment=experiment | draw(_tunings), strategy={"own": pairing | own})


def run(plan, pieces):
    """Give the summary, and every forecast as bytes so that equality is to the bit."""
    experiment = Experiment(plan, MINUTE)
    results = [experiment.advance(piece) for piece in pieces]
    forecasts = {name: b"".join(r[name].tobytes() for r in results) for name in plan.line_up()}
    return experiment.summary(), forecasts


def start_points(bars, plan, period):
    """One after another, with no threads or workers."""
    starts = offsets(len(bars), period, plan.experiment.warmup_bars)
    return [start_point(bars, plan, period, offset, starts[-1]) for offset in starts]
