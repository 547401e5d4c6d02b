import pytest

from sortal.distributed.connecting import connected
from sortal.parallel import running_on


@pytest.fixture(scope="session")
def workers():
    """Three worker processes on loopback. One that is killed is replaced at another address."""
    with connected("local", 3, timeout=120) as started:
        yield started


@pytest.fixture
def cluster(workers):
    """Those workers as the current cluster. Inside `running_on(None)`, work is local."""
    workers.client.wait_for_workers(3, timeout=120)
    with running_on(workers):
        yield workers
