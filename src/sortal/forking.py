"""Working in a copy of this process, where a thread would spend its time on Python's lock.

A small fit makes thousands of short calls that release the lock, and Numba compiles or loads one
kernel at a time in a process. Only the command line forks: a library cannot know what else its
process holds.
"""

import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from sortal.parallel import stopped_by

_Result = TypeVar("_Result")

_to_parent: list[Connection] = []
"""In a copy, the pipe that carries its results and its calls."""


@contextmanager
def forked(results: Iterator[_Result]) -> Iterator[Iterator[_Result]]:
    """The same results, worked out in a copy; fewer if that fails, dies or cannot start."""
    reading, writing = multiprocessing.Pipe(duplex=False)
    copy = multiprocessing.get_context("fork").Process(target=_serve, args=(results, writing))
    try:
        # Python warns of other threads, but the copy takes none of their locks.
        quietly = warnings.catch_warnings(action="ignore", category=DeprecationWarning)
        with writing, quietly, suppress(OSError):
            copy.start()
        yield _received(reading)
    finally:
        if copy.pid is not None:
            copy.kill()
            copy.join()


def in_parent(function: Callable[..., object], *arguments: Any) -> None:
    """Call a function in the original process. A copy must not print: a lock may have been held."""
    if _to_parent:
        _to_parent[0].send((function, arguments))
    else:
        function(*arguments)


def _received(pipe: Connection) -> Iterator[Any]:
    with pipe:
        while True:
            try:
                function, payload = pipe.recv()
            except (EOFError, OSError):
                return
            if function is None:
                yield payload
            else:
                function(*payload)


def _serve(results: Iterator[Any], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends it
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _to_parent.append(pipe)
    warnings.showwarning = _pass_on
    with stopped_by(threading.Event()), suppress(Exception):  # the parent will meet it again
        for result in results:
            pipe.send((None, result))
    os._exit(0)


def _pass_on(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    in_parent(warnings.warn, str(message), category)


def _end_with_parent() -> None:
    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os._exit(1)
