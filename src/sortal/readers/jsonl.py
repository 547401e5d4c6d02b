"""JSON Lines: one object a row. A JSON array of objects is read the same way."""

import json
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from sortal.display import listing
from sortal.errors import SortalError
from sortal.readers import limits
from sortal.readers.cells import Cells
from sortal.readers.numbers import StoredNumber
from sortal.readers.options import Expected
from sortal.readers.sheet import Field, Sheet, distinct_names
from sortal.readers.source import Content

_BETWEEN = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(parse_float=StoredNumber, parse_int=str, parse_constant=str)


def read_jsonl(source: Content, expected: Expected) -> Sheet:
    # For each key: its distinct texts, the rows that have it, and their positions among the texts.
    columns: dict[str, tuple[dict[str, int], array[int], array[int]]] = {}
    lists: dict[str, None] = {}
    lines, last_keys = array("q"), Counter[str]()
    for row, (line, record) in enumerate(_objects(source)):
        lines.append(line)
        key = ""
        for key, value in _flattened(record):
            if isinstance(value, list):
                lists[key] = None
                continue
            if key not in columns:
                columns[key] = {}, array("q"), array("q")
                limits.check_shape(source.name, row + 1, len(columns))
            if value is not None:
                known, rows, codes = columns[key]
                text = value if isinstance(value, str) else json.dumps(value)
                rows.append(row)
                codes.append(known.setdefault(text, len(known)))
        last_keys[key] += 1
    limits.check_shape(source.name, len(lines), len(columns))
    is_nested = len(lines) == 1 and any(isinstance(v, dict | list) for v in record.values())
    if is_nested and not expected.by_model:
        raise SortalError(
            f"{source.name} is a single JSON object, so it would be a single row. Write one object "
            'a row, on its own line or in a bare array, as pandas does with orient="records".'
        )
    # A null in place of an inner object is a gap in that object's columns, not a column.
    outer = {key[: dot.start()] for key in columns for dot in re.finditer(r"\.", key[:1000])}
    keys = [key for key in columns if key not in lists and (columns[key][0] or key not in outer)]
    if not keys:
        raise SortalError(f"{source.name} holds no values. Write one object a line for each row.")
    # The default target is the last column, whatever the first row lacks or a later one adds.
    keys.sort(key=last_keys.most_common(1)[0][0].__eq__)
    notices = [f"Keys that hold lists are left out: {listing(lists)}."] if lists else []
    fields = []
    names = distinct_names([_whole(key).strip() for key in keys], notices)
    for key, name in zip(keys, names, strict=True):
        known, rows, codes = columns.pop(key)
        spread = np.full(len(lines), -1, np.int32)
        spread[np.array(rows, np.intp)] = codes
        fields.append(
            Field(name, Cells(spread, list(known)).respelled(list(map(_whole, known))).stripped())
        )
    return Sheet(
        source.name, "JSON Lines", fields, np.array(lines), absent_is=np.nan, notices=notices
    )


def _whole(text: str) -> str:
    """Without half characters, which JSON can hold where an emoji was cut in two."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def _objects(source: Content) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object, with the line on which it starts."""
    text = source.data.decode().rstrip()
    position, end, line, counted = len(text) - len(text.lstrip()), len(text), 1, 0
    if text.startswith("[", position) and text.endswith("]"):
        position, end = position + 1, end - 1
    while (match := _BETWEEN.match(text, position)) and (position := match.end()) < end:
        line, counted = line + text.count("\n", counted, position), position
        try:
            record, position = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            problem = f"this is not valid JSON ({error.msg.lower()}). Correct the line."
            raise source.error(line, problem) from None
        except RecursionError:
            raise source.error(line, "the JSON is nested too deeply. Flatten it.") from None
        if not isinstance(record, dict):
            raise source.error(line, 'a row must be an object, as in {"age": 41, "job": "clerk"}.')
        yield line, record


def _flattened(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The keys and values, with those of an inner object named as in address.city."""
    stack = [("", iter(record.items()))]
    while stack:
        prefix, items = stack[-1]
        for key, value in items:
            if isinstance(value, dict):
                stack.append((f"{prefix}{key}.", iter(value.items())))
                break
            yield prefix + key, value
        else:
            stack.pop()
