"""What is paid for entering each goal, hole, cliff and other ending."""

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
        paid = grid.surface.ravel()[exits] + grid.goal_bonus * (kinds[exits] == Cell.GOAL)
        return dict(zip(exits.tolist(), map(_signed, paid.tolist()), strict=True))
    table, found = lane.world.table, {}
    possible = (table.probability > 0) & (lane.acts_here[:, None] & lane.world.offered)[..., None]
    for cell in exits.tolist():
        ways_in = possible & (table.next_state // grid.sheets == cell)
        if len(paid := np.unique(table.reward[ways_in])) == 1:
            found[cell] = ("mean " if table.reward_noise[ways_in].any() else "") + _signed(paid[0])
    return found


def _signed(reward: float) -> str:
    return f"+{number(reward, 3)}" if reward > 0 else number(reward, 3)
