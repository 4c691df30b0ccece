"""Words for a summary's values, the same on a page, in a terminal and in a message."""

from paperpace_strategies.evaluation.summary import Flag, StrategySummary, Summary

POSITIONS = {1: "long", 0: "out", -1: "short"}
FLAGS = {
    Flag.OVERCONFIDENT: "is right more often than its frozen twin, yet has a worse log loss",
    Flag.GROSS_ONLY: "is ahead of its frozen twin before costs, and behind after them",
    Flag.CHURNING: "trades over a quarter more than its frozen twin",
}


def failure(name: str, strategy: StrategySummary) -> str:
    return f"{name} failed after {strategy.scored:,} bars: {strategy.error}"


def thin_market(summary: Summary) -> str:
    return (
        f"This is a thin market: {summary.flat / summary.scored:.0%} of its bars closed where "
        "they opened, and count as not having risen. Learning only that lowers the log loss, "
        "and shorts mean little. The comparison with the coin leaves those bars out."
    )
