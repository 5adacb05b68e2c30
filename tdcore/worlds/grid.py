"""Grids. Cell (x, y) is number y · width + x, and y = 0 is the top row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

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


@dataclass(frozen=True, eq=False)
class Grid:
    """How a world is drawn. Its arrays are (height, width)."""

    cells: NDArray[np.uint8]
    surface: NDArray[np.float64] | None  # the reward for a step into the cell, if it has just one
    goal_bonus: float = 0.0
    moves: tuple[Move, ...] = FOUR_MOVES
    own_moves: Mapping[int, tuple[Move, ...]] = field(default_factory=dict)  # where a cell differs
    wind: tuple[int, ...] = ()  # upward, for each column
    slippery: bool = False
    labels: Mapping[int, str] = field(default_factory=dict)
    jumps: tuple[tuple[int, int], ...] = ()  # from one cell to another
    fences: tuple[int, ...] = ()  # on the right of these cells
    sheets: int = 1  # states in each cell: state = cell · sheets + sheet. One sheet is shown.
    ahead: int = 0  # which of a slippery move's outcomes is the one that does not slip

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    @property
    def height(self) -> int:
        return self.cells.shape[0]

    def moves_in(self, cell: int) -> tuple[Move, ...]:
        return self.own_moves.get(cell, self.moves)

    def sheet_states(self, sheet: int) -> slice:
        return slice(sheet, None, self.sheets)

    def goal_cells(self, sheet: int) -> list[int]:
        return np.flatnonzero(self.cells == Cell.GOAL).tolist()

    def goal_states(self) -> NDArray[np.bool_]:
        return self.cells.ravel() == Cell.GOAL

    def passenger(self, sheet: int) -> int | None:
        """The cell in which someone waits, in a world that has passengers."""
        return None

    def describe_sheet(self, sheet: int) -> str:
        return ""

    def destinations(self, turn: int = 0, blown: bool = True) -> NDArray[np.int64]:
        """Where each move leads from each cell, after `turn` quarter turns of slipping.

        A wall or an edge stops the move. Then the wind of the column that the agent left blows it
        upward, as far as a wall or the top.
        """
        y, x = np.divmod(np.arange(self.cells.size)[:, None], self.width)
        dx, dy = np.array([(move.dx, move.dy) for move in self.moves], int).T
        if turn:
            dx, dy = -turn * dy, turn * dx
        walls = np.pad(self.cells == Cell.WALL, ((0, 1), (0, 0)))
        # A move off the bottom edge still counts against the wind, so that row is clipped last.
        to_x, to_y = np.clip(x + dx, 0, self.width - 1), np.maximum(y + dy, 0)
        stopped = walls[np.minimum(to_y, self.height - 1), to_x]
        to_x, to_y = np.where(stopped, x, to_x), np.where(stopped, y, to_y)
        for gust in range(min(max(self.wind, default=0), self.height) if blown else 0):
            to_y -= (np.array(self.wind)[x] > gust) & (to_y > 0) & ~walls[to_y - 1, to_x]
        return np.minimum(to_y, self.height - 1) * self.width + to_x

    def table(
        self, probability: ArrayLike, landing: NDArray[np.int64], start: NDArray[np.bool_]
    ) -> Table:
        """The dynamics, given where each outcome lands. A cliff leads to the first start."""
        assert self.surface is not None
        kinds = self.cells.ravel()[landing]
        reward = self.surface.ravel()[landing] + self.goal_bonus * (kinds == Cell.GOAL)
        terminated = np.isin(kinds, ENDINGS)
        next_state = np.where(kinds == Cell.CLIFF, start.argmax(), landing)

        # No step begins at an ending, so it is worth nothing. A wall or cliff keeps its moves, in
        # case it appears beneath the agent.
        unused = np.flatnonzero(np.isin(self.cells.ravel(), ENDINGS) & ~start)
        next_state[unused], reward[unused], terminated[unused] = unused[:, None, None], 0.0, True
        return Table(probability, next_state, reward, terminated, start / start.sum())
