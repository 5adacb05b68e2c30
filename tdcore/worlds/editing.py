"""Turning a grid into a map, and changing it by brush or by typing."""

import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tdcore.worlds.base import World
from tdcore.worlds.grid import KINGS_MOVES, STAY, Cell
from tdcore.worlds.map_text import write_exit, write_map
from tdcore.worlds.maps import MapWorld, TextGrid

LETTERS = np.array(list(".#GHCH"))  # for each `Cell`; an exit becomes a hole
BRUSHES = {"wall": "#", "hole": "H", "cliff": "C", "start": "S", "goal": "G", "free": "."}
Letters = NDArray[np.str_]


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
    exits = world.layout.exits if isinstance(world, MapWorld) else {}
    letters = _numbered(letters, exits)
    rewards = {"step_reward": 0.0}
    extras = {}
    if grid.surface is not None:
        uniform = np.ptp(grid.surface[grid.cells == Cell.FREE]) == 0 if 0 in grid.cells else False
        surface = np.where(letters == "#", 0, grid.surface)
        for x, y in exits:
            surface[y, x] = 0
        for name, kinds in {"step": ".S", "goal": "G", "hole": "H", "cliff": "C"}.items():
            here = np.isin(letters, list(kinds))
            usual = surface[here][0] if uniform and here.any() else rewards["step_reward"]
            rewards[f"{name}_reward"] = float(usual)
            surface[here] -= usual
        rewards["goal_reward"] += grid.goal_bonus
        extras = {(x, y): extra for (y, x), extra in np.ndenumerate(surface)}
    return TextGrid(
        map=write_map(letters.tolist()),
        cell_rewards=extras,
        slip=grid.slip,
        paid="on-leaving" if grid.paid_on_leaving else "on-entering",
        wind=grid.wind,
        gusty=grid.gusty,
        kings_moves=grid.moves[: len(KINGS_MOVES)] == KINGS_MOVES,
        stay=STAY in grid.moves,
        **rewards,
    )


def _numbered(letters: Letters, exits: dict[tuple[int, int], float]) -> Letters:
    """Each cell as it is typed."""
    rows = np.where(letters == "F", ".", letters).tolist()
    for (x, y), reward in exits.items():
        rows[y][x] = write_exit(reward)
    return np.array(rows)


def paint(world: World, cells: Iterable[tuple[int, int]], brush: str | float) -> TextGrid:
    """The map with these (x, y) cells painted: with one of BRUSHES, or a reward of their own.

    The start brush adds a start, or takes away one that is there. A map keeps its last start.
    """
    drawn = as_map(world)
    before, extras = drawn.layout.letters, drawn.layout.extras
    cells = list(cells)
    for x, y in cells:
        if not (0 <= x < before.shape[1] and 0 <= y < before.shape[0]):
            raise ValueError(f"({x}, {y}) is outside the map")
    if not isinstance(brush, str):
        return drawn.replace(cell_rewards=extras | dict.fromkeys(cells, brush))
    if brush not in BRUSHES:
        raise ValueError(f"brush must be a reward or one of {', '.join(BRUSHES)}, not {brush!r}")

    before = _numbered(before, drawn.layout.exits)
    letters = before.copy()
    for x, y in cells:
        letters[y, x] = "." if brush == "start" and before[y, x] == "S" else BRUSHES[brush]
    if "S" not in letters:
        letters.flat[np.argmax(before == "S")] = "S"  # a stroke goes round the last start

    cleared = {
        (x, y)
        for x, y in cells
        if (x, y) in extras and (brush == "free" or _loses_reward(before[y, x], letters[y, x]))
    }
    text = write_map(letters.tolist())
    if not cleared:
        return drawn.replace(map=text)
    kept = {cell: extra for cell, extra in extras.items() if cell not in cleared}
    return drawn.replace(map=text, cell_rewards=kept)


def _loses_reward(old: str, new: str) -> bool:
    """A new goal, hole or cliff pays what its kind does. A start is floor like any other.

    Nothing steps into a wall, so its reward can wait for the brush that removes it.
    """
    return new not in (old, "#") and {old, new} != {".", "S"}


def retyped(world: World, text: str) -> TextGrid:
    """The world with its map replaced by typed text.

    If the size is the same, or the map was only cropped or extended, cells whose letters are
    unchanged keep their rewards, and columns their wind. Any other map starts without either.
    """
    drawn = as_map(world)
    bare = drawn.replace(map=text, cell_rewards="", wind="")
    old, new = drawn.layout, bare.layout
    height, width = new.letters.shape
    extras: dict[tuple[int, int], float] = {}
    wind: list[int] = []
    if shift := _shift(old.letters, new.letters):
        dx, dy = shift
        for (x, y), extra in old.extras.items():
            inside = 0 <= x + dx < width and 0 <= y + dy < height
            if inside and new.rows[y + dy][x + dx] == old.rows[y][x]:
                extras[x + dx, y + dy] = extra
        if old.wind:
            strengths = dict(enumerate(old.wind, start=dx))
            wind = [strengths.get(x, 0) for x in range(width)]

    goal_reward = drawn.goal_reward
    was_paid = any(old.rows[y][x] == "G" for x, y in old.extras)
    is_paid = any(new.rows[y][x] == "G" for x, y in extras)
    if goal_reward == drawn.step_reward == 0 and was_paid and not is_paid:
        goal_reward = TextGrid.goal_reward  # all that the goal paid was its cell's own reward
    same = extras == old.extras  # so that the rewards stay as they were typed
    return bare.replace(
        cell_rewards=drawn.cell_rewards if same else extras, wind=wind, goal_reward=goal_reward
    )


def _shift(old: Letters, new: Letters) -> tuple[int, int] | None:
    """How far (x, y) the old map's cells have moved, or None if this is another map.

    Rows and columns may have come or gone at either side, or at both alike.
    """
    if old.shape == new.shape:
        return 0, 0
    taller, wider = (now - was for now, was in zip(new.shape, old.shape, strict=True))
    for dx, dy in itertools.product((0, wider, wider // 2), (0, taller, taller // 2)):
        ours, theirs = old[max(-dy, 0) :, max(-dx, 0) :], new[max(dy, 0) :, max(dx, 0) :]
        height, width = np.minimum(ours.shape, theirs.shape)
        if np.array_equal(ours[:height, :width], theirs[:height, :width]):
            return dx, dy
    return None
