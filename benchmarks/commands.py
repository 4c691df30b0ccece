"""Each command as a whole process, on a small and a large synthetic series.

python benchmarks/commands.py [BARS]...
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import rig
from measure import PAPERPACE, cost, heading, row
from paperpace.bar_files import write_bars

(STREAM,) = rig.streams_of("binance", 1, "1m")


def costs(count, folder):
    market, file, data = rig.markets([STREAM], count), folder / "bars.csv", folder / "data"
    bars = market[STREAM][:count]
    write_bars(file, bars)
    dated = pl.DataFrame(bars).with_columns(pl.from_epoch("time", "ms"))
    dated.write_parquet(folder / "bars.parquet")
    dated.write_csv(folder / "saved.csv", separator=";", decimal_comma=True)
    rig.fill_journal(data, {STREAM: bars})
    journal, plain = ("--data-dir", data), ("-o", folder / "converted.csv")
    commands = {
        "replay": (file,),
        **{f"replay --add {name}": (file,) for name in ("bayes", "mlp_sgd", "adwin", "ddm")},
        "replay --report": (folder / "replay.html", file),
        "sweep": (file,),
        "convert": (file, *plain),
        "status": journal,
        "export": (*journal, "-o", folder / "export.parquet"),
        "verify": journal,
        "report": (*journal, "-o", folder / "report.html"),
        "backup": (*journal, folder / "copy"),
    }
    found = {f"`{name}`": cost(*PAPERPACE, *name.split(), *rest) for name, rest in commands.items()}
    for kind, name in {"Parquet": "bars.parquet", "dates and decimal commas": "saved.csv"}.items():
        found[f"`convert`, from {kind}"] = cost(*PAPERPACE, "convert", folder / name, *plain)
    with rig.exchange(market) as url:
        flags = ("-o", folder / "downloaded.csv", "--since", bars["time"][0])
        found["`download`"] = cost(*PAPERPACE, "download", *flags, **rig.pointed_at(url, [STREAM]))
    found["`replay`, compiling first"] = cost(
        *PAPERPACE, "replay", file, NUMBA_CACHE_DIR=str(folder / "kernels")
    )
    return found


def main(counts):
    columns = []
    for count in counts:
        with TemporaryDirectory() as folder:
            columns.append(costs(count, Path(folder)))
    heading("Command", *(f"{count:,} bars" for count in counts))
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [5000, 500_000, 5_000_000])
