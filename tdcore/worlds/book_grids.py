"""The small grids of Sutton & Barto's chapters 3 to 6."""

from dataclasses import replace

import numpy as np

from tdcore.backend.caching import cached_property
from tdcore.worlds.base import World
from tdcore.worlds.grid import Grid, moves_of
from tdcore.worlds.maps import GUSTY, WITH_KINGS_MOVES, WITH_STAY, Layout, MapWorld
from tdcore.worlds.table import Table


class Cliff(MapWorld):
    """Example 6.6: the shortest route runs along the edge of a cliff."""

    title = "Cliff"
    chapter = 6
    time_limit = 20_000
    usual_gamma = 1.0

    @cached_property
    def layout(self) -> Layout:
        return Layout([*3 * ["F" * 12], "S" + "C" * 10 + "G"], -1, {"C": -100})


class WindyGrid(MapWorld):
    """Example 6.5 and exercises 6.9 and 6.10: a crosswind blows through the middle."""

    title = "Windy grid"
    chapter = 6
    time_limit = 20_000
    usual_gamma = 1.0

    kings_moves = WITH_KINGS_MOVES.with_default(False)
    stay = WITH_STAY.with_default(False)
    gusty = GUSTY.with_default(False)

    @cached_property
    def layout(self) -> Layout:
        calm = 3 * ["F" * 10]
        moves = moves_of(self.kings_moves, self.stay)
        wind = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)
        rows = [*calm, "SFFFFFFGFF", *calm]
        return Layout(rows, -1, {}, wind=wind, moves=moves, gusty=self.gusty)


class CornerGrid(MapWorld):
    """Figure 4.1: from anywhere, reach either of two corners."""

    title = "Corner grid (Figure 4.1)"
    chapter = 4
    time_limit = 1000
    usual_gamma = 1.0

    @cached_property
    def layout(self) -> Layout:
        return Layout(["GSSS", "SSSS", "SSSS", "SSSG"], -1, {})


class JumpGrid(World):
    """Figures 3.2 and 3.5: two cells throw the agent elsewhere, for a reward. It never ends."""

    title = "Jump grid (Figure 3.2)"
    chapter = 3
    time_limit = 100
    usual_gamma = 0.9
    JUMPS = (("A", 1, 21, 10), ("B", 3, 13, 5))  # name, from, to, reward

    @cached_property
    def grid(self) -> Grid:
        labels: dict[int, str] = {}
        for name, source, landing, _ in self.JUMPS:
            labels |= {source: name, landing: f"{name}′"}
        jumps = tuple((source, landing) for _, source, landing, _ in self.JUMPS)
        return replace(Layout(5 * ["F" * 5]).grid(), surface=None, labels=labels, jumps=jumps)

    @cached_property
    def table(self) -> Table:
        next_state = self.grid.destinations()
        reward = np.where(next_state == np.arange(25)[:, None], -1.0, 0.0)
        for _, source, landing, prize in self.JUMPS:
            next_state[source], reward[source] = landing, prize
        return Table(1.0, next_state[..., None], reward[..., None], False, np.full(25, 1 / 25))

    def rules(self) -> str:
        return (
            "Any action in A pays 10 and leads to A′; in B, 5 and B′. Bumping the edge pays −1. "
            "Episodes start anywhere and stop only at the horizon."
        )
