"""`--report`: the flag, and what only the command line knows of a run."""

import hashlib
import os
import shlex
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from sortal.cli import options
from sortal.cli.console import say_saved
from sortal.display import printable
from sortal.errors import SortalWarning

if TYPE_CHECKING:
    from sortal.readers import Dataset

_TYPED = "sortal.arguments"

flag = click.option("--report", metavar="FILE.html", help="Also write one page that says it all.")


class Command(options.Command):
    """Remembers its arguments as they were typed."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_TYPED] = list(args)
        return super().parse_args(ctx, args)


@contextmanager
def notices_kept() -> Iterator[set[str]]:
    """Collects the notices that are shown inside the block, from any thread."""
    kept: set[str] = set()
    show = warnings.showwarning

    def keep(message: Warning | str, category: type[Warning], *more: Any, **named: Any) -> None:
        if issubclass(category, SortalWarning):
            kept.add(str(message))
        show(message, category, *more, **named)

    warnings.showwarning = keep
    try:
        yield kept
    finally:
        warnings.showwarning = show


def write(
    subject: Any,
    path: str,
    sources: Sequence[str | None],
    dataset: "Dataset | None" = None,
    notices: set[str] | None = None,
) -> None:
    """The report of the command that is running, which read `sources`."""
    from sortal.report.pages import Origin, write_page

    files = tuple((source, _digest(source)) for source in sources if source is not None)
    origin = Origin(_command_line(), files, dataset, tuple(sorted(notices or ())))
    write_page(subject, path, origin)
    say_saved("the report", path)


def shell_word(word: str) -> str:
    """Quoted for a POSIX shell. What cannot be seen or pasted is spelled in a $'...' string."""
    if printable(word) == word:
        return shlex.quote(word)

    def spelled(character: str) -> str:
        if printable(character) == character:
            return "\\" * (character in "\\'") + character
        return "".join(f"\\{byte:03o}" for byte in os.fsencode(character))

    return f"$'{''.join(map(spelled, word))}'"


def _command_line() -> str:
    context = click.get_current_context()
    words = context.meta[_TYPED]
    if context.get_parameter_source("seed") is ParameterSource.DEFAULT:
        seed = ["--seed", str(context.params["seed"])]
        words = seed + words if "--" in words else words + seed  # no flag may follow a --
    return " ".join(map(shell_word, ["sortal", str(context.info_name), *words]))


def _digest(source: str) -> str | None:
    if source == "-" or not (path := Path(source).expanduser()).is_file():
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
