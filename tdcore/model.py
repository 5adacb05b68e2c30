"""A world's table as sparse matrices, which is the form that the exact solvers work on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from tdcore.caching import cached_property
from tdcore.compiling import compilable, compiled
from tdcore.worlds import Table

Values = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Model:
    """Row s · actions + a of `onward` holds the chances of going on to each state.

    Outcomes that terminate are left out of it, and add up in `ending`.
    """

    onward: Any
    reward: Values  # expected; this and the next two are (states, actions)
    ending: Values
    offered: Mask
    start: Values

    @classmethod
    def of(cls, table: Table) -> Self:
        # Scaled as in sampling, since a table's chances may be off by its tolerance.
        total = np.where(table.offered, table.probability.sum(axis=2), np.inf)[..., None]
        chance = table.probability / total
        kept = np.flatnonzero(chance * ~table.terminated)
        places = kept // chance.shape[2], table.next_state.ravel()[kept]
        onward = sparse.csr_array(
            (chance.ravel()[kept], places), (table.offered.size, table.states)
        )
        reward, ending = (
            np.einsum("sak,sak->sa", chance, x) for x in (table.reward, table.terminated)
        )
        return cls(onward, reward, ending, table.offered, table.start)

    @property
    def states(self) -> int:
        return len(self.reward)

    def _per_state(self, weights: NDArray[Any]) -> Any:
        """The matrix that adds up each state's rows, with these weights."""
        pairs = np.flatnonzero(weights)
        places = pairs // self.reward.shape[1], pairs
        return sparse.csr_array((weights.ravel()[pairs] * 1.0, places), (self.states, weights.size))

    def under(self, policy: Values) -> Self:
        """The model with one action in each state: follow the policy."""
        reward, ending = (
            (policy * x).sum(axis=1, keepdims=True) for x in (self.reward, self.ending)
        )
        onward = self._per_state(policy) @ self.onward
        return type(self)(onward, reward, ending, np.ones(reward.shape, bool), self.start)

    def softened(self, epsilon: float) -> Self:
        """The model in which any action turns, with chance ε, into a random one."""
        if epsilon == 0:
            return self
        random = self.under(self.offered / self.offered.sum(axis=1, keepdims=True))
        rows = np.arange(self.states).repeat(self.reward.shape[1])
        onward = (1 - epsilon) * self.onward + epsilon * random.onward[rows]
        onward.eliminate_zeros()
        reward = (1 - epsilon) * self.reward + epsilon * random.reward
        ending = (1 - epsilon) * self.ending + epsilon * random.ending
        return type(self)(onward, reward, ending, self.offered, self.start)

    def only(self, states: Mask) -> Self:
        """The part that holds these states, which must lead to no others."""
        onward = self.onward[states.repeat(self.reward.shape[1])][:, states]
        reward, ending, offered = self.reward[states], self.ending[states], self.offered[states]
        return type(self)(onward, reward, ending, offered, self.start[states])

    def ahead(self, values: NDArray[Any]) -> Values:
        """For each pair, the expected value of the next state, counting 0 for an ending."""
        return (self.onward @ values).reshape(self.reward.shape)

    def q(self, v: Values, gamma: float) -> Values:
        return self.reward + gamma * self.ahead(v)

    def graph(self, allowed: NDArray[Any]) -> Any:
        """Which states can follow which, by the allowed actions."""
        return self._per_state(allowed) @ self.onward

    def steps_from(self, sources: Any, allowed: NDArray[Any], backward: bool = False) -> Values:
        """The fewest steps from the sources to each state, or back; inf where there is no way."""
        if not sources.any():
            return np.full(self.states, np.inf)
        graph = self.graph(allowed).T if backward else self.graph(allowed)
        return csgraph.dijkstra(
            graph, indices=np.flatnonzero(sources), unweighted=True, min_only=True
        )

    def reachable(self, allowed: NDArray[Any]) -> Mask:
        return np.isfinite(self.steps_from(self.start > 0, allowed))

    @cached_property
    def _arrays(self) -> tuple[Any, ...]:
        """Unsigned indices spare the compiled loop its checks for negative ones."""
        onward, counts = self.onward, self.offered.sum(axis=1)
        indices = (each.astype(np.uint32) for each in (onward.indptr, onward.indices, counts))
        return *indices, onward.data, np.array(self.reward, order="C")

    def sweep(self, gamma: float, v: Values, new: Values, floor: float, backward: bool) -> float:
        """new(s) ← maxₐ [r + γ Σ p v(s′)] for each state in turn; in place if `new` is `v`.

        Gives the largest change, as a share of |value| + `floor`.
        """
        return _sweep_once(self._arrays, float(gamma), v, new, float(floor), backward)

    def look_further(self, gamma: float, v: Values, floor: float, steps: int, small: float) -> bool:
        """Lengthen the horizon of v[0], leaving that of v[1] a step shorter.

        Stops early, and says so, when a sweep's change is `small`.
        """
        return _look_further(self._arrays, float(gamma), v, float(floor), steps, small)


@compilable
def _sweep(arrays: Any, gamma: float, v: Any, new: Any, floor: float, backward: bool) -> float:
    row_starts, next_states, counts, chances, reward = arrays
    states, actions = reward.shape
    largest = 0.0
    for index in range(states):
        state = np.uint32(states - 1 - index if backward else index)
        best = -np.inf
        for action in range(counts[state]):
            row, future = np.uint32(state * actions + np.int64(action)), 0.0
            for entry in range(row_starts[row], row_starts[row + np.uint32(1)]):
                future += chances[entry] * v[next_states[entry]]
            best = max(best, reward[state, action] + gamma * future)
        change, scale = abs(best - v[state]), abs(best) + floor
        if change > largest * scale:
            largest = change / scale
        new[state] = best
    return largest


@compiled
def _sweep_once(arrays: Any, gamma: float, v: Any, new: Any, floor: float, backward: bool) -> float:
    return _sweep(arrays, gamma, v, new, floor, backward)


@compiled
def _look_further(arrays: Any, gamma: float, v: Any, floor: float, steps: int, small: Any) -> bool:
    for _ in range(steps):
        for state in range(v.shape[1]):
            v[1, state] = v[0, state]
        if _sweep(arrays, gamma, v[1], v[0], floor, False) < small:
            return True
    return False
