"""Why an agent's values may not be heading for the exact answer that is set beside them."""

import numpy as np

from tdcore.agents import Agent, DynaQPlus
from tdcore.agents.monte_carlo import WholeEpisodes
from tdcore.backend.authorship import is_built_in
from tdcore.exact.endings import resting_actions
from tdcore.exact.model import Mask, Model
from tdcore.exact.solver import Solution, cut_off_chance
from tdcore.learner import ON_POLICY
from tdcore.worlds import Table

NEGLIGIBLE = 1e-3  # a share of episodes


def learns_nothing(agent: Agent) -> bool:
    alpha = agent.schedules()["alpha"]
    return bool(alpha(0) == 0 == alpha.limit)


def about_agent(agent: Agent) -> str:
    """The reason, if the agent alone gives one."""
    if agent.has_own_policy or not is_built_in(type(agent).learn):
        return "what an agent of your own heads for is unknown"
    if learns_nothing(agent):
        return "this agent learns nothing"
    if isinstance(agent, DynaQPlus) and agent.kappa and agent.planning_steps:
        return "this agent's values include its bonus for exploring"
    _, *exploration = agent.schedules().values()
    if agent.target not in (ON_POLICY, 0) and exploration and exploration[0].limit == 0:
        return "this agent stops trying the actions that its target policy takes"
    return ""


def about_chance(agent: Agent, table: Table, live: Mask) -> str:
    if getattr(agent, "planning_steps", 0) and _has_chance(table, live):
        return "this agent's model keeps only the last outcome, and this world has chance in it"
    return ""


def about_horizon(agent: Agent, model: Model, solution: Solution, horizon: int) -> str:
    policy = solution.probabilities
    if isinstance(agent, WholeEpisodes) and cut_off_chance(model, policy, horizon) > NEGLIGIBLE:
        return "the horizon cuts episodes off, and Monte Carlo sees no reward beyond it"
    if model.steps_from(model.start > 0, model.offered)[model.reachable(policy)].max() >= horizon:
        return "the horizon keeps the agent from states that this policy goes on to"
    return ""


def about_free_loops(agent: Agent, model: Model, optimal: Solution, live: Mask) -> str:
    """For γ = 1."""
    if agent.target == 0 and not isinstance(agent, WholeEpisodes):
        too_high = live & (agent.initial_q + agent.initial_noise > optimal.v)
        if resting_actions(model, model.offered & too_high[:, None]).any():
            return "at γ = 1, a loop that pays nothing keeps a high initial value for ever"
    return ""


def _has_chance(table: Table, live: Mask) -> bool:
    possible = (table.probability > 0) & (table.offered & live[:, None])[..., None]
    likeliest = table.probability.argmax(axis=2)[..., None]
    varies = table.reward_noise != 0
    for part in (table.reward, table.terminated, np.where(table.terminated, 0, table.next_state)):
        varies = varies | (part != np.take_along_axis(part, likeliest, axis=2))
    return bool((possible & varies).any())
