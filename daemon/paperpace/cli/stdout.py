"""Keeping stdout for results. Whatever users' code prints goes to stderr."""

import io
import os
import sys
import traceback

from paperpace_strategies import user_code


class _Results(io.TextIOWrapper):
    def write(self, text: str) -> int:
        """Users' code is only ever imported or called from within the package `user_code`."""
        packages = (
            frame.f_globals.get("__package__") for frame, _ in traceback.walk_stack(sys._getframe())
        )
        return sys.stderr.write(text) if user_code.__name__ in packages else super().write(text)


def reserve_stdout() -> None:
    """Compiled libraries write to descriptor 1 itself, so that becomes stderr for good."""
    if isinstance(usual := sys.stdout, io.TextIOWrapper) and sys.stderr:
        results = open(os.dup(usual.fileno()), "wb", closefd=False)  # noqa: SIM115
        os.dup2(sys.stderr.fileno(), usual.fileno())
        sys.stdout = _Results(results, usual.encoding, usual.errors, line_buffering=True)
