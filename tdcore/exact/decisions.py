"""A model as policy iteration sees it: places, each with rows to choose from."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from tdcore.backend.caching import cached_property
from tdcore.exact.elimination import expected_totals, sparing_order
from tdcore.exact.model import Mask, Model, Values, advantages
from tdcore.exact.precision import endless_reward

Indices = NDArray[np.int64]
REST = -1


@dataclass(frozen=True, eq=False)
class Decisions:
    """Discounting counts as a chance of ending, and the chance of staying in place is left out.

    A policy is a row for each place.
    """

    onward: Any  # (rows, places)
    leak: Values  # this and the rest have an entry for each row
    reward: Values
    stake: Values
    place: Indices  # in rising order
    pair: Indices  # state · actions + action, or REST

    @classmethod
    def of(cls, model: Model, gamma: float, allowed: Mask, places: Indices, rests: Mask) -> Self:
        """State s is part of `places[s]`. The states in `rests` can also stop, for nothing."""
        pairs = np.flatnonzero(allowed)
        resting = np.flatnonzero(rests)[np.unique(places[rests], return_index=True)[1]]
        stops = scipy.sparse.csr_array((len(resting), model.states))
        onward = scipy.sparse.vstack([gamma * model.onward[pairs], stops], format="csr")

        def column(table: NDArray[Any], at_rest: float) -> NDArray[Any]:
            return np.pad(table.ravel()[pairs], (0, len(resting)), constant_values=at_rest)

        numbers = column(model.leak(gamma), 1), column(model.reward, 0), column(model.stake, 0)
        state = np.concatenate([pairs // allowed.shape[1], resting])
        return cls(onward, *numbers, state, column(np.arange(allowed.size), REST)).merged(places)

    def merged(self, places: Indices) -> Self:
        """With place p as part of `places[p]`, within which the agent goes where it likes."""
        links, place = self.onward.tocoo(), places[self.place]
        moves = places[links.col] != place[links.row]
        entries = links.data[moves], (links.row[moves], places[links.col[moves]])
        onward = scipy.sparse.csr_array(entries, (len(place), places.max() + 1))
        leaves = self.leak + onward.sum(axis=1) > 0
        if (self.reward[~leaves] > 0).any():
            raise endless_reward()
        kept = np.flatnonzero(leaves)[np.argsort(place[leaves], kind="stable")]
        parts: tuple[Any, ...] = onward, self.leak, self.reward, self.stake, place, self.pair
        return type(self)(*(part[kept] for part in parts))

    def plateaus(self, v: Values, margin: Values) -> Indices:
        """A number for each place, which it shares with neighbours of all but the same value."""
        links = self._links(np.arange(len(self.place))).tocoo()
        links.data = 1.0 * (np.abs(v[links.row] - v[links.col]) <= margin[links.row])
        links.eliminate_zeros()
        return scipy.sparse.csgraph.connected_components(links, directed=False)[1].astype(np.int64)

    @property
    def places(self) -> int:
        return self.onward.shape[1]

    @cached_property
    def leaving(self) -> Values:
        return self.leak + self.onward.sum(axis=1)

    def _links(self, rows: Indices) -> Any:
        """Which places can follow which, by these rows."""
        links = self.onward[rows].tocoo()
        entries = links.data, (self.place[rows][links.row], links.col)
        return scipy.sparse.csr_array(entries, (self.places, self.places))

    @cached_property
    def order(self) -> Indices:
        return sparing_order(self._links(np.arange(len(self.place))))

    def totals(self, policy: Indices, *payments: Values) -> Values:
        """What each payment, given for every row, adds up to from each place."""
        chosen = [each[policy] for each in payments]
        return expected_totals(self.onward[policy], self.leak[policy], chosen, self.order)

    def gains(self, reward: Values, v: Values) -> tuple[Values, Values]:
        """What each row gains on `v` by the time it leaves its place, and the size of its terms."""
        gain, size = advantages(self.onward, self.place, self.leak, reward, v)
        return gain / self.leaving, size / self.leaving

    def best(self, scores: Values) -> Indices:
        """The policy of each place's first row with the highest score."""
        first = np.searchsorted(self.place, np.arange(self.places))
        top = np.flatnonzero(scores == np.maximum.reduceat(scores, first)[self.place])
        return top[np.searchsorted(top, first)]

    def _steps_to_end(self, rows: Indices) -> Values:
        last = np.unique(self.place[rows[self.leak[rows] > 0]])
        if len(last) in (0, self.places):
            return np.full(self.places, 0.0 if len(last) else np.inf)
        return scipy.sparse.csgraph.dijkstra(
            self._links(rows).T, indices=last, unweighted=True, min_only=True
        )

    def trapped(self, policy: Indices) -> Mask:
        """The places from which the policy cannot end."""
        return np.isinf(self._steps_to_end(policy))

    def way_out(self) -> Indices:
        """A policy that is sure to end."""
        steps, links = self._steps_to_end(np.arange(len(self.place))), self.onward.tocoo()
        closer = links.data * (steps[links.col] < steps[self.place[links.row]])
        return self.best(
            (self.leak + np.bincount(links.row, closer, len(self.leak))) / self.leaving
        )
