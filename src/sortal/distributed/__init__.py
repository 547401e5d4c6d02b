"""Running on a Dask cluster. Dask is an extra, so it is imported only when one is asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from sortal.errors import SortalError
from sortal.parallel import Cluster, running_on
from sortal.parameters import JOBS, above

__all__ = ["cluster"]


@contextmanager
def cluster(
    address: Any = "local", *, workers: int | None = None, timeout: float = 15
) -> Iterator[Cluster]:
    """Inside the block, run `sprint`, `compare`'s folds and ensembles' members on a Dask cluster.

    The results are those of a run without it. The cluster must be a trusted one: its scheduler,
    its workers and this process can each run code in the others.

    Parameters
    ----------
    address : str or distributed.Client, default="local"
        A running scheduler, such as "tcp://10.0.0.5:8786"; or a client, which stays open. "local"
        starts worker processes that listen on loopback alone, and stops them afterwards. In a
        script, that needs the guard ``if __name__ == "__main__":``.
    workers : int, optional
        How many processes "local" starts. By default, one a core.
    timeout : float, default=15
        Seconds to wait for the scheduler to answer, and for it to have a worker.
    """
    JOBS.require("workers", workers)
    above(0).require("timeout", timeout)
    if find_spec("distributed") is None:
        raise SortalError(
            "A cluster needs Dask, which is not installed. Run: pip install 'sortal[distributed]'"
        )
    from sortal.distributed.connecting import connected

    with connected(address, workers, timeout) as found, running_on(found):
        yield found
