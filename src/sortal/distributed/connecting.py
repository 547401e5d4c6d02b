"""Reaching a Dask scheduler, or starting one with workers on this machine."""

import logging
import signal
import sys
import tempfile
from collections.abc import Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from typing import Any

import dask.config
from distributed import Client, LocalCluster

from sortal.display import printable, quoted
from sortal.distributed.dask_cluster import STOP_SECONDS, DaskCluster
from sortal.errors import SortalError
from sortal.parallel import thread_count

_LOCAL_SETTINGS = {
    # Dask always serves HTTP beside its own protocol. With no routes, there is nothing to fetch.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def connected(address: Any, workers: int | None, timeout: float) -> Iterator[DaskCluster]:
    with ExitStack() as stack:
        if not isinstance(address, Client):
            stack.enter_context(_quiet())
            if address == "local":
                address = stack.enter_context(_local(thread_count(workers or -1)))
            address = stack.enter_context(_client(address, timeout))
        cluster = DaskCluster(address, timeout)
        cluster.check()
        yield cluster


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs a traceback for each failure that is explained here in a sentence."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)


def _client(address: Any, timeout: float) -> Any:
    if not isinstance(address, str | LocalCluster) or not address:
        raise SortalError(
            f"A cluster is 'local', an address such as tcp://10.0.0.5:8786, or a Dask client, "
            f"not {quoted(address)}."
        )
    try:
        return Client(address, timeout=timeout, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, AssertionError):
        raise SortalError(
            f"No Dask scheduler answers at {printable(address)}. Check the address, and that "
            "`dask scheduler` is running there."
        ) from None
    except (ValueError, TypeError, RuntimeError, ImportError) as error:
        raise SortalError(
            f"Cannot use {quoted(address)} as a scheduler's address ({printable(error)[:100]}). "
            "Write it as tcp://10.0.0.5:8786, or pass local."
        ) from None


@contextmanager
def _local(n_workers: int) -> Iterator[Any]:
    with (
        tempfile.TemporaryDirectory(prefix="sortal-", ignore_cleanup_errors=True) as folder,
        dask.config.set(_LOCAL_SETTINGS | {"temporary-directory": folder}),
    ):
        pool = futures.ThreadPoolExecutor(1)
        starting = pool.submit(_started, n_workers)
        pool.shutdown(wait=False)
        try:
            cluster = starting.result()
        except KeyboardInterrupt:
            with suppress(Exception):
                starting.result(STOP_SECONDS).close()
            raise
        except RuntimeError as error:
            raise SortalError(
                "The local workers did not start. In a script, put the work under "
                '`if __name__ == "__main__":`, since each worker imports the script.'
            ) from error
        with cluster:
            yield cluster


def _started(n_workers: int) -> Any:
    """On a thread whose deafness to Ctrl-C the workers inherit, so that the client stops them."""
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # which, left until later, would undo the next line
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    return LocalCluster(  # type: ignore[no-untyped-call]
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        memory_limit=0,  # Dask would kill a worker for its share, though the others use little
        silence_logs=logging.CRITICAL,
    )
