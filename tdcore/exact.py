"""The exact answers: optimal values, the best ε-soft policy, and any policy's values."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import spsolve

from tdcore.endings import head_for_ending, resting_actions, safe_actions
from tdcore.model import Mask, Model, Values
from tdcore.policies import best_values
from tdcore.settings import Integer, Number, Settings
from tdcore.worlds import World
from tdcore.worlds.table import is_distribution

PRECISION = 1e-9  # of a value, relative to itself
TIE = 1e-7  # actions this close to the best, relative to it, are optimal too
SWEEPS_UP_TO = 0.995  # with a higher γ, sweeps converge too slowly and equations are solved
GUESSING_SWEEPS = 2000
BURST_PAIRS = 10**7


class UnboundedValues(ValueError):
    """At γ = 1 with no horizon, an episode can go on for ever and its return has no limit."""


class Question(Settings):
    gamma = Number(0.99, bounds=(0, 1))
    horizon = Integer(None, bounds=(1, 10**7))
    epsilon = Number(0.0, bounds=(0, 1))


@dataclass(frozen=True, eq=False)
class Solution:
    """Exact values and their policy. With a horizon, they are those of an episode's first step."""

    v: Values  # (states,)
    q: Values  # (states, actions); −inf for an action that a state does not have
    policy: NDArray[np.int64]  # the favoured action in each state
    probabilities: Values  # π(a|s)
    best: Mask  # the actions that tie for the highest q
    start_value: float


def solve(
    world: World, *, gamma: float = 0.99, horizon: int | None = None, epsilon: float = 0.0
) -> Solution:
    """The best policy and its values; with `epsilon`, the best one that explores that much.

    Of equally good actions the policy takes one that leads to an ending, so it does not loop.
    """
    question = Question(gamma=gamma, horizon=horizon, epsilon=epsilon)
    model = Model.of(world.table)
    soft = model.softened(epsilon)
    v, v_next = _values(soft, question)
    q = _action_values(model, v_next, gamma)

    best = _best_actions(model, q)
    policy, ends = head_for_ending(soft, best, np.zeros_like(best))
    if not ends.all():
        policy, _ = head_for_ending(soft, best, resting_actions(soft, best & ~ends[:, None]))
    probabilities = (1 - epsilon) * policy_table(world, policy) + epsilon * policy_table(world)
    return Solution(v, q, policy, probabilities, best, _start_value(model, v))


def evaluate(
    world: World, policy: Any = "random", *, gamma: float = 0.99, horizon: int | None = None
) -> Solution:
    """The values of a policy: "random", an action for each state, or a table of π(a|s)."""
    question = Question(gamma=gamma, horizon=horizon)
    model, probabilities = Model.of(world.table), policy_table(world, policy)
    v, v_next = _values(model.under(probabilities), question)
    q = _action_values(model, v_next, gamma)
    favoured, best = probabilities.argmax(axis=1), _best_actions(model, q)
    return Solution(v, q, favoured, probabilities, best, _start_value(model, v))


def start_value(model: Model, policy: Values, gamma: float, horizon: int | None) -> float:
    """As `evaluate(...).start_value`, but it looks only at the states that the policy reaches."""
    chain = model.under(policy)
    chain = chain.only(chain.reachable(chain.offered))
    return _start_value(chain, _values(chain, Question(gamma=gamma, horizon=horizon))[0])


def policy_table(world: World, policy: Any = "random") -> Values:
    """π(a|s), checked."""
    offered = world.offered
    if isinstance(policy, str) and policy == "random":
        return offered / offered.sum(axis=1, keepdims=True)
    table = np.asarray(policy)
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


def _floor(model: Model) -> float:
    """Tiny values count in full, far from a goal, unless rewards of both signs can cancel."""
    mixed = model.reward.min() < 0 < model.reward.max()
    return 1e-4 * float(np.abs(model.reward).max()) if mixed else 1e-290


def _action_values(model: Model, v_next: Values, gamma: float) -> Values:
    return np.where(model.offered, model.q(v_next, gamma), -np.inf)


def _best_actions(model: Model, q: Values) -> Mask:
    top = q.max(axis=1, keepdims=True)
    return model.offered & (q >= top - TIE * (np.abs(top) + _floor(model)))


def _start_value(model: Model, v: Values) -> float:
    value = float(model.start[model.start > 0] @ v[model.start > 0])
    if value == -np.inf:
        raise UnboundedValues(
            "at γ = 1 the values are unbounded: the episode may never terminate, and its costs "
            "go on for ever. Give a horizon or a γ below 1."
        )
    return value


def _values(model: Model, question: Question) -> tuple[Values, Values]:
    """The best values at the first step, and at the second."""
    if question.horizon is not None:
        return _work_backwards(model, question.gamma, question.horizon)
    method = _sweep_until_settled if question.gamma <= SWEEPS_UP_TO else _iterate_policies
    v = method(model, question.gamma)
    return v, v


def _work_backwards(model: Model, gamma: float, horizon: int) -> tuple[Values, Values]:
    values, floor = np.zeros((2, model.states)), _floor(model)
    # Compiled code cannot be interrupted, so it runs in bursts.
    burst = 1 + BURST_PAIRS // model.reward.size
    for remaining in range(horizon, 0, -burst):
        # No later change can be larger, so together they are too small to matter.
        if model.look_further(gamma, values, floor, min(burst, remaining), PRECISION / remaining):
            break
    return values[0], values[1]


def _sweep_until_settled(model: Model, gamma: float, most: int | None = None) -> Values:
    """In place and in alternate directions, so that one sweep carries a value across the grid."""
    v, floor = np.zeros(model.states), _floor(model)
    for backward in itertools.islice(itertools.cycle((True, False)), most):
        if model.sweep(gamma, v, v, floor, backward) <= PRECISION * (1 - min(gamma, SWEEPS_UP_TO)):
            break
    return v


def _iterate_policies(model: Model, gamma: float) -> Values:
    """Policy iteration with exact evaluation.

    At γ = 1 it starts from a policy that is sure to terminate, or to rest where nothing is paid.
    An improvement can then lose that property only by finding a loop that pays.
    """
    rests = resting_actions(model, model.offered)
    allowed = safe_actions(model, rests) if gamma == 1 else model.offered
    lost = ~allowed.any(axis=1)
    endless = UnboundedValues(
        "at γ = 1 the values are unbounded: an episode that never terminates can collect reward "
        "for ever. Give a horizon or a γ below 1."
    )
    if ((model.reward > 0) & (model.ending == 0))[lost].any():
        raise endless

    states, floor = np.arange(model.states), _floor(model)
    policy, ends = _first_policy(model, gamma, allowed, rests)
    can_rest = rests.any(axis=1)
    idle = lost | (can_rest & ~ends)
    for _round in range(100 * model.states):
        chosen = (policy[:, None] == np.arange(allowed.shape[1])) & ~idle[:, None]
        chain = model.under(chosen * 1.0)
        if gamma == 1:
            stops = idle | (chain.ending[:, 0] > 0)
            if np.isinf(chain.steps_from(stops, chain.offered, backward=True)).any():
                raise endless
        equations = sparse.eye_array(model.states) - gamma * chain.onward
        v = spsolve(equations.tocsc(), chain.reward[:, 0]).reshape(-1)

        q = np.where(allowed, model.q(v, gamma), -np.inf)
        current = np.where(idle, 0.0, q[states, policy])
        noise = 1e-11 * max(np.abs(v).max(), floor)
        better = best_values(q, allowed) > current + noise
        should_rest = can_rest & (best_values(q, allowed) < -noise) & ~idle
        if not (better | should_rest).any():
            return np.where(lost, -np.inf, v)
        policy[better] = q.argmax(axis=1)[better]
        idle = (idle & ~better) | should_rest
    raise ArithmeticError("policy iteration did not settle")


def _first_policy(
    model: Model, gamma: float, allowed: Mask, rests: Mask
) -> tuple[NDArray[np.int64], Mask]:
    """A guess from cheap sweeps, in the states where it terminates; elsewhere, a safe way out."""
    guess = _sweep_until_settled(model, gamma, GUESSING_SWEEPS)
    promising = allowed & _best_actions(model, _action_values(model, guess, gamma))
    policy, ends = head_for_ending(model, promising, np.zeros_like(rests))
    fallback = head_for_ending(model, allowed, rests)[0] if gamma == 1 else policy
    return np.where(ends, policy, fallback), ends
