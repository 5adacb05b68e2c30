"""A world's table as sparse matrices, which is the form that the exact solvers work on."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from tdcore.backend.caching import cached_property
from tdcore.backend.stopping import stop_point
from tdcore.exact.precision import ROUNDING, TINY
from tdcore.worlds import Table

Values = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Rows(NamedTuple):
    """A model for compiled loops. Unsigned indices spare them their checks for negative ones."""

    starts: Any
    next_states: Any
    action_ends: Any  # one past each state's last action
    chances: Values
    reward: Values  # −inf where an action is barred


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
        given = table.outcomes
        chance = given.probability / table.totals.ravel().repeat(np.diff(table.firsts))
        paid, ends = chance * given.reward, chance * given.terminated
        reward, stake, ending = map(table.by_pair, (paid, np.abs(paid), ends))
        entries = chance - ends, given.next_state.astype(np.int32), table.firsts.astype(np.int32)
        onward = scipy.sparse.csr_array(entries, (table.offered.size, table.states))
        onward.eliminate_zeros()
        onward.sum_duplicates()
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
        return scipy.sparse.csr_array(
            (weights.ravel()[pairs] * 1.0, places), (self.states, weights.size)
        )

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

    def reordered(self, order: NDArray[np.int64]) -> Self:
        """With state `order[k]` as its state k."""
        actions = self.reward.shape[1]
        rows = self.onward[(order[:, None] * actions + np.arange(actions)).ravel()]
        columns = np.argsort(order)[rows.indices]
        onward = scipy.sparse.csr_array((rows.data, columns, rows.indptr), rows.shape)
        parts: tuple[Any, ...] = self.reward, self.stake, self.ending, self.offered, self.start
        return type(self)(onward, *(part[order] for part in parts))

    def ended_in(self, states: Mask) -> Self:
        """The model in which every action of these states ends the episode, for nothing."""
        goes_on = ~states[:, None]
        onward = scipy.sparse.diags_array(1.0 * goes_on.repeat(self.reward.shape[1])) @ self.onward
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
        return scipy.sparse.csgraph.dijkstra(
            graph, indices=np.flatnonzero(sources), unweighted=True, min_only=True
        )

    def reachable(self, allowed: NDArray[Any]) -> Mask:
        return np.isfinite(self.steps_from(self.start > 0, allowed))

    @cached_property
    def rows(self) -> Rows:
        onward, ends = self.onward, self.offered.shape[1] - self.offered[:, ::-1].argmax(axis=1)
        indices = (each.astype(np.uint32) for each in (onward.indptr, onward.indices, ends))
        reward = np.array(np.where(self.offered, self.reward, -np.inf), order="C")
        return Rows._make([*indices, onward.data, reward])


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
