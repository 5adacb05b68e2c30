"""The worker processes that every tab's studies share."""

import importlib
from concurrent.futures import ThreadPoolExecutor

import loky

from tdcore.studies.workers import Workers, pool
from tdlab import limits, materials

NICENESS = 10  # the pages come first


class SharedPool:
    def __init__(self) -> None:
        self.cores = loky.cpu_count()  # which heeds a container's limit
        self._keeper = ThreadPoolExecutor(1)  # loky keeps a pool for each thread that asks

    def workers(self) -> Workers:
        """There is one worker more than a study may use, so none can keep the others waiting."""
        hired = self._keeper.submit(pool, self.cores + 1, NICENESS).result()
        return hired._replace(slots=self.cores, most_seconds=limits.LONGEST_STUDY_RUN)

    def warm_up(self) -> None:
        """The workers and HoloViews each take a second or so to start."""
        executor = self.workers().executor
        for _ in range(self.cores + 1):
            executor.submit(_start_an_agent)
        importlib.import_module("tdlab.study_plots")


def _start_an_agent() -> None:
    materials.first_experiment().start()


POOL = SharedPool()
