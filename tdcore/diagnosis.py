"""Why a run is not learning, in sentences, from facts that the engine has."""

import numpy as np

from tdcore.run import Run
from tdcore.truth import Truth

PATIENCE = 25  # episodes without a success before that is worth a remark
DIVERGED = (
    "The values have diverged, past a million times the largest reward, so the run has stopped. "
)


def steps_to_goal(truth: Truth) -> float:
    """The fewest steps from a start to a success, with all the luck; inf if there is no way."""
    table, model = truth.world.table, truth.model
    succeeds = (table.probability > 0) & table.terminated & truth.world.goals[table.next_state]
    last_states = (succeeds.any(axis=2) & table.offered).any(axis=1)
    steps = model.steps_from(model.start > 0, model.offered)
    return float(steps[last_states].min(initial=np.inf)) + 1


def world_problems(truth: Truth) -> list[str]:
    """What stands in any agent's way."""
    problems, has_goal = [], bool(truth.world.goals.any())
    distance = steps_to_goal(truth)
    if has_goal and distance == np.inf:
        problems.append("The goal is unreachable: no sequence of moves leads there from the start.")
    elif has_goal and truth.horizon is not None and distance > truth.horizon:
        problems.append(
            f"The goal is {distance:.0f} steps away, further than the horizon of {truth.horizon}, "
            "so no episode can reach it."
        )

    if truth.solution is None:
        loiters = truth.policy is None and has_goal and distance < np.inf
        cause = "loitering pays for ever" if loiters else "an episode can go on for ever"
        problems.append(
            f"At γ = 1 the true values are unbounded, because {cause}. Lower γ to bound them."
        )
    elif truth.policy is None and has_goal and distance < np.inf:
        favoured = truth.solution.policy[:, None] == np.arange(truth.world.actions)
        if not truth.model.ending[favoured & truth.model.reachable(favoured)[:, None]].any():
            problems.append(
                "The best policy never ends the episode: loitering pays more than the goal does. "
                "An agent that avoids the goal here has learned correctly."
            )
    return problems


def run_problems(run: Run) -> list[str]:
    """What has gone wrong in this run so far."""
    if run.diverged:
        cause = "Importance ratios multiply: lower n or α, or bring the two policies closer."
        weighted = run.agent.v_follows_target and run.agent.target >= 0
        return [DIVERGED + (cause if weighted else "Try a lower α or γ.")]
    if run.world.goals.any() and run.successes == 0 and run.episode >= PATIENCE:
        return [
            "The goal has never been found, so its reward has taught nothing yet. "
            "More exploration, a higher initial value or a longer horizon may help."
        ]
    return []


def combine(about_world: list[str], run: Run) -> list[str]:
    """A fault in the world already explains why the goal has not been found."""
    return about_world if about_world and not run.diverged else about_world + run_problems(run)


def diagnose(run: Run) -> list[str]:
    """The reasons that the run is not learning what one might expect. Often there are none."""
    tabulated = run.world.dynamics.tabulated
    return combine(world_problems(Truth.of(run)) if tabulated else [], run)
