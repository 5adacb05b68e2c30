"""Curves of things that a run does not record, read off a twin that is played behind it.

They are then the same at any pace, and can be asked for at any time.
"""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Sequence

import numpy as np

from tdcore import Experiment, NoExactAnswer, Run, Truth
from tdcore.backend.stopping import stoppable
from tdcore.explaining.truth import has_no_estimate
from tdlab.playback.background_solver import HEAD_START
from tdlab.playback.lanes import acts_on_q

MOST_POINTS = 128
REST = 3  # seconds of rest for each one of work, which keeps the frame rate up
Point = tuple[float, ...]  # the count of episodes or steps, and then the readings
Reader = Callable[[Run], Sequence[float]]


class ExactReader:
    """The value error, and the greedy policy's exact return. Each is NaN where there is none."""

    def __init__(self, optimal: bool, discounted: bool) -> None:
        self._optimal, self._discounted = optimal, discounted
        self._truth: Truth | None = None
        self._about: tuple[int, int] | None = None

    def __call__(self, run: Run) -> tuple[float, float]:
        if not run.world.dynamics.solvable:
            return np.nan, np.nan
        predicts, about = run.fixed_policy is not None, (id(run.current_world), id(run.agent))
        if self._truth is None or about != self._about:
            self._truth, self._about = Truth.of(run, optimal=self._optimal and not predicts), about
        truth, error, value = self._truth, np.nan, np.nan
        if not has_no_estimate(run):
            error = truth.value_error(truth.learned_values(run))
        if acts_on_q(run):
            with contextlib.suppress(NoExactAnswer):
                value = truth.greedy_value(run.q, discounted=self._discounted)
        return error, value


def state_values(run: Run, state: int) -> list[float]:
    if run.fixed_policy is not None and run.v is not None:
        return [run.v[state]]
    return run.q[state, run.world.offered[state]].tolist()


class Tracker:
    """`unit` is "episodes" or "steps". `ready` is called whenever `points` has been replaced."""

    def __init__(
        self,
        experiment: Experiment,
        unit: str,
        read: Reader,
        ready: Callable[[], None],
        watched: Callable[[], bool],
    ) -> None:
        self._watched = watched
        self.points: list[Point] = []
        self._experiment, self._unit, self._read = experiment, unit, read
        self._ready, self._goal = ready, (0, False)
        self._moved, self._closed = threading.Event(), threading.Event()
        threading.Thread(target=self._guard, name="tdlab tracker", daemon=True).start()

    def follow(self, run: Run) -> None:
        goal = self._count(run), run.finished
        if self._goal != goal:
            self._goal = goal
            self._moved.set()

    def close(self) -> None:
        self._closed.set()
        self._moved.set()

    def _count(self, run: Run) -> int:
        return run.step_count if self._unit == "steps" else run.episode

    def _guard(self) -> None:
        try:
            with stoppable(self._closed):
                while not self._closed.wait(HEAD_START):
                    self._follow_with(self._experiment.start(rewindable=False))
        except Exception:
            logging.getLogger(__name__).exception("A curve stopped")

    def _follow_with(self, twin: Run) -> None:
        """Until the run is wound so far back that the points are too sparse."""
        points: list[Point] = []
        while True:
            self._moved.clear()
            if self._closed.is_set():  # asked after clearing, or `close` could go unheard
                return
            (goal, finished), count = self._goal, self._count(twin)
            if 2 * goal + MOST_POINTS < count:
                return
            stride = 1 << (goal // MOST_POINTS).bit_length()
            due = stride * (count // stride + 1) if points else 0
            if finished and count < goal:
                due = min(due, goal)
            if due > goal or twin.finished:
                self._moved.wait()
                continue

            if not self._watched():
                self._closed.wait(0.5)
                continue

            started = time.thread_time()
            twin.advance(**{self._unit: due - count}, seconds=0.02)
            if self._count(twin) == due:
                kept = (point for point in points if point[0] % stride == 0)
                self.points = points = [*kept, (due, *self._read(twin))]
                self._ready()
            self._closed.wait(min(REST * (time.thread_time() - started), 1))
