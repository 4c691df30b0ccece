"""Each command as a whole process, on synthetic series. A year of 15m bars is 35,040.

python benchmarks/commands.py [BARS]... [--beside COMMAND] [--repeats N] [--only TEXT]...
"""

import json
import shutil
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import rig
from beside import FEW_BARS, compare, in_turns, installations, parser, table, usage

(STREAM,) = rig.streams_of("binance", 1, "1m")
# With these, installations whose default line-ups differ do the same work.
FOUR = {"PAPERPACE_EXPERIMENT__STRATEGIES": json.dumps(["fixed", "online", "rolling", "gated"])}
JOURNAL = "--data-dir {journal}"
COMMANDS = {
    "`replay`": ("replay {bars}.csv", {}),
    "`replay`, the four": ("replay {bars}.csv", FOUR),
    **{
        f"`replay --add {name}`": (f"replay {{bars}}.csv --add {name}", {})
        for name in ("bayes", "mlp_sgd", "adwin", "ddm")
    },
    "`replay --report`, the four": ("replay {bars}.csv --report {out}/replay.html", FOUR),
    "`convert`": ("convert {bars}.csv -o {out}/plain.csv", {}),
    "`convert`, from Parquet": ("convert {bars}.parquet -o {out}/plain.csv", {}),
    "`convert`, from dates and decimal commas": ("convert {bars}.txt -o {out}/plain.csv", {}),
    "`status`, the four": (f"status {JOURNAL}", FOUR),
    "`export`, the four": (f"export {JOURNAL} -o {{out}}/rows.parquet", FOUR),
    "`verify`, the four": (f"verify {JOURNAL}", FOUR),
    "`report`, the four": (f"report {JOURNAL} -o {{out}}/report.html", FOUR),
    "`backup`, the four": (f"backup {JOURNAL} {{out}}/copy", FOUR),
    "`download`": ("download --since {first} -o {out}/bars.csv", {}),
    "`replay`, compiling first": ("replay {bars}.csv", {"NUMBA_CACHE_DIR": "{out}"}),
}


def write_files(bars, stem):
    frame = pl.DataFrame(bars)
    frame.write_csv(f"{stem}.csv")
    dated = frame.with_columns(pl.from_epoch("time", "ms"))
    dated.write_parquet(f"{stem}.parquet")
    dated.write_csv(f"{stem}.txt", separator=";", decimal_comma=True)


def fill_journal(command, folder, count, variables):
    """Each installation's own daemon writes it, as their formats may differ."""
    port = rig.free_port()
    flags = ("--port", str(port), "--data-dir", str(folder), "--history", f"{count}m")
    with rig.started(*command, "run", *flags, **variables):
        rig.wait_for(f"http://127.0.0.1:{port}/readyz")
    return folder


def measures(count, folder, options):
    """Give each row's title, and a function that measures it."""
    market, out = rig.markets([STREAM], count), folder / "out"
    bars = market[STREAM][:count]
    write_files(bars, folder / "bars")
    with rig.exchange(market) as url:
        pointed = rig.pointed_at(url, [STREAM])

        @cache
        def journal(name):
            return fill_journal(installations(options)[name], folder / name, count, pointed | FOUR)

        def measure(line, variables, name, command):
            out.mkdir()
            values = {"bars": folder / "bars", "out": out, "first": bars["time"][0]}
            values["journal"] = journal(name) if JOURNAL in line else None
            words = (word.format(**values) for word in line.split())
            own = {key: value.format(**values) for key, value in variables.items()}
            found = usage(*command, *words, **pointed, **own)
            shutil.rmtree(out)
            return found

        for title, job in COMMANDS.items():
            if not options.only or any(text in title for text in options.only):
                yield title, partial(measure, *job)


def main():
    arguments = parser(__doc__, bars=[35_040, 500_000, 5_000_000])
    arguments.add_argument("--only", action="append", metavar="TEXT", help="rows that contain it")
    options = arguments.parse_args()
    with TemporaryDirectory() as folder:
        for _, measure in measures(FEW_BARS, Path(folder), options):
            in_turns(measure, options)
    for count in options.bars:
        table(f"{count:,} bars", options)
        with TemporaryDirectory() as folder:
            for title, measure in measures(count, Path(folder), options):
                compare(title, measure, options)


if __name__ == "__main__":
    main()
