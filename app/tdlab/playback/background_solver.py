"""The exact answer, worked out on a thread of its own so that the page never waits for it."""

import logging
import threading
from collections.abc import Callable
from typing import NamedTuple

from tdcore import NoExactAnswer, Solution, Truth
from tdcore.backend.stopping import stoppable
from tdcore.explaining import diagnosis

HEAD_START = 0.06  # seconds in which the first picture has the interpreter to itself


class Answer(NamedTuple):
    solution: Solution | None  # None if there is none, and then `problems` says why
    levels: dict[str, float]  # for the return plot, by the name of its measure
    problems: list[str]
    caveat: str = ""  # why the agent may not be heading for this
    best_within_horizon: float | None = None  # if that is higher than the discounted level


class BackgroundSolver:
    """`answer` is None until the truth is solved, and then `ready` is called.

    A `fleeting` truth, that of a drifting bandit, holds for one frame. It is solved at once, and
    sets no level for the curves.
    """

    def __init__(self, truth: Truth, ready: Callable[[], None], fleeting: bool = False) -> None:
        self.truth, self._ready = truth, ready
        self.answer: Answer | None = None
        self._closed = threading.Event()
        if fleeting:
            self.answer = Answer(truth.solution, {}, [])
        else:
            threading.Thread(target=self._work, name="tdlab solver", daemon=True).start()

    @property
    def solution(self) -> Solution | None:
        return self.answer.solution if self.answer else None

    @property
    def caveat(self) -> str:
        return self.answer.caveat if self.answer else ""

    def close(self) -> None:
        """Work that is under way is called off."""
        self._closed.set()

    def _work(self) -> None:
        if self._closed.wait(HEAD_START):
            return
        with stoppable(self._closed):
            try:
                self.answer = _examine(self.truth)
            except Exception as error:
                logging.getLogger(__name__).exception("Solving failed")
                self.answer = Answer(None, {}, [f"The exact answer could not be found: {error}"])
            self._ready()


def _examine(truth: Truth) -> Answer:
    levels, best, problems = {}, None, diagnosis.world_problems(truth)
    if not truth.world.dynamics.solvable:
        return Answer(None, {}, problems)
    try:
        if truth.horizon is not None:
            levels = {"discounted_return": truth.expected_return, "return": truth.expected_total}
            best = truth.best_within_horizon
    except NoExactAnswer as refusal:
        if truth.refusal is None:
            problems.append(diagnosis.explain_refusal(refusal, truth))
    _ = truth.live_states  # so that no picture has to wait for it
    return Answer(truth.solution, levels, problems, truth.caveat, best)
