"""Exact answers, worked out on threads of their own so that the page never waits for them."""

import logging
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tdcore import Run, Solution, Truth, diagnosis
from tdcore.experiment import Experiment

HEAD_START = 0.06  # seconds in which the first picture has the interpreter to itself
MOST_POINTS = 128
REST = 3  # seconds of rest for each one of work, which keeps the frame rate up


class Answer(NamedTuple):
    solution: Solution | None  # None if the values are unbounded
    levels: dict[str, float]  # for the return plot, by the name of its measure
    problems: list[str]


class Examiner:
    """`answer` is None until the truth is solved, and then `ready` is called."""

    def __init__(self, truth: Truth, ready: Callable[[], None]) -> None:
        self.truth, self._ready = truth, ready
        self.answer: Answer | None = None
        self._timer = threading.Timer(HEAD_START, self._work)
        self._timer.daemon = True
        self._timer.start()

    def close(self) -> None:
        self._timer.cancel()

    def _work(self) -> None:
        truth = self.truth
        try:
            levels = {}
            if truth.horizon is not None:
                levels = {
                    "discounted_return": truth.expected_return,
                    "return": truth.expected_total,
                }
            _ = truth.live_states  # so that no picture has to wait for it
            self.answer = Answer(truth.solution, levels, diagnosis.world_problems(truth))
        except Exception as error:
            logging.getLogger(__name__).exception("Solving failed")
            self.answer = Answer(None, {}, [f"The exact answer could not be found: {error}"])
        self._ready()


class Point(NamedTuple):
    episode: int
    error: float
    value: float  # of the greedy policy


class Tracker:
    """Marks a run at even intervals, by playing a twin of it behind the real one.

    The curves are then the same at any pace, and can be asked for at any time.
    """

    def __init__(
        self, experiment: Experiment, optimal: bool, discounted: bool, ready: Callable[[], None]
    ) -> None:
        self.points: list[Point] = []
        self._experiment, self._optimal, self._discounted = experiment, optimal, discounted
        self._ready, self._goal = ready, (0, False)
        self._moved, self._closed = threading.Event(), threading.Event()
        threading.Thread(target=self._work, name="tdlab tracker", daemon=True).start()

    def follow(self, episodes: int, finished: bool) -> None:
        if self._goal != (episodes, finished):
            self._goal = episodes, finished
            self._moved.set()

    def close(self) -> None:
        self._closed.set()
        self._moved.set()

    def _work(self) -> None:
        self._closed.wait(HEAD_START)
        twin = self._experiment.start()
        truth = Truth.of(twin, optimal=self._optimal)
        while not self._closed.is_set():
            self._moved.clear()
            goal, finished = self._goal
            stride = 1 << (goal // MOST_POINTS).bit_length()
            due = stride * (twin.episode // stride + 1) if self.points else 0
            if finished and twin.episode < goal:
                due = min(due, goal)
            if due > goal:
                self._moved.wait()
                continue

            started = time.thread_time()
            twin.advance(episodes=due - twin.episode, seconds=0.02)
            if twin.episode == due:
                if truth.world is not twin.current_world:
                    truth = Truth.of(twin, optimal=self._optimal)
                kept = [point for point in self.points if point.episode % stride == 0]
                self.points = [*kept, self._mark(twin, truth)]
                self._ready()
            self._closed.wait(min(REST * (time.thread_time() - started), 1))

    def _mark(self, twin: Run, truth: Truth) -> Point:
        value = np.nan
        if twin.fixed_policy is None:
            value = truth.greedy_value(twin.q, discounted=self._discounted)
        return Point(twin.episode, truth.value_error(truth.learned_values(twin)), value)
