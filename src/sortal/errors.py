"""The error and the warning that Sortal raises on purpose."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

from sortal.display import listing


class SortalError(ValueError):
    """Bad input. The message names the place and the remedy, and is fit to show to a user."""


class UnknownClassError(SortalError):
    """A parameter names a class that the table lacks."""


class SortalWarning(UserWarning):
    """A notice: the work went on, but the user should know how."""


_collected: ContextVar[list[str] | None] = ContextVar("notices", default=None)


def notice(message: str) -> None:
    """Tell the user something. The command line prints it on standard error."""
    if (collected := _collected.get()) is not None:
        collected.append(message)
    else:
        warnings.warn(message, SortalWarning, stacklevel=3)


@contextmanager
def collecting_notices() -> Iterator[list[str]]:
    """Keep this thread's notices in a list, in place of issuing them."""
    collected: list[str] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the names nearest to a wrong one, or else all of them."""
    by_key = {name.casefold(): name for name in known}
    if close := get_close_matches(wrong.casefold(), by_key, n=3):
        return f"Did you mean {listing((by_key[key] for key in close), last='or')}?"
    return f"Choose from {listing(by_key.values(), last='or', most=12)}."
