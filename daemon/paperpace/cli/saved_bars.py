"""The options that `replay` and `sweep` share."""

from typing import Annotated

from typer import Option

Since = Annotated[
    str | None,
    Option(metavar="WHEN", help="Score from this UTC date, or the last span such as 90d."),
]
Until = Annotated[str | None, Option(metavar="WHEN", help="Only bars that open before this.")]
Resampled = Annotated[
    str | None, Option(metavar="T", help="Join the bars into longer ones, such as 4h.")
]
Changes = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a setting, as in cost_bps=2 or online.learning_rate=0.01. Repeatable.",
    ),
]
