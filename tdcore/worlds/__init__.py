"""The worlds. A line in `WORLDS` puts one in the page and in the contract tests."""

from collections.abc import Iterable
from typing import Any

from tdcore.worlds.base import TabularWorld, World
from tdcore.worlds.book_grids import Cliff, CornerGrid, JumpGrid, WindyGrid
from tdcore.worlds.editing import as_map, paint, retyped
from tdcore.worlds.gaussian import GaussianGrid
from tdcore.worlds.grid import Cell, Grid
from tdcore.worlds.lake import FrozenLake
from tdcore.worlds.lines import LongRandomWalk, MaximizationBias, RandomWalk
from tdcore.worlds.maps import TextGrid, from_text
from tdcore.worlds.mazes import BlockingMaze, DynaMaze, ShortcutMaze
from tdcore.worlds.table import Table
from tdcore.worlds.taxi import Taxi

WORLDS: dict[str, type[World]] = {
    "gaussian-grid": GaussianGrid,
    "frozen-lake": FrozenLake,
    "cliff": Cliff,
    "windy-grid": WindyGrid,
    "dyna-maze": DynaMaze,
    "blocking-maze": BlockingMaze,
    "shortcut-maze": ShortcutMaze,
    "jump-grid": JumpGrid,
    "corner-grid": CornerGrid,
    "random-walk": RandomWalk,
    "long-random-walk": LongRandomWalk,
    "maximization-bias": MaximizationBias,
    "taxi": Taxi,
    "text-grid": TextGrid,
}


def from_gymnasium(
    env: Any, goals: Iterable[Any] | None = None, *, action_mask: str = "auto"
) -> World:
    """The environment as a world, with the same state and action numbers.

    If `env.unwrapped.P` is what it does, runs are compiled and it can be solved. Otherwise each
    run steps through its own copy of it.

    `goals` are the states in which ending is a success. Without them, `info["is_success"]` says, or
    the map of Gymnasium's lake, cliff or Taxi; otherwise success is unknown.

    `info["action_mask"]` bars actions, except in Taxi, where it is advice. A mask with gaps needs
    `action_mask="renumber"`, under which action k is a state's k-th legal one. "ignore" treats any
    mask as advice.
    """
    # Imported here because Gymnasium is slow to load.
    from tdcore.worlds.gym_import import read_environment

    return read_environment(env, goals, action_mask)
