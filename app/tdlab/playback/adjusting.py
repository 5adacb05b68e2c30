"""What a changed setting means for the run under way."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tdcore import Experiment
from tdcore.agents import Agent
from tdcore.exact.solver import policy_table
from tdcore.runs.run import check_change
from tdcore.settings import Settings
from tdcore.worlds import World
from tdlab import limits

MISFIT = "your table of {} is for other states or actions, so {} first"
MISFITS = {
    "policy": MISFIT.format("a policy", "choose a named policy"),
    "initial_q": MISFIT.format("initial values", "turn it off"),
}


def misfits(agent: Any, world: World) -> list[str]:
    """The settings that are given as tables, which suit only worlds of the same shape."""
    checks = {
        "policy": lambda: policy_table(world, agent.policy),
        "initial_q": lambda: agent.initial_values(world),
    }
    found = []
    for name, attempt in checks.items():
        try:
            if isinstance(agent.values().get(name), tuple):
                attempt()
        except ValueError:
            found.append(name)
    return found


def check(experiment: Experiment) -> None:
    limits.check_experiment(experiment)
    world, planner = experiment.world, experiment.planner
    if planner and not world.dynamics.solvable:
        raise ValueError(f"{planner.title} needs a table, which {world.title} does not have")
    for agent in experiment.agents:
        if names := misfits(agent, world):
            raise ValueError(MISFITS[names[0]])


def carried(kind: type[Settings], values: Mapping[str, Any]) -> Any:
    """An agent of this kind, with those of the values that it accepts."""
    agent = kind()
    for name, value in values.items():
        with contextlib.suppress(ValueError):
            agent = agent.replace(**{name: value})
    return agent


def with_agents(experiment: Experiment, agents: list[Any]) -> Experiment:
    sharing = experiment.same_experience and len(agents) > 1
    sharing = sharing and all(isinstance(each, Agent) for each in agents)
    return replace(experiment, agent=agents[0], rivals=tuple(agents[1:]), same_experience=sharing)


def is_one_learner(experiment: Experiment) -> bool:
    """Only such a run can be changed on the way, or driven."""
    return isinstance(experiment.agent, Agent) and not experiment.rivals


def is_only_longer(old: Experiment, new: Experiment) -> bool:
    before, after = old.settings, new.settings
    episodes = after.episodes - before.episodes
    steps = (after.step_limit or 0) - (before.step_limit or 0)
    as_long = after.replace(episodes=before.episodes, step_limit=before.step_limit)
    return (
        min(episodes, steps) >= 0
        and (before.step_limit is None) == (after.step_limit is None)
        and replace(new, settings=as_long) == old
        and not old.planner
    )


def why_not_midway(old: Experiment, new: Experiment) -> str:
    """Why a run cannot go on with the new settings, if it cannot."""
    if type(new.agent) is not type(old.agent) or new.rivals:
        return "a run cannot change its agents once it has begun"
    if new.settings != old.settings:
        return "a run cannot change γ, its horizon, seed or length once it has begun"
    try:
        check_change(old.world, old.agents[0], new.world, new.agents[0])
    except ValueError as error:
        return str(error)
    return ""
