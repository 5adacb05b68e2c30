"""What hovering over a cell tells."""

from typing import Any

from tdcore import Solution
from tdcore.worlds import Cell
from tdlab.activities import Activity, Learning
from tdlab.captions import number


def describe_cell(activity: Activity, cell: int, solution: Solution | None) -> dict[str, Any]:
    """With a `solution`, the true values stand beside the learned ones."""
    grid = activity.grid
    (y, x), state = divmod(cell, grid.width), cell * grid.sheets + activity.sheet
    kind = Cell(grid.cells[y, x])
    title = [f"({x}, {y})", f"state {state}", kind.name.lower() if kind else ""]
    lines = [" · ".join(filter(None, title)), grid.describe_sheet(activity.sheet)]
    if kind != Cell.WALL and grid.surface is not None:
        bonus = kind == Cell.GOAL and grid.goal_bonus
        lines.append(f"Reward {number(grid.surface[y, x])}" + bool(bonus) * f" + bonus {bonus:g}")

    rows = []
    if kind == Cell.FREE or activity.world.table.start[state]:
        lines.append(_describe_values(activity, state, solution))
        columns = {"action": [move.name for move in grid.moves_in(cell)]}
        if grid.surface is None:
            columns["reward"] = list(map(number, activity.world.table.expected_reward[state]))
        if activity.q is not None:
            columns["Q"] = list(map(number, activity.q[state]))
        if solution:
            columns["true Q"] = list(map(number, solution.q[state]))
        columns["π(a|s)"] = [f"{chance:.3f}" for chance in activity.policy(state)]
        if activity.visits is not None:
            columns["tried"] = [f"{count:,}" for count in activity.visits[state]]
        rows = [list(columns), *map(list, zip(*columns.values(), strict=False))]
    return {"lines": list(filter(None, lines)), "rows": rows}


def _describe_values(activity: Activity, state: int, solution: Solution | None) -> str:
    parts = []
    if not isinstance(activity, Learning):
        parts.append(f"V {number(activity.values(activity.truth(True))[state])}")
    elif activity.run.v is not None:
        whose = "learned" if activity.run.agent.v_follows_target else "behaviour"
        owner = "" if activity.predicts else f" of the {whose} policy"
        parts.append(f"V{owner} {number(activity.run.v[state])}")
    if solution:
        parts.append(f"true value {number(solution.v[state])}")
    return " · ".join(parts)
