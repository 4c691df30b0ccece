import json
import subprocess
import sys

LINES = 13_000
SCRIPT = f"""
import logging, sys
from paperpace import logs
logs.configure(queued=True)
for number in range({LINES}):
    logging.warning(number)
print("logged", flush=True)
if input() == "go on":
    while logging.root.handlers[0]._lines.unfinished_tasks:
        logs.flush()
    logging.warning("last")
"""
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


def test_a_log_that_nobody_reads_holds_up_neither_the_program_nor_its_exit():
    with subprocess.Popen([sys.executable, "-c", SCRIPT], text=True, **PIPES) as process:
        print("stop", file=process.stdin, flush=True)
        assert process.wait(60) == 0


def test_a_reader_that_comes_back_is_told_how_many_lines_it_lost():
    with subprocess.Popen([sys.executable, "-c", SCRIPT], text=True, **PIPES) as process:
        process.stdout.readline()
        events = [
            json.loads(line)["event"] for line in process.communicate("go on\n")[1].splitlines()
        ]

    kept = [int(event) for event in events if event.isdigit()]
    dropped = [int(event.split()[0].replace(",", "")) for event in events if "dropped" in event]
    assert (kept, events[-1]) == (sorted(kept), "last")
    assert len(kept) + sum(dropped) == LINES > len(kept)
