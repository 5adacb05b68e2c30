"""Doing a job: a learner's runs, or a planner's sweeps, from one seed after another."""

import time

import numpy as np

from tdcore.backend.authorship import is_built_in
from tdcore.backend.stopping import stop_point
from tdcore.explaining.truth import Truth
from tdcore.measures import JUDGED
from tdcore.planning import Planner
from tdcore.runs.checkpoints import changeable_arrays
from tdcore.runs.machine import reseed
from tdcore.studies.failures import blaming
from tdcore.studies.strands import Job, Tallier, Tally

FIRST_BURST = 20_000  # steps at most; most runs are over in one call
SLICE_SECONDS = 0.02  # between chances to stop
WINDOW = 200_000  # episodes; a longer run keeps only so many of them at a time


class Repeater:
    """One run, wiped and reseeded again and again, since building it takes longer than playing."""

    def __init__(self, job: Job, window: int | None = None) -> None:
        world, agent, settings = job.experiment.world, job.experiment.agent, job.experiment.settings
        # Under a step limit, the steps alone end the run.
        episodes = min(settings.step_limit, 10**8) if settings.step_limit else settings.episodes
        judged = any(each.column in JUDGED for each in job.measures)
        run = job.experiment.start(
            episodes=episodes, rewindable=False, judged=judged, window=window
        )
        self._timeline, self._now = run.timeline, run.timeline.now
        self._now.caller.runs_to_come = job.runs_to_come
        self._job, self._opening_steps = job, 0  # none, until a run has shown the pace
        arrays, plain = changeable_arrays(self._now.machine)
        log = self._now.machine.log
        self._blanks = [(x, x.copy()) for x in arrays if x.size and x is not log.trail]
        self._simple = plain and world.dynamics.copyable and is_built_in(type(agent))
        self._simple &= not run.agent.initial_noise and not world.change
        self._simple &= not any(each.own for each in job.measures)

        self._tallier = Tallier(job, [bool(each.column) and not window for each in job.measures])
        rows = list(zip(self._tallier.series, job.measures, strict=True))
        self._columns = [(row, getattr(log.history, m.column), m) for row, m in rows if m.column]
        self._probes = [(row, each.probe(run)) for row, each in rows if each.probe]
        self._stops = job.ends.tolist() if self._probes or window else [int(job.ends[-1])]

    def wipe(self, seed: int) -> None:
        now = self._now
        if self._simple:
            for live, blank in self._blanks:
                live[...] = blank
            now.step_count, now.episode, now.diverged = 0, 0, False
            reseed(now.machine, now.world, seed)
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
            self._job.check_time(began)
            timeline.play(steps, episodes, seconds=SLICE_SECONDS)

    def reach(self, point: int, end: int, began: float) -> None:
        now = self._now
        if now.settings.step_limit:
            self.play(end, now.episode_limit, began)
        else:
            self.play(now.step_limit, end, began)

    def close_series(self) -> None:
        for row, column, _ in self._columns:
            row[:-1] = column
        for row, _ in self._probes:
            row[len(self._stops)] = row[len(self._stops) - 1]

    def work(self) -> Tally:
        job, now, tally = self._job, self._now, self._tallier.tally
        began = time.perf_counter()
        deadline = began + job.seconds
        for seed in job.seeds[tally.done :]:
            self.wipe(seed)
            for point, end in enumerate(self._stops):
                self.reach(point, end, began)
                if now.diverged:
                    break
                for row, read in self._probes:
                    row[point] = read()
            tally.steps += now.step_count
            self.close_series()
            self._tallier.add(now.diverged)
            before, began = began, time.perf_counter()
            if began > deadline:
                break
            if self._opening_steps < FIRST_BURST:
                pace = now.step_count / (began - before + 1e-9)
                self._opening_steps = min(int(pace * SLICE_SECONDS), FIRST_BURST)
        return tally


class LongRepeater(Repeater):
    """Bins the history as it goes, and forgets it, so that memory does not grow with the run."""

    def __init__(self, job: Job) -> None:
        super().__init__(job, WINDOW)

    def reach(self, point: int, end: int, began: float) -> None:
        now, start, sums = self._now, self._now.episode, np.zeros(len(self._columns))
        while now.episode < end and not now.diverged:
            if now.episode % WINDOW == 0:
                now.forget_history()
            first, forgotten = now.episode % WINDOW, now.episode // WINDOW * WINDOW
            self.play(now.step_limit, min(end, forgotten + WINDOW), began)
            played = slice(first, now.episode - forgotten)
            sums += [column[played].sum() for _, column, _ in self._columns]
        for (row, _, measure), total in zip(self._columns, sums, strict=True):
            earlier = row[point - 1] if point else 0.0
            row[point] = earlier + total if measure.running_total else total / (end - start)

    def close_series(self) -> None:
        self._tallier.series[:, -1] = self._tallier.series[:, -2]


def _plan(job: Job, planner: Planner) -> Tally:
    """Sweep k is set beside episode k. Once a planner has stopped, its last values hold."""
    tallier, gamma = Tallier(job, [False] * len(job.measures)), job.experiment.settings.gamma
    rows = [
        (row, m.planned) for row, m in zip(tallier.series, job.measures, strict=True) if m.planned
    ]
    ends, deadline = job.ends.tolist(), time.perf_counter() + job.seconds
    for seed in job.seeds[job.tally.done :]:
        world, point, began = job.experiment.world.for_seed(seed), 0, time.perf_counter()
        truth = Truth(world, gamma=gamma)
        for sweep in planner.sweeps(world, gamma):
            job.check_time(began)
            if point < len(ends) and sweep.number == ends[point]:
                for row, read in rows:
                    row[point] = read(truth, sweep)
                point += 1
        for row, read in rows:
            row[point:] = read(truth, sweep)
        tallier.add(diverged=not sweep.converged and sweep.number < planner.most_sweeps)
        if time.perf_counter() > deadline:
            break
    return tallier.tally


def do_job(job: Job) -> Tally:
    settings, planner = job.experiment.settings, job.experiment.planner
    with blaming():
        if planner:
            return _plan(job, planner)
        whole = settings.step_limit or any(each.needs_history for each in job.measures)
        return (Repeater if whole or settings.episodes <= WINDOW else LongRepeater)(job).work()
