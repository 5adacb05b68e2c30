"""Turn a run into the small messages that the grid is drawn from."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore import Run
from tdcore.policies import greedy_mask
from tdcore.worlds import Cell, Grid

# An arrow is one byte, read by assets/grid.js: two flags and a length. Zero draws nothing.
GREEDY, TRIED, LONGEST = 128, 64, 63
MOST_MARKS = 50_000  # of the paths in one frame, newest first
# A path segment is 4 · (its earlier cell in reading order) + (which of these leads to the other).
SEGMENT_MOVES = ((1, 0), (-1, 1), (0, 1), (1, 1))


def _encoded(values: Any, dtype: str) -> str:
    return base64.b64encode(np.asarray(values, dtype).tobytes()).decode()


def describe_scene(grid: Grid) -> dict[str, Any]:
    """What stays the same throughout a run."""
    return {
        "width": grid.width,
        "height": grid.height,
        "moves": [(move.dx, move.dy) for move in grid.moves],
        "segmentMoves": SEGMENT_MOVES,
        "goals": np.flatnonzero(grid.cells == Cell.GOAL).tolist(),
    }


def arrow_codes(run: Run, grid: Grid) -> NDArray[np.uint8]:
    """Lengths compare the tried actions within one cell, so sign and scale do not matter."""
    offered, tried = run.world.table.offered, run.visits > 0
    best = np.where(offered, run.q, -np.inf).max(axis=1, keepdims=True)
    worst = np.where(offered, run.q, np.inf).min(axis=1, keepdims=True)
    share = np.divide(run.q - worst, best - worst, out=np.ones(run.q.shape), where=best > worst)
    length = 1 + np.clip(share, 0, 1) * (LONGEST - 1)
    # Where nothing has been tried, no action deserves to stand out.
    greedy = greedy_mask(run.q, offered) & tried.any(axis=1, keepdims=True)
    codes = length.astype(np.uint8) + TRIED * tried + GREEDY * greedy
    acts_here = (grid.cells.reshape(-1, 1) == Cell.FREE) | tried
    return (codes * (offered & acts_here)).astype(np.uint8)


def path_segments(paths: list[NDArray[Any]], grid: Grid) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each segment once, with the age of the newest path on it. The grid bounds their number."""
    ages = np.full(4 * grid.cells.size, -1, np.int8)
    within_budget = np.cumsum([len(path) for path in paths[:0:-1]]) <= MOST_MARKS
    for age in range(min(len(paths), 1 + within_budget.sum()))[::-1]:
        path = paths[-1 - age]
        first, second = np.minimum(path[:-1], path[1:]), np.maximum(path[:-1], path[1:])
        dx, dy = (
            second % grid.width - first % grid.width,
            second // grid.width - first // grid.width,
        )
        for index, move in enumerate(SEGMENT_MOVES):
            ages[4 * first[(dx == move[0]) & (dy == move[1])] + index] = age
    segments = np.flatnonzero(ages >= 0)
    return segments, ages[segments]


def describe_marks(run: Run, grid: Grid, paths_shown: int, arrows: bool) -> dict[str, Any]:
    paths, step = run.paths(max(paths_shown, 1)), run.last_step
    segments, ages = path_segments(paths if paths_shown else [], grid)
    dots: Any = np.flatnonzero(np.bincount(paths[-1])) if paths and paths_shown else []
    marks = {
        "arrows": _encoded(arrow_codes(run, grid), "u1") if arrows else "",
        "segments": _encoded(segments, "<u4"),
        "ages": _encoded(ages, "u1"),
        "dots": _encoded(dots, "<u4"),
        "pathsShown": paths_shown,
        "start": int(paths[-1][0] if paths else run.world.table.start.argmax()),
    }
    if step:
        marks["end"] = step.next_state
        marks["success"] = bool(step.terminated and grid.cells.flat[step.next_state] == Cell.GOAL)
    return marks


def number(value: float) -> str:
    return f"{value + 0.0:.4g}".replace("-", "−")


def describe_cell(run: Run, grid: Grid, state: int) -> dict[str, Any]:
    """The text of the tooltip."""
    y, x = divmod(state, grid.width)
    kind = Cell(grid.cells[y, x])
    lines = [f"({x}, {y}) · state {state}" + (f" · {kind.name.lower()}" if kind else "")]
    if kind != Cell.WALL:
        bonus = f" + bonus {number(grid.goal_bonus)}" if kind == Cell.GOAL else ""
        lines.append(f"Reward {number(grid.surface[y, x])}{bonus}")
    rows = []
    if kind == Cell.FREE or run.world.table.start[state]:
        columns = (grid.moves, run.q[state], run.action_probabilities(state), run.visits[state])
        rows = [["action", "Q", "π(a|s)", "tried"]] + [
            [move.name, number(value), f"{chance:.3f}", f"{visits:,}"]
            for move, value, chance, visits in zip(*columns, strict=True)
        ]
    return {"state": state, "lines": lines, "rows": rows}


def describe_progress(run: Run) -> str:
    step = run.last_step
    parts = [f"Episode {step.episode + 1 if step else 0} of {run.settings.episodes}"]
    if step:
        length = run.episode_length
        steps = f"{length} step" + "s" * (length != 1)
        if step.terminated:
            parts.append(f"ended in {steps}")
        else:
            parts.append(f"cut off at {steps}" if step.truncated else f"step {length}")
    alpha, epsilon = run.rates
    parts += [f"α {alpha:.3g}", f"ε {epsilon:.3g}", f"{run.step_count:,} steps in all"]
    return " · ".join(parts)
