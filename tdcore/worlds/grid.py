"""Grids. Cell (x, y) is state y · width + x, and y = 0 is the top row."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Cell(IntEnum):
    FREE = 0
    WALL = 1
    GOAL = 2


class Move(NamedTuple):
    name: str
    dx: int
    dy: int


FOUR_MOVES = (Move("left", -1, 0), Move("down", 0, 1), Move("right", 1, 0), Move("up", 0, -1))


@dataclass(frozen=True, eq=False)
class Grid:
    """How a world is drawn. Its arrays are (height, width)."""

    cells: NDArray[np.uint8]
    surface: NDArray[np.float64]  # the reward for a step that ends in the cell, before any bonus
    goal_bonus: float = 0.0
    moves: tuple[Move, ...] = FOUR_MOVES

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    @property
    def height(self) -> int:
        return self.cells.shape[0]

    def destinations(self) -> NDArray[np.int64]:
        """Where each move leads from each state. A wall or an edge leaves the agent in place."""
        here = np.arange(self.cells.size)[:, None]
        y, x = np.divmod(here, self.width)
        x = np.clip(x + [move.dx for move in self.moves], 0, self.width - 1)
        y = np.clip(y + [move.dy for move in self.moves], 0, self.height - 1)
        return np.where(self.cells[y, x] == Cell.WALL, here, y * self.width + x)
