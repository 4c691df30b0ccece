"""A setting that names a file, so that its secret can stay out of the settings."""

from pathlib import Path

_MOST_CHARACTERS = 100_000


def read_secret(file: Path, key: str) -> str:
    """Raises `ValueError`, as a validator should, and never repeats what the file holds."""
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(_MOST_CHARACTERS + 1)
    except (OSError, UnicodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "this is not UTF-8 text"
        raise ValueError(f"cannot use {key} {file}: {reason}") from None
    if len(text) > _MOST_CHARACTERS:
        raise ValueError(f"cannot use {key} {file}: it may be 100 KB at most")
    return text.rstrip("\n")
