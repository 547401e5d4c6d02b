"""Which function lowers which kind of part."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from sortal.exporters.expressions import Expr
from sortal.exporters.lowering.rows import Row
from sortal.exporters.lowering.shares import Choice
from sortal.exporters.program import Program
from sortal.exporters.refusals import refusal

_Given = TypeVar("_Given")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Lowerings(Generic[_Given, _Result]):
    """The counterparts of one method, by the class that defines it.

    A subclass that overrides the method is therefore refused, never exported as its parent.
    """

    def __init__(self, method: str) -> None:
        self._method = method
        self._functions: dict[type, Callable[[Any, Program, _Given], _Result]] = {}

    def of(self, kind: type) -> Callable[[_Function], _Function]:
        def register(function: _Function) -> _Function:
            self._functions[kind] = function
            return function

        return register

    def __call__(self, part: object, program: Program, given: _Given) -> _Result:
        owner = next(kind for kind in type(part).__mro__ if self._method in vars(kind))
        if owner not in self._functions:
            raise refusal("Neither SQL nor Python can be written", part)
        return self._functions[owner](part, program, given)


probabilities: Lowerings[Row, list[Expr]] = Lowerings("predict_proba")
"""Of a model: an expression for each class."""
decision: Lowerings[list[Expr], Choice] = Lowerings("decide")
"""Of a model, given variables that hold its probabilities."""
applied: Lowerings[Row, Row] = Lowerings("apply")
"""Of a step of preparation."""
addends: Lowerings[Row, Iterator[list[Expr]]] = Lowerings("add_to")
"""Of a term: rows to add to the scores, each with an expression for each output."""
