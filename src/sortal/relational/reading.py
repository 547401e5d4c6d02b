"""From files to a `Problem`: which of their relations are the examples."""

from typing import Any

from sortal.display import listing, quoted
from sortal.errors import SortalError, suggestion
from sortal.readers.options import Reference
from sortal.relational.facts import Facts, Problem
from sortal.relational.sources import Location, read_contents


def read_problem(
    *sources: Location,
    target: str | None = None,
    label: Reference | None = None,
    positive: object = None,
    **options: Any,
) -> Problem:
    """Read facts and examples from folders or files.

    The examples are the facts `pos(...)` and `neg(...)`, or the contents of files named `positive`
    and `negative`, or else the facts or the table of the target.

    Parameters
    ----------
    *sources : paths
        Folders, Prolog files and tables, plain or gzipped. A table is the relation of its name.
    target : str, optional
        The relation to learn. By default, that of the examples.
    label : column, optional
        The column of the target's table that says which rows are positive.
    positive : optional
        The label of those rows. By default yes, true, 1 or the like.
    **options
        How tables are written, as in `sortal.read_dataset`: `encoding`, `separator`, `header`,
        `decimal`, `date_order` and `missing`.
    """
    found = read_contents(sources, options)
    if label is not None:
        named = [n for n, t in found.tables.items() if target is None and t.has_column(label)]
        target = _chosen(target, named or list(found.tables), "table", "Name the labelled table")
        examples = found.tables[target].parted(target, label, positive)
        facts = found.facts(without=target)
        return Problem(facts, target, *examples)
    if positive is not None:
        raise SortalError("--positive names a value of the label column. Give --label too.")
    if found.example_tables:
        target = target or "target"
        yes, no = (found.example_tables.get(sign) for sign in (True, False))
        frames: list[Any] = [
            [] if t is None else t.frame(f"{target} {i}") for i, t in enumerate((yes, no))
        ]
        return Problem(found.facts(), target, *frames)
    if found.examples:
        names = list(dict.fromkeys(name for name, _ in found.examples))
        target = _chosen(target, names, "examples of", "Name the relation to learn")
        given = (found.examples.get((target, sign), []) for sign in (True, False))
        return Problem(found.facts(), target, *given)
    if target is None:
        raise SortalError(
            f"There are no examples in {listing(sources)}. Add files named positive and negative, "
            "or facts pos(...) and neg(...), or name the relation to learn with --target, or a "
            "column of classes with --label."
        )
    target = _chosen(target, [*found.relations, *found.tables], "relation", "")
    rows = found.tables[target].frame(target) if target in found.tables else found.relations[target]
    return Problem(found.facts(without=target), target, rows)


def read_facts(*sources: Location, **options: Any) -> Facts:
    """Read background facts, as `read_problem` does, and pass over any examples."""
    return read_contents(sources, options).facts()


def _chosen(target: str | None, names: list[str], kind: str, request: str) -> str:
    if target is None and len(names) == 1:
        return names[0]
    if not names:
        raise SortalError(f"There is no {kind} to learn from. Check the path.")
    if target is None:
        raise SortalError(f"{request} with --target: {listing(names, last='or')}.")
    if target not in names and target.removesuffix("_") in names:  # as Prolog needed it renamed
        return target.removesuffix("_")
    if target not in names:
        raise SortalError(f"Found no {kind} {quoted(target)}. {suggestion(target, names)}")
    return target
