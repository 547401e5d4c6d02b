"""Finding out before the work whether its outputs can be written, and may be."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sortal.display import printable
from sortal.errors import SortalError

# A C4.5 data set is several files, of which the user names one.
_COMPANIONS = (".names", ".data", ".test", ".costs")


def check_destinations(outputs: Sequence[str | None], inputs: Sequence[str | None]) -> None:
    read = [status for source in inputs if source is not None for status in _statuses(source)]
    taken = set()
    for output in outputs:
        if output is None:
            continue
        path = Path(os.path.realpath(Path(output).expanduser()))
        if problem := _problem(Path(output).expanduser(), path, read):
            raise SortalError(f"Cannot write {printable(output)}: {problem}. Choose another place.")
        if path in taken:
            raise SortalError(f"{printable(output)} is named for two outputs. Give each its own.")
        taken.add(path)


def _problem(given: Path, real: Path, read: Sequence[os.stat_result]) -> str | None:
    if str(given) == "-":
        return "this output needs a file"
    if given.is_dir():
        return "it is a folder"
    if given.is_file() and any(os.path.samestat(given.stat(), status) for status in read):
        return "this command reads it"
    if given.exists() and not os.access(given, os.W_OK):
        return "it is read-only"
    if given.exists() and not given.is_file():
        return None  # a pipe or a device is written in place
    if not real.parent.is_dir():
        return "its folder does not exist"
    return None if os.access(real.parent, os.W_OK | os.X_OK) else "its folder is read-only"


def _statuses(source: str) -> Iterator[os.stat_result]:
    if source == "-":
        with suppress(OSError):
            yield os.fstat(0)
        return
    source = os.path.expanduser(source)  # noqa: PTH111
    if not os.path.lexists(source):  # a pattern of files
        yield from map(os.stat, filter(os.path.exists, glob.glob(source, recursive=True)))  # noqa: PTH207
    plain = source.removesuffix(".gz")
    stem = next((plain.removesuffix(end) for end in _COMPANIONS if plain.endswith(end)), plain)
    for name in (source, *(stem + end + packed for end in _COMPANIONS for packed in ("", ".gz"))):
        with suppress(OSError):
            yield Path(name).stat()
