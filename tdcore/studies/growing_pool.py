"""A study's default workers: this process at once, and others if there proves to be enough work."""

import contextlib
import functools
import os
import threading
import time
from typing import Any, NamedTuple

from tdcore.backend.builds import any_under_way, slowness
from tdcore.studies.pools import IDLE_SECONDS, ProcessPool, ThreadPool

WORTH_STARTING = 1.5  # seconds of work left, on a machine of the usual speed
WORTH_WAKING = 0.1  # the same, for processes that an earlier study has left running
SAMPLE_SHARE = 0.15  # of those seconds, over which the pace is judged
COMPILING_GAINS = 1000  # at most


class Sample(NamedTuple):
    """How things stood when the pace last changed."""

    time: float
    done: int
    compiling: bool


@functools.cache
def _kept_pool(count: int, _owner: int) -> ProcessPool:
    return ProcessPool(count)


def kept_pool(count: int) -> ProcessPool:
    """Kept between studies, but not across a fork, which has none of its threads."""
    return _kept_pool(count, os.getpid())


class GrowingPool(ThreadPool):
    """Its first thread does jobs itself. Each later one passes them to a process that is ready."""

    _helped_at = -float("inf")  # when any study last had help

    def __init__(self, may_grow: bool) -> None:
        super().__init__(1)
        self._may_grow, self._closed = may_grow, threading.Event()
        self._helpers: ProcessPool | None = None
        self._sample = Sample(time.monotonic(), 0, compiling=False)

    def slots(self) -> int:
        return 2 * len(self._threads)

    def hear_progress(self, done: int, planned: int) -> None:
        now, compiling = time.monotonic(), any_under_way()
        if compiling != self._sample.compiling:
            self._sample = Sample(now, done, compiling)
        awake = now - GrowingPool._helped_at < IDLE_SECONDS
        price = slowness() * (WORTH_WAKING if awake else WORTH_STARTING)
        seconds, runs = now - self._sample.time, max(done - self._sample.done, 1)
        left = (planned - done - 1) * seconds / runs / (COMPILING_GAINS if compiling else 1)
        if self._may_grow and seconds >= SAMPLE_SHARE * price and left > price:
            self._grow()

    def _grow(self) -> None:
        import loky  # which is slow to import

        self._may_grow, others = False, loky.cpu_count() - 1  # it heeds a container's limit
        self._helpers = kept_pool(others)
        for _ in range(others):
            self._add_thread(self._help)

    def _help(self) -> None:
        assert self._helpers
        with contextlib.suppress(Exception):  # then the study goes on without this one
            if self._helpers.submit(os.getpid, self._closed).result():
                self._work()

    def _do(self, job: Any, stop: threading.Event) -> Any:
        if not self._helpers or threading.current_thread() is self._threads[0]:
            return super()._do(job, stop)
        try:
            future = self._helpers.submit(job, stop)
        except Exception:  # it holds something that cannot be sent, such as an open file
            return super()._do(job, stop)
        GrowingPool._helped_at = time.monotonic()
        return future.result()

    def close(self) -> None:
        self._closed.set()
        super().close()
