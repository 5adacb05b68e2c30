"""What is paid at each goal, hole, cliff and other ending."""

import numpy as np

from tdcore.explaining.calculation import number
from tdcore.worlds import Cell
from tdlab.playback.lanes import Lane


def exit_rewards(lane: Lane) -> dict[int, str]:
    """By cell. One whose reward depends on the way in is left out."""
    grid = lane.grid
    kinds = grid.cells.ravel()
    exits = np.flatnonzero((kinds != Cell.FREE) & (kinds != Cell.WALL))
    if grid.surface is not None:
        bonus = 0 if grid.paid_on_leaving else grid.goal_bonus
        paid = grid.surface.ravel()[exits] + bonus * (kinds[exits] == Cell.GOAL)
        return dict(zip(exits.tolist(), map(describe_reward, paid.tolist()), strict=True))
    if not lane.has_table:
        return {}
    outcomes, found = lane.world.table.outcomes, {}
    reached = np.where(lane.acts_here[outcomes.state], outcomes.next_state // grid.sheets, -1)
    for cell in np.intersect1d(exits, reached).tolist():
        ways_in = reached == cell
        if len(paid := np.unique(outcomes.reward[ways_in])) == 1:
            found[cell] = describe_reward(paid[0], outcomes.noise[ways_in].any())
    return found


def describe_reward(reward: float, noisy: bool = False) -> str:
    return ("mean " if noisy else "") + ("+" if reward > 0 else "") + number(reward, 3)
