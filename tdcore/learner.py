"""What an update rule is given, and the one function through which it changes a value."""

import copy
import difflib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.marks import Checked, compilable, python_only
from tdcore.backend.records import Record

NO_ACTION = 2**30  # as an index this fails, where −1 would quietly read the last action
ON_POLICY = -1.0
DIVERGENCE = 1e6  # a value this many times the largest reward or initial value has diverged
# The tables of values. V is kept as a table with one action, so that most rules serve it and Q.
Q, V, Q1, Q2 = range(4)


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


STATUS_FIELDS = [
    ("alpha", float),  # in this episode
    ("exploration", float),  # in this episode: ε, the temperature of a softmax, or UCB's c
    ("value_limit", float),  # a value beyond this has diverged
    ("writes", int),  # of values, in the whole run
    ("diverged", bool),
]


CHANGEABLE = ("tables", "counts", "visits", "memory", "now")
# What students look for on a learner, and where it is.
ELSEWHERE = {
    "alpha": "learner.now.alpha",
    "epsilon": "learner.now.exploration",
    "temperature": "learner.now.exploration",
    "actions": "actions_of(learner, state), from tdcore.policies",
    "exploration": "learner.now.exploration",
    "v": "learner.tables[V, state, 0], with V from tdcore.learner",
    "rng": "learner.random",
    "episode": "step.episode",
}


class Learner(NamedTuple):
    """An agent in the middle of a run."""

    q: NDArray[np.float64]  # (states, actions)
    tables: NDArray[np.float64]  # indexed by Q, V, Q1 or Q2; `q` is a view of the first
    counts: NDArray[np.int64]  # updates of each entry of `tables`; empty unless α = 1/N
    visits: NDArray[np.int64]  # how often each action has been taken in each state
    action_counts: NDArray[np.int64]  # how many each state offers; `actions_of` says which
    menus: NDArray[np.int64]  # as `World.menus`
    gamma: float
    learns_v: bool
    softmax: bool
    # These two are True or None, for which the compiler leaves out their code, and is done sooner.
    gaps: bool | None  # some state lacks an action below its last
    ucb: bool | None
    n0: float  # if it is not 0, ε = N₀ / (N₀ + N(s))
    target_epsilon: float  # ON_POLICY if the target policy is the behaviour policy
    policy: NDArray[np.float64]  # π(a|s) of an agent that follows a fixed policy
    settings: Any  # a record of the agent's own numbers, such as `n`; a choice is its index
    memory: Any  # whatever else the agent keeps
    now: Any  # a record of STATUS_FIELDS
    clock: Any  # `steps` before this one in the run, and `length`, those in this episode
    random: np.random.Generator
    journal: Any  # None unless this step is being recorded


class CheckedLearner(Learner, Checked):
    """What an agent from outside the engine is given."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        own = {each: f"learner.settings.{each}" for each in self.settings.dtype_.names}
        known = {each: f"learner.{each}" for each in self._fields} | ELSEWHERE | own
        raise AttributeError(f"a learner has no `{name}`{_advice(name, known)}")


def _advice(name: str, known: dict[str, str]) -> str:
    nearest = [name] if name in known else difflib.get_close_matches(name.lower(), known, 1, 0.75)
    return f": write {known[nearest[0]]}" if nearest else ""


def detached(learner: Learner) -> Learner:
    """A copy that can be changed at will. It draws from the same generator."""
    parts = {name: copy.deepcopy(getattr(learner, name)) for name in CHANGEABLE}
    return learner._replace(q=parts["tables"][Q], **parts)


class AdvisingRecord(Record):
    """What an agent from outside the engine is given. It is a little slower to read."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        known = ELSEWHERE | {"gamma": "learner.gamma"} | {each: each for each in self.dtype_.names}
        raise AttributeError(f"there is no `{name}` here{_advice(name, known)}")


@python_only
def note(learner: Learner, what: str, *numbers: Any) -> None:
    """Tell the journal, if there is one, of part of a calculation. `what` is one of its methods."""
    if learner.journal is not None:
        getattr(learner.journal, what)(*numbers)


@compilable
def next_v(learner: Learner, step: Step) -> float:
    """V(S′), which is 0 if the step terminated."""
    if step.terminated:
        return 0.0
    note(learner, "entry", V, step.next_state, 0)
    return float(learner.tables[V, step.next_state, 0])


@compilable
def q_value(learner: Learner, state: int, action: int) -> float:
    """Q(state, action), read so that the inspector can name it."""
    note(learner, "entry", Q, state, action)
    return float(learner.q[state, action])


@compilable
def backup(learner: Learner, reward: float, future: float) -> float:
    """R + γ · future"""
    note(learner, "future", future)
    note(learner, "reward", reward)
    return reward + learner.gamma * future


@compilable
def write(learner: Learner, table: int, state: int, action: int, new: float) -> None:
    """Every change to a learned value passes through here."""
    note(learner, "write", table, state, action, new)
    learner.tables[table, state, action] = new
    learner.now.writes += 1
    if not abs(new) <= learner.now.value_limit:
        learner.now.diverged = True


@compilable
def next_step_size(learner: Learner, table: int, state: int, action: int) -> float:
    """α for an update that is about to be made. Under α = 1/N, this counts it."""
    if len(learner.counts) == 0:
        return float(learner.now.alpha)
    learner.counts[table, state, action] += 1
    return float(1 / learner.counts[table, state, action])


@compilable
def move_value(
    learner: Learner, table: int, state: int, action: int, target: float, alpha: float, ratio: float
) -> None:
    """value ← value + α ρ [target − value]"""
    old = learner.tables[table, state, action]
    error = target - old
    note(learner, "step", target, error, alpha, ratio)
    write(learner, table, state, action, old + alpha * ratio * error)


@compilable
def update_table(
    learner: Learner, table: int, state: int, action: int, target: float, ratio: float
) -> None:
    alpha = next_step_size(learner, table, state, action)
    move_value(learner, table, state, action, target, alpha, ratio)


@compilable
def update(learner: Learner, state: int, action: int, target: float) -> None:
    """Q(S, A) ← Q(S, A) + α [target − Q(S, A)]"""
    update_table(learner, Q, state, action, target, 1.0)


@compilable
def update_v(learner: Learner, state: int, target: float) -> None:
    """V(S) ← V(S) + α [target − V(S)]"""
    update_table(learner, V, state, 0, target, 1.0)
