"""Dask's workers as a `Cluster`."""

import pickle
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent import futures
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

from distributed import KilledWorker, wait

from sortal import __version__
from sortal.display import printable
from sortal.distributed import tasks
from sortal.errors import SortalError, notice
from sortal.parallel import Cluster, WorkerLostError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_POLL_SECONDS = 0.5
STOP_SECONDS = 10
_TASKS_AHEAD = 16
"""For each of the cluster's threads."""


class DaskCluster(Cluster):
    def __init__(self, client: Any, timeout: float) -> None:
        self.client, self._timeout = client, timeout
        self._name = f"The cluster at {printable(client.scheduler.address)}"
        self._processes: dict[str, str] = {}

    def workers(self) -> list[str]:
        with self._explained():
            while True:
                self._await_worker()
                if found := self.client.run(_identity(), on_error="ignore"):
                    break
        for address, (version, _) in found.items():
            self._check_version(f"worker {printable(address)}", version)
        self._processes |= {address: process for address, (_, process) in found.items()}
        return sorted(found)

    def check(self) -> None:
        with self._explained():
            self._check_version("scheduler", self.client.run_on_scheduler(_identity())[0])
        self.workers()

    def map(self, job: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
        self.workers()
        token, pending, submit = uuid.uuid4().hex, deque[Any](), self.client.submit
        parcels = map(tasks.packed, items)
        try:
            with self._explained():
                [shared] = self.client.scatter([tasks.packed(job)], broadcast=True, hash=False)
            while True:
                with self._explained():
                    if not pending:
                        ahead = _TASKS_AHEAD * max(1, sum(self.client.nthreads().values()))
                    for parcel in islice(parcels, ahead - len(pending)):
                        pending.append(submit(tasks.run_shared, token, shared, parcel, pure=False))
                    if not pending:
                        return
                    while not _finishes(pending[0]):
                        self._await_worker()
                    outcome = pending.popleft().result()
                yield _unpacked(outcome)
        finally:
            self._finish(token, pending)

    def call(
        self, job: Callable[[_Item], _Result], items: Mapping[str, _Item]
    ) -> dict[str, _Result]:
        token = uuid.uuid4().hex

        # A task that is bound to a dead worker would wait for ever, but a direct call fails.
        def call_one(address: str) -> Any:
            parcel = self._processes.get(address, ""), tasks.packed((job, items[address]))
            outcomes = self.client.run(
                tasks.run_pinned, token, *parcel, workers=[address], on_error="return"
            )
            return outcomes[address]

        with self._explained():  # the scheduler would try a dead worker for half a minute
            if gone := items.keys() - self.client.nthreads().keys():
                raise self._lost(min(gone))
        pool = futures.ThreadPoolExecutor(max(1, len(items)))
        calls = {address: pool.submit(call_one, address) for address in items}
        try:
            with self._explained():
                outcomes = {address: call.result() for address, call in calls.items()}
        except BaseException:
            self._finish(token)
            futures.wait(calls.values(), STOP_SECONDS)  # so that the caller can clear up after them
            raise
        finally:
            pool.shutdown(wait=False)
        for address, outcome in outcomes.items():
            if isinstance(outcome, Exception):
                raise self._lost(address) from outcome
        return {address: _unpacked(outcome) for address, outcome in outcomes.items()}

    def _lost(self, address: str) -> WorkerLostError:
        return WorkerLostError(
            f"{self._name} lost its worker {printable(address)}. See that worker's log."
        )

    def _finish(self, token: str, pending: Iterable[Any] = ()) -> None:
        if self.client.status == "running":
            with suppress(Exception):
                self.client.cancel(list(pending))
                self.client.run(tasks.finish, token, on_error="ignore")

    def _await_worker(self) -> None:
        deadline = time.monotonic() + self._timeout
        while not self.client.nthreads():
            if time.monotonic() > deadline:
                raise SortalError(
                    f"{self._name} has no workers. Start some with `dask worker ADDRESS`."
                )
            time.sleep(_POLL_SECONDS / 5)

    def _check_version(self, whose: str, version: str | None) -> None:
        if version != __version__:
            has = "no Sortal" if version is None else f"Sortal {printable(version)}"
            raise SortalError(
                f"{self._name} has {has} on its {whose}. Install Sortal {__version__} there, as "
                "here, and restart it."
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Around Dask's own calls. A job's errors are raised outside it."""
        try:
            yield
        except SortalError:
            raise
        except KilledWorker:
            raise WorkerLostError(
                f"{self._name} lost each worker that tried one fit, perhaps for want of memory. "
                "Give the workers more, or fewer threads."
            ) from None
        except Exception as error:
            if self.client.status != "running" or isinstance(error, OSError):
                raise SortalError(
                    f"{self._name} has stopped answering. Check its scheduler, and run this again."
                ) from None
            if isinstance(error, futures.CancelledError):
                raise WorkerLostError(
                    f"{self._name} lost every worker that held the table. See their logs."
                ) from None
            raise


def _identity() -> Callable[[], tuple[str | None, str]]:
    """Nested, and so sent as code: it has to run where there is no Sortal."""

    def identity() -> tuple[str | None, str]:
        from importlib import import_module

        try:
            version = import_module("sortal").__version__
        except (ImportError, AttributeError):
            return None, ""
        try:
            return version, import_module("sortal.distributed.tasks").process()
        except ImportError:
            return version, ""

    return identity


def _finishes(future: Any) -> bool:
    with suppress(TimeoutError), future.client.as_current():
        wait(future, _POLL_SECONDS)  # type: ignore[no-untyped-call]
    return bool(future.done())


def _unpacked(outcome: bytes) -> Any:
    result, error, notices = pickle.loads(outcome)
    for message in notices:
        notice(message)
    if error is not None:
        raise error
    return result
