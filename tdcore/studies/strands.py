"""One worker's share of a study.

A setting's seeds are dealt into strands. A strand is tallied one run at a time, in order, so its
result does not depend on how its work was cut into jobs, or on where they ran.
"""

import time
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.kernels import Kernel
from tdcore.experiments.experiment import Experiment
from tdcore.measures import Measure


@dataclass
class Tally:
    """For each measure: its points, and then the number that sums up a run."""

    mean: NDArray[np.float64]
    squares: NDArray[np.float64]  # the sum of squared distances from the mean
    runs: int = 0  # that did not diverge
    diverged: int = 0
    steps: int = 0

    @property
    def done(self) -> int:
        return self.runs + self.diverged

    def merged(self, other: "Tally") -> "Tally":
        runs, gap = self.runs + other.runs, other.mean - self.mean
        share = other.runs / max(runs, 1)
        squares = self.squares + other.squares + gap**2 * self.runs * share
        counts = self.diverged + other.diverged, self.steps + other.steps
        return Tally(self.mean + gap * share, squares, runs, *counts)


class Job(NamedTuple):
    experiment: Experiment
    seeds: range  # the whole strand's
    measures: list[Measure]
    ends: NDArray[np.int64]
    tally: Tally
    seconds: float  # no new run begins after this long
    most_seconds: float  # for one run
    runs_to_come: int = 0  # in the whole study, with this kind of agent

    def check_time(self, began: float) -> None:
        if time.perf_counter() - began > self.most_seconds:
            raise ValueError(
                f"one run took more than {self.most_seconds:g} s, which is this server's "
                "limit. Shorten it, or use `tdlab study` on your own machine"
            )


def _add_run(arrays: Any, runs: int, _: int) -> None:
    """Welford's update. A row of `series` has each episode if `binned`, or else each point.

    One of points goes on with the value at which the run ended.
    """
    series, ends, binned, totals, mean, squares = arrays
    share = 1 / runs
    for row in range(len(mean)):
        start, value, overall = 0, 0.0, 0.0
        for point in range(len(ends) + 1):
            if point == len(ends):
                last = value if binned[row] else series[row, point]
                value = last if totals[row] else overall / ends[-1]
            else:
                if binned[row]:
                    value = value if totals[row] else 0.0
                    for episode in range(start, ends[point]):
                        value += series[row, episode]
                    value /= 1 if totals[row] else ends[point] - start
                else:
                    value = series[row, point]
                overall += value * (ends[point] - start)
                start = ends[point]
            gap = value - mean[row, point]
            mean[row, point] += gap * share
            squares[row, point] += gap * (value - mean[row, point])


class Tallier:
    """Adds runs to a copy of a job's tally. Each run first fills in `series`."""

    def __init__(self, job: Job, binned: list[bool]) -> None:
        old, width = job.tally, 1 + (job.ends[-1] if any(binned) else len(job.ends))
        self.tally = tally = replace(old, mean=old.mean.copy(), squares=old.squares.copy())
        self.series = series = np.full((len(job.measures), width), np.nan)
        totals = np.array([each.running_total for each in job.measures])
        arrays = series, np.array(job.ends), np.array(binned), totals, tally.mean, tally.squares
        self._add = Kernel(_add_run, arrays, 4 * series.size, calls=1 + job.runs_to_come)

    def add(self, diverged: bool) -> None:
        if diverged:
            self.tally.diverged += 1
        else:
            self.tally.runs += 1
            self._add(self.tally.runs)


def blank_tally(measures: int, points: int) -> Tally:
    return Tally(np.zeros((measures, points + 1)), np.zeros((measures, points + 1)))
