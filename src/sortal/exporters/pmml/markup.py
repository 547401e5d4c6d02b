"""PMML's elements and expressions. In an expression, a str is a field and a number a constant."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TypeAlias
from xml.etree.ElementTree import Element, indent, tostring

from sortal.display import exact

Expression: TypeAlias = Element | str | float

CANNOT = "PMML cannot be written"
UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
"""What XML 1.0 cannot hold, even as a character reference."""
# A parser would change the first, and the rest could steer a terminal.
_BY_REFERENCE = re.compile("[\r\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def element(tag: str, /, *children: Element, **attributes: str | float | None) -> Element:
    """An attribute that is None is left out."""
    given = {key: spelled(value) for key, value in attributes.items() if value is not None}
    made = Element(tag, given)
    made.extend(children)
    return made


def worded(tag: str, words: str, /, **attributes: str | float | None) -> Element:
    made = element(tag, **attributes)
    made.text = words
    return made


def spelled(value: str | float) -> str:
    return value if isinstance(value, str) else exact(value).replace("inf", "INF")


def serialised(root: Element) -> str:
    indent(root, " ")
    body = _BY_REFERENCE.sub(lambda match: f"&#{ord(match[0])};", tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def expression(value: Expression) -> Element:
    if isinstance(value, Element):
        return value
    if isinstance(value, str):
        return element("FieldRef", field=value)
    return worded("Constant", spelled(value), dataType="double")


def text(value: str) -> Element:
    return worded("Constant", value, dataType="string")


def call(function: str, *arguments: Expression) -> Element:
    """Arithmetic passes a gap on, `sum` and `max` skip it, and a comparison must not meet one."""
    return element("Apply", *map(expression, arguments), function=function)


def over(function: str, arguments: Iterable[Expression], empty: float = 0) -> Element:
    """A function that engines apply only to two arguments or more, such as `sum`."""
    listed = list(arguments) or [empty]
    return call(function, *listed) if len(listed) > 1 else expression(listed[0])


def when(test: Element, then: Expression, *otherwise: Expression) -> Element:
    """With nothing for otherwise, that is a gap."""
    return call("if", test, then, *otherwise)


def if_known(field: str, then: Expression, *otherwise: Expression) -> Element:
    return when(call("isNotMissing", field), then, *otherwise)


def first_of(tests: Mapping[int, Element]) -> Element:
    """The least key whose test holds, as one must. It is flat, however many there are."""
    last = max(tests)
    return over("min", (when(test, key, last) for key, test in tests.items()))


def lookup(
    field: str,
    table: Mapping[str, str | float],
    *,
    gap: float | None = None,
    other: float | None = None,
) -> Element:
    """A number for each of some texts, for a gap and for any other text. None is a gap."""
    rows = (
        element("row", worded("key", key), worded("value", spelled(value)))
        for key, value in table.items()
    )
    return element(
        "MapValues",
        element("FieldColumnPair", field=field, column="key"),
        element("InlineTable", *rows),
        outputColumn="value",
        dataType="double",
        mapMissingTo=gap,
        defaultValue=other,
    )


def binned(
    field: str, cuts: Sequence[float], values: Sequence[str | float], gap: float | None = None
) -> Element:
    """The value whose place is the number of cuts below the field."""
    bins = [
        element(
            "DiscretizeBin",
            element("Interval", closure="openClosed", leftMargin=low, rightMargin=high),
            binValue=value,
        )
        for (low, high), value in zip(pairwise([None, *cuts]), values, strict=False)
    ]
    kind = "string" if isinstance(values[-1], str) else "double"
    return element(
        "Discretize", *bins, field=field, dataType=kind, defaultValue=values[-1], mapMissingTo=gap
    )
