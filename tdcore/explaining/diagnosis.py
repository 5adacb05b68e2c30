"""Why a run is not learning, in sentences, from facts that the engine has."""

import contextlib

import numpy as np

from tdcore.exact.precision import NoExactAnswer, UnboundedValues
from tdcore.explaining.caveats import learns_nothing, weighs_by_ratios
from tdcore.explaining.loitering import loitering_is_better, winning_actions
from tdcore.explaining.truth import Truth
from tdcore.runs.run import Run
from tdcore.worlds import World

PATIENCE = 25  # episodes without a success before that is worth a remark
LOST_AFTER = 100  # and so many since the last one
DIVERGED = (
    "The values have diverged, past a million times the largest reward, so the run has stopped. "
)
UNREACHABLE = "The goal is unreachable: no sequence of moves leads there from the start."
TOO_FAR = "so no episode can reach it."
LOITERING = (
    "The best policy never ends the episode: loitering pays more than the goal does. "
    "An agent that avoids the goal here has learned correctly."
)


def has_goal(world: World) -> bool:
    if not world.knows_success:
        return False
    if not world.dynamics.solvable:  # it may report successes without naming their states
        return world.grid is None or bool(world.goals.any())
    return bool(world.goals.any() and world.table.outcomes.terminated.any())


def steps_to_goal(truth: Truth) -> float:
    """The fewest steps from a start to a success, with all the luck; inf if there is no way."""
    steps = truth.model.steps_from(truth.model.start > 0, truth.model.offered)
    return float(steps[winning_actions(truth).any(axis=1)].min(initial=np.inf)) + 1


def explain_refusal(refusal: NoExactAnswer, truth: Truth) -> str:
    if not isinstance(refusal, UnboundedValues):
        return f"There is no exact answer, as {refusal}"
    loiters = refusal.loitering_pays and truth.policy is None and truth.model.ending.any()
    cause = "loitering pays for ever" if loiters else "an episode can go on for ever"
    return f"At γ = 1 the true values are unbounded, because {cause}. Lower γ to bound them."


def world_problems(truth: Truth) -> list[str]:
    """What stands in any agent's way."""
    problems = []
    if not truth.world.dynamics.solvable:
        return []
    if has_goal(truth.world):
        distance = steps_to_goal(truth)
        if distance == np.inf:
            problems.append(UNREACHABLE)
        elif truth.horizon is not None and distance > truth.horizon and not truth.starts_anywhere:
            problems.append(
                f"The goal is {distance:.0f} steps away, further than the horizon of "
                f"{truth.horizon}, {TOO_FAR}"
            )
        elif truth.policy is None:
            with contextlib.suppress(NoExactAnswer):
                problems += [LOITERING] if loitering_is_better(truth) else []
    if truth.refusal is not None:
        problems.append(explain_refusal(truth.refusal, truth))
    return problems


def run_problems(run: Run) -> list[str]:
    """What has gone wrong in this run so far. It is cheap enough to ask for every frame."""
    if run.diverged:
        lower = "n or α" if "n" in run.agent.declared() else "α"
        cause = f"Importance ratios multiply: lower {lower}, or bring the two policies closer."
        return [DIVERGED + (cause if weighs_by_ratios(run.agent) else "Try a lower α or γ.")]
    if run.episode < PATIENCE or not has_goal(run.current_world):
        return []
    found, improves = run.successes, run.fixed_policy is None and not learns_nothing(run.agent)
    advice = " More exploration, a higher initial value or a longer horizon may help."
    if found == 0:
        never = "The goal has never been found, so its reward has taught nothing yet."
        return [never + (advice if improves else "")]
    if improves and not run.history["success"][-LOST_AFTER:].any():
        times = "once" if found == 1 else f"{found:,} times"
        return [f"The goal was found {times}, but not in the last {LOST_AFTER} episodes.{advice}"]
    return []


def combine(about_world: list[str], run: Run) -> list[str]:
    """Some faults in the world already explain why the goal is not being reached."""
    explained = any(each.endswith((UNREACHABLE, TOO_FAR, LOITERING)) for each in about_world)
    return about_world if explained and not run.diverged else about_world + run_problems(run)


def diagnose(run: Run) -> list[str]:
    """The reasons that the run is not learning what one might expect. Often there are none."""
    return combine(world_problems(Truth.of(run)), run)
