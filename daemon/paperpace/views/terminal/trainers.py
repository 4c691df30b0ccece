"""The comparison of the perceptron's trainers as a table for people."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from paperpace.research.trainers import NOISE, Comparison, Standing

TITLE = "y = 1 + sin(πt/4) + noise on 81 points, with 20 tanh units"
HEADINGS = ("trainer", "epochs", "published", "CPU ms", "reached", "training", "test")


def trainers_table(comparison: Comparison) -> Group:
    table = Table(box=None, pad_edge=False)
    table.add_column(HEADINGS[0], style="bold")
    for heading in HEADINGS[1:]:
        table.add_column(heading, justify="right", no_wrap=True)
    for name, standing in comparison.trainers.items():
        table.add_row(name, *cells(standing, comparison.draws))
    return Group(Text(TITLE, style="bold"), "", table, "", Text(key(comparison), style="dim"))


def key(comparison: Comparison) -> str:
    return (
        f"Medians over {comparison.draws} draws of the noise and the starting weights.\n"
        "Training stops at the noise floor: the draw's own mean squared noise.\n"
        f"Training and test are mean squared errors; the true curve's test error is {NOISE**2:g}."
    )


def cells(standing: Standing, draws: int) -> tuple[str, ...]:
    return (
        "-" if standing.epochs is None else f"{standing.epochs:,}",
        standing.published_epochs or "-",
        "-" if standing.seconds is None else f"{1000 * standing.seconds:.2f}",
        "-" if standing.reached is None else f"{standing.reached}/{draws}",
        f"{standing.training_loss:.4f}",
        f"{standing.test_loss:.4f}",
    )
