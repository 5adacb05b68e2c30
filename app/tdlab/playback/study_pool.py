"""The worker processes that every tab's studies share."""

import importlib
import threading

import loky

from tdcore.backend.builds import load_numba
from tdcore.studies.pools import ProcessPool
from tdcore.studies.workers import Workers
from tdlab import limits

NICENESS = 10  # the pages come first
SPARE_SECONDS = 100  # allowed to a job beside its run, as the workers may be starved


class SharedPool:
    def __init__(self) -> None:
        self.cores = loky.cpu_count()  # which heeds a container's limit
        self._pool: ProcessPool | None = None  # not before the server has forked
        self._lock = threading.Lock()

    def workers(self) -> Workers:
        """There is one worker more than a study may use, so none can keep the others waiting."""
        with self._lock:
            if self._pool is None:
                longest_job = limits.LONGEST_STUDY_RUN + SPARE_SECONDS
                self._pool = ProcessPool(self.cores + 1, NICENESS, longest_job)
        return Workers(self._pool.submit, lambda: self.cores, limits.LONGEST_STUDY_RUN)

    def warm_up(self) -> None:
        """The workers and HoloViews each take a second or so to start."""
        for _ in range(self.cores + 1):
            self.workers().submit(load_numba, threading.Event())
        importlib.import_module("tdlab.study_plots")


POOL = SharedPool()
