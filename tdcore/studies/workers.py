"""Where a study's jobs run: threads, a pool of processes, or a Dask cluster."""

import contextlib
import functools
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from typing import Any, NamedTuple

from tdcore.experiments.study_plan import Study
from tdcore.studies.failures import WorkerDied

SMALL_STUDY = 200_000  # episodes, which are usually over before a process could start
CLUSTER_PATIENCE = 15.0  # seconds for which a scheduler may have no workers


class Workers(NamedTuple):
    submit: Callable[[Callable[[], Any], threading.Event], Future[Any]]  # a job, and its stop
    slots: Callable[[], int]  # jobs to keep under way, which is asked again and again
    most_seconds: float = math.inf  # for one run


@functools.cache
def _kept_pool(count: int, _owner: int) -> Any:
    """Kept between studies, but not across a fork, which has none of its threads."""
    from tdcore.studies.pools import ProcessPool

    return ProcessPool(count)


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
def hire(plan: Study, count: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    # These are slow to import, and only a study needs them.
    import loky

    from tdcore.studies.pools import ThreadPool

    if count is not None and count < 1:
        raise ValueError(f"workers must be a whole number from 1 up, not {count!r}")
    size = len(plan.cells) * plan.settings.runs * plan.length
    cores = count or loky.cpu_count()  # which heeds a container's limit
    if scheduler:
        with _cluster(scheduler) as workers:
            yield workers
    elif count == 1 or (count is None and size <= SMALL_STUDY):
        with contextlib.closing(ThreadPool(cores)) as threads:
            yield Workers(threads.submit, lambda: 2 * cores)
    else:
        yield Workers(_kept_pool(cores, os.getpid()).submit, lambda: 2 * cores)
