"""Worlds that are drawn as text."""

import functools
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.caching import cached_property
from tdcore.settings import Choice, Integer, Number, Setting, Switch, Text
from tdcore.worlds.base import USERS_OWN, Outline, World
from tdcore.worlds.grid import ENDINGS, FOUR_MOVES, LEAVE, Cell, Grid, Move, moves_of
from tdcore.worlds.map_spaces import spaces_may_be_floor
from tdcore.worlds.map_text import read_cell_rewards, read_map, write_cell_rewards
from tdcore.worlds.table import Table

KINDS = {"#": Cell.WALL, "G": Cell.GOAL, "H": Cell.HOLE, "C": Cell.CLIFF, "X": Cell.EXIT}
MAP_HELP = (
    "A row to a line: S start, G goal, H hole, F or . free, # wall, C cliff. "
    "A number such as +1 or -10 is an exit that pays it."
)
SPACES_AS_FLOOR = Switch(
    True,
    formerly=False,
    label="Spaces can be floor",
    doc="In a map with no F or ., a space is a free cell wherever the rows show that.",
)
WITH_KINGS_MOVES = Switch(False, label="King's moves", doc="Allow the four diagonal moves too.")
WITH_STAY = Switch(
    False, formerly=False, label="Stay", doc="Add a last action, which makes no move of its own."
)
GUSTY = Switch(
    False,
    formerly=False,
    label="Gusty wind",
    doc="Where the wind blows, it is one weaker, as given or one stronger, with a third each.",
)
SLIP = Number(
    0.0,
    bounds=(0, 1),
    step=0.05,
    label="Slip",
    doc="The chance that a move goes at right angles instead, to either side alike.",
)
_cell_rewards = functools.lru_cache(2)(read_cell_rewards)  # which painting walls leaves the same


@dataclass(frozen=True)
class Layout:
    """A map and its rules. A step pays the reward of the letter that it lands on, or leaves."""

    rows: list[str]
    step_reward: float = 0.0
    rewards: dict[str, float] = field(default_factory=lambda: {"G": 1.0})
    slip: float = 0.0  # the chance of going to one side or the other instead
    wind: tuple[int, ...] = ()
    moves: tuple[Move, ...] = FOUR_MOVES
    extras: dict[tuple[int, int], float] = field(default_factory=dict)  # paid on top, by (x, y)
    exits: dict[tuple[int, int], float] = field(default_factory=dict)  # paid instead of a letter's
    gusty: bool = False
    paid_on_leaving: bool = False

    @cached_property
    def letters(self) -> NDArray[np.str_]:
        return np.array([list(row) for row in self.rows])

    def grid(self) -> Grid:
        cells = np.zeros(self.letters.shape, np.uint8)
        surface = np.full(cells.shape, float(self.step_reward))
        for letter, kind in KINDS.items():
            cells[self.letters == letter] = kind
        for letter, reward in self.rewards.items():
            surface[self.letters == letter] = reward
        for (x, y), reward in self.exits.items():
            surface[y, x] = reward
        for (x, y), extra in self.extras.items():
            surface[y, x] += extra
        left = np.flatnonzero(np.isin(cells, ENDINGS)).tolist() if self.paid_on_leaving else []
        return Grid(
            cells,
            surface,
            moves=self.moves,
            own_moves=dict.fromkeys(left, (LEAVE,)),
            wind=self.wind,
            gusty=self.gusty,
            slip=self.slip,
            restart=int(np.argmax(self.letters == "S")),
            paid_on_leaving=self.paid_on_leaving,
        )

    def table(self) -> Table:
        grid = self.grid()
        chances = {0: 1 - self.slip, -1: self.slip / 2, 1: self.slip / 2} if self.slip else {0: 1.0}
        ways = [(turn, gust) for turn in chances for gust in grid.gusts]
        landing = np.dstack([grid.destinations(*way) for way in ways])
        probability = [chances[turn] / len(grid.gusts) for turn, _ in ways]
        return grid.table(probability, landing, self.letters.ravel() == "S")

    def rules(self) -> str:
        names = {"G": "the goal", "H": "a hole", "X": "the other exit", "C": "the cliff"}
        lettered = self.letters.copy()
        for x, y in self.exits:
            lettered[y, x] = ""
        special = [
            f"{names[letter]} {reward:g}"
            for letter, reward in self.rewards.items()
            if letter in lettered and reward != self.step_reward
        ]
        sentences = [", ".join([f"A step pays {self.step_reward:g}", *special]).replace("-", "−")]
        if self.exits:
            sentences.append("An exit pays its number")
        if self.extras:
            sentences.append("Some cells add a reward of their own")
        if "C" in self.letters:
            sentences.append("A fall leads back to the start, and the episode goes on")
        if self.paid_on_leaving:
            sentences.append(
                "A cell pays as it is left, so an episode ends only with one more action, exit"
            )
        elif "H" in self.letters:
            sentences.append("A hole ends the episode")
        if self.slip:
            sentences.append(f"A move slips to one side or the other {self.slip:.0%} of the time")
        if any(self.wind):
            sentences.append("The wind in the column that a step leaves blows the agent upward")
            if self.gusty:
                sentences.append("It is one weaker, as shown or one stronger, with a third each")
        return ". ".join(sentences) + "."


def without_idle_switch(names: list[str], text: str) -> list[str]:
    matters = spaces_may_be_floor(text)
    return [name for name in names if name != "spaces_as_floor" or matters]


class MapWorld(World):
    @cached_property
    def layout(self) -> Layout:
        raise NotImplementedError

    @cached_property
    def grid(self) -> Grid:
        return self.layout.grid()

    @cached_property
    def table(self) -> Table:
        return self.layout.table()

    @cached_property
    def outline(self) -> Outline:
        rows = self.layout.rows
        outline = Outline.of_grid(len(rows), len(rows[0]), len(self.layout.moves))
        if self.layout.paid_on_leaving and self.grid.own_moves:
            return outline._replace(uneven=self.grid.offered.tobytes())
        return outline

    def rules(self) -> str:
        return self.layout.rules()


class Wind(Text):
    """A strength for each column, kept as text such as "0 0 1 2"."""

    __slots__ = ()

    def allowed(self) -> str:
        return "a whole number from 0 to 9 for each column"

    def clean(self, value: Any) -> str:
        digits = re.findall(r"[^\s,;\[\]()]", value) if isinstance(value, str) else list(value)
        strength: Setting = Integer(0, bounds=(0, 9))
        return " ".join(str(strength.clean(float(each))) for each in digits)


class CellRewards(Text):
    """Kept as text, a cell to a line. A mapping from (x, y) is accepted too."""

    __slots__ = ()

    def clean(self, value: Any) -> str:
        return value if isinstance(value, str) else write_cell_rewards(dict(value))


def reward_setting(default: float, what: str, least: float = -10, **options: Any) -> Number:
    return Number(
        default,
        bounds=(-1e9, 1e9),
        softbounds=(least, 10),
        step=0.1,
        group="Rewards",
        label=f"{what.capitalize()} reward",
        **options,
    )


class TextGrid(MapWorld):
    """Any map, with its rewards, slip and wind as settings."""

    title = "Your own map"
    chapter = USERS_OWN

    map = Text("S..#....\n.H.#.##.\n...#..#.\n.#....#G", label="Map", doc=MAP_HELP)
    spaces_as_floor = SPACES_AS_FLOOR.with_default(True)
    slip = SLIP.with_default(0.0)
    paid = Choice(
        "on-entering",
        formerly="on-entering",
        options={"on-entering": "On entering a cell", "on-leaving": "On leaving a cell"},
        group="Rewards",
        label="Rewards are paid",
        doc="Sutton & Barto pay for entering a cell. Russell & Norvig and CS188 pay for leaving "
        "it, so a goal, hole or exit is a state whose one action ends the episode.",
    )
    step_reward = reward_setting(0.0, "step", doc="What a free cell pays.")
    goal_reward = reward_setting(1.0, "goal", doc="What a goal, G, pays.")
    hole_reward = reward_setting(0.0, "hole", doc="What a hole, H, pays.")
    cliff_reward = reward_setting(
        0.0, "cliff", -100, doc="Paid for a fall, which leads back to the start."
    )
    cell_rewards = CellRewards(
        "",
        group="Rewards",
        label="Cell rewards",
        doc="What a cell pays on top: x y reward, a line each.",
    )
    wind = Wind("", label="Wind", doc="The upward push in each column, such as 0 0 1 2 1 0.")
    gusty = GUSTY.with_default(False)
    kings_moves = WITH_KINGS_MOVES.with_default(False)
    stay = WITH_STAY.with_default(False)

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        width, wind = len(self.layout.rows[0]), self.layout.wind
        if wind and len(wind) != width:
            raise ValueError(
                f"wind must have {width} numbers, one for each column, not {len(wind)}"
            )
        _ = self.outline
        self.release()  # a run may hold a thousand maps, and be in only one

    def relevant(self) -> list[str]:
        names = [name for name in super().relevant() if name != "gusty" or self.wind.strip("0 ")]
        return without_idle_switch(names, self.map)

    @cached_property
    def layout(self) -> Layout:
        rows, exits = read_map(self.map, self.spaces_as_floor)
        return Layout(
            rows,
            self.step_reward,
            {"G": self.goal_reward, "H": self.hole_reward, "C": self.cliff_reward},
            self.slip,
            tuple(int(strength) for strength in self.wind.split()),
            moves_of(self.kings_moves, self.stay),
            _cell_rewards(self.cell_rewards, len(rows[0]), len(rows)),
            exits,
            self.gusty,
            self.paid == "on-leaving",
        )


def from_text(text: Any, **settings: Any) -> TextGrid:
    """The world of a map. `settings` are those of `TextGrid`."""
    return TextGrid(map=text, **settings)
