"""The words of the status line."""

import math

from tdcore import Run, Step
from tdcore.explaining.calculation import number
from tdcore.planning import Planner, PolicyIteration, Sweep
from tdlab.plots.words import counted

SYMBOLS = {"alpha": "α", "epsilon": "ε", "temperature": "τ", "ucb": "c"}
COUNTED = {"alpha": "1/N", "epsilon": "by state"}  # rates that have no one value


def _mishap(run: Run, step: Step) -> str:
    world = run.current_world
    if (grid := world.grid) is None:
        return ""
    if grid.slipped(step.state, step.action, step.next_state):
        return f" (meant {world.action_name(step.state, step.action)}, slipped)"
    return " (fell)" if grid.fell(step.state, step.reward, step.next_state) else ""


def _moment(run: Run, step: Step) -> str:
    world, steps = run.current_world, counted(run.episode_length, "step")
    if world.scene.kind == "bars":
        return f"{world.action_name(step.state, step.action)} paid {number(step.reward, 3)}"
    moment = f"step {run.episode_length}"
    if step.terminated or step.truncated:
        moment = f"ended in {steps}" if step.terminated else f"cut off at {steps}"
    return moment + _mishap(run, step)


def shown_rates(run: Run) -> dict[str, float]:
    """Batch updating has no step size to speak of, and a softmax of preferences no temperature."""
    agent = run.agent
    idle = agent.declared().keys() - agent.relevant() | (
        set() if agent.learns_q else {"temperature"}
    )
    return {name: value for name, value in run.rates.items() if name not in idle}


def describe_run(run: Run) -> str:
    step = run.last_step
    parts = [f"Episode {step.episode + 1 if step else 0} of {run.settings.episodes}"]
    if step:
        parts.append(_moment(run, step))
    for name, value in shown_rates(run).items():
        parts.append(f"{SYMBOLS[name]} {COUNTED[name] if math.isnan(value) else number(value, 3)}")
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
