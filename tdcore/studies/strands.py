"""One worker's share of a study.

A setting's seeds are dealt into strands. A strand is tallied one run at a time, in order, so its
result does not depend on how its work was cut into jobs, or on where they ran.
"""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.authorship import is_built_in
from tdcore.backend.compiling import compiled
from tdcore.backend.stopping import stop_point
from tdcore.experiments.experiment import Experiment
from tdcore.measures import MEASURES
from tdcore.runs.checkpoints import changeable_arrays
from tdcore.runs.machine import reseed
from tdcore.runs.runner import Runner
from tdcore.studies.failures import blaming

FIRST_BURST = 20_000  # steps at most; most runs are over in one call
SLICE_SECONDS = 0.02  # between chances to stop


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
    measures: list[str]
    ends: NDArray[np.int64]
    tally: Tally
    seconds: float  # no new run begins after this long
    most_seconds: float  # for one run


@compiled
def _add_run(
    series: Any, ends: Any, binned: Any, totals: Any, mean: Any, squares: Any, runs: int
) -> None:
    """Welford's update. A row of `series` has each episode if `binned`, or else each point."""
    share = 1 / runs
    for row in range(len(mean)):
        start, value, overall = 0, 0.0, 0.0
        for point in range(len(ends) + 1):
            if point == len(ends):
                value = value if totals[row] else overall / ends[-1]
            else:
                value = series[row, point]
                if binned[row]:
                    value = 0.0
                    for episode in range(start, ends[point]):
                        value += series[row, episode]
                    value /= ends[point] - start
                overall += value * (ends[point] - start)
                start = ends[point]
            gap = value - mean[row, point]
            mean[row, point] += gap * share
            squares[row, point] += gap * (value - mean[row, point])


class Repeater(Runner):
    """One machine, wiped and reseeded for each run, since building it takes longer than a run."""

    def __init__(self, job: Job) -> None:
        world, agent, settings = job.experiment.world, job.experiment.agent, job.experiment.settings
        if settings.step_limit:  # the steps alone end the run
            settings = settings.replace(episodes=min(settings.step_limit, 10**8))
        super().__init__(world, agent, settings, (), compiled=True, rewindable=False)  # type: ignore[arg-type]
        self._job, self._opening_steps = job, 0  # none, until a run has shown the pace
        arrays, plain = changeable_arrays(self._machine)
        trail = self._machine.log.trail
        self._blanks = [(each, each.copy()) for each in arrays if each.size and each is not trail]
        self._simple = plain and world.dynamics.tabulated and is_built_in(type(agent))
        self._simple &= not self.agent.initial_noise and not world.change

    def wipe(self, seed: int) -> None:
        if self._simple:
            for live, blank in self._blanks:
                live[...] = blank
            self.step_count, self.episode, self.diverged = 0, 0, False
            reseed(self._machine, seed)
        else:
            self.settings = self.settings.replace(seed=seed)
            self._restore(None)

    def play(self, steps: int, episodes: int, began: float) -> None:
        stop_point()
        if self._opening_steps:
            self._go(min(steps, self._stop, self.step_count + self._opening_steps), episodes)
        while self.step_count < steps and self.episode < episodes and not self.diverged:
            stop_point()
            if time.perf_counter() - began > self._job.most_seconds:
                raise ValueError(
                    f"one run took more than {self._job.most_seconds:g} s, which is this server's "
                    "limit. Shorten it, or use `tdlab study` on your own machine"
                )
            self._play(steps, episodes, seconds=SLICE_SECONDS)

    def work(self) -> Tally:
        job, by_steps = self._job, self.settings.step_limit is not None
        measures, old, history = (
            [MEASURES[each] for each in job.measures],
            job.tally,
            self._machine.log.history,
        )
        tally = Tally(old.mean.copy(), old.squares.copy(), old.runs, old.diverged, old.steps)
        series = np.zeros((len(measures), len(job.ends) if by_steps else job.ends[-1]))
        rows = list(zip(series, measures, strict=True))
        columns = [(row, getattr(history, each.column)) for row, each in rows if each.column]
        probes = [(row, each.probe(self)) for row, each in rows if each.probe]
        binned = np.array([bool(each.column) for each in measures])
        totals = np.array([each.running_total for each in measures])
        stops = job.ends.tolist() if probes else [int(job.ends[-1])]

        began = time.perf_counter()
        deadline = began + job.seconds
        for seed in job.seeds[tally.done :]:
            self.wipe(seed)
            for point, end in enumerate(stops):
                self.play(
                    *((end, self._episode_limit) if by_steps else (self._step_limit, end)), began
                )
                if self.diverged:
                    break
                for row, read in probes:
                    row[point] = read()
            tally.steps += self.step_count
            if self.diverged:
                tally.diverged += 1
            else:
                for row, column in columns:
                    row[...] = column
                tally.runs += 1
                _add_run(series, job.ends, binned, totals, tally.mean, tally.squares, tally.runs)
            before, began = began, time.perf_counter()
            if began > deadline:
                break
            if self._opening_steps < FIRST_BURST:
                pace = self.step_count / (began - before + 1e-9)
                self._opening_steps = min(int(pace * SLICE_SECONDS), FIRST_BURST)
        return tally


def do_job(job: Job) -> Tally:
    with blaming():
        return Repeater(job).work()


def blank_tally(measures: int, points: int) -> Tally:
    return Tally(np.zeros((measures, points + 1)), np.zeros((measures, points + 1)))
