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
from tdcore.backend.kernels import Kernel
from tdcore.backend.stopping import stop_point
from tdcore.experiments.experiment import Experiment
from tdcore.measures import MEASURES
from tdcore.runs.checkpoints import changeable_arrays
from tdcore.runs.machine import reseed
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
    runs_to_come: int = 0  # in the whole study, with this kind of agent


def _add_run(arrays: Any, runs: int, _: int) -> None:
    """Welford's update. A row of `series` has each episode if `binned`, or else each point."""
    series, ends, binned, totals, mean, squares = arrays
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


class Repeater:
    """One run, wiped and reseeded again and again, since building it takes longer than playing."""

    def __init__(self, job: Job) -> None:
        world, agent, settings = job.experiment.world, job.experiment.agent, job.experiment.settings
        # Under a step limit, the steps alone end the run.
        episodes = min(settings.step_limit, 10**8) if settings.step_limit else settings.episodes
        self._run = job.experiment.start(episodes=episodes, rewindable=False)
        self._timeline, self._now = self._run.timeline, self._run.timeline.now
        self._now.caller.runs_to_come = job.runs_to_come
        self._job, self._opening_steps = job, 0  # none, until a run has shown the pace
        arrays, plain = changeable_arrays(self._now.machine)
        trail = self._now.machine.log.trail
        self._blanks = [(each, each.copy()) for each in arrays if each.size and each is not trail]
        self._simple = plain and world.dynamics.copyable and is_built_in(type(agent))
        self._simple &= not self._run.agent.initial_noise and not world.change

    def wipe(self, seed: int) -> None:
        now = self._now
        if self._simple:
            for live, blank in self._blanks:
                live[...] = blank
            now.step_count, now.episode, now.diverged = 0, 0, False
            reseed(now.machine, seed)
        else:
            now.settings = now.settings.replace(seed=seed)
            self._timeline.restore(None)

    def play(self, steps: int, episodes: int, began: float) -> None:
        stop_point()
        timeline, now = self._timeline, self._now
        if self._opening_steps:
            opening = min(steps, timeline.next_stop, now.step_count + self._opening_steps)
            timeline.go(opening, episodes)
        while not now.reached(steps, episodes):
            stop_point()
            if time.perf_counter() - began > self._job.most_seconds:
                raise ValueError(
                    f"one run took more than {self._job.most_seconds:g} s, which is this server's "
                    "limit. Shorten it, or use `tdlab study` on your own machine"
                )
            timeline.play(steps, episodes, seconds=SLICE_SECONDS)

    def work(self) -> Tally:
        job, now, old = self._job, self._now, self._job.tally
        by_steps, history = now.settings.step_limit is not None, now.machine.log.history
        measures = [MEASURES[each] for each in job.measures]
        tally = Tally(old.mean.copy(), old.squares.copy(), old.runs, old.diverged, old.steps)
        series = np.zeros((len(measures), len(job.ends) if by_steps else job.ends[-1]))
        rows = list(zip(series, measures, strict=True))
        columns = [(row, getattr(history, each.column)) for row, each in rows if each.column]
        probes = [(row, each.probe(self._run)) for row, each in rows if each.probe]
        binned = np.array([bool(each.column) for each in measures])
        totals = np.array([each.running_total for each in measures])
        stops = job.ends.tolist() if probes else [int(job.ends[-1])]
        arrays = series, np.array(job.ends), binned, totals, tally.mean, tally.squares
        add_run = Kernel(_add_run, arrays, 4 * series.size, calls=1 + job.runs_to_come)

        began = time.perf_counter()
        deadline = began + job.seconds
        for seed in job.seeds[tally.done :]:
            self.wipe(seed)
            for point, end in enumerate(stops):
                steps, episodes = (end, now.episode_limit) if by_steps else (now.step_limit, end)
                self.play(steps, episodes, began)
                if now.diverged:
                    break
                for row, read in probes:
                    row[point] = read()
            tally.steps += now.step_count
            if now.diverged:
                tally.diverged += 1
            else:
                for row, column in columns:
                    row[...] = column
                tally.runs += 1
                add_run(tally.runs)
            before, began = began, time.perf_counter()
            if began > deadline:
                break
            if self._opening_steps < FIRST_BURST:
                pace = now.step_count / (began - before + 1e-9)
                self._opening_steps = min(int(pace * SLICE_SECONDS), FIRST_BURST)
        return tally


def do_job(job: Job) -> Tally:
    with blaming():
        return Repeater(job).work()


def blank_tally(measures: int, points: int) -> Tally:
    return Tally(np.zeros((measures, points + 1)), np.zeros((measures, points + 1)))
