"""Expressions as Python, with the tables and functions that they call on."""

import inspect
from collections.abc import Callable, Iterable, Mapping

from sortal.data.schema import Column, Kind
from sortal.exporters.expressions import (
    Among,
    Call,
    Case,
    Constant,
    Data,
    Expr,
    Function,
    Input,
    IsGap,
    Item,
    Items,
    Lookup,
    Not,
    Operation,
    Variable,
    variables_in,
    walk,
)
from sortal.exporters.printing import (
    COMPARISON,
    LOOSEST,
    NOT,
    OR,
    PRODUCT,
    SUM,
    TIGHTEST,
    WIDTH,
    Printer,
    date_in,
    indented,
    is_tall,
)
from sortal.exporters.program import Names, name_of
from sortal.exporters.python import runtime
from sortal.exporters.spellings import aliases, has_whole_levels, truth_levels

_FUNCTIONS = {
    "exp": "math.exp",
    "ln": "math.log",
    "sqrt": "math.sqrt",
    "least": "min",
    "greatest": "max",
}
_READERS = {Kind.NUMERIC: runtime.read_number, Kind.DATE: runtime.read_date}
_MOST_ENTRIES_IN_LINE = 4
_MOST_ARMS_CHAINED = 20
"""Python nests a chain of conditional expressions, and limits their depth."""


class PythonPrinter(Printer):
    signs = {"=": "=="}
    comment = "#"

    def __init__(self, names: Mapping[Variable, str], free: Names) -> None:
        super().__init__(names)
        self._free = free
        self.functions: list[str] = []
        """The model's own: one for each tree, rule list or other long case."""
        self.tables: list[str] = []
        self.helpers: dict[str, str] = {}

    def assignment(self, name: str, value: Expr) -> list[str]:
        if isinstance(value, Operation) and value.sign == "+":
            terms = self.terms(value)
            if sum(map(len, terms)) + len(terms) + len(name) > WIDTH - 10:
                return [f"{name} = (", *indented(terms), ")"]
            return [f"{name} = {' '.join(terms)}"]
        if isinstance(value, Items):
            entries = [f"{at}: {self.text(number)}," for at, number in value.values.items()]
            return [f"{name} = {{", *indented(entries), "}"]
        return [f"{name} = {self._called(name, value) if is_tall(value) else self.text(value)}"]

    def form(self, value: Expr) -> tuple[str, int]:
        match value:
            case Constant(constant):
                return literal(constant), TIGHTEST
            case Input(column):
                return self._read(column), TIGHTEST
            case Function("square", (base,)):
                return f"{self.text(base, TIGHTEST)} ** 2", PRODUCT + 1
            case Function(name, arguments):
                return f"{_FUNCTIONS.get(name, name)}({self._listed(arguments)})", TIGHTEST
            case Not(Among(level, keys)):
                return self._among(level, keys, "!=", "not in"), COMPARISON
            case Not(Operation("=", (left, right))):
                return f"{self.text(left, SUM)} != {self.text(right, SUM)}", COMPARISON
            case Not(condition):
                return f"not {self.text(condition, TIGHTEST)}", NOT
            case IsGap(level, True):
                return f"{self.text(level)} is None", COMPARISON
            case IsGap(number):
                return f"math.isnan({self.text(number)})", TIGHTEST
            case Among(level, keys):
                return self._among(level, keys, "==", "in"), COMPARISON
            case Case(arms) if len(arms) > _MOST_ARMS_CHAINED:
                return self._called("value", value), TIGHTEST
            case Case(arms, otherwise):
                parts = [f"{self.text(r, OR)} if {self.text(c, OR)} else " for c, r in arms]
                return "".join(parts) + self.text(otherwise), LOOSEST
            case Lookup(key, table, default):
                is_short = len(table) <= _MOST_ENTRIES_IN_LINE
                whole = literal(table) if is_short else self._table(f"by_{name_of(key)}", table)
                return f"{whole}.get({self.text(key)}, {literal(default)})", TIGHTEST
            case Call(function, arguments):
                return self._helper(function, map(self.text, arguments)), TIGHTEST
            case Data(name, contents):
                return self._table(name, contents), TIGHTEST
            case Item(whole, str(word)):
                return f"{self.text(whole)}.get({literal(word)}, 0.0)", TIGHTEST
            case Item(whole, position):
                return f"{self.text(whole)}[{position}]", TIGHTEST
        raise TypeError(type(value))

    def _read(self, column: Column) -> str:
        arguments = ["row", literal(column.name)]
        if has_whole_levels(column):
            arguments.append("whole=True")
        elif more := aliases(column):
            arguments.append(literal(more))
        if pair := truth_levels(column):
            arguments.append(f"truths={literal(list(pair))}")
        return self._helper(_READERS.get(column.kind, runtime.read_text), arguments)

    def _listed(self, values: Iterable[Expr]) -> str:
        return ", ".join(map(self.text, values))

    def _among(self, level: Expr, keys: tuple[object, ...], one: str, many: str) -> str:
        if len(keys) == 1:
            return f"{self.text(level)} {one} {literal(keys[0])}"
        return f"{self.text(level)} {many} {{{', '.join(map(literal, keys))}}}"

    def _helper(self, function: Callable[..., object], arguments: Iterable[str]) -> str:
        if function.__name__ not in self.helpers:
            self.helpers[function.__name__] = inspect.getsource(function).rstrip()
        return f"{function.__name__}({', '.join(arguments)})"

    def _table(self, name: str, contents: object) -> str:
        name = self._free.new(name).upper()
        if isinstance(contents, Mapping):
            rows = [f"{literal(key)}: {literal(entry)}," for key, entry in contents.items()]
            self.tables.append("\n".join([f"{name} = {{", *indented(rows), "}"]))
        else:
            assert isinstance(contents, list)
            rows = [f"{literal(entry)}," for entry in contents]
            self.tables.append("\n".join([f"{name} = [", *indented(rows), "]"]))
        return name

    def _called(self, name: str, value: Expr) -> str:
        """As a function with early returns, which Python does not nest as it does `elif`."""
        call = f"{self._free.new(f'find_{name}')}({self._listed(variables_in(value))})"
        body = self._returns(value)
        self.functions.append("\n".join([f"def {call}:", *indented(body)]))
        return call

    def _returns(self, value: Expr) -> list[str]:
        if not isinstance(value, Case):
            return [f"return {self.text(value)}{self.remark(value)}"]
        lines = []
        for condition, result in value.arms:
            dates = ", ".join(filter(None, map(date_in, walk(condition))))
            remark = f"  # {dates}" if dates else ""
            lines += [f"if {self.text(condition)}:{remark}", *indented(self._returns(result))]
        return lines + self._returns(value.otherwise)


def literal(value: object) -> str:
    """`repr` escapes every character of a text that cannot be printed."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, float):
        return repr(float(value)).replace("inf", "math.inf").replace("nan", "math.nan")
    return repr(str(value) if isinstance(value, str) else value)
