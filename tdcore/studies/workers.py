"""Where a study's jobs run: in this process, in a pool of others, or on a Dask cluster."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from typing import Any, NamedTuple

from tdcore.studies.failures import WorkerDied
from tdcore.studies.growing_pool import GrowingPool, kept_pool

CLUSTER_PATIENCE = 15.0  # seconds for which a scheduler may have no workers


class Workers(NamedTuple):
    submit: Callable[[Callable[[], Any], threading.Event], Future[Any]]  # a job, and its stop
    slots: Callable[[], int]  # jobs to keep under way, which is asked again and again
    most_seconds: float = math.inf  # for one run
    hear_progress: Callable[[int, int], None] = lambda done, planned: None  # in runs


class _Census:
    """Counts a cluster's threads, which may come and go."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address, self._threads = client, address, 0
        self._counted_at, self._staffed_at = -math.inf, time.monotonic()

    def slots(self) -> int:
        if (now := time.monotonic()) - self._counted_at > 1:
            if self._client.status != "running":
                raise CancelledError
            self._threads, self._counted_at = sum(self._client.nthreads().values()), now
            if self._threads:
                self._staffed_at = now
            elif now - self._staffed_at > CLUSTER_PATIENCE:
                raise ValueError(
                    f"the Dask scheduler at {self._address} has had no workers for "
                    f"{CLUSTER_PATIENCE:g} s. Start some with: dask worker {self._address}"
                )
        return 2 * max(self._threads, 2)  # a cluster that adapts must see work to grow


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ValueError("a scheduler needs Dask: install tdlab with its dask extra") from None
    with Client(address, set_as_default=False, timeout=10) as client:
        executor = client.get_executor(pure=False)
        try:
            yield Workers(lambda job, _stop: executor.submit(job), _Census(client, address).slots)
        except KilledWorker:  # the scheduler has already tried it on others
            raise WorkerDied("one job killed every Dask worker that tried it") from None
        except CancelledError:
            raise ConnectionError(f"the Dask scheduler at {address} was lost") from None


@contextlib.contextmanager
def hire(count: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    if count is not None and count < 1:
        raise ValueError(f"workers must be a whole number from 1 up, not {count!r}")
    if scheduler:
        with _cluster(scheduler) as workers:
            yield workers
    elif count is not None and count > 1:
        yield Workers(kept_pool(count).submit, lambda: 2 * count)
    else:
        with contextlib.closing(GrowingPool(may_grow=count is None)) as pool:
            yield Workers(pool.submit, pool.slots, hear_progress=pool.hear_progress)
