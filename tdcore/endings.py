"""Which policies end their episodes. At γ = 1, values exist only where that is settled."""

import numpy as np
from numpy.typing import NDArray

from tdcore.model import Mask, Model


def resting_actions(model: Model, allowed: Mask) -> Mask:
    """The actions by which an agent can go on for ever, paid exactly nothing."""
    actions = allowed & (model.reward == 0) & (model.ending == 0)
    while True:
        staying = actions & (model.ahead(~actions.any(axis=1)) == 0)
        if (staying == actions).all():
            return actions
        actions = staying


def head_for_ending(model: Model, allowed: Mask, rests: Mask) -> tuple[NDArray[np.int64], Mask]:
    """An allowed action for each state, and the states from which it can lead to an ending.

    It takes a short way to terminate where there is one, and otherwise to one of the `rests`.
    """
    policy = allowed.argmax(axis=1)
    settled = np.zeros(model.states, bool)
    for final in (rests, allowed & (model.ending > 0)):
        steps = model.steps_from(final.any(axis=1), allowed, backward=True)
        found = np.isfinite(steps)
        steps[~found] = model.states

        onward = model.onward.tocoo()
        closer = steps[onward.col] < steps[onward.row // allowed.shape[1]]
        progress = np.bincount(onward.row, closer, allowed.size).reshape(allowed.shape) > 0
        # Any action with a chance of progress gets there in the end, but some take an age.
        remaining = np.where(final | (allowed & progress), model.ahead(steps + 1), np.inf)
        policy[found] = remaining.argmin(axis=1)[found]
        settled |= found
    return policy, settled


def safe_actions(model: Model, rests: Mask) -> Mask:
    """The actions after which the agent can still be sure to terminate or come to rest."""
    safe = model.offered
    while True:
        final = (rests | (safe & (model.ending > 0))).any(axis=1)
        lost = np.isinf(model.steps_from(final, safe, backward=True))
        still_safe = safe & (model.ahead(lost) == 0) & ~lost[:, None]
        if (still_safe == safe).all():
            return safe
        safe = still_safe
