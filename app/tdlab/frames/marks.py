"""Turn a lane into the small messages that assets/js/board.js draws."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore import Solution, Truth, Update, greedy_route, route
from tdcore.exact.model import Mask
from tdcore.learner import V
from tdcore.worlds import Cell, Grid
from tdlab.display import Display
from tdlab.frames.exits import exit_rewards
from tdlab.playback.lanes import Lane, RunLane, SweepLane

# An arrow is one byte: two flags and a length. Zero draws nothing.
GREEDY, TRIED, LONGEST = 128, 64, 63
MOST_MARKS = 50_000  # of the paths in one frame, newest first
FEW_STARTS = 8
CELL = "<u2"  # the page's grids have at most 100 × 100


def encoded(values: Any, dtype: str = CELL) -> str:
    return base64.b64encode(np.asarray(values, dtype).tobytes()).decode()


def describe_scene(lane: Lane, display: Display, inspecting: bool) -> dict[str, Any]:
    """What stays the same from one picture of a grid to the next."""
    grid = lane.grid
    return {
        "width": grid.width,
        "height": grid.height,
        "cells": encoded(grid.cells, "u1"),
        "actions": lane.world.actions,
        "moves": [move[1:] for move in grid.moves],
        "ownMoves": {cell: [move[1:] for move in own] for cell, own in grid.own_moves.items()},
        "wind": grid.wind,
        "labels": dict(grid.labels),
        "starts": _starts(lane),
        "rewards": exit_rewards(lane),
        "jumps": grid.jumps,
        "fences": grid.fences,
        "legend": _legend(lane, display, inspecting),
    }


def _starts(lane: Lane) -> list[int]:
    """None where an episode can begin just anywhere: then only its own start is marked."""
    starts, acting = (
        np.unique(states // lane.grid.sheets)
        for states in (lane.starts, np.flatnonzero(lane.acts_here))
    )
    return [] if len(starts) == len(acting) > FEW_STARTS else starts.tolist()


def _has_passenger(grid: Grid) -> bool:
    return any(grid.passenger(sheet) is not None for sheet in range(grid.sheets))


def _legend(lane: Lane, display: Display, inspecting: bool) -> list[str]:
    """The marks that can appear, by their names in assets/js/legend.js."""
    grid, learns, has_q = lane.grid, isinstance(lane, RunLane), lane.q is not None
    arrows, greedy = display.arrows and lane.knows_policy, has_q and lane.knows_policy
    shown = {
        "start": learns or bool(_starts(lane)),
        "agent": learns,
        "success": learns and lane.world.goals.any(),
        "goal": bool(grid.goal_cells(0)),
        "passenger": _has_passenger(grid),
        **{kind.name.lower(): kind in grid.cells for kind in Cell if kind not in (0, Cell.GOAL)},
        "wind": any(grid.wind),
        "paths": learns and display.paths,
        "slip": learns and grid.slippery,
        "greedy": arrows and has_q and learns,
        "planned": arrows and not learns,
        "others": arrows and has_q,
        "untried": arrows and has_q and learns,
        "policy": arrows and not has_q,
        "greedyRoute": display.routes and greedy and lane.has_table,
        "bestRoute": display.routes and has_q and lane.has_table,
        "mistake": display.mistakes and greedy and lane.has_table,
        "changed": inspecting and learns,
        "read": inspecting and not learns,
    }
    return [name for name, on in shown.items() if on]


def arrow_codes(lane: Lane) -> NDArray[np.uint8]:
    """Lengths compare the actions within one cell, so sign and scale do not matter."""
    states = lane.shown_states
    offered = lane.world.offered[states]
    tried: Any = True
    if lane.q is None:
        share = lane.policy(states)
        offered = offered & (share > 0)
    else:
        q = lane.q[states]
        best = np.where(offered, q, -np.inf).max(axis=1, keepdims=True)
        worst = np.where(offered, q, np.inf).min(axis=1, keepdims=True)
        share = np.divide(q - worst, best - worst, out=np.ones(q.shape), where=best > worst)
        if lane.visits is not None:
            tried = lane.visits[states] > 0
    length = (1 + np.clip(share, 0, 1) * (LONGEST - 1)).astype(np.uint8)
    codes = length + TRIED * tried + GREEDY * lane.favoured(states)
    return (codes * (offered & lane.acts_here[states, None])).astype(np.uint8)


def path_segments(paths: list[NDArray[Any]], grid: Grid) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each pair of cells once, with the age of the newest path between them, oldest first."""
    within_budget = np.cumsum([len(path) for path in paths[:0:-1]]) <= MOST_MARKS
    cells, keys = grid.cells.size, [np.zeros(0, np.int64)]
    for age, path in enumerate(paths[::-1][: 1 + within_budget.sum()]):
        first, second = np.minimum(path[:-1], path[1:]), np.maximum(path[:-1], path[1:])
        keys.append(((first * cells + second) * 256 + age)[first != second])
    pairs, ages = np.divmod(np.sort(np.concatenate(keys)), 256)
    newest = np.flatnonzero(np.diff(pairs, prepend=-1))
    order = newest[np.argsort(-ages[newest], kind="stable")]
    return np.column_stack(np.divmod(pairs[order], cells)), ages[order]


def describe_marks(lane: Lane, paths_shown: int, arrows: bool) -> dict[str, Any]:
    grid, step, sheet = lane.grid, lane.last_step, lane.sheet
    paths = [path // grid.sheets for path in lane.paths(max(paths_shown, 1))]
    segments, ages = path_segments(paths if paths_shown else [], grid)
    dots: Any = np.flatnonzero(np.bincount(paths[-1])) if paths and paths_shown else []
    marks = {
        "arrows": encoded(arrow_codes(lane), "u1") if arrows and lane.knows_policy else "",
        "segments": encoded(segments),
        "ages": encoded(ages, "u1"),
        "dots": encoded(dots),
        "pathsShown": paths_shown,
        "goals": grid.goal_cells(sheet),
    }
    if paths:
        marks["start"] = int(paths[-1][0])
    if step:
        marks["end"] = step.next_state // grid.sheets
        marks["success"] = bool(step.terminated and lane.world.goals[step.next_state])
    if _has_passenger(grid):
        waiting = grid.passenger(sheet)
        marks["passenger"] = marks.get("end") if waiting is None else waiting
    if step and grid.slipped(step.state, step.action, step.next_state):
        marks["slip"] = {"from": step.state // grid.sheets, "meant": grid.moves[step.action][1:]}
    return marks


def describe_changes(lane: Lane, updates: list[Update]) -> dict[str, str]:
    """The cells that a step changed. A mark is as strong as its trace, or else as its change."""
    strengths: dict[int, float] = {}
    largest = max((abs(each.new - each.old) for each in updates), default=0) or 1
    for each in updates:
        share = abs(each.new - each.old) / largest if each.visited_value is None else each.weight
        places = [each.state]
        if not lane.world.grid and each.table != V:
            places.append(lane.pair_cell(each.state, each.action))
        for place in places:
            strengths[place] = max(min(share, 1), strengths.get(place, 0))
    return describe_lit(lane, strengths)


def describe_lit(lane: Lane, strengths: dict[int, float]) -> dict[str, str]:
    """Lights these states (or, off a grid, any cells), each from 0 to 1."""
    if grid := lane.world.grid:
        sheets, sheet = grid.sheets, lane.sheet
        strengths = {s // sheets: each for s, each in strengths.items() if s % sheets == sheet}
    cells = encoded(list(strengths), CELL if grid else "<u4")
    levels = 255 * np.nan_to_num(list(strengths.values()))
    return {"changed": cells, "strengths": encoded(levels, "u1")}


def describe_overlays(
    lane: Lane, display: Display, truth: Truth, solution: Solution | None
) -> dict[str, Any]:
    """The marks that set the learner beside the exact answer."""
    world, q, overlays = lane.world, lane.q, {}
    if q is not None and display.routes and lane.has_table:
        start = next((int(path[0]) for path in lane.paths(1)), None)
        # A planner's final policy has broken the ties that its q still has.
        ranks = lane.sweep.policy if isinstance(lane, SweepLane) and lane.sweep.converged else q
        routes = {"greedyRoute": greedy_route(world, ranks, start)} if lane.knows_policy else {}
        if solution:
            routes["bestRoute"] = route(world, solution.policy, start)
        for name, states in routes.items():
            overlays[name] = encoded(np.array(states) // lane.grid.sheets)
    if display.mistakes and (wrong := mistaken(lane, truth, solution)) is not None:
        overlays["mistakes"] = encoded(np.flatnonzero(wrong[lane.shown_states]))
    return overlays


def mistaken(lane: Lane, truth: Truth, solution: Solution | None) -> Mask | None:
    """The visited states in which a greedy action is not best, if that can be told."""
    if lane.q is None or not lane.knows_policy or not solution:
        return None
    own = truth if lane.own_solution(truth, solution) is solution else lane.truth(True)
    wrong = own.mistakes(lane.q)
    return wrong if lane.visits is None else wrong & lane.visits.any(axis=1)
