"""What hovering over a cell tells."""

from typing import Any

import numpy as np

from tdcore import Solution, Truth
from tdcore.explaining.calculation import number
from tdcore.worlds import Cell
from tdlab.frames.exits import describe_reward
from tdlab.playback.lanes import Lane, RunLane

MOST_ROWS = 12


def describe_cell(
    lane: Lane, cell: int, solution: Solution | None, truth: Truth | None = None
) -> dict[str, Any]:
    """With a `solution`, its values stand beside the learned ones.

    It is that of `truth`, which by default is the lane's own.
    """
    world, truth = lane.world, truth or lane.truth(False)
    solution = lane.own_solution(truth, solution) if lane.comparable else None
    state, action = lane.meaning_of(cell)
    if action is not None:
        return _describe_pair(lane, state, action, solution)
    lines, rows = _place_on_grid(lane, cell) if world.grid else [world.state_name(state)], []
    if lane.acts_here[state]:
        actions = _leading_actions(lane, state)
        lines += _describe_values(lane, state, solution, truth)
        if len(actions) < (count := world.offered[state].sum()):
            lines.append(f"{len(actions)} of its {count} actions")
        if lane.visits is None:
            lines.append("Q looks one step ahead of the values of this sweep")
        columns = _columns(lane, state, actions, solution)
        rows = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    elif not world.grid:
        lines.append("No step begins here")
    return {"lines": list(filter(None, lines)), "rows": rows}


def _place_on_grid(lane: Lane, cell: int) -> list[str]:
    grid, (state, _) = lane.grid, lane.meaning_of(cell)
    y, x = divmod(cell, grid.width)
    kind = Cell(grid.cells[y, x])
    title = [f"({x}, {y})", f"state {state}", kind.name.lower() if kind else ""]
    lines = [" · ".join(filter(None, title)), grid.describe_sheet(lane.sheet)]
    if kind != Cell.WALL and grid.surface is not None:
        extra = f" + bonus {grid.goal_bonus:g}" if kind == Cell.GOAL and grid.goal_bonus else ""
        if grid.paid_on_leaving and kind != Cell.CLIFF:
            extra = " on leaving"
        lines.append(f"Reward {number(grid.surface[y, x])}{extra}")
    return lines


def _leading_actions(lane: Lane, state: int) -> list[int]:
    """In their own order. Of too many, those that the agent ranks highest."""
    actions = np.flatnonzero(lane.world.offered[state])
    if len(actions) > MOST_ROWS and (lane.q is not None or lane.knows_policy):
        ranks = lane.policy(state) if lane.q is None else lane.q[state]
        actions = actions[np.argsort(-ranks[actions], kind="stable")]
    return sorted(actions[:MOST_ROWS].tolist())


def _columns(
    lane: Lane, state: int, actions: list[int], solution: Solution | None
) -> dict[str, list[str]]:
    world = lane.world
    columns = {"action": [world.action_name(state, action) for action in actions]}
    if lane.has_table and (not world.grid or world.grid.surface is None):
        columns["reward"] = list(map(number, world.table.expected_reward[state, actions]))
    if lane.q is not None and (lane.comparable or not lane.learns_q):
        columns["Q" if lane.learns_q else "H"] = list(map(number, lane.q[state, actions]))
    if (bounds := lane.upper_bounds(state)) is not None:
        columns["bound"] = list(map(number, bounds[actions]))
    if solution:
        columns["true Q"] = list(map(number, solution.q[state, actions]))
    if lane.knows_policy:
        columns["π(a|s)"] = [f"{chance:.3f}" for chance in lane.policy(state)[actions]]
    if lane.visits is not None:
        columns["tried"] = [f"{count:,}" for count in lane.visits[state, actions]]
    return columns


def _describe_pair(
    lane: Lane, state: int, action: int, solution: Solution | None
) -> dict[str, Any]:
    world = lane.world
    if not world.offered[state, action]:  # it was pointed at in the world before this one
        return {"lines": [world.state_name(state)], "rows": []}
    columns = {name: each[0] for name, each in _columns(lane, state, [action], solution).items()}
    title, rows = columns.pop("action"), []
    if lane.acts_here.sum() > 1:
        title = f"{world.state_name(state)} · {title}"
    if "reward" in columns:
        columns = {"expected reward": columns.pop("reward")} | columns
    lines = [title, *(f"{name} {text}" for name, text in columns.items())]
    if lane.has_table and world.scene.kind == "graph":
        outcomes = world.table.outcomes_of(state, action)
        rows = [["next state", "p", "reward"]] + [
            [
                world.state_name(int(outcomes.next_state[index]))
                + (" (ends)" if outcomes.terminated[index] else ""),
                number(outcomes.probability[index]),
                describe_reward(outcomes.reward[index], outcomes.noise[index] != 0),
            ]
            for index in np.argsort(-outcomes.probability, kind="stable")[:MOST_ROWS]
        ]
        if len(outcomes.probability) > MOST_ROWS:
            lines.append(f"The likeliest {MOST_ROWS} of {len(outcomes.probability)} outcomes")
    return {"lines": lines, "rows": rows}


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
