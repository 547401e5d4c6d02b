"""What printing expressions as SQL and as Python have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from sortal.data.schema import Kind
from sortal.display import printable
from sortal.exporters.expressions import Case, Constant, Expr, Input, Operation, Variable

INDENT = "    "
WIDTH = 100

# How tightly each form binds. Both languages agree.
LOOSEST, OR, AND, NOT, COMPARISON, SUM, PRODUCT, TIGHTEST = range(8)
_BINDING = {"or": OR, "and": AND, "+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT}
_MOST_ARMS_IN_LINE = 4


class Printer(ABC):
    """Recursion is over an expression's nesting, which stays shallow however deep a tree is."""

    signs: ClassVar[Mapping[str, str]]
    """Those that the language spells otherwise."""
    comment: ClassVar[str]

    def __init__(self, names: Mapping[Variable, str]) -> None:
        self.names = names

    @abstractmethod
    def form(self, value: Expr) -> tuple[str, int]:
        """Anything but a variable or an operation, and how tightly it binds."""

    def text(self, value: Expr, least: int = LOOSEST) -> str:
        """In brackets, unless it binds at least so tightly."""
        if isinstance(value, Variable):
            return self.names[value]
        if isinstance(value, Operation):
            text, binding = " ".join(self.terms(value)), _BINDING.get(value.sign, COMPARISON)
        else:
            text, binding = self.form(value)
        return text if binding >= least else f"({text})"

    def terms(self, value: Operation) -> list[str]:
        """The operands, each but the first after its sign."""
        binding, (first, *rest) = _BINDING.get(value.sign, COMPARISON), value.operands
        # An AND inside an OR needs no brackets, but reads better with them.
        later = NOT if binding == OR else binding + 1
        terms = [self.text(first, binding if binding >= SUM else later)]
        for operand in rest:
            sign, text = self.signs.get(value.sign, value.sign), self.text(operand, later)
            if binding == SUM and text.startswith("-"):
                sign, text = "-+"[sign == "-"], text[1:]
            elif binding == COMPARISON and isinstance(operand, Constant):
                text = text.removesuffix(".0")
            terms.append(f"{sign} {text}")
        return terms

    def remark(self, value: Expr) -> str:
        note = value.note if isinstance(value, Constant) else ""
        return note and f"  {self.comment} {printable(note)}"


def is_tall(value: Expr) -> bool:
    """Whether it is a case that reads better with each arm on its own line."""
    if not isinstance(value, Case):
        return False
    results = (*(arm.result for arm in value.arms), value.otherwise)
    has_note = any(isinstance(result, Constant) and result.note for result in results)
    return has_note or len(value.arms) > _MOST_ARMS_IN_LINE or any(map(is_tall, results))


def date_in(value: Expr) -> str:
    """The date that a comparison's seconds stand for, if it is of a date column."""
    match value:
        case Operation("<=" | ">", (Variable(value=Input(column)), Constant(float(seconds)))):
            return column.show(seconds) if column.kind is Kind.DATE else ""
    return ""


def indented(lines: list[str]) -> list[str]:
    return [INDENT + line for line in lines]
