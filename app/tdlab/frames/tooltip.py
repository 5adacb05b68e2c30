"""What hovering over a cell tells."""

from typing import Any

from tdcore import Solution, Truth
from tdcore.explaining.calculation import number
from tdcore.worlds import Cell
from tdlab.playback.lanes import Lane, RunLane


def describe_cell(
    lane: Lane, cell: int, solution: Solution | None, truth: Truth | None = None
) -> dict[str, Any]:
    """With a `solution`, its values stand beside the learned ones.

    It is that of `truth`, which by default is the lane's own.
    """
    grid, solution = lane.grid, solution if lane.comparable else None
    (y, x), state = divmod(cell, grid.width), cell * grid.sheets + lane.sheet
    kind = Cell(grid.cells[y, x])
    title = [f"({x}, {y})", f"state {state}", kind.name.lower() if kind else ""]
    lines = [" · ".join(filter(None, title)), grid.describe_sheet(lane.sheet)]
    if kind != Cell.WALL and grid.surface is not None:
        bonus = f" + bonus {grid.goal_bonus:g}" if kind == Cell.GOAL and grid.goal_bonus else ""
        lines.append(f"Reward {number(grid.surface[y, x])}{bonus}")

    rows = []
    if kind == Cell.FREE or lane.world.table.start[state]:
        lines += _describe_values(lane, state, solution, truth or lane.truth(False))
        columns = {"action": [move.name for move in grid.moves_in(cell)]}
        if grid.surface is None:
            columns["reward"] = list(map(number, lane.world.table.expected_reward[state]))
        if lane.q is not None and lane.comparable:
            columns["Q"] = list(map(number, lane.q[state]))
        if solution:
            columns["true Q"] = list(map(number, solution.q[state]))
        if lane.knows_policy:
            columns["π(a|s)"] = [f"{chance:.3f}" for chance in lane.policy(state)]
        if lane.visits is not None:
            columns["tried"] = [f"{count:,}" for count in lane.visits[state]]
        rows = [list(columns), *map(list, zip(*columns.values(), strict=False))]
    return {"lines": list(filter(None, lines)), "rows": rows}


def _describe_values(lane: Lane, state: int, solution: Solution | None, truth: Truth) -> list[str]:
    """A V that is learned beside Q may be another policy's, so it has a line to itself."""
    true = f" · true value {number(solution.v[state])}" if solution else ""
    if not isinstance(lane, RunLane) or lane.predicts:
        return [f"V {number(lane.values(truth)[state])}{true}"]
    lines = []
    if lane.run.v is not None:
        whose = "learned" if lane.run.agent.v_follows_target else "behaviour"
        lines.append(f"V of the {whose} policy {number(lane.run.v[state])}")
    if solution:
        lines.append(f"Value from Q {number(lane.values(truth)[state])}{true}")
    return lines
