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

MISFIT = "your table of a policy is for other states or actions, so choose a named policy first"


def fits(agent: Settings, world: World) -> bool:
    """A policy that is given as a table suits only worlds with the same states and actions."""
    try:
        if isinstance(policy := agent.values().get("policy"), tuple):
            policy_table(world, policy)
    except ValueError:
        return False
    return True


def check(experiment: Experiment) -> None:
    limits.check_experiment(experiment)
    if not all(fits(agent, experiment.world) for agent in experiment.agents):
        raise ValueError(MISFIT)


def carried(kind: type[Settings], values: Mapping[str, Any]) -> Any:
    """An agent of this kind, with those of the values that it accepts."""
    agent = kind()
    for name, value in values.items():
        with contextlib.suppress(ValueError):
            agent = agent.replace(**{name: value})
    return agent


def with_agents(experiment: Experiment, agents: list[Any]) -> Experiment:
    sharing = experiment.same_experience and len(agents) > 1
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
        and isinstance(old.agent, Agent)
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
