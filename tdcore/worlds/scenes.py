"""How a world is best seen, if not as a `Grid`."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.worlds.grid import Grid
from tdcore.worlds.table import Table

GRAPH_STATES, GRAPH_PAIRS, GRAPH_OUTCOMES = 30, 90, 200  # the most that can be read


class Graph:
    """States, their actions and the outcomes of those."""

    kind, shape = "graph", (2, 3)  # a shape is the rows and columns of a grid of like proportions


class Bars:
    """One state's actions, side by side."""

    kind, shape = "bars", (2, 3)


class Listing:
    """A table of the states, which suits any world."""

    kind, shape = "list", (3, 4)


class Axis(NamedTuple):
    label: str
    ticks: tuple[str, ...]  # a text for each index


@dataclass(frozen=True, eq=False)
class Axes:
    """States that have one or two coordinates."""

    kind: ClassVar[str] = "axes"

    coordinates: NDArray[np.int64]  # (states, axes) of indices, or −1 for a state that is not drawn
    axes: tuple[Axis, ...]  # x, and then y, which goes up
    facet: NDArray[np.int64] | None = None  # for each state, which of the `facets` it is in
    facets: tuple[str, ...] = ()
    action_values: tuple[float, ...] | None = None  # if actions are quantities, such as stakes
    action_label: str = "Action"

    @property
    def shape(self) -> tuple[int, int]:
        return (3, 4) if len(self.axes) == 1 or self.facets else (1, 2)


Scene = Grid | Graph | Axes | Bars | Listing


def scene_for(table: Table) -> Scene:
    """For a world that does not say."""
    acting = ~table.idle | (table.start > 0)
    if np.count_nonzero(acting) == 1 and table.outcomes.terminated.all():
        return Bars()
    if table.states > GRAPH_STATES or np.count_nonzero(table.offered[acting]) > GRAPH_PAIRS:
        return Listing()
    return Listing() if acting[table.outcomes.state].sum() > GRAPH_OUTCOMES else Graph()
