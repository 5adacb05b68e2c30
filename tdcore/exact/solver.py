"""The exact answers: optimal values, the best ε-soft policy, and any policy's values."""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.exact.backups import earns_nearly, sweep_until_settled, work_backwards
from tdcore.exact.endings import head_for_ending, resting_actions
from tdcore.exact.model import Mask, Model, Values
from tdcore.exact.policy_iteration import iterate_policies
from tdcore.exact.precision import NoExactAnswer
from tdcore.exact.precision import UnboundedValues as UnboundedValues
from tdcore.settings import Integer, Number, Settings
from tdcore.worlds import World
from tdcore.worlds.table import is_distribution

TIE = 1e-7  # actions this close to the best, relative to it, are optimal too
SWEEPS_UP_TO = 0.995  # with a higher γ, sweeps may converge too slowly, and ties may add up
TIES_COST = TIE / (1 - SWEEPS_UP_TO)  # the share of its value that a policy may lose to ties
GUESSING_SWEEPS = 2000
MOST_SWEEPS = 200_000


class Question(Settings):
    gamma = Number(0.99, bounds=(0, 1))
    horizon = Integer(None, bounds=(1, 10**7))
    epsilon = Number(0.0, bounds=(0, 1))


@dataclass(frozen=True, eq=False)
class Solution:
    """Exact values and their policy. With a horizon, they are those of an episode's first step.

    As at an ending, v and q are 0 in a wall or a cliff. `precision.py` says how exact they are.
    """

    v: Values  # (states,)
    q: Values  # (states, actions); −inf for an action that a state does not have
    policy: NDArray[np.int64]  # the favoured action in each state
    probabilities: Values  # π(a|s)
    best: Mask  # the actions that tie for the highest q
    start_value: float


class Found(NamedTuple):
    v: Values  # at the first step
    v_next: Values  # at the second
    earning: Callable[[], Mask] | None = None  # actions sure to earn `v`, if ties can add up


def solve(
    world: World, *, gamma: float = 0.99, horizon: int | None = None, epsilon: float = 0.0
) -> Solution:
    """The best policy and its values; with `epsilon`, the best one that explores that much.

    Of equally good actions the policy takes one that leads to an ending, so it does not loop.
    """
    return answer(world, Question(gamma=gamma, horizon=horizon, epsilon=epsilon))


def answer(world: World, question: Question, check_ties: bool = True) -> Solution:
    """Without `check_ties`, the policy is the one that format 1's first saved runs followed."""
    model, gamma, epsilon = Model.of(world.table), question.gamma, question.epsilon
    soft = model.softened(epsilon)
    found = _values_in(world, soft, question)
    q = _action_values(model, found.v_next, gamma)

    best = best_actions(model, q)
    policy = _break_ties(soft, best, found.v)
    if epsilon:  # to end only by exploring can take an age
        purposeful, ends = head_for_ending(model, best, np.zeros_like(best))
        policy = np.where(ends, purposeful, policy)
    if (
        check_ties
        and found.earning is not None
        and not _earns(world, soft, policy, found, question)
    ):
        policy = _break_ties(soft, found.earning(), found.v)
    probabilities = (1 - epsilon) * policy_table(world, policy) + epsilon * policy_table(world)
    return _solution(world, found.v, q, policy, probabilities, best)


def evaluate(
    world: World, policy: Any = "random", *, gamma: float = 0.99, horizon: int | None = None
) -> Solution:
    """The values of a policy: "random", "example", an action for each state, or π(a|s)."""
    question = Question(gamma=gamma, horizon=horizon)
    model, probabilities = Model.of(world.table), policy_of(world, gamma, policy)
    found = _values_in(world, model.under(probabilities), question)
    q = _action_values(model, found.v_next, gamma)
    favoured, best = probabilities.argmax(axis=1), best_actions(model, q)
    return _solution(world, found.v, q, favoured, probabilities, best)


def start_value(model: Model, policy: Values, gamma: float, horizon: int | None) -> float:
    """As `evaluate(...).start_value`, but it looks only at the states that the policy reaches."""
    chain = model.under(policy)
    chain = chain.only(chain.reachable(chain.offered))
    return _start_value(
        chain.start, best_values_of(chain, Question(gamma=gamma, horizon=horizon)).v
    )


def cut_off_chance(model: Model, policy: Values, horizon: int) -> float:
    """The share of the policy's episodes that have not ended by the horizon."""
    paid_to_end = replace(model, reward=model.ending, stake=model.ending)
    return 1 - start_value(paid_to_end, policy, 1.0, horizon)


def policy_of(world: World, gamma: float, policy: Any, check_ties: bool = True) -> Values:
    """π(a|s), from a policy's name or table."""
    name = policy if isinstance(policy, str) else ""
    if name == "optimal":
        return answer(world, Question(gamma=gamma), check_ties).probabilities
    if name == "first-action":
        policy = world.offered.argmax(axis=1)
    elif name == "example":
        policy = "random" if world.example_policy is None else world.example_policy
    return policy_table(world, policy)


def policy_table(world: World, policy: Any = "random") -> Values:
    """π(a|s), checked."""
    offered = world.offered
    if isinstance(policy, str) and policy == "random":
        return offered / offered.sum(axis=1, keepdims=True)
    table = np.asarray(policy)
    if table.ndim and table.dtype.kind == "U":
        raise ValueError("a policy gives actions by number, which is their place in action_names")
    if table.shape == (world.states,):
        table = table[:, None] == np.arange(world.actions)
    if table.shape != offered.shape:
        raise ValueError(
            f'policy must be "random", {world.states} actions, or a table of shape {offered.shape}'
        )
    table = table.astype(float)
    valid = is_distribution(table) & ~((table > 0) & ~offered).any(axis=1)
    if not valid.all():
        raise ValueError(
            f"policy for state {valid.argmin()} must be one of that state's actions, or "
            "probabilities over them that sum to 1"
        )
    return table / table.sum(axis=1, keepdims=True)


def best_actions(model: Model, q: Values) -> Mask:
    top = q.max(axis=1, keepdims=True)
    return model.offered & (q >= top - TIE * (np.abs(top) + model.tie_floor))


def best_values_of(model: Model, question: Question, by_sweeps: bool = True) -> Found:
    """Sweeps are quicker, where γ allows them, but give no more digits than are promised."""
    gamma = question.gamma
    if question.horizon is not None:
        return Found(*work_backwards(model, gamma, question.horizon))
    if by_sweeps and gamma <= SWEEPS_UP_TO:
        v, settled = sweep_until_settled(model, gamma, MOST_SWEEPS)
        if settled:
            return Found(v, v)
    guess = functools.cache(partial(sweep_until_settled, model, gamma, GUESSING_SWEEPS))
    iterate = partial(iterate_policies, model, gamma, lambda: guess()[0])
    has_choices = model.reward.shape[1] > 1  # otherwise one elimination is all that it takes
    if by_sweeps and has_choices and gamma < 1 and guess()[1]:  # as where episodes soon end
        return Found(guess()[0], guess()[0], lambda: iterate()[1])
    v, earning = iterate()
    return Found(v, v, lambda: earning)


def _values_in(world: World, model: Model, question: Question) -> Found:
    """Walls keep their moves, for a policy's sake if they vanish, but are no cause to refuse."""
    try:
        return best_values_of(model, question)
    except NoExactAnswer:
        if world.standable.all():
            raise
    return best_values_of(model.ended_in(~world.standable), question)


def _action_values(model: Model, v_next: Values, gamma: float) -> Values:
    return np.where(model.offered, model.q(v_next, gamma), -np.inf)


def _break_ties(model: Model, best: Mask, v: Values) -> NDArray[np.int64]:
    policy, ends = head_for_ending(model, best, np.zeros_like(best))
    if ends.all():
        return policy
    # At γ = 1, waiting ties with going to fetch a reward.
    may_rest = ~ends & (v <= TIE * model.tie_floor)
    return head_for_ending(model, best, resting_actions(model, best & may_rest[:, None]))[0]


def _earns(world: World, model: Model, policy: Any, found: Found, question: Question) -> bool:
    """Over a long enough episode, actions that all but tie can lose any amount."""
    chain = model.under(policy_table(world, policy))
    if question.gamma < 1 and earns_nearly(chain, question.gamma, found.v, TIES_COST):
        return True
    with contextlib.suppress(NoExactAnswer):
        v = _values_in(world, chain, question).v
        enough = found.v - TIES_COST * (np.abs(found.v) + model.tie_floor)
        return bool((v >= enough)[world.standable].all())
    return False


def _solution(
    world: World, v: Values, q: Values, policy: Any, probabilities: Values, best: Mask
) -> Solution:
    value, unused = _start_value(world.table.start, v), world.offered & ~world.standable[:, None]
    v, q = np.where(world.standable, v, 0.0), np.where(unused, 0.0, q)
    return Solution(v, q, policy, probabilities, best | unused, value)


def _start_value(start: Values, v: Values) -> float:
    value = float(start[start > 0] @ v[start > 0])
    if value == -np.inf:
        reason = "the episode may never terminate, and its costs go on for ever"
        raise UnboundedValues.because(reason)
    return value
