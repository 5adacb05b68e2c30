"""Grids. Cell (x, y) is number y · width + x, and y = 0 is the top row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdcore.backend.caching import cached_property
from tdcore.worlds.table import Table

PAGE_SIDE = 100  # the most cells that the page shows along a side


class Cell(IntEnum):
    FREE = 0
    WALL = 1
    GOAL = 2
    HOLE = 3
    CLIFF = 4
    EXIT = 5  # ends the episode, as a hole does, but is no mishap


ENDINGS = (Cell.GOAL, Cell.HOLE, Cell.EXIT)


class Move(NamedTuple):
    name: str
    dx: float
    dy: float
    letter: str = ""  # an action that goes nowhere is drawn as this, toward (dx, dy)


LEFT, RIGHT = Move("left", -1, 0), Move("right", 1, 0)
DOWN, UP = Move("down", 0, 1), Move("up", 0, -1)
FOUR_MOVES = (LEFT, DOWN, RIGHT, UP)
KINGS_MOVES = (
    *FOUR_MOVES,
    Move("down-left", -1, 1),
    Move("down-right", 1, 1),
    Move("up-right", 1, -1),
    Move("up-left", -1, -1),
)
STAY = Move("stay", 0, 0, "•")
LEAVE = Move("exit", 0, 0, "•")  # all that an ending offers, where it pays on leaving


def moves_of(kings_moves: bool, stay: bool) -> tuple[Move, ...]:
    return (KINGS_MOVES if kings_moves else FOUR_MOVES) + ((STAY,) if stay else ())


@dataclass(frozen=True, eq=False)
class Grid:
    """How a world is drawn. Its arrays are (height, width)."""

    kind: ClassVar[str] = "grid"

    cells: NDArray[np.uint8]
    surface: NDArray[np.float64] | None  # the reward for a step into the cell, if it has just one
    goal_bonus: float = 0.0
    moves: tuple[Move, ...] = FOUR_MOVES
    own_moves: Mapping[int, tuple[Move, ...]] = field(default_factory=dict)  # where a cell differs
    wind: tuple[int, ...] = ()  # upward, for each column
    gusty: bool = False  # where the wind blows, it varies by −1, 0 or +1
    slip: float = 0.0  # the chance that a move does not go as meant
    labels: Mapping[int, str] = field(default_factory=dict)
    jumps: tuple[tuple[int, int], ...] = ()  # from one cell to another
    fences: tuple[int, ...] = ()  # on the right of these cells
    sheets: int = 1  # states in each cell: state = cell · sheets + sheet. One sheet is shown.
    restart: int = 0  # the cell that a cliff leads to
    # If so, `surface` is paid for a step out of a cell, and each ending is a state to step out of.
    paid_on_leaving: bool = False

    @property
    def slippery(self) -> bool:
        return self.slip > 0

    @property
    def gusts(self) -> tuple[int, ...]:
        """What may be added to the wind, each as likely as another."""
        return (0, -1, 1) if self.gusty and any(self.wind) else (0,)

    @property
    def acting(self) -> NDArray[np.bool_]:
        """The states in which a step can begin, apart from a start that is also an ending."""
        kinds = (Cell.FREE, *ENDINGS) if self.paid_on_leaving else (Cell.FREE,)
        return np.isin(self.cells.ravel(), kinds).repeat(self.sheets)

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    @property
    def height(self) -> int:
        return self.cells.shape[0]

    @property
    def offered(self) -> NDArray[np.bool_]:
        """Which actions each state has, in a world that follows its grid."""
        counts = np.full(self.cells.size, len(self.moves))
        counts[list(self.own_moves)] = [len(moves) for moves in self.own_moves.values()]
        return np.arange(counts.max()) < counts.repeat(self.sheets)[:, None]

    def moves_in(self, cell: int) -> tuple[Move, ...]:
        return self.own_moves.get(cell, self.moves)

    def state_name(self, state: int) -> str:
        if self.sheets > 1:
            return f"state {state}"
        return f"({state % self.width}, {state // self.width})"

    def sheet_states(self, sheet: int) -> slice:
        return slice(sheet, None, self.sheets)

    def goal_cells(self, sheet: int) -> list[int]:
        return np.flatnonzero(self.cells == Cell.GOAL).tolist()

    def goal_states(self) -> NDArray[np.bool_]:
        return (self.cells.ravel() == Cell.GOAL).repeat(self.sheets)

    def passenger(self, sheet: int) -> int | None:
        """The cell in which someone waits, in a world that has passengers."""
        return None

    def describe_sheet(self, sheet: int) -> str:
        return ""

    def meant(self, state: int, action: int) -> int:
        """The state that a move leads to with no slip and no gust."""
        cell, sheet = divmod(state, self.sheets)
        if cell in self.own_moves:
            return state
        return int(self._unslipped[cell, action, 0]) * self.sheets + sheet

    def slipped(self, state: int, action: int, next_state: int) -> bool:
        """Whether only a slip can have led there. A gust is no slip."""
        cell = state // self.sheets
        if not self.slippery or self.moves_in(cell)[action].letter:
            return False
        return next_state // self.sheets not in self._unslipped[cell, action]

    def fell(self, state: int, reward: float, next_state: int) -> bool:
        """Whether a step went over a cliff, as far as its reward shows."""
        if self.surface is None or next_state != self.restart or Cell.CLIFF not in self.cells:
            return False
        return bool(reward != self.surface.flat[state if self.paid_on_leaving else next_state])

    @cached_property
    def _unslipped(self) -> NDArray[np.int64]:
        """Cells, by cell, move and gust."""
        landing = np.dstack([self.destinations(gust=gust) for gust in self.gusts])
        return np.where(self.cells.ravel()[landing] == Cell.CLIFF, self.restart, landing)

    def destinations(self, turn: int = 0, gust: int = 0) -> NDArray[np.int64]:
        """Where each move leads from each cell, after `turn` quarter turns of slipping.

        A wall, a fence or an edge stops the move. Then the wind of the column that the agent left,
        with `gust` added if it has any, blows it upward as far as a wall or the top.
        """
        y, x = np.divmod(np.arange(self.cells.size)[:, None], self.width)
        dx, dy = np.array([(0, 0) if each.letter else each[1:3] for each in self.moves], int).T
        if turn:
            dx, dy = -turn * dy, turn * dx
        walls = np.pad(self.cells == Cell.WALL, ((0, 1), (0, 0)))
        # A move off the bottom edge still counts against the wind, so that row is clipped last.
        to_x, to_y = np.clip(x + dx, 0, self.width - 1), np.maximum(y + dy, 0)
        stopped = walls[np.minimum(to_y, self.height - 1), to_x]
        if self.fences:
            stopped |= (to_x != x) & np.isin(y * self.width + np.minimum(x, to_x), self.fences)
        to_x, to_y = np.where(stopped, x, to_x), np.where(stopped, y, to_y)
        wind = [strength + gust if strength else 0 for strength in self.wind]
        for blown in range(min(max(wind, default=0), self.height)):
            to_y -= (np.array(wind)[x] > blown) & (to_y > 0) & ~walls[to_y - 1, to_x]
        return np.minimum(to_y, self.height - 1) * self.width + to_x

    def table(
        self, probability: ArrayLike, landing: NDArray[np.int64], start: NDArray[np.bool_]
    ) -> Table:
        """The dynamics, given where each outcome lands."""
        assert self.surface is not None
        kinds = self.cells.ravel()[landing]
        reward = self.surface.ravel()[landing] + self.goal_bonus * (kinds == Cell.GOAL)
        terminated = np.isin(kinds, ENDINGS)
        next_state = np.where(kinds == Cell.CLIFF, self.restart, landing)
        endings = np.isin(self.cells.ravel(), ENDINGS)

        if self.paid_on_leaving:
            left, ends = self.surface.reshape(-1, 1, 1), endings.reshape(-1, 1, 1)
            reward = np.where((kinds == Cell.CLIFF) & ~ends, reward, left)
            next_state[endings] = np.flatnonzero(endings)[:, None, None]
            probability = np.where(ends, np.arange(landing.shape[2]) == 0, probability)
            counts = self.offered.sum(axis=1)
            return Table(
                probability, next_state, reward, ends, start / start.sum(), action_counts=counts
            )

        # No step begins at an ending, so it is worth nothing. A wall or cliff keeps its moves, in
        # case it appears beneath the agent.
        unused = np.flatnonzero(endings & ~start)
        next_state[unused], reward[unused], terminated[unused] = unused[:, None, None], 0.0, True
        return Table(probability, next_state, reward, terminated, start / start.sum())
