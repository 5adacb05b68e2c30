"""The exact answer, worked out on a thread of its own so that the page never waits for it."""

import logging
import threading
from collections.abc import Callable
from typing import NamedTuple

from tdcore import Solution, Truth, diagnosis

HEAD_START = 0.06  # seconds in which the first picture has the interpreter to itself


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

    @property
    def solution(self) -> Solution | None:
        return self.answer.solution if self.answer else None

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
