"""Where a study's jobs run: threads, a pool of processes, or a Dask cluster."""

import contextlib
import math
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import NamedTuple

from tdcore.studies.plan import Study

SMALL_STUDY = 200_000  # episodes, which are usually over before a process could start
IDLE_SECONDS = 60  # after which a pool's processes leave


class Workers(NamedTuple):
    executor: Executor
    slots: int  # jobs to keep under way
    stop: threading.Event | None = None  # a thread can be told to abandon a long run
    most_seconds: float = math.inf  # for one run


def _prepare_process(niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    if hasattr(os, "nice"):
        os.nice(niceness)


def pool(count: int | None = None, niceness: int = 0) -> Workers:
    """Kept between studies. Unlike the standard pool, it does not run the caller's script again."""
    import loky

    count = count or loky.cpu_count()
    executor = loky.get_reusable_executor(
        count, timeout=IDLE_SECONDS, initializer=_prepare_process, initargs=(niceness,)
    )
    return Workers(executor, 2 * count)


@contextlib.contextmanager
def hire(plan: Study, count: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    if count is not None and count < 1:
        raise ValueError(f"workers must be a whole number from 1 up, not {count!r}")
    size = len(plan.cells) * plan.settings.runs * plan.length
    if scheduler:
        try:
            from distributed import Client
        except ImportError:
            raise ValueError("a scheduler needs Dask: install tdlab with its dask extra") from None
        with Client(scheduler, set_as_default=False, timeout=10) as client:
            threads = max(sum(client.nthreads().values()), 2)
            yield Workers(client.get_executor(pure=False), 2 * threads)
    elif count == 1 or (count is None and size <= SMALL_STUDY):
        threads, stop = count or os.cpu_count() or 1, threading.Event()
        with ThreadPoolExecutor(threads) as executor:
            try:
                yield Workers(executor, 2 * threads, stop)
            finally:
                stop.set()
    else:
        workers = pool(count)
        try:
            yield workers
        except BaseException:
            workers.executor.shutdown(kill_workers=True)  # type: ignore[call-arg]
            raise
