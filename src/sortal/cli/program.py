"""The `sortal` program: its commands, and how every way of ending becomes an exit status."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

import click

from sortal import __version__
from sortal.cli import (
    bias_variance,
    compare,
    curve,
    evaluate,
    explain,
    export,
    foil,
    inspect,
    learners,
    predict,
    query,
    roc,
    show,
    train,
    warmup,
)
from sortal.cli.console import notices_shown, say
from sortal.cli.deferring import defer
from sortal.display import printable
from sortal.errors import SortalError
from sortal.parallel import forks_allowed

FAILED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of the work, not of the alphabet

    def invoke(self, ctx: click.Context) -> Any:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:  # Click would report it as a failure
            ctx.exit(PIPE_CLOSED)


@click.group(
    "sortal",
    cls=_Program,
    commands=[
        m.command
        for m in (
            compare,
            inspect,
            train,
            show,
            predict,
            explain,
            evaluate,
            export,
            curve,
            roc,
            bias_variance,
            foil,
            query,
            learners,
            warmup,
        )
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    invoke_without_command=True,
)
@click.version_option(__version__, message="sortal %(version)s")
@click.pass_context
def program(context: click.Context) -> None:
    """Compare classifiers on a table, and get a model that you can read, defend and deploy.

    \b
    Start with:
      sortal compare example:loans --save loans.sortal
      sortal show loans.sortal
      sortal predict loans.sortal example:loans
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command line, and return its exit status."""
    try:
        with notices_shown():
            return int(program.main(arguments, "sortal", standalone_mode=False) or 0)
    except click.Abort:
        return INTERRUPTED
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "sortal"
        message = error.format_message()
        if isinstance(error, click.MissingParameter):  # Click gives each choice a line
            message = " ".join(message.split()).removesuffix(".") + "."
        say("Error", f"{printable(message)} See `{command} --help`.")
        return MISUSED
    except Exception as error:
        if os.environ.get("SORTAL_DEBUG"):
            raise
        if _interrupts:  # an import or a query that is interrupted raises an error of its own
            return INTERRUPTED
        say("Error", _explained(error))
        return FAILED


def _explained(error: Exception) -> str:
    if isinstance(error, SortalError):
        return printable(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer rows or columns, or --jobs 1."
    if isinstance(error, OSError):
        return (
            f"{printable(error.filename or 'Input or output')} failed: {error.strerror or error}."
        )
    return (
        f"Sortal has a fault ({type(error).__name__}: {printable(error)[:300]}). "
        "Please report it, with what the command prints when SORTAL_DEBUG=1 is set."
    )


_interrupts: list[int] = []


def _interrupt(number: int, _: object) -> NoReturn:
    _interrupts.append(number)
    raise KeyboardInterrupt


def _unraisable(report: Any) -> None:
    """Python drops an interrupt that strikes in a callback, as many do while Numba compiles."""
    if _interrupts:
        _leave(INTERRUPTED)
    sys.__unraisablehook__(report)


def _leave(status: int) -> NoReturn:
    """Exit at once: a worker may be deep in a kernel, and Python would wait for it."""
    with suppress(OSError):
        if status == INTERRUPTED:
            click.echo("\x1b[?25h" * sys.stderr.isatty() + "Interrupted.", err=True)  # the cursor
    os._exit(status)


def main() -> NoReturn:
    """The entry point of the `sortal` command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    sys.unraisablehook = _unraisable
    if sys.platform == "linux":
        forks_allowed.set()
    gc.set_threshold(500_000)  # the libraries make many objects, and they live to the end
    defer("scipy.stats")  # a third of the time that scikit-learn takes to import
    try:
        status = run()
    except KeyboardInterrupt:
        status = INTERRUPTED
    if status in (INTERRUPTED, PIPE_CLOSED):
        _leave(status)
    gc.freeze()  # spares Python a last search of them all
    sys.exit(status)
