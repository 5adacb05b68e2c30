"""FrozenLake, with Gymnasium's maps, state numbers and action numbers."""

from typing import Any, Self

from tdcore.backend.caching import cached_property
from tdcore.settings import Choice, Integer, Number, Switch, Text
from tdcore.worlds.base import Outline
from tdcore.worlds.grid import FOUR_MOVES, PAGE_SIDE
from tdcore.worlds.map_text import read_map
from tdcore.worlds.maps import MAP_HELP, SPACES_AS_FLOOR, Layout, MapWorld, without_idle_switch

NEEDS = {"size": "random", "holes": "random", "map_seed": "random", "map": "typed"}


class FrozenLake(MapWorld):
    """Cross the ice to the goal, which pays 1. A hole ends the episode with nothing."""

    title = "Frozen lake"
    chapter = 0
    time_limit = 100
    usual_gamma = 0.9

    map_name = Choice(
        "8x8",
        options={"4x4": "4 × 4", "8x8": "8 × 8", "random": "Random", "typed": "Typed"},
        label="Lake",
        doc="One of Gymnasium's two maps, a random one that can be crossed, or your own.",
    )
    size = Integer(
        12,
        bounds=(2, 200),
        softbounds=(3, 100),
        step=1,
        page_limit=PAGE_SIDE,
        label="Size",
        doc="Cells along a side.",
    )
    holes = Number(
        0.15, bounds=(0, 0.3), step=0.01, label="Holes", doc="The chance that a cell is a hole."
    )
    map_seed = Integer(
        0, bounds=(0, 2**32 - 1), step=1, label="Map seed", doc="Each seed gives another lake."
    )
    map = Text("SFFFF\nFHFHF\nFFFHG", label="Map", doc=MAP_HELP)
    spaces_as_floor = SPACES_AS_FLOOR.with_default(True)
    slippery = Switch(
        False, label="Slippery", doc="A move goes ahead or to either side, with a third each."
    )

    def __init__(self, **values: Any) -> None:
        """A `map` implies the typed lake, and a `size`, `holes` or `map_seed` the random one."""
        implied = [NEEDS[name] for name in values if name in NEEDS]
        super().__init__(**{"map_name": implied[0]} | values if implied else values)
        read_map(self.map, self.spaces_as_floor)

    def replace(self, **changes: Any) -> Self:
        implied = [NEEDS[name] for name in changes if name in NEEDS]
        return super().replace(**{"map_name": implied[0]} | changes if implied else changes)

    def relevant(self) -> list[str]:
        names = [name for name in self.declared() if NEEDS.get(name) in (None, self.map_name)]
        return without_idle_switch(names, self.map if "map" in names else "")

    @cached_property
    def outline(self) -> Outline:
        random = self.map_name == "random"  # which is slow to draw
        return Outline.of_grid(self.size, self.size, len(FOUR_MOVES)) if random else super().outline

    @cached_property
    def layout(self) -> Layout:
        # Imported here because Gymnasium is slow to load.
        from gymnasium.envs.toy_text.frozen_lake import MAPS, generate_random_map

        exits: dict[tuple[int, int], float] = {}
        if self.map_name == "random":
            rows = generate_random_map(self.size, 1 - self.holes, self.map_seed)
        elif self.map_name == "typed":
            rows, exits = read_map(self.map, self.spaces_as_floor)
        else:
            rows = MAPS[self.map_name]
        return Layout(rows, slip=2 / 3 * self.slippery, exits=exits)
