"""`paperpace trainers`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from paperpace.cli.writing import Force, ReportFile


def trainers(
    draws: Annotated[
        int, Option(metavar="N", min=1, max=1000, help="How many draws of the noise.")
    ] = 51,
    seed: Annotated[int, Option(metavar="N", min=0, help="The first draw's seed.")] = 0,
    as_json: Annotated[
        bool, Option("--json", metavar="", help="Print the results as JSON.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Also write the table and plots to a page.")
    ] = None,
    force: Force = False,
) -> None:
    """Race the perceptron's four trainers to the noise floor of a published test."""
    from rich.console import Console

    from paperpace.progress import tracked
    from paperpace.research.trainers import compare, draw, typical
    from paperpace.views.html.trainers import trainers_report
    from paperpace.views.terminal.trainers import trainers_table

    report_file = ReportFile(report, force=force) if report else None
    results = [draw(each) for each in tracked(range(seed, seed + draws), "Training", draws)]
    comparison = compare(results)
    if report_file:
        report_file.save(trainers_report(comparison, typical(results)))
    if as_json:
        print(comparison.model_dump_json(indent=2))
    else:
        Console().print(trainers_table(comparison))
