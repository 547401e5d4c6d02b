"""From a sheet to training data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sortal.arrays import Floats
from sortal.data.schema import READING, Kind
from sortal.display import listing, quoted
from sortal.errors import SortalError
from sortal.readers.cells import Cells
from sortal.readers.conventions import Chosen
from sortal.readers.dataset import Dataset, frame
from sortal.readers.identifiers import are_phrases, numbers_identify, says_id, texts_identify
from sortal.readers.interpreter import Interpreter
from sortal.readers.kinds import infer_kind
from sortal.readers.labels import check_classes, read_labels
from sortal.readers.notices import condensed
from sortal.readers.options import Options
from sortal.readers.remembered import Remembered
from sortal.readers.roles import Roles, opening_notices, roles_of
from sortal.readers.sheet import Field, Sheet
from sortal.readers.skipping import labelled_rows


@dataclass(frozen=True, eq=False)
class Understanding:
    """A sheet's columns as values, each in its role."""

    y: "pd.Series[Any]"
    weights: Floats | None
    amounts: "pd.Series[float] | None"
    features: dict[str, Any]
    kinds: dict[str, Kind]
    aside: dict[str, Any]
    remembered: Remembered
    chosen: Chosen

    def frame(self, n_rows: int) -> pd.DataFrame:
        """The first rows of the features."""
        first = {name: v if len(v) == n_rows else v[:n_rows] for name, v in self.features.items()}
        X = frame(first, n_rows, [name for name, kind in self.kinds.items() if kind is Kind.TEXT])
        if pairs := self.remembered.pairs():
            X.attrs[READING] = pairs
        return X


def training_dataset(sheet: Sheet, options: Options) -> Dataset:
    roles = roles_of(sheet, options)
    notices = opening_notices(sheet, options, roles)
    # A header that declares its columns is a table even with no rows.
    is_declaration = sheet.n_rows == 0 and sheet.target is not None
    if is_declaration:
        notices.append(f"{sheet.name} has a header but no rows.")
    rows = sheet if is_declaration else labelled_rows(sheet, roles.target, options, notices)
    check_classes(rows, roles.target, options, notices, sure=roles.target in roles.kinds)
    dataset = _dataset(rows, options, roles, notices, sheet.describe())
    if sheet.test is not None and sheet.test.n_rows:
        same = replace(roles, aside=list(dataset.aside.columns), kept=set(dataset.X.columns))
        dataset = replace(dataset, test=_test_dataset(sheet.test, options, same))
    return dataset


def _test_dataset(sheet: Sheet, options: Options, roles: Roles) -> Dataset | None:
    if sheet.by_name[roles.target].empty().all():
        return None
    notices: list[str] = []
    rows = labelled_rows(sheet, roles.target, options, notices)
    return _dataset(rows, options, roles, notices, sheet.describe())


def _dataset(
    sheet: Sheet, options: Options, roles: Roles, notices: list[str], description: str
) -> Dataset:
    found = understood(sheet, options, roles, notices)
    return Dataset(
        X=found.frame(sheet.n_rows),
        y=found.y,
        weights=found.weights,
        costs=sheet.costs if roles.target == sheet.target else None,
        notices=condensed(notices),
        aside=frame(found.aside, sheet.n_rows),
        description=description + _conventions_sentence(found.remembered),
        row_numbers=sheet.row_numbers,
        test=None,
        amounts=found.amounts,
    )


def understood(sheet: Sheet, options: Options, roles: Roles, notices: list[str]) -> Understanding:
    reader = Interpreter(sheet, options, notices, remembered={})
    y = read_labels(reader, roles.target)
    weights = reader.weights(roles.weight)
    taken = {roles.target, roles.weight, *roles.ignored, *roles.aside}
    candidates = [column for column in sheet.fields if column.name not in taken]
    if not candidates and (sheet.target is None or len(sheet.fields) > 1):
        raise SortalError(
            f"{sheet.name} has no column to learn from besides the target {quoted(roles.target)}. "
            "If its columns were not told apart, name the --separator."
        )
    identifiers: dict[str, Any] = {}
    features, kinds = {}, {}
    for column in candidates:
        # With nothing else to learn from, even a column of row numbers stays.
        may_go = column.name not in roles.kept and len(identifiers) + 1 < len(candidates)
        kind, values = _feature(reader, column, roles, may_go)
        if kind is None:
            identifiers[column.name] = values
        else:
            features[column.name], kinds[column.name] = values, kind
    if identifiers:
        notices.append(
            f"Set aside as row identifiers: {listing(identifiers)}. "
            f"Pass --keep {quoted(next(iter(identifiers)))} to learn from such a column."
        )
    aside = identifiers | {name: _aside(reader, sheet.by_name[name], roles) for name in roles.aside}
    amounts = reader.amounts()
    remembered = _remembered(reader, roles)
    if remembered.percent:
        notices.append(
            f"Percent signs are dropped from {listing(remembered.percent)}: 45% is read as 45."
        )
    chosen = reader.conventions.chosen
    return Understanding(y, weights, amounts, features, kinds, aside, remembered, chosen)


def _feature(
    reader: Interpreter, column: Field, roles: Roles, may_go: bool
) -> tuple[Kind | None, Any]:
    """A column's kind and values. An identifier has no kind."""
    sheet, told = reader.sheet, len(reader.notices)
    kind, name = (
        roles.kinds.get(column.name) or infer_kind(reader, column),
        own_name(sheet, column.name),
    )
    # 1041 beside 1041B needs no mending in a column that is set aside.
    is_mixed = kind is Kind.NUMERIC and says_id(name) and reader.has_strays(column)
    is_words = kind in (Kind.NOMINAL, Kind.TEXT) and column.name not in roles.kinds
    is_identifier = (is_words or is_mixed) and texts_identify(name, column.cells)
    if is_identifier and not column.levels and are_phrases(name, column.cells):
        kind, is_identifier = Kind.TEXT, False
    if may_go and (is_identifier or column.name in sheet.identifiers):
        del reader.notices[told:]
        return None, reader.text(column)
    values = _values(reader, column, kind, roles)
    if kind is Kind.NOMINAL and column.name not in roles.kept and not column.levels:
        _check_levels(reader, column.name, len(values.categories))
    is_numbers = kind is Kind.NUMERIC and not _is_sparse(column)
    digest = column.values.digest if isinstance(column.values, Cells) else None
    is_identifier = may_go and is_numbers and numbers_identify(name, values, digest)
    return None if is_identifier else kind, values


def own_name(sheet: Sheet, name: str) -> str:
    """A column's name as a hint of an identifier. For a first column, having none is one."""
    if name == sheet.fields[0].name and name in sheet.made_up:
        return "unnamed" if sheet.named else ""
    return name


def _check_levels(reader: Interpreter, name: str, n_levels: int) -> None:
    """A split on levels that hardly repeat looks perfect in training, and tells little later."""
    if n_levels >= max(50, reader.sheet.n_rows / 2):
        reader.notices.append(
            f"Column {quoted(name)} has {n_levels:,} levels in {reader.sheet.n_rows:,} rows, so a "
            f"model may just memorise it. Try --ignore {quoted(name)}."
        )


def _is_sparse(column: Field) -> bool:
    return isinstance(column.values, pd.arrays.SparseArray)


def _aside(reader: Interpreter, column: Field, roles: Roles) -> Any:
    """A column of groups or times. Groups may be as many as rows, so they stay text."""
    told = len(reader.notices)
    kind = roles.kinds.get(column.name) or infer_kind(reader, column)
    del reader.notices[told:]
    is_mixed = kind is Kind.NUMERIC and column.name not in roles.kinds and reader.has_strays(column)
    if kind is Kind.NOMINAL or is_mixed:
        return reader.text(column)
    values = _values(reader, column, kind, roles)
    return np.asarray(values) if _is_sparse(column) else values


def _values(reader: Interpreter, column: Field, kind: Kind, roles: Roles) -> Any:
    name = quoted(column.name)
    lenient = column.name in roles.kinds
    advice = (
        ""
        if lenient
        else f"; --{kind} {name} makes gaps of all such cells, and --nominal {name} levels"
    )
    if kind is Kind.NUMERIC:
        values = reader.numbers(column, lenient, advice)
        return _whole_if_possible(values) if isinstance(values, np.ndarray) else values
    if kind is Kind.DATE:
        return reader.dates(column, lenient, advice)
    if kind is Kind.ORDINAL:
        return reader.ordinal(column, roles.orders.get(column.name, column.levels))
    return reader.text(column) if kind is Kind.TEXT else reader.nominal(column)


def _remembered(reader: Interpreter, roles: Roles) -> Remembered:
    sheet, conventions = reader.sheet, reader.conventions.settled()
    if sheet.separator is not None:
        conventions["separator"] = sheet.separator
    # pandas copies a frame's attrs for every column taken from it, so they must stay short.
    is_narrow = len(sheet.fields) <= 200
    return Remembered(
        conventions,
        reader.options.missing,
        tuple(sheet.by_name) if is_narrow else (),
        tuple(name for name, kind in roles.kinds.items() if kind in (Kind.NUMERIC, Kind.DATE)),
        tuple(name for name, unit in reader.units.items() if unit == "%"),
        tuple(f"{unit} {name}" for name, unit in reader.units.items() if unit != "%"),
    )


def _conventions_sentence(remembered: Remembered) -> str:
    sentences = {
        ",": " Numbers have decimal commas.",
        "dmy": " Dates put the day first.",
        "mdy": " Dates put the month first.",
        "ymd": " Dates put the year first.",
    }
    found = (remembered.conventions.get(option, "") for option in ("decimal", "date_order"))
    return "".join(sentences.get(convention, "") for convention in found)


def _whole_if_possible(values: Floats) -> Any:
    if np.isnan(values[:100]).any() or (np.rint(values[:100]) != values[:100]).any():
        return values
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    fits = whole.min(initial=0) >= -(2**53) and whole.max(initial=0) <= 2**53
    return whole if fits and (whole == values).all() else values
