"""`sortal warmup`."""

from typing import Any

import click

from sortal.cli import options
from sortal.cli.console import print_json, say, working


@click.command("warmup", cls=options.Command)
@options.jobs()
@options.as_json
def command(**flags: Any) -> None:
    """Compile everything now, so that no later run has to.

    Run it while building a container image, as the user who will run Sortal. The code is for this
    machine's kind of processor.
    """
    from sortal.catalog import learners
    from sortal.warmup import warm_up

    with working("Compiling") as progress:
        warm_up(flags["jobs"], progress)
    say("Saved", "the compiled code of every learner.")
    if flags["as_json"]:
        print_json({"learners": learners()})
