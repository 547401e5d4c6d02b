"""Every job is reported once, whoever runs it and whatever becomes of them."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortal.dispatch import _tours, dispatch


@given(st.integers(0, 40), st.integers(1, 6))
def test_each_result_comes_once(n_items, n_jobs):
    found = []
    dispatch(lambda n: n * n, range(n_items), n_jobs, lambda *pair: found.append(pair))
    assert sorted(found) == [(n, n * n) for n in range(n_items)]


def test_two_workers_start_at_the_ends_and_meet():
    first, second = _tours(5, 2)
    taken = [[next(first), next(first)], [next(second), next(second)]]
    assert sorted(taken) == [[0, 1], [4, 3]]
    assert [*first, *second] == [2]


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_a_failure_reaches_the_caller(n_jobs):
    with pytest.raises(ZeroDivisionError):
        dispatch(lambda n: 1 / (n - 4), range(9), n_jobs, lambda *_: None)


FORKED = """
import json, multiprocessing, os, sys, warnings
from sortal.dispatch import dispatch
from sortal.parallel import forks_allowed

forks_allowed.set()
parent, reached = os.getpid(), multiprocessing.Event()

def job(n):
    if os.getpid() == parent:
        reached.wait(60)
    elif n == 3:
        reached.set()
        os._exit(9) if sys.argv[1] == "dies" else 1 / 0
    warnings.warn(f"from {n}")
    return n * n, os.getpid() == parent

found = {}
with warnings.catch_warnings(record=True) as caught:
    dispatch(job, range(6), 2, found.__setitem__)
print(json.dumps([[found[n] for n in range(6)], sorted(str(one.message) for one in caught)]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
@pytest.mark.parametrize("ending", ["dies", "fails"])
def test_a_copy_passes_on_its_warnings_and_leaves_the_rest_to_its_parent(ending):
    done = subprocess.run([sys.executable, "-c", FORKED, ending], check=True, capture_output=True)
    results, warned = json.loads(done.stdout)
    assert results == [[n * n, n < 4] for n in range(6)]
    assert (warned, done.stderr) == ([f"from {n}" for n in range(6)], b"")
