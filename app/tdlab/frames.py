"""Turn an activity into the small messages that assets/grid.js draws."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore import Solution, Truth, greedy_route, route
from tdcore.worlds import Cell, Grid
from tdlab.activities import Activity, Learning
from tdlab.captions import slipped
from tdlab.display import Display

# An arrow is one byte: two flags and a length. Zero draws nothing.
GREEDY, TRIED, LONGEST = 128, 64, 63
MOST_MARKS = 50_000  # of the paths in one frame, newest first
CELL = "<u2"  # the page's grids have at most 100 × 100


def encoded(values: Any, dtype: str = CELL) -> str:
    return base64.b64encode(np.asarray(values, dtype).tobytes()).decode()


def describe_scene(activity: Activity, display: Display) -> dict[str, Any]:
    """What stays the same from one picture to the next."""
    grid = activity.grid
    return {
        "width": grid.width,
        "height": grid.height,
        "cells": encoded(grid.cells, "u1"),
        "actions": activity.world.actions,
        "moves": [move[1:] for move in grid.moves],
        "ownMoves": {cell: [move[1:] for move in own] for cell, own in grid.own_moves.items()},
        "wind": grid.wind,
        "labels": dict(grid.labels),
        "jumps": grid.jumps,
        "fences": grid.fences,
        "legend": _legend(activity, display),
    }


def _legend(activity: Activity, display: Display) -> list[str]:
    """The marks that can appear, by their names in assets/legend.js."""
    grid, learns, has_q = activity.grid, isinstance(activity, Learning), activity.q is not None
    shown = {
        "start": learns or np.count_nonzero(activity.world.table.start) == 1,
        "agent": learns,
        "success": learns and activity.world.goals.any(),
        "goal": bool(grid.goal_cells(0)),
        "passenger": grid.sheets > 1,
        **{kind.name.lower(): kind in grid.cells for kind in Cell if kind not in (0, Cell.GOAL)},
        "wind": any(grid.wind),
        "paths": learns and display.paths,
        "slip": learns and grid.slippery,
        "greedy": display.arrows and has_q and learns,
        "planned": display.arrows and not learns,
        "others": display.arrows and has_q,
        "untried": display.arrows and has_q and learns,
        "policy": display.arrows and not has_q,
        "greedyRoute": display.routes and has_q,
        "bestRoute": display.routes and has_q,
        "mistake": display.mistakes and has_q,
    }
    return [name for name, on in shown.items() if on]


def arrow_codes(activity: Activity) -> NDArray[np.uint8]:
    """Lengths compare the actions within one cell, so sign and scale do not matter."""
    states = activity.shown_states
    offered = activity.world.offered[states]
    acts_here = activity.grid.cells.ravel() == Cell.FREE
    acts_here |= activity.world.table.start[states] > 0
    tried: Any = True
    if activity.q is None:
        share = activity.policy(states)
        offered = offered & (share > 0)
    else:
        q = activity.q[states]
        best = np.where(offered, q, -np.inf).max(axis=1, keepdims=True)
        worst = np.where(offered, q, np.inf).min(axis=1, keepdims=True)
        share = np.divide(q - worst, best - worst, out=np.ones(q.shape), where=best > worst)
        if activity.visits is not None:
            tried = activity.visits[states] > 0
    length = (1 + np.clip(share, 0, 1) * (LONGEST - 1)).astype(np.uint8)
    codes = length + TRIED * tried + GREEDY * activity.favoured(states)
    return (codes * (offered & acts_here[:, None])).astype(np.uint8)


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


def describe_marks(activity: Activity, paths_shown: int, arrows: bool) -> dict[str, Any]:
    grid, step, sheet = activity.grid, activity.last_step, activity.sheet
    paths = [path // grid.sheets for path in activity.paths(max(paths_shown, 1))]
    segments, ages = path_segments(paths if paths_shown else [], grid)
    dots: Any = np.flatnonzero(np.bincount(paths[-1])) if paths and paths_shown else []
    marks = {
        "arrows": encoded(arrow_codes(activity), "u1") if arrows else "",
        "segments": encoded(segments),
        "ages": encoded(ages, "u1"),
        "dots": encoded(dots),
        "pathsShown": paths_shown,
        "goals": grid.goal_cells(sheet),
    }
    starts = np.flatnonzero(activity.world.table.start)
    if paths or len(starts) == 1:
        marks["start"] = int(paths[-1][0] if paths else starts[0])
    if step:
        marks["end"] = step.next_state // grid.sheets
        marks["success"] = bool(step.terminated and activity.world.goals[step.next_state])
    if grid.sheets > 1:
        waiting = grid.passenger(sheet)
        marks["passenger"] = marks.get("end") if waiting is None else waiting
    if step and isinstance(activity, Learning) and grid.slippery and slipped(activity.run, step):
        marks["slip"] = {"from": step.state, "meant": grid.moves[step.action][1:]}
    return marks


def describe_overlays(
    activity: Activity, display: Display, truth: Truth, solution: Solution | None
) -> dict[str, Any]:
    """The marks that set the learner beside the exact answer."""
    world, q, overlays = activity.world, activity.q, {}
    if q is not None and display.routes:
        start = next((int(path[0]) for path in activity.paths(1)), None)
        routes = {"greedyRoute": greedy_route(world, q, start)}
        if solution:
            routes["bestRoute"] = route(world, solution.policy, start)
        for name, states in routes.items():
            overlays[name] = encoded(np.array(states) // activity.grid.sheets)
    if q is not None and display.mistakes and solution:
        wrong = truth.mistakes(q)
        if activity.visits is not None:
            wrong &= activity.visits.any(axis=1)
        overlays["mistakes"] = encoded(np.flatnonzero(wrong[activity.shown_states]))
    return overlays
