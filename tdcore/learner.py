"""What an update rule is given, and the one function through which it changes a value."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.compiling import compilable

NO_ACTION = -1


class Step(NamedTuple):
    """One transition: S, A, R, S′ and A′.

    `next_action` exists only if the agent chose it before updating and the episode did not
    terminate. Otherwise it is None (inside an update rule, `NO_ACTION`).
    """

    episode: int
    state: int
    action: int
    reward: float
    next_state: int
    next_action: Any
    terminated: bool
    truncated: bool


class Update(NamedTuple):
    """One write to a value, as recorded by the code that made it."""

    state: int
    action: int
    target: float
    old: float
    new: float


UPDATE_FIELDS = list(Update.__annotations__.items())
STATUS_FIELDS = [("alpha", float), ("epsilon", float), ("recorded", int), ("diverged", bool)]


class Learner(NamedTuple):
    """An agent in the middle of a run."""

    q: NDArray[np.float64]  # (states, actions)
    visits: NDArray[np.int64]  # how often each action has been taken in each state
    action_counts: NDArray[np.int64]  # state s offers actions 0 … action_counts[s] − 1
    gamma: float
    now: Any  # a record of STATUS_FIELDS, which holds this episode's α and ε
    random: np.random.Generator
    value_limit: float  # a value beyond this has diverged
    journal: NDArray[Any]  # room for UPDATE_FIELDS records; empty unless they are wanted


def record(fields: list[tuple[str, Any]]) -> Any:
    """Named, changeable numbers, zero at first, that compiled and plain code can share."""
    return np.zeros(1, np.dtype((np.record, np.dtype(fields, align=True))))[0]


@compilable
def update(learner: Learner, state: int, action: int, target: float) -> None:
    """Q(S, A) ← Q(S, A) + α [target − Q(S, A)]"""
    now = learner.now
    old = learner.q[state, action]
    new = old + now.alpha * (target - old)
    learner.q[state, action] = new

    if not abs(new) <= learner.value_limit:
        now.diverged = True
    if now.recorded < len(learner.journal):
        entry = learner.journal[now.recorded]
        entry["state"], entry["action"] = state, action
        entry["target"], entry["old"], entry["new"] = target, old, new
        now.recorded += 1
