"""Turning a grid into a map, and painting on it."""

from collections.abc import Iterable

import numpy as np

from tdcore.worlds.base import World
from tdcore.worlds.grid import KINGS_MOVES, Cell
from tdcore.worlds.maps import TextGrid

LETTERS = np.array(list(".#GHCH"))  # for each `Cell`; an exit becomes a hole
BRUSHES = {"wall": "#", "hole": "H", "cliff": "C", "start": "S", "goal": "G", "free": "."}


def as_map(world: World) -> TextGrid:
    """The world as it is drawn. Jumps, passengers and changing walls are not part of a map."""
    if isinstance(world, TextGrid):
        return world
    grid = world.grid
    if grid is None:
        raise ValueError(f"{world!r} has no grid to edit")
    letters = LETTERS[grid.cells]
    starts = np.flatnonzero(world.table.start) // grid.sheets
    letters.flat[starts] = "S"
    rewards = {"step_reward": 0.0}
    extras = {}
    if grid.surface is not None:
        uniform = np.ptp(grid.surface[grid.cells == Cell.FREE]) == 0 if 0 in grid.cells else False
        surface = np.where(letters == "#", 0, grid.surface)
        for name, kinds in {"step": ".S", "goal": "G", "hole": "H", "cliff": "C"}.items():
            here = np.isin(letters, list(kinds))
            usual = surface[here][0] if uniform and here.any() else rewards["step_reward"]
            rewards[f"{name}_reward"] = float(usual)
            surface[here] -= usual
        rewards["goal_reward"] += grid.goal_bonus
        extras = {(x, y): extra for (y, x), extra in np.ndenumerate(surface)}
    return TextGrid(
        map=letters,
        cell_rewards=extras,
        slip=1 - world.table.probability[starts[0], 0, grid.ahead] if grid.slippery else 0,
        wind=grid.wind,
        kings_moves=grid.moves == KINGS_MOVES,
        **rewards,
    )


def paint(world: World, cells: Iterable[tuple[int, int]], brush: str | float) -> TextGrid:
    """The map with these (x, y) cells painted: with one of BRUSHES, or a reward of their own.

    Painting starts replaces the old ones.
    """
    drawn = as_map(world)
    letters, cells = drawn.layout.letters.copy(), list(cells)
    for x, y in cells:
        if not (0 <= x < letters.shape[1] and 0 <= y < letters.shape[0]):
            raise ValueError(f"({x}, {y}) is outside the map")
    if not isinstance(brush, str):
        return drawn.replace(cell_rewards=drawn.layout.extras | dict.fromkeys(cells, brush))
    if brush not in BRUSHES:
        raise ValueError(f"brush must be a reward or one of {', '.join(BRUSHES)}, not {brush!r}")

    letters[letters == "F"] = "."
    if brush == "start" and cells:
        letters[letters == "S"] = "."
    first_start = letters.ravel().tolist().index("S") if "S" in letters else 0
    for x, y in cells:
        letters[y, x] = BRUSHES[brush]
    if "S" not in letters:
        letters.flat[first_start] = "S"  # a stroke goes round the last start
    return drawn.replace(map=letters)
