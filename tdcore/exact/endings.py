"""Which policies end their episodes. At γ = 1, values exist only where that is settled."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from tdcore.backend.stopping import stop_point
from tdcore.exact.model import Mask, Model


def resting_actions(model: Model, allowed: Mask) -> Mask:
    """The actions by which an agent can go on for ever, paid exactly nothing."""
    free = allowed & (model.reward == 0) & (model.ending == 0)
    return _lasting(model.onward, model.origins, free.ravel()).reshape(allowed.shape)


def _lasting(onward: Any, origins: NDArray[np.int64], rows: Mask) -> Mask:
    """Those of the rows after which there is always another."""
    while True:
        stop_point()
        staying = rows & (onward @ (np.bincount(origins, rows, onward.shape[1]) == 0) == 0)
        if (staying == rows).all():
            return rows
        rows = staying


def closed_loops(
    onward: Any, origins: NDArray[np.int64], rows: Mask
) -> tuple[Mask, NDArray[np.int64]]:
    """Those of the rows that can be taken again and again for ever; and a number for each state.

    States share a number if those rows lead from each to the other.
    """
    links, states = onward.tocoo(), onward.shape[1]
    sources = origins[links.row]
    while True:
        rows = _lasting(onward, origins, rows)
        kept = rows[links.row]
        graph = scipy.sparse.csr_array(
            (links.data[kept], (sources[kept], links.col[kept])), 2 * (states,)
        )
        _, groups = scipy.sparse.csgraph.connected_components(graph, connection="strong")
        leaves = np.bincount(links.row, groups[links.col] != groups[sources], len(rows)) > 0
        if not (rows & leaves).any():
            return rows, groups.astype(np.int64)
        rows = rows & ~leaves


def head_for_ending(model: Model, allowed: Mask, rests: Mask) -> tuple[NDArray[np.int64], Mask]:
    """An allowed action for each state, and the states from which it can lead to an ending.

    It takes a short way to terminate where there is one, and otherwise to one of the `rests`.
    """
    policy = allowed.argmax(axis=1)
    settled = np.zeros(model.states, bool)
    for final in (rests, allowed & (model.ending > 0)):
        if not final.any():
            continue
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
