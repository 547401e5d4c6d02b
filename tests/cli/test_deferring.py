import math
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest

from sortal.cli import deferring


def after_deferring(code):
    start = "import sys; from sortal.cli.deferring import defer; defer('scipy.stats')\n"
    return subprocess.check_output([sys.executable, "-c", start + code], text=True).strip()


@pytest.mark.parametrize(
    "code",
    [
        "import scipy.stats; norm = scipy.stats.norm",
        "from scipy import stats; stats.t; norm = stats.norm",
        "from scipy.stats import *",
        "from scipy.stats.distributions import norm",
    ],
)
def test_every_way_of_importing_finds_the_real_module(code):
    assert after_deferring(f"{code}; print(norm.cdf(0))") == "0.5"


def test_no_learner_needs_it_to_be_imported():
    code = (
        "import sortal.evaluation; [sortal.learner(name) for name in sortal.learners()]\n"
        "print([name for name in sys.modules if name.startswith('scipy.stats.')])"
    )
    assert after_deferring(code) == "[]"


def test_two_threads_that_ask_at_once_load_it_once(monkeypatch):
    both_looked, imported, removed = threading.Barrier(2), threading.Event(), []

    class Modules(dict):
        def get(self, name):
            found = super().get(name)
            with suppress(threading.BrokenBarrierError):
                if both_looked.wait(0.2):  # one of the two is late to act on what it saw
                    imported.wait(1)
            return found

        def __delitem__(self, name):
            removed.append(self.pop(name))

    def import_module(name):
        modules.setdefault(name, math)
        imported.set()
        return math

    modules = Modules()
    monkeypatch.setattr(deferring, "sys", SimpleNamespace(modules=modules))
    monkeypatch.setattr(deferring, "importlib", SimpleNamespace(import_module=import_module))
    deferring.defer("math")
    deferred = modules["math"]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: deferred.pi, range(2))) == [math.pi] * 2
    assert removed == [deferred]
