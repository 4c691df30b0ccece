"""The bars that a download has fetched so far, kept beside its output until that is written."""

import glob
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from paperpace.errors import InputError
from paperpace.stream import Stream
from paperpace_strategies.features.bars import BAR, Bars, is_valid


class Unfinished:
    """Each file is named for its stream and its start, and holds every bar from there on, raw."""

    def __init__(self, output: Path, stream: Stream) -> None:
        self._output = output
        self._prefix = f"{output.name}.{hashlib.sha256(str(stream).encode()).hexdigest()[:12]}."

    @contextmanager
    def continuing(self, path: Path, saved: Bars) -> Iterator[Callable[[Bars], None]]:
        """Give a function that saves the next bars after those that `find` gave."""
        try:
            path.touch()
            with path.open("r+b") as file:
                # Not appended: if the same command runs twice, both write the same bytes.
                file.seek(saved.nbytes)

                def save(bars: Bars) -> None:
                    file.write(bars.tobytes())
                    file.flush()

                yield save
            if not path.stat().st_size:
                path.unlink()
        except OSError as error:
            raise InputError(f"{self._output}: cannot write it: {error.strerror}") from None

    def remove(self) -> None:
        for path in self._files():
            path.unlink(missing_ok=True)

    def find(self, start: int) -> tuple[Path, Bars]:
        """A span such as 90d starts later each time, so any file that reaches its start will do."""
        best = self._output.with_name(f"{self._prefix}{start}.part"), np.empty(0, BAR)
        reach = start - 1
        for path, begins in self._files().items():
            if begins <= start and len(bars := _intact(path)) and bars["time"][-1] > reach:
                best, reach = (path, bars), bars["time"][-1]
        return best

    def _files(self) -> dict[Path, int]:
        paths = self._output.parent.glob(f"{glob.escape(self._prefix)}*.part")
        starts = {path: path.stem.removeprefix(self._prefix) for path in paths}
        return {path: int(start) for path, start in starts.items() if start.isdecimal()}


def _intact(path: Path) -> Bars:
    """The bars up to any that a kill cut short, or a power cut left as zeros."""
    bars = np.fromfile(path, BAR, count=path.stat().st_size // BAR.itemsize)
    sound = is_valid(bars) & (np.diff(bars["time"], prepend=0) > 0)
    if sound.all():
        return bars
    # Zeros that begin inside a bar leave it valid, with no volume.
    return bars[: max(int(sound.argmin()) - 1, 0)]
