"""A Markov chain's expected totals, by elimination that never subtracts.

An ordinary solver needs 1 − p(stay), which is all rounding when an episode is nearly endless. Here
that is rebuilt as the sum of the chances of leaving (the method of Grassmann, Taksar and Heyman),
so the totals keep their digits however long the episodes are.
"""

import heapq
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from tdcore.backend.kernels import BURST, Kernel, stop_point_in_python
from tdcore.backend.stopping import stop_point
from tdcore.exact.model import Values
from tdcore.exact.precision import ImpreciseValues

MOST_STEPS = 1e250  # beyond this, chances too small for floating point could matter


def sparing_order(links: Any) -> NDArray[np.int64]:
    """An order of elimination that adds few links between the states."""
    # SciPy gives its minimum-degree order only with a factorisation; this one drops everything.
    states = links.shape[0]
    pattern = (links != 0) + 1e3 * states * scipy.sparse.eye_array(states)
    factors = scipy.sparse.linalg.spilu(
        pattern.tocsc(), drop_tol=1, fill_factor=1, permc_spec="MMD_AT_PLUS_A"
    )
    return np.argsort(factors.perm_c)


def expected_totals(onward: Any, leak: Values, payments: list[Values], order: Any) -> Values:
    """For each of the payments, the x for which (leak + Σ onward) x = payment + onward @ x.

    `leak` is each state's chance of ending, and every state must lead to an ending.
    """
    states, onward = len(leak), onward[order][:, order]
    chain = onward.indptr.astype(np.int64), onward.indices.astype(np.int64), onward.data
    sides = np.column_stack([leak, leak + onward.sum(axis=1)[np.argsort(order)], *payments])[order]
    starts = np.zeros(states + 1, np.int64)
    targets, chances = np.zeros(0, np.uint32), np.zeros(0)
    done = 0
    while done < states:
        stop_point()
        if starts[done] + states > len(targets):
            room = len(targets) + 16 * states
            targets, chances = np.pad(targets, (0, room)), np.pad(chances, (0, room))
        arrays = chain, sides, (starts, targets, chances)
        done = Kernel(_eliminate, arrays, 20 * onward.nnz + 10 * states**1.5, calls=4)(done, BURST)

    _, steps, *totals = sides[np.argsort(order)].T
    if not (steps.max() < MOST_STEPS and np.isfinite(totals).all()):
        raise ImpreciseValues.because("episodes last too long for floating point to count them")
    return np.array(totals)


def _eliminate(arrays: Any, state: int, work: int) -> int:
    """Rewrite each state's row in terms of later states alone, until work or room runs out.

    `sides` holds the leak, and then the payments. After the last state, those become the totals.
    """
    (row_starts, next_states, given), sides, (starts, targets, chances) = arrays
    states, columns = sides.shape
    row, seen, later = np.zeros(states), np.full(states, -1), np.zeros(states, np.int64)
    while state < states and work > 0 and starts[state] + states <= len(targets):
        stop_point_in_python()
        earlier: list[Any] = [state]  # a heap, which ends with this state
        count = 0
        seen[state] = state
        for entry in range(row_starts[state], row_starts[state + 1]):
            target = next_states[entry]
            row[target], seen[target] = given[entry], state
            if target < state:
                heapq.heappush(earlier, target)
            elif target > state:
                later[count], count = target, count + 1

        while len(earlier) > 1:
            via = heapq.heappop(earlier)
            weight = row[via]
            for column in range(columns):
                sides[state, column] += weight * sides[via, column]
            for entry in range(starts[via], starts[via + 1]):
                beyond = targets[entry]
                if seen[beyond] != state:
                    row[beyond], seen[beyond] = 0.0, state
                    if beyond < state:
                        heapq.heappush(earlier, np.int64(beyond))
                    else:
                        later[count], count = beyond, count + 1
                row[beyond] += weight * chances[entry]
            work -= 10 + starts[via + 1] - starts[via]

        leaving = sides[state, 0]
        for index in range(count):
            leaving += row[later[index]]
        for index in range(count):
            targets[starts[state] + index] = later[index]
            chances[starts[state] + index] = row[later[index]] / leaving
        for column in range(columns):
            sides[state, column] /= leaving
        starts[state + 1] = starts[state] + count
        state += 1

    if state == states:
        for back in range(states - 1, -1, -1):
            for entry in range(starts[back], starts[back + 1]):
                for column in range(1, columns):
                    sides[back, column] += chances[entry] * sides[targets[entry], column]
    return state
