"""The worlds. A line in `WORLDS` puts one in the page and in the contract tests."""

from collections.abc import Iterable
from typing import Any

from tdcore.worlds.arrays import from_arrays
from tdcore.worlds.bandit import Bandit
from tdcore.worlds.base import Problem, TabularWorld, World
from tdcore.worlds.blackjack import Blackjack
from tdcore.worlds.book_grids import Cliff, CornerGrid, JumpGrid, WindyGrid
from tdcore.worlds.car_rental import CarRental
from tdcore.worlds.course_grids import BridgeGrid, DiscountGrid, FourByThree
from tdcore.worlds.editing import as_map, paint, retyped
from tdcore.worlds.forest import Forest
from tdcore.worlds.gambler import Gambler
from tdcore.worlds.gaussian import GaussianGrid
from tdcore.worlds.grid import Cell, Grid
from tdcore.worlds.lake import FrozenLake
from tdcore.worlds.lines import LongRandomWalk, MaximizationBias, RandomWalk
from tdcore.worlds.maps import TextGrid, from_text
from tdcore.worlds.mazes import BlockingMaze, DynaMaze, ShortcutMaze
from tdcore.worlds.own_problem import OwnProblem, as_problem, from_csv
from tdcore.worlds.racetrack import Racetrack
from tdcore.worlds.scenes import Axes, Axis, Bars, Graph, Listing
from tdcore.worlds.small_problems import InfiniteVariance, RecyclingRobot, StudentMDP
from tdcore.worlds.table import Table
from tdcore.worlds.taxi import Taxi
from tdcore.worlds.transitions import from_transitions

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
    "bandit": Bandit,
    "recycling-robot": RecyclingRobot,
    "student": StudentMDP,
    "four-by-three": FourByThree,
    "bridge-grid": BridgeGrid,
    "discount-grid": DiscountGrid,
    "forest": Forest,
    "gambler": Gambler,
    "car-rental": CarRental,
    "blackjack": Blackjack,
    "infinite-variance": InfiniteVariance,
    "racetrack": Racetrack,
    "text-grid": TextGrid,
    "own-problem": OwnProblem,
}


def from_gymnasium(
    env: Any, goals: Iterable[Any] | None = None, *, action_mask: str = "auto", start: Any = None
) -> World:
    """The environment as a world, with the same state and action numbers.

    If a table `P`, on the environment or a wrapper, is what it does, runs are compiled and it can
    be solved. Otherwise each run steps through its own copy of it. `start` gives the table's start,
    as an observation or each state's probability, if no attribute has it.

    `goals` are the states in which ending is a success. Without them, `info["is_success"]` says, or
    the map of Gymnasium's lake, cliff or Taxi; otherwise success is unknown.

    `info["action_mask"]` bars actions, except in Taxi, where it is advice. `action_mask="obey"`
    obeys that too, "ignore" treats any mask as advice, and under "renumber" action k is a state's
    k-th legal one.
    """
    # Imported here because Gymnasium is slow to load.
    from tdcore.worlds.gym_import import read_environment

    return read_environment(env, goals, action_mask, start)
