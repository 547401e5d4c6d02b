"""Results go to standard output; notices, progress and errors to standard error."""

import json
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import click

from sortal.display import printable
from sortal.errors import SortalWarning

MAX_NOTICES = 50

_COLOURS = {"Error": "red", "Note": "yellow", "Warning": "yellow", "Saved": "green"}
_COMPILING = "Compiling for this machine. The first run is slower; later runs reuse the result."


def say(label: str, message: str) -> None:
    """One line on standard error."""
    if sys.stderr.isatty():
        label = click.style(label, fg=_COLOURS.get(label), bold=True)
    # Through sys.stderr as it is now, so that the line lands above a progress bar.
    print(f"{label}: {message}", file=sys.stderr, flush=True)


def say_saved(what: str, path: object) -> None:
    say("Saved", f"{what} in {printable(path)}.")


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record, indent=2, allow_nan=False))


def print_result(result: Any, as_json: bool) -> None:
    """Anything that prints itself and has `to_dict`."""
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)


@contextmanager
def notices_shown() -> Iterator[None]:
    """Print each distinct warning once, though every fold may raise it."""
    seen: set[str] = set()
    lock = threading.Lock()

    def show(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        text = printable(message)
        with lock:
            if text in seen or len(seen) > MAX_NOTICES:
                return
            seen.add(text)
            if len(seen) > MAX_NOTICES:
                text = "Further notices are not shown."
            say("Note" if issubclass(category, SortalWarning) else "Warning", text)

    with warnings.catch_warnings():
        warnings.simplefilter("always", SortalWarning)
        warnings.showwarning = show
        yield


@cache
def _announce_compiling() -> None:
    say("Note", _COMPILING)


@contextmanager
def working(task: str, *, quiet: bool = False) -> Iterator[Callable[[int, int], object] | None]:
    """Around long work: say so if it has to compile, and show progress on a terminal."""
    from sortal.forking import in_parent
    from sortal.jit import on_compile

    # A forked copy must not print, since the bar's lock may be held.
    with on_compile(lambda: in_parent(_announce_compiling)):
        if quiet or not sys.stderr.isatty():
            yield None
            return
        from rich import progress
        from rich.console import Console

        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[count]}"),
            progress.TimeElapsedColumn(),
        )
        console = Console(stderr=True, soft_wrap=True)
        with progress.Progress(
            *columns, console=console, transient=True, redirect_stdout=False
        ) as bar:
            job = bar.add_task(task, total=None, count="")
            yield lambda done, total: bar.update(
                job, completed=done, total=total, count=f"{done:,} of {total:,} fits"
            )
