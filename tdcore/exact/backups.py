"""Values by repeated Bellman backups: within a horizon, or where discounting soon settles them."""

import math
from dataclasses import replace

import numpy as np

from tdcore.backend.stopping import stop_point
from tdcore.exact.model import Model, Values, advantages
from tdcore.exact.precision import PRECISION, ROUNDING, TINY, cancelling_rewards
from tdcore.exact.sweeps import look_further, settle

STRETCH = 4096  # steps over which rounding may pile up
WORTH_SORTING = 300  # states
FOLLOWING_SWEEPS, CHECKING_SWEEPS = 20, 1000
DENSE, WORTH_FACTORISING, MOST_IMPROVEMENTS = 0.1, 10**5, 30  # share of the states; outcomes


def work_backwards(model: Model, gamma: float, horizon: int) -> tuple[Values, Values]:
    """The best values at the first step, and at the second.

    Each stretch works out only what it adds to the values so far, which keeps its rounding small.
    """
    leak, reward = model.leak(gamma).ravel(), model.reward.ravel()
    v, rest, steps = np.zeros((2, model.states)), model, 0
    while True:
        # No later change can be larger than this one, so together they are too small to matter.
        small, stretch = PRECISION / 4 / (horizon - steps), min(STRETCH, horizon - steps)
        added = np.zeros_like(v)
        settled = look_further(rest, gamma, added, model.tie_floor, stretch, small)
        v, steps = v[0] + added, steps + stretch
        change = np.abs(added[0] - added[1])
        if settled or steps == horizon or (change < small * (np.abs(v[0]) + model.tie_floor)).all():
            break
        gains, _ = advantages(gamma * model.onward, model.origins, leak, reward, v[0])
        rest = replace(model, reward=gains.reshape(model.reward.shape))

    if model.cancels and ROUNDING * steps * model.floor > PRECISION * (abs(v).max() + model.floor):
        raise cancelling_rewards()
    return v[0], v[1]


def sweep_until_settled(model: Model, gamma: float, most: int) -> tuple[Values, bool]:
    """The values after at most so many sweeps, and whether they are right to PRECISION."""
    if gamma < 1 and (solved := _by_dense_algebra(model, gamma)) is not None:
        return solved, True
    if model.states < WORTH_SORTING or (model.reward < 0).any():
        return _sweep_from_zero(model, gamma, most, following=0)
    # With no costs the values only rise, so following the greedy actions can never mislead.
    # States near a reward go first. Neighbours in that order seldom wait for each other's value.
    steps = model.steps_from(model.reward.any(axis=1), model.offered, backward=True)
    order = np.argsort(steps, kind="stable")
    rounds = 1 + most * model.reward.shape[1] // FOLLOWING_SWEEPS
    v, settled = _sweep_from_zero(model.reordered(order), gamma, rounds, FOLLOWING_SWEEPS)
    return v[np.argsort(order)], settled


def _by_dense_algebra(model: Model, gamma: float) -> Values | None:
    """Where an action can lead almost anywhere, a few linear solves cost less than the sweeps.

    Their result stands only if one backup of it shows that it is right to PRECISION.
    """
    entries, (states, actions) = model.onward.nnz, model.reward.shape
    if entries < max(WORTH_FACTORISING, DENSE * states * np.count_nonzero(model.offered)):
        return None
    v = np.zeros(states)
    for _ in range(MOST_IMPROVEMENTS):
        stop_point()
        q = np.where(model.offered, model.q(v, gamma), -np.inf)
        residual = np.abs(q.max(axis=1) - v).max() + ROUNDING * states**0.5 * np.abs(v).max()
        if residual <= PRECISION * (1 - gamma) * (np.abs(v).min() + model.floor):
            return v
        rows = np.arange(states) * actions + q.argmax(axis=1)
        matrix = np.eye(states) - gamma * model.onward[rows].toarray()
        old, v = v, np.linalg.solve(matrix, model.reward.ravel()[rows])
        if np.array_equal(old, v):
            break
    return None


def _sweep_from_zero(model: Model, gamma: float, most: int, following: int) -> tuple[Values, bool]:
    v, small = np.zeros(model.states), PRECISION * (1 - gamma)
    wanted = max(small / 2, ROUNDING)
    while True:
        change, most = settle(model, gamma, v, wanted, most, following)
        needed = small / _spread(model, v)
        if change <= max(needed, ROUNDING) or most <= 0:
            return v, max(change, ROUNDING) <= needed
        wanted = max(needed, ROUNDING)


def earns_nearly(chain: Model, gamma: float, v: Values, share: float) -> bool:
    """Whether a few sweeps are enough to show that a policy earns all but this share of `v`."""
    earned, small = v.copy(), share / 4 * (1 - gamma) / _spread(chain, v)
    change, _ = settle(chain, gamma, earned, small, CHECKING_SWEEPS, following=0)
    return change <= small and bool((v - earned <= share / 2 * np.abs(v)).all())


def _spread(model: Model, v: Values) -> float:
    """How many times over a relative change can tell on a value, beyond 1 / (1 − γ)."""
    sizes = np.abs(v)
    if model.cancels:  # a small value can be the difference of large ones
        return 2 * float(sizes.max() + model.tie_floor) / model.floor
    # A small value can be a large one many steps away, and each of those steps adds an error.
    largest = max(sizes.max(), TINY)
    return 2 + math.log(largest) - math.log(sizes.min(where=sizes > TINY, initial=largest))
