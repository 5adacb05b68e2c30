"""Values by repeated Bellman backups: within a horizon, or where discounting soon settles them."""

import itertools
import math
from dataclasses import replace

import numpy as np

from tdcore.backend.stopping import stop_point
from tdcore.exact.model import Model, Values, advantages
from tdcore.exact.precision import PRECISION, ROUNDING, TINY, cancelling_rewards

STRETCH = 4096  # steps over which rounding may pile up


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
        settled = rest.look_further(gamma, added, model.tie_floor, stretch, small)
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
    """The values after at most so many sweeps, and whether they are right to PRECISION.

    They are in place and in alternate directions, so that one carries a value across the grid.
    """
    v, small = np.zeros(model.states), PRECISION * (1 - gamma)
    for backward in itertools.islice(itertools.cycle((True, False)), most):
        stop_point()
        change = model.sweep(gamma, v, v, model.tie_floor, backward)
        if change <= ROUNDING or (change <= small and change * _spread(model, v) <= small):
            return v, change * _spread(model, v) <= small
    return v, False


def _spread(model: Model, v: Values) -> float:
    """How many times over a relative change can tell on a value, beyond 1 / (1 − γ)."""
    sizes = np.abs(v)
    if model.cancels:  # a small value can be the difference of large ones
        return 2 * float(sizes.max() + model.tie_floor) / model.floor
    # A small value can be a large one many steps away, and each of those steps adds an error.
    largest = max(sizes.max(), TINY)
    return 2 + math.log(largest) - math.log(sizes.min(where=sizes > TINY, initial=largest))
