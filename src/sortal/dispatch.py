"""Sharing a long list of fits among a cluster's workers, copies of this process, or threads."""

import itertools
import mmap
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import TypeVar

from threadpoolctl import threadpool_limits

from sortal.forking import forked
from sortal.parallel import checkpoint, current_cluster, forks_allowed, map_jobs, thread_count

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_COPIES = 7
"""Further workers are threads, since each copy may hold a compiler of its own."""

_rounds = itertools.count()


def dispatch(
    job: Callable[[_Item], _Result],
    items: Sequence[_Item],
    n_jobs: int | None,
    finished: Callable[[int, _Result], object],
) -> None:
    """Tell `finished` each item's position and result, once, as they come and one at a time.

    A worker takes neighbouring items, so that it loads or compiles only the kernels of its own.
    """
    left, lock = set(range(len(items))), threading.Lock()

    def collect(results: Iterable[tuple[int, _Result]]) -> None:
        for position, result in results:
            with lock:
                if position in left:
                    left.remove(position)
                    finished(position, result)

    def work(positions: Iterable[int]) -> Iterator[tuple[int, _Result]]:
        for position in positions:
            checkpoint()
            yield position, job(items[position])

    if (cluster := current_cluster()) is not None:
        collect(enumerate(cluster.map(job, items)))
    elif (n_workers := min(thread_count(n_jobs), len(items))) > 1:
        workers = [work(tour) for tour in _tours(len(items), n_workers)]
        with ExitStack() as stack:
            if forks_allowed.is_set():
                stack.enter_context(threadpool_limits(1))
                copies = slice(1, 1 + _MOST_COPIES)
                workers[copies] = [stack.enter_context(forked(one)) for one in workers[copies]]
            map_jobs(collect, workers, n_workers)
    collect(work(sorted(left)))  # all, on one thread; or those that a dead copy had taken


def _tours(n_items: int, n_workers: int) -> list[Iterator[int]]:
    """The positions that each worker takes. Pairs start apart, and work towards each other."""
    taken = mmap.mmap(-1, n_items)  # shared with copies; a race only repeats a job

    def tour(seat: int) -> Iterator[int]:
        start = (seat + seat % 2) * n_items // n_workers
        for step in range(n_items):
            position = (start - 1 - step if seat % 2 else start + step) % n_items
            if not taken[position]:
                taken[position] = 1
                yield position

    # This process changes seats, so that it soon holds every kernel for its copies to inherit.
    first = next(_rounds)
    return [tour((first + worker) % n_workers) for worker in range(n_workers)]
