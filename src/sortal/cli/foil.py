"""`sortal foil`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sortal.cli import options
from sortal.cli.console import print_json, say, say_saved
from sortal.cli.destinations import check_destinations
from sortal.display import counted

if TYPE_CHECKING:
    import pandas as pd

    from sortal.relational import Facts, Problem, Program

_SEARCH = (
    "negation",
    "recursion",
    "length_stop",
    "noisy",
    "min_accuracy",
    "max_literals",
    "max_depth",
    "max_bindings",
    "max_candidates",
    "max_backtracks",
    "max_negatives",
)


def _switch(name: str, text: str) -> Callable[[Any], Any]:
    return options.flag("Search", name, None, text, is_flag=True, default=None)


def _bound(name: str, text: str, default: int) -> Callable[[Any], Any]:
    return options.flag("Search", name, "N", f"{text}  [default: {default:,}]", type=int)


@click.command(
    "foil",
    cls=options.Command,
    epilog="A SOURCE is a folder, a file of ground Prolog facts, or a table, which holds the "
    "relation of its name. Examples are the facts pos(...) and neg(...), the files named positive "
    "and negative, or the relation that --target names.",
)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.flag("Options", "--folds", "K", "Also cross-validate in K folds.", type=click.IntRange(2))
@click.option("-o", "--output", "--save", metavar="FILE", help="Save the program, as Prolog.")
@click.option("--save-facts", metavar="FILE", help="Save the background facts, as Prolog.")
@click.option("--program", metavar="FILE", help="Use a saved program instead of learning one.")
@click.option("--predict", metavar="CASES", help="Print CSV: the answer for each of these cases.")
@options.trace
@options.seed()
@options.raw
@options.as_json
@options.flag(
    "Examples", "--target", "NAME", "The relation to learn.  [default: that of the examples]"
)
@options.flag(
    "Examples", "--label", "COLUMN", "The column of the target's table that holds the class."
)
@options.flag("Examples", "--positive", "CLASS", "The class to learn.  [default: yes, true or 1]")
@_switch("--negation/--no-negation", "Negated literals.  [default: on]")
@_switch("--recursion/--no-recursion", "Calls to the target.  [default: on]")
@_switch("--length-stop/--no-length-stop", "Stop by bits.  [default: on]")
@_switch("--noisy", "Cut clauses short: for many examples, some wrong.")
@options.flag("Search", "--min-accuracy", "SHARE", "Of a clause.  [default: 0.8]", type=float)
@_bound("--max-literals", "In a clause.", 12)
@_bound("--max-depth", "Literals between a variable and the head.", 4)
@_bound("--max-bindings", "Of a clause's variables.", 1_000_000)
@_bound("--max-candidates", "Literals scored for one clause.", 200_000)
@_bound("--max-backtracks", "Returns to a second choice, for one clause.", 5)
@_bound("--max-negatives", "Examples taken from a closed world.", 100_000)
@options.spelling
def command(**flags: Any) -> None:
    """Learn first-order rules from facts, and print them as Prolog.

    \b
      sortal foil family/ --target grandparent --folds 10 -o rules.pl
      sortal foil other-family/ --program rules.pl --predict pairs.csv
      sortal foil other-family/ --program rules.pl
    """
    _check(flags)
    from sortal.files import replacing

    record: dict[str, Any] = dict.fromkeys(("cross_validation", "test", "trace", "predictions"))
    program, facts, summary = (_reused if flags["program"] else _learned)(flags, record)
    if path := flags["output"]:
        program.save(path)
        say_saved("the program", path)
    if path := flags["save_facts"]:
        with replacing(path) as stream:
            stream.write(f"{facts.to_prolog()}\n".encode())
        say_saved(counted(len(facts), "fact"), path)
    answers = _answers(program, facts, flags) if flags["predict"] else None
    if flags["as_json"]:
        record["predictions"] = None if answers is None else answers.to_dict("records")
        print_json(program.to_dict() | record)
    elif answers is not None:
        from sortal.cli.spreadsheet import write_csv

        for line in [*(record["trace"] or []), *summary]:
            say("Note", line)
        words = answers["prediction"].map({True: "true", False: "false"})
        write_csv(answers.assign(prediction=words), None, raw=flags["raw"])
    else:  # all but the clauses are comments, so that the whole output is Prolog
        trace, scores = ("\n".join(f"% {x}" for x in xs) for xs in (record["trace"] or [], summary))
        print(*filter(None, [trace, str(program), scores]), sep="\n\n")


def _check(flags: options.Flags) -> None:
    given = [name for name in ("folds", *_SEARCH) if flags[name] is not None]
    if flags["program"] and (given or flags["trace"]):
        flag = (given or ["trace"])[0].replace("_", "-")
        raise click.UsageError(f"--program learns nothing, so it cannot go with --{flag}.")
    inputs = [flags["program"], flags["predict"]]
    for source in flags["sources"]:
        inputs += [source, *(str(p) for p in Path(source).expanduser().glob("*") if _is_data(p))]
    check_destinations([flags["output"], flags["save_facts"]], inputs)


def _is_data(path: Path) -> bool:
    """Whether a file in a source folder is not just a program that was saved there before."""
    from sortal.relational.program import SAVED_COMMENT

    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(SAVED_COMMENT)) != SAVED_COMMENT.encode()


def _problem(flags: options.Flags, target: str | None) -> "Problem":
    from sortal.relational import read_problem

    labels = {"label": flags["label"], "positive": flags["positive"]}
    return read_problem(*flags["sources"], target=target, **labels, **options.file_options(flags))


def _learned(flags: options.Flags, record: dict[str, Any]) -> tuple["Program", "Facts", list[str]]:
    from sortal.relational import Foil
    from sortal.tracing import tracing

    chosen = {name: flags[name] for name in _SEARCH if flags[name] is not None}
    foil, problem = Foil(**chosen, random_state=flags["seed"]), _problem(flags, flags["target"])
    # Folds first: a wrong number of them is then refused before any work.
    held_out = None if flags["folds"] is None else foil.cross_validate(problem, flags["folds"])
    record["trace"] = [] if flags["trace"] else None
    with tracing(record["trace"].append if flags["trace"] else None):
        program = foil.learn(problem)
    summary = []
    if (scores := program.training) is not None:
        summary.append(f"On the {counted(scores.examples, 'training example')}: {scores}.")
        if scores.false_negatives and not foil.noisy:
            summary.append(
                "Some positive examples are not proved. If no label is wrong, try "
                "--no-length-stop; if some are, --noisy."
            )
    if held_out is None:
        summary.append("Expect less on new cases; --folds 10 estimates it.")
    else:
        summary.append(f"Cross-validated in {flags['folds']:,} folds: {held_out}.")
        record["cross_validation"] = {"folds": flags["folds"], **held_out.to_dict()}
    return program, problem.facts, summary


def _reused(flags: options.Flags, record: dict[str, Any]) -> tuple["Program", "Facts", list[str]]:
    from sortal.relational import read_facts, read_program

    program = read_program(flags["program"])
    if flags["predict"]:
        return program, read_facts(*flags["sources"], **options.file_options(flags)), []
    problem = _problem(flags, flags["target"] or program.target)
    scores = program.score(problem)
    record["test"] = scores.to_dict()
    return program, problem.facts, [f"On {counted(scores.examples, 'example')}: {scores}."]


def _answers(program: "Program", facts: "Facts", flags: options.Flags) -> "pd.DataFrame":
    """Each case as it was given, whether it is proved, and by which clause."""
    from sortal.relational.sources import read_cases
    from sortal.relational.syntax import unquoted

    cases = read_cases(flags["predict"], program, **options.file_options(flags))
    clauses = program.explain(facts, cases)
    names = [c if isinstance(c, str) else f"argument{c + 1}" for c in cases.columns]
    names = [f"input_{name}" if name in ("prediction", "clause") else name for name in names]
    shown = cases.map(unquoted).set_axis(names, axis=1)
    return shown.assign(prediction=clauses > 0, clause=clauses)
