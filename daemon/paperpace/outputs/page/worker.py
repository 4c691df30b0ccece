"""The process that draws. It takes a job a line, and ends when its input does.

Each reply is a line of JSON, and then that many bytes of gzipped HTML.
"""

import gzip
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from paperpace.errors import FatalError
from paperpace.journal.reader import Reader
from paperpace.outputs.page.slots import Part, waiting_slot
from paperpace.results import Run
from paperpace.stream import Stream
from paperpace.views.html.details import views
from paperpace.views.html.markup import Html
from paperpace.views.html.robustness import robustness

_NICENESS = 5
_DRAW: dict[Part, Callable[[Stream, Run], Html]] = {
    Part.CHARTS: lambda stream, run: views(run, waiting_slot(Part.STARTS, stream)),
    Part.STARTS: lambda _, run: robustness(run, share=0.5).section,
}


def _reply(part: Part, folder: Path, stream: Stream, replies: BinaryIO) -> None:
    began, body, error = time.process_time(), b"", None
    try:
        with Reader(folder) as reader:
            run = reader.run(stream)
        body = gzip.compress(_DRAW[part](stream, run).encode(errors="replace"), 3)
    except BaseException as cause:  # The daemon must get a reply, whatever a plug-in does.
        error = str(cause) if isinstance(cause, FatalError) else repr(cause)
    header = {"size": len(body), "seconds": time.process_time() - began, "error": error}
    replies.write(json.dumps(header).encode() + b"\n" + body)
    replies.flush()


def main() -> None:
    os.nice(_NICENESS)
    with suppress(OSError):  # If memory runs out, Linux is to end this process and not the daemon.
        Path("/proc/self/oom_score_adj").write_text("1000")
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A plug-in may print.
    for line in sys.stdin:
        part, folder, stream = json.loads(line)
        # On a thread, so that the end of the input is seen at once if the daemon is killed.
        job = (Part(part), Path(folder), Stream(*stream), replies)
        threading.Thread(target=_reply, args=job).start()
    os._exit(0)


if __name__ == "__main__":
    main()
