"""The words of the status line."""

import math

from tdcore import Run, Step
from tdcore.explaining.calculation import number
from tdcore.planning import Planner, PolicyIteration, Sweep
from tdcore.worlds import Cell, Grid

SYMBOLS = {"alpha": "α", "epsilon": "ε", "temperature": "τ"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def slipped(run: Run, step: Step) -> bool:
    """Whether chance changed where the step led. A grid's first outcome is the intended one."""
    table = run.current_world.table
    return step.next_state != table.next_state[step.state, step.action, 0]


def _mishap(run: Run, grid: Grid, step: Step) -> str:
    if grid.slippery and slipped(run, step):
        return f" (meant {grid.moves[step.action].name}, slipped)"
    if grid.surface is not None and step.reward != grid.surface.flat[step.next_state]:
        return "" if grid.cells.flat[step.next_state] == Cell.GOAL else " (fell)"
    return ""


def describe_run(run: Run) -> str:
    step, grid = run.last_step, run.current_world.grid
    parts = [f"Episode {step.episode + 1 if step else 0} of {run.settings.episodes}"]
    if step and grid:
        steps, moment = counted(run.episode_length, "step"), f"step {run.episode_length}"
        if step.terminated or step.truncated:
            moment = f"ended in {steps}" if step.terminated else f"cut off at {steps}"
        parts.append(moment + _mishap(run, grid, step))
    for name, value in run.rates.items():
        parts.append(f"{SYMBOLS[name]} {'1/N' if math.isnan(value) else number(value, 3)}")
    return " · ".join([*parts, f"{counted(run.step_count, 'step')} in all"])


def describe_race(runs: list[Run], same_experience: bool) -> str:
    if same_experience:
        return f"{describe_run(runs[0])} · the first agent acts for all"
    episodes = [run.last_step.episode + 1 if run.last_step else 0 for run in runs]
    span = " to ".join(map(str, sorted({min(episodes), max(episodes)})))
    steps = counted(sum(run.step_count for run in runs), "step")
    return f"Episode {span} of {runs[0].settings.episodes} · {steps} in all, by {len(runs)} agents"


def describe_sweep(planner: Planner, sweep: Sweep, finished: bool) -> str:
    parts = [f"Sweep {sweep.number}"]
    if isinstance(planner, PolicyIteration) and sweep.number:
        verb = "changed" if sweep.hasty else "improved"
        parts.append(f"policy {verb} {counted(sweep.improvements, 'time')}")
        if planner.exact_evaluation:
            parts.append("evaluated exactly" if sweep.exact else "no exact values, so swept")
    if sweep.number:
        parts.append(f"largest change {number(sweep.change, 3)}")
    if finished:
        parts.append("settled" if sweep.converged else "stopped before it settled")
    return " · ".join(parts)
