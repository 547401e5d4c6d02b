"""The one way in which Sortal compiles a function."""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from (sortal[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: _Function) -> _Function:
    """Compile on first call, release the GIL, and cache the machine code where possible."""
    return _cached(function)


def lean_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing, and so, like a subkernel, counts no references."""
    return _cached(function, _nrt=False)


def vector_kernel(function: _Function) -> _Function:
    """A kernel whose sums may be reordered and fused, so that they vectorise. NaN still works."""
    return _cached(function, fastmath={"reassoc", "contract"})


def _cached(function: _Function, **options: object) -> _Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(function.__module__)
    try:
        # Numba tries its own folders after ours, and raises if none is writable.
        with suppress(RuntimeError, AttributeError):
            compiled.enable_caching()
            lock = Path(
                compiled.stats.cache_path, f"{function.__module__}.{function.__name__}.lock"
            )
            compiled.compile = partial(_in_turn, lock, compiled.compile)
    finally:
        numba.config.CACHE_DIR = users_folder
    return cast(_Function, compiled)


def _in_turn(lock: Path, load_or_compile: Callable[[Any], Any], signature: Any) -> Any:
    """Wait for a process that is compiling the same kernel, and so find it in the cache."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            with suppress(OSError):
                os.lockf(stack.enter_context(lock.open("ab")).fileno(), os.F_LOCK, 0)
        return load_or_compile(signature)


def subkernel(function: _Function) -> _Function:
    """A function that allocates nothing and is compiled only into the kernels that call it.

    It counts no references to its arrays: the counts are atomic, and would cost more than the work
    in a function that is called once per node or row. Called from Python, it runs uncompiled.
    """
    return _within_kernels(function, inline=False)


def inlined(function: _Function) -> _Function:
    """A small subkernel that is copied into each caller, for the body of a hot loop."""
    return _within_kernels(function, inline=True)


def _within_kernels(function: _Function, inline: bool) -> _Function:
    # Said either way, because a callee inherits `forceinline` from its first caller.
    options = {"_nrt": False, "no_cfunc_wrapper": True, "forceinline": inline}
    register_jitable(error_model="numpy", **options)(function)
    return function


@cache
def _cache_folder(module: str) -> str:
    """A folder named after all the kernel code that a module imports.

    Numba itself would miss an edit to a callee or a constant in another file.
    """
    sources, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name] = source = _kernel_source(name)
            for home, names in _IMPORT.findall(source):
                waiting += [home, *(f"{home}.{inner}" for inner in re.findall(r"\w+", names))]
    digest = hashlib.sha256(
        repr((numba.config.BOUNDSCHECK, sorted(set(sources.values())))).encode()
    )
    parent = Path(numba.config.CACHE_DIR or _PACKAGE / "__pycache__")
    return str(parent / f"kernels-{digest.hexdigest()[:16]}")


@cache
def _kernel_source(module: str) -> str:
    """A module's text if it has compiled code, and else nothing."""
    path = _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
    source = path.read_text("utf-8") if path.is_file() else ""
    return source if "sortal.jit" in source or "numba" in source else ""


@contextmanager
def on_compile(announce: Callable[[], object]) -> Iterator[None]:
    """Call `announce` once, if a kernel has to be compiled inside the block."""
    pending = [announce]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
