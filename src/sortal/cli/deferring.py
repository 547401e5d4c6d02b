"""Putting off an import that a dependency makes at once, and that few commands need."""

import importlib
import sys
import threading
from types import ModuleType
from typing import Any

_stepping_aside = threading.Lock()


class _Deferred(ModuleType):
    """Unlike `importlib.util.LazyLoader`'s modules, it is not loaded by an `import` statement."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in ("__all__", "__path__"):
            raise AttributeError(name)  # `inspect` asks every module for its file
        with _stepping_aside:  # or a second thread might remove the real module
            if sys.modules.get(self.__name__) is self:
                del sys.modules[self.__name__]
        return getattr(importlib.import_module(self.__name__), name)


def defer(module: str) -> None:
    """Load a module when something is first taken from it."""
    sys.modules.setdefault(module, _Deferred(module))
