"""Streamed files as training data: their schema, from the digest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.encoding import check_mean_weight, training_table
from sortal.data.labels import encode_labels, encode_weights
from sortal.data.schema import LEVELLED, Kind
from sortal.display import quoted
from sortal.errors import SortalError
from sortal.readers import limits
from sortal.readers.cells import Cells
from sortal.readers.identifiers import may_identify
from sortal.readers.labels import check_classes
from sortal.readers.notices import condensed
from sortal.readers.options import Options
from sortal.readers.roles import Roles, opening_notices, roles_of
from sortal.readers.sheet import Sheet
from sortal.readers.streaming.file_source import Encoding, FileSource
from sortal.readers.streaming.files import Files
from sortal.readers.streaming.pieces import NotStreamableError
from sortal.readers.streaming.survey import (
    Bookmark,
    Plan,
    Survey,
    read_again,
    survey,
    with_label_guess,
)
from sortal.readers.training import Understanding, own_name, understood


@dataclass(frozen=True, eq=False)
class Surveyed:
    source: FileSource
    notices: tuple[str, ...]
    cost_column: str | None


def survey_for_training(files: Files, options: Options) -> Surveyed:
    first = files.first_rows
    roles = roles_of(first, options)
    levelled = {name for name, kind in roles.kinds.items() if kind in LEVELLED}
    levelled |= {column.name for column in first.fields if column.kind is Kind.NOMINAL}
    unused = {*roles.ignored, *roles.aside}
    plan = Plan(
        options,
        roles.target,
        roles.kinds,
        in_full=frozenset({roles.target, *(levelled - unused)}),
        spelled=frozenset(name for name, kind in roles.kinds.items() if kind is not Kind.NUMERIC),
        counted=frozenset(
            name
            for name in first.by_name.keys() - unused - roles.kept
            if may_identify(own_name(first, name))
        ),
    )
    found = survey(files, with_label_guess(first, plan))
    while True:
        digest, notices, understanding = _understood(found, roles)
        if not (unsettled := _unsettled(found, digest, understanding)):
            break
        if doubtful := sorted(unsettled & found.plan.in_full):
            name = quoted(doubtful[0])
            raise NotStreamableError(
                f"{files.name}, column {name}, has too many different values to tell what kind it "
                f"is, as long codes have. Pass --numeric {name}, --date {name} or --ignore {name}."
            )
        found = found.again(unsettled)
    priced = None if understanding.amounts is None else str(understanding.amounts.name)
    return Surveyed(_source(found, roles, digest, understanding), condensed(notices), priced)


def _understood(found: Survey, roles: Roles) -> tuple[Sheet, list[str], Understanding]:
    options, digest = found.plan.options, found.digest()
    # The columns that are set aside are not returned, so they need no understanding.
    roles = replace(roles, ignored={*roles.ignored, *roles.aside}, aside=[])
    notices = opening_notices(digest, options, roles) + found.skipping_notices()
    check_classes(digest, roles.target, options, notices, sure=roles.target in roles.kinds)
    understanding = understood(digest, options, roles, notices)
    counts = (census.distinct.bounds() for census in found.censuses.values() if census.distinct)
    if any(least < most for least, most in counts):
        kinds = understood(found.digest(1), options, roles, []).kinds
        if doubtful := sorted(understanding.kinds.items() ^ kinds.items()):
            name = quoted(doubtful[0][0])
            raise NotStreamableError(
                f"{digest.name}, column {name}, may be a row identifier, but has too many values "
                f"to be sure. Pass --ignore {name} if it is one, and otherwise --keep {name}."
            )
    return digest, notices, understanding


def _unsettled(found: Survey, digest: Sheet, understanding: Understanding) -> set[str]:
    """The columns whose abridged censuses were too little to go by."""
    unsettled = found.misread(understanding.chosen)
    for name, kind in understanding.kinds.items():
        census = found.censuses[name]
        if census.abridged_as is None:
            continue
        if kind is Kind.TEXT:
            could_be_levels = digest.by_name[name].cells.n_distinct <= limits.MAX_LEVELS
            is_settled = census.kind is not None or not could_be_levels
        else:
            is_code = census.kind is None and census.has_long_numbers()
            is_settled = kind is census.abridged_as and not is_code
        if not is_settled:
            unsettled.add(name)
    return unsettled


def _source(found: Survey, roles: Roles, digest: Sheet, understanding: Understanding) -> FileSource:
    labels, classes = encode_labels(understanding.y, len(understanding.y))
    schema = training_table(understanding.frame(1), understanding.y[:1]).schema
    schema = replace(schema, classes=classes)
    by_cell = {roles.target: labels} | {
        name: understanding.features[name].codes
        for name, kind in understanding.kinds.items()
        if kind in LEVELLED
    }
    cells: dict[str, Cells] = {name: digest.by_name[name].cells for name in by_cell}
    codes = {name: _by_text(cells[name], by_cell[name]) for name in by_cell}
    encoding = Encoding(
        schema, list(digest.by_name), found.plan, roles, understanding.chosen, codes
    )
    sizes = [bookmark.n_kept for bookmark in found.bookmarks]
    if roles.weight is None:
        times: Any = cells[roles.target].digest
        class_weights = np.bincount(labels, times.times, len(classes)).astype(np.float64)
        seen = {name: set(by_text.values()) for name, by_text in codes.items()}
    else:
        sizes, class_weights, seen = _weighed(encoding, found.bookmarks)
    columns = [
        replace(c, unseen=tuple(sorted(set(range(len(c.levels))) - seen[c.name])))
        if c.kind in LEVELLED
        else c
        for c in schema.columns
    ]
    encoding = replace(encoding, schema=replace(schema, columns=tuple(columns)))
    return FileSource(encoding, found.bookmarks, sizes, range(sum(sizes)), class_weights)


def _by_text(cells: Cells, values: Ints) -> dict[str, int]:
    return dict(zip(cells.texts, values[cells.codes >= 0].tolist(), strict=True))


def _weighed(
    encoding: Encoding, bookmarks: Sequence[Bookmark]
) -> tuple[list[int], Floats, dict[str, set[int]]]:
    """Weights can be read only once their decimal mark is settled, and so take a pass."""
    schema = encoding.schema
    sizes, totals = dict.fromkeys(bookmarks, 0), np.zeros(len(schema.classes))
    seen: dict[str, set[int]] = {name: set() for name in encoding.codes}
    for bookmark, sheet in read_again(bookmarks, encoding.names, encoding.plan):
        table = encoding.encoded(bookmark, sheet)[0]
        if (too_large := table.weights > 1e30).any():
            row = int(table.positions[too_large.argmax()]) - bookmark.offset + 1
            raise SortalError(
                f"{bookmark.file.name}, row {row}: the weight is over 1e30. Scale the weights down."
            )
        sizes[bookmark], totals = len(table), totals + table.class_weights()
        for index in schema.indices(*LEVELLED):
            seen[schema.names[index]].update(np.unique(table.codes(index)).tolist())
    encode_weights(totals.clip(max=1), len(totals))  # refuses weights that are all zero
    check_mean_weight(totals.sum() / sum(sizes.values()))
    return list(sizes.values()), totals, seen
