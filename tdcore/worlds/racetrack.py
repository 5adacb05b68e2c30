"""The racetrack of exercise 5.12."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.caching import cached_property
from tdcore.settings import Choice, Number, Text
from tdcore.worlds.base import Outline, World
from tdcore.worlds.grid import KINGS_MOVES, Cell, Grid, Move
from tdcore.worlds.map_text import read_map
from tdcore.worlds.maps import Layout
from tdcore.worlds.table import Table

SPEEDS = 5  # 0 … 4 to the right, and as many upward
SHEETS = SPEEDS**2
UPWARD, RIGHTWARD = np.divmod(np.arange(SHEETS), SPEEDS)  # the speeds on each sheet
PUSHES = (
    *(Move(f"push {move.name}", move.dx, move.dy) for move in KINGS_MOVES),
    Move("coast", 0, 0, "•"),
)
# The speeds after each push, (sheets, actions).
PUSHED_UP = UPWARD[:, None] - np.array([push.dy for push in PUSHES], int)
PUSHED_RIGHT = RIGHTWARD[:, None] + np.array([push.dx for push in PUSHES], int)
PUSHED = PUSHED_UP * SPEEDS + PUSHED_RIGHT
CRASH = -1
LARGEST_TRACK = 10_000  # cells
TRACKS = {
    "bend": """
        ####...........G
        ###............G
        ##.............G
        #..............G
        #..............G
        #.......########
        #......#########
        #......#########
        #......#########
        #......#########
        #......#########
        ##.....#########
        ##.....#########
        ##.....#########
        ##.....#########
        ###....#########
        ###....#########
        ###SSSS#########
    """,
    "chicane": """
        #################........G
        ###############..........G
        ##############...........G
        ##############...........G
        ##############......######
        ##############.....#######
        ##############.....#######
        ######.............#######
        ####...............#######
        ###................#######
        ##................########
        #........#################
        #.......##################
        .......###################
        ......####################
        ......####################
        ......####################
        SSSSSS####################
    """,
}


@dataclass(frozen=True, eq=False)
class Track(Grid):
    """A sheet is 5 · (the speed upward) + (the speed to the right)."""

    starts: tuple[int, ...] = ()  # the cells of the starting line

    @property
    def acting(self) -> NDArray[np.bool_]:
        """A car stands still only on the starting line."""
        acting = super().acting.reshape(-1, SHEETS)
        acting[:, 0] = np.isin(np.arange(self.cells.size), self.starts)
        return acting.ravel()

    @property
    def offered(self) -> NDArray[np.bool_]:
        lawful = np.isin(PUSHED_UP, range(SPEEDS)) & np.isin(PUSHED_RIGHT, range(SPEEDS))
        offered = np.tile(lawful & (PUSHED > 0), (self.cells.size, 1, 1))
        offered[list(self.starts)] = lawful
        idle = np.arange(len(PUSHES)) == 0
        return np.where(self.acting[:, None], offered.reshape(-1, len(PUSHES)), idle)

    @cached_property
    def driven(self) -> NDArray[np.int64]:
        """Where each state's speed takes the car: the first finish or CRASH on its way, if any."""
        y, x = np.divmod(np.arange(self.cells.size)[:, None], self.width)
        cells = np.pad(self.cells, ((SPEEDS, 0), (0, SPEEDS)), constant_values=Cell.WALL)
        length = np.maximum(np.maximum(UPWARD, RIGHTWARD), 1)
        reached = np.arange(self.cells.size * SHEETS).reshape(-1, SHEETS)
        going = np.ones(reached.shape, bool)
        for gone in range(1, SPEEDS):
            share = np.minimum(gone / length, 1)
            to_y = y - np.floor(share * UPWARD + 0.5).astype(int)
            to_x = x + np.floor(share * RIGHTWARD + 0.5).astype(int)
            kind = cells[to_y + SPEEDS, to_x]
            there = (to_y * self.width + to_x) * SHEETS + np.arange(SHEETS)
            reached = np.where(going, np.where(kind == Cell.WALL, CRASH, there), reached)
            going &= kind == Cell.FREE
        return reached.ravel()

    def pushed(self, state: Any, action: Any) -> Any:
        """The state with the same cell and the new speed."""
        return state - state % SHEETS + PUSHED[state % SHEETS, action]

    def meant(self, state: int, action: int) -> int:
        """A crash is taken to lead to the first start."""
        reached = int(self.driven[self.pushed(state, action)])
        return self.starts[0] * SHEETS if reached == CRASH else reached

    def slipped(self, state: int, action: int, next_state: int) -> bool:
        if self.driven[self.pushed(state, action)] == CRASH:
            return next_state % SHEETS > 0
        return next_state != self.meant(state, action)

    def describe_sheet(self, sheet: int) -> str:
        return f"speed {RIGHTWARD[sheet]} right, {UPWARD[sheet]} up"

    def state_name(self, state: int) -> str:
        cell, sheet = divmod(state, SHEETS)
        y, x = divmod(cell, self.width)
        return f"({x}, {y}) at {RIGHTWARD[sheet]}→ {UPWARD[sheet]}↑"


def _read_track(text: str) -> list[str]:
    rows, exits = read_map(text)
    letters = set("".join(rows))
    if exits or letters - set("SGF#"):
        raise ValueError("a track has only S start, G finish, F or . track, and # off the track")
    if "G" not in letters:
        raise ValueError("the track has no finish: mark its cells with G")
    if len(rows) * len(rows[0]) > LARGEST_TRACK:
        raise ValueError(f"the track is too large: at most {LARGEST_TRACK:,} cells")
    return rows


class Racetrack(World):
    """Drive up and to the right, from the starting line to the finish, in few steps."""

    title = "Racetrack"
    chapter = 5
    time_limit = 20_000
    usual_gamma = 1.0

    track = Choice(
        "bend",
        options={"bend": "A bend", "chicane": "A chicane", "typed": "Typed"},
        label="Track",
        doc="One of two tracks, or your own.",
    )
    map = Text(
        "#.....G\n#.....G\n...####\n...####\nSSS####",
        label="Map",
        doc="A row to a line: S start, G finish, F or . track, # off the track. The car only goes "
        "up and to the right.",
    )
    slip = Number(
        0.1,
        bounds=(0, 1),
        step=0.05,
        label="Slip",
        doc="The chance that a push does nothing, and the car coasts.",
    )

    def __init__(self, **values: Any) -> None:
        """A `map` implies the typed track."""
        super().__init__(**{"track": "typed"} | values if "map" in values else values)
        _read_track(self.map)

    def replace(self, **changes: Any) -> Self:
        return super().replace(**{"track": "typed"} | changes if "map" in changes else changes)

    def relevant(self) -> list[str]:
        return [name for name in super().relevant() if name != "map" or self.track == "typed"]

    @cached_property
    def grid(self) -> Track:
        layout = Layout(_read_track(TRACKS.get(self.track, self.map)))
        starts = tuple(np.flatnonzero(layout.letters == "S").tolist())
        cells = layout.grid().cells
        return Track(cells, None, moves=PUSHES, slip=self.slip, sheets=SHEETS, starts=starts)

    @cached_property
    def outline(self) -> Outline:
        offered = self.grid.offered
        return Outline(len(offered), len(PUSHES), self.grid.cells.shape, offered.tobytes())

    def _drives(self) -> tuple[NDArray[Any], ...]:
        """State, action, chance and what is reached, with a crash as one outcome."""
        track = self.grid
        state, action = np.nonzero(track.offered & track.acting[:, None])
        meant, coasted = track.driven[track.pushed(state, action)], track.driven[state]
        slip = np.where(meant == coasted, 0, self.slip)
        chance = np.column_stack([1 - slip, slip])
        pair, way = np.nonzero(chance)
        reached = np.where(way == 0, meant[pair], coasted[pair])
        return state[pair], action[pair], chance[pair, way], reached

    @property
    def outcome_count(self) -> int:
        *_, reached = self._drives()
        crashes, idle = (reached == CRASH).sum(), (~self.grid.acting).sum()
        return int(len(reached) + crashes * (len(self.grid.starts) - 1) + idle)

    @cached_property
    def table(self) -> Table:
        starts, states = np.array(self.grid.starts) * SHEETS, self.outline.states
        state, action, chance, reached = self._drives()
        copies = np.where(reached == CRASH, len(starts), 1)  # a crash may lead to any start
        following = reached.repeat(copies)
        following[following == CRASH] = np.tile(starts, (reached == CRASH).sum())
        return Table.listed(
            (states, len(PUSHES)),
            state.repeat(copies),
            action.repeat(copies),
            (chance / copies).repeat(copies),
            following,
            reward=-1.0,
            terminated=self.grid.goal_states()[following],
            start=np.isin(np.arange(states), starts) / len(starts),
        )

    def rules(self) -> str:
        slips = f", but does nothing {self.slip:.0%} of the time" if self.slip else ""
        return (
            f"A step pays −1. A push changes each speed by at most 1{slips}. The speeds, up and to "
            "the right, are 0 to 4, and both are 0 only on the starting line. Leaving the track "
            "leads back there. The grid shows the states that match the car's speed."
        )
