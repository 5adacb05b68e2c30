"""A world's table as sparse matrices, which is the form that the exact solvers work on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from tdcore.backend.caching import cached_property
from tdcore.backend.engine_compiler import compilable, compiled
from tdcore.backend.stopping import stop_point
from tdcore.exact.precision import ROUNDING, TINY
from tdcore.worlds import Table

Values = NDArray[np.float64]
Mask = NDArray[np.bool_]
BURST = 10**7  # compiled code cannot be interrupted, so it returns after this many operations


@dataclass(frozen=True, eq=False)
class Model:
    """Row s · actions + a of `onward` holds the chances of going on to each state.

    Outcomes that terminate are left out of it, and add up in `ending`.
    """

    onward: Any
    reward: Values  # expected; this and the next three are (states, actions)
    stake: Values  # the expected size of the reward, whatever its sign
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
        reward, stake, ending = (
            np.einsum("sak,sak->sa", chance, x)
            for x in (table.reward, np.abs(table.reward), table.terminated)
        )
        return cls(onward, reward, stake, ending, table.offered, table.start)

    @property
    def states(self) -> int:
        return len(self.reward)

    @property
    def origins(self) -> NDArray[np.int64]:
        """The state of each row."""
        return np.arange(self.states).repeat(self.reward.shape[1])

    @cached_property
    def cancels(self) -> bool:
        """Whether there are rewards of both signs."""
        net = self.stake * (1 - 10 * ROUNDING)
        return bool((self.reward < net).any() and (-self.reward < net).any())

    @cached_property
    def floor(self) -> float:
        """Precision is relative to |value| + this. Tiny values count in full, far from a goal."""
        return float(self.stake.max()) if self.cancels else TINY

    @cached_property
    def tie_floor(self) -> float:
        """The same for telling actions apart."""
        return 1e-4 * self.floor if self.cancels else TINY

    def leak(self, gamma: float) -> Values:
        """The chance of ending, if discounting is taken as one."""
        return (1 - gamma) + gamma * self.ending

    def _per_state(self, weights: NDArray[Any]) -> Any:
        """The matrix that adds up each state's rows, with these weights."""
        pairs = np.flatnonzero(weights)
        places = pairs // self.reward.shape[1], pairs
        return sparse.csr_array((weights.ravel()[pairs] * 1.0, places), (self.states, weights.size))

    def under(self, policy: Values) -> Self:
        """The model with one action in each state: follow the policy."""
        reward, stake, ending = (
            (policy * x).sum(axis=1, keepdims=True) for x in (self.reward, self.stake, self.ending)
        )
        onward = self._per_state(policy) @ self.onward
        return type(self)(onward, reward, stake, ending, np.ones(reward.shape, bool), self.start)

    def softened(self, epsilon: float) -> Self:
        """The model in which any action turns, with chance ε, into a random one."""
        if epsilon == 0:
            return self
        random = self.under(self.offered / self.offered.sum(axis=1, keepdims=True))
        onward = (1 - epsilon) * self.onward + epsilon * random.onward[self.origins]
        onward.eliminate_zeros()
        reward = (1 - epsilon) * self.reward + epsilon * random.reward
        stake = (1 - epsilon) * self.stake + epsilon * random.stake
        ending = (1 - epsilon) * self.ending + epsilon * random.ending
        return type(self)(onward, reward, stake, ending, self.offered, self.start)

    def only(self, states: Mask) -> Self:
        """The part that holds these states, which must lead to no others."""
        onward = self.onward[states.repeat(self.reward.shape[1])][:, states]
        parts: tuple[Any, ...] = self.reward, self.stake, self.ending, self.offered, self.start
        return type(self)(onward, *(part[states] for part in parts))

    def ended_in(self, states: Mask) -> Self:
        """The model in which every action of these states ends the episode, for nothing."""
        goes_on = ~states[:, None]
        onward = sparse.diags_array(1.0 * goes_on.repeat(self.reward.shape[1])) @ self.onward
        reward, stake, ending = self.reward * goes_on, self.stake * goes_on, self.ending
        return type(self)(
            onward.tocsr(), reward, stake, np.where(goes_on, ending, 1), self.offered, self.start
        )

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
        stop_point()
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
        burst = 1 + BURST // (self.reward.size + self.onward.nnz)
        for left in range(steps, 0, -burst):
            stop_point()
            if _look_further(self._arrays, float(gamma), v, float(floor), min(burst, left), small):
                return True
        return False


def advantages(
    onward: Any, origins: NDArray[np.int64], leak: Values, reward: Values, v: Values
) -> tuple[Values, Values]:
    """q − v for each row, which starts from its origin; and the sum of the sizes of its terms.

    It is made of differences between values, so it keeps its digits when they are huge and close.
    """
    here, rows = v[origins], np.arange(len(origins)).repeat(np.diff(onward.indptr))
    moves = onward.data * (v[onward.indices] - here[rows])
    gain = reward - leak * here + np.bincount(rows, moves, len(origins))
    size = np.abs(reward) + leak * np.abs(here) + np.bincount(rows, np.abs(moves), len(origins))
    return gain, size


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
