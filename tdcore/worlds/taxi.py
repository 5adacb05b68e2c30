"""Gymnasium's Taxi, drawn."""

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.caching import cached_property
from tdcore.worlds.base import World
from tdcore.worlds.grid import DOWN, LEFT, RIGHT, UP, Grid, Move
from tdcore.worlds.table import Table

STANDS = {0: "R", 4: "G", 20: "Y", 23: "B"}
ABOARD = 4
MOVES = (DOWN, UP, RIGHT, LEFT, Move("pick up", -1, 1, "P"), Move("drop off", 1, 1, "D"))


class TaxiGrid(Grid):
    """A sheet is 4 · (where the passenger is) + (where they want to go)."""

    def goal_cells(self, sheet: int) -> list[int]:
        return [list(STANDS)[sheet % 4]]

    def goal_states(self) -> NDArray[np.bool_]:
        place, destination = np.divmod(np.arange(self.cells.size * self.sheets) % self.sheets, 4)
        return place == destination

    def passenger(self, sheet: int) -> int | None:
        return None if sheet // 4 == ABOARD else list(STANDS)[sheet // 4]

    def describe_sheet(self, sheet: int) -> str:
        places = [*(f"at {name}" for name in STANDS.values()), "aboard"]
        return f"passenger {places[sheet // 4]}, bound for {list(STANDS.values())[sheet % 4]}"


class Taxi(World):
    """Fetch a passenger from one stand and deliver them to another."""

    title = "Taxi"
    chapter = 6
    time_limit = 200

    @cached_property
    def grid(self) -> Grid:
        cells, fences = np.zeros((5, 5), np.uint8), (1, 6, 15, 17, 20, 22)
        return TaxiGrid(cells, None, moves=MOVES, labels=STANDS, fences=fences, sheets=20)

    @cached_property
    def table(self) -> Table:
        # Imported here because Gymnasium is slow to load.
        from gymnasium.envs.toy_text.taxi import TaxiEnv

        from tdcore.worlds.gym_tables import read_table

        return read_table(TaxiEnv())

    def rules(self) -> str:
        return (
            "A step pays −1, delivery 20, and a wrong pick-up (P) or drop-off (D) −10. The grid "
            "shows the 25 of the 500 states that match the passenger's place and destination."
        )
