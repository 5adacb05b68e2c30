"""The goals and pictures of Gymnasium's lake, cliff and Taxi, and of our own exported worlds.

A subclass, a wrapper or an edited `P` may make either false, so both are held against what happens.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from numpy.typing import NDArray

from tdcore.worlds.grid import DOWN, LEFT, RIGHT, UP, Cell, Grid
from tdcore.worlds.gym_export import WorldEnv
from tdcore.worlds.gym_survey import Transition
from tdcore.worlds.gym_tables import read_table, transitions
from tdcore.worlds.gym_wrappers import Original, acts_as
from tdcore.worlds.table import Table
from tdcore.worlds.taxi import Taxi

KINDS = (FrozenLakeEnv, CliffWalkingEnv, TaxiEnv, WorldEnv)
FALL = -100  # the cliff's reward, which is all that tells a fall from a step to the start
TRIAL_STEPS = 200


class Picture(NamedTuple):
    grid: Grid | None = None
    goals: NDArray[np.bool_] | None = None


def is_untouched(core: Any) -> bool:
    """Whether it steps and resets by code that is known to follow its table."""
    if isinstance(core, TaxiEnv):
        return (
            acts_as(core, TaxiEnv, ("step", "reset", "action_mask")) and not core.fickle_passenger
        )
    return any(isinstance(core, kind) and acts_as(core, kind) for kind in KINDS)


def mask_is_advice(env: Any) -> bool:
    """Taxi's only marks the actions that change nothing, unless someone has made it a rule."""
    if not isinstance(env.unwrapped, TaxiEnv):
        return False
    trial = Original(env).trial()
    taxi, ended = trial.unwrapped, [True]
    try:
        for step in range(TRIAL_STEPS):
            if any(ended):
                trial.reset(seed=step)
            _, _, *ended, info = trial.step(step % env.action_space.n)
            if not np.array_equal(info.get("action_mask"), TaxiEnv.action_mask(taxi, taxi.s)):
                return False
    except Exception:
        return False
    return True


class Watch:
    """Notes whether each observation is the environment's own state, on an unchanging map."""

    def __init__(self, core: Any) -> None:
        self.holds, self._map = isinstance(core, KINDS), getattr(core, "desc", None)

    def __call__(self, core: Any, state: int) -> None:
        self.holds = self.holds and getattr(core, "s", None) == state
        self.holds = self.holds and (self._map is None or np.array_equal(core.desc, self._map))


def recognise(core: Any, shape: tuple[int, ...], happenings: Iterable[Transition]) -> Picture:
    """As much of the usual picture as is true of these transitions."""
    if not isinstance(core, KINDS):
        return Picture()
    try:
        (grid, goals), usual = _usual(core)
    except (AttributeError, ValueError):  # a subclass has done away with the map or the table
        return Picture()
    if goals is None or shape[0] != usual.states:
        return Picture()
    happened = [each for each in happenings if not goals[each.state]]
    blur = 4 if getattr(core, "fickle_passenger", False) else 1  # who may change destination

    def move(each: Transition) -> tuple[int, ...]:
        return each.state, each.action, each.next_state // blur, each.terminated

    possible = set(map(move, transitions(usual)))
    strange = [each for each in happened if move(each) not in possible]
    if not strange and shape[1] == usual.actions:
        return Picture(grid, goals)
    return Picture(None, goals if _still_the_goals(goals, usual, happened, strange) else None)


def _still_the_goals(
    goals: NDArray[np.bool_], usual: Table, happened: list[Transition], strange: list[Transition]
) -> bool:
    """Reaching one still ends the episode, and no new kind of ending pays as much."""
    arrivals = [each for each in happened if goals[each.next_state]]
    prize = min((each.reward for each in arrivals), default=-math.inf)
    old = goals.copy()
    old[usual.outcomes.next_state[usual.outcomes.terminated]] = True
    new_endings = [each for each in strange if each.terminated and not old[each.next_state]]
    return all(each.terminated for each in arrivals) and all(x.reward < prize for x in new_endings)


def _usual(core: Any) -> tuple[Picture, Table]:
    """The picture and the table of such an environment that nobody has changed."""
    if isinstance(core, WorldEnv):
        world = core.world
        grid = world.grid and not world.change and replace(world.grid, surface=None)
        return Picture(grid or None, world.goals if world.knows_success else None), world.table

    slip = _slip(read_table(core), meant=0 if isinstance(core, TaxiEnv) else 1)
    stock: Any
    if isinstance(core, FrozenLakeEnv):
        letters = np.asarray(core.desc, "c")
        cells = np.select([letters == b"G", letters == b"H"], [Cell.GOAL, Cell.HOLE])
        grid = Grid(cells.astype(np.uint8), None)
        stock = FrozenLakeEnv(desc=core.desc, is_slippery=slip > 0)
    elif isinstance(core, CliffWalkingEnv):
        cells = np.zeros((4, 12), np.uint8)
        cells[3, 1:-1], cells[3, -1] = Cell.CLIFF, Cell.GOAL
        grid = Grid(cells, None, moves=(UP, RIGHT, DOWN, LEFT), restart=36)
        stock = CliffWalkingEnv(is_slippery=slip > 0)
    else:
        grid, stock = Taxi().grid, TaxiEnv(is_rainy=slip > 0)
    return Picture(replace(grid, slip=slip), grid.goal_states()), read_table(stock)


def _slip(table: Table, meant: int) -> float:
    """`meant` is the place of the move that does not slip, among the three that Gymnasium lists."""
    counts = np.diff(table.firsts)
    chances = table.outcomes.probability[table.firsts[counts.argmax()] :][: counts.max()]
    if len(chances) == 3:
        return 1 - float(chances[meant])
    return float(len(chances) > 1)


def with_rewards(grid: Grid, table: Table) -> Grid:
    """The picture with its surface, if each kind of cell has one reward."""
    if grid.sheets > 1 or grid.paid_on_leaving:
        return grid
    cells, surface = grid.cells.ravel(), np.zeros(grid.cells.shape)
    taken = table.outcomes.only(cells[table.outcomes.state] == Cell.FREE)
    rewards, landings = taken.reward, cells[taken.next_state]
    if Cell.CLIFF in cells:
        landings[rewards == FALL] = Cell.CLIFF
    for kind in np.unique(landings):
        paid = np.unique(rewards[landings == kind])
        if len(paid) > 1:
            return grid
        surface[grid.cells == kind] = paid[0]
    return replace(grid, surface=surface)


def with_goals(grid: Grid, goals: NDArray[np.bool_]) -> Grid:
    """The picture with its stars on the endings that are these goals."""
    if grid.sheets > 1:
        return grid
    wanted, cells = goals.reshape(grid.cells.shape), grid.cells.copy()
    cells[(cells == Cell.GOAL) & ~wanted] = Cell.EXIT
    cells[np.isin(cells, (Cell.HOLE, Cell.EXIT)) & wanted] = Cell.GOAL
    return replace(grid, cells=cells)
