"""Why an agent's values may not be heading for the exact answer that is set beside them."""

import numpy as np

from tdcore.agents import Agent, DynaQPlus, NStepSarsa, QSigma
from tdcore.agents.bandits import BanditAgent
from tdcore.agents.monte_carlo import WholeEpisodes
from tdcore.agents.off_policy import ImportanceSampling
from tdcore.backend.authorship import is_built_in
from tdcore.exact.endings import resting_actions
from tdcore.exact.model import Mask, Model
from tdcore.exact.solver import Solution, cut_off_chance
from tdcore.learner import ON_POLICY
from tdcore.policies import best_values
from tdcore.worlds import Table, World

NEGLIGIBLE = 1e-3  # a share of episodes


def learns_nothing(agent: Agent) -> bool:
    alpha = agent.schedules()["alpha"]
    return bool(alpha(0) == 0 == alpha.limit)


def weighs_by_ratios(agent: Agent) -> bool:
    """Whether it uses importance sampling."""
    if isinstance(agent, QSigma):
        return agent.target != ON_POLICY and agent.sigma > 0 and agent.n > 1
    return isinstance(agent, ImportanceSampling) or (
        isinstance(agent, NStepSarsa) and agent.target != ON_POLICY
    )


def about_agent(agent: Agent) -> str:
    """The reason, if the agent alone gives one."""
    if agent.has_own_policy or not is_built_in(type(agent).learn):
        return "what an agent of your own heads for is unknown"
    if learns_nothing(agent):
        return "this agent learns nothing"
    if isinstance(agent, DynaQPlus) and agent.kappa and agent.planning_steps:
        return "this agent's values include its bonus for exploring"
    if "ucb" in agent.schedules() and weighs_by_ratios(agent):
        return "importance sampling needs every action to have a chance, and UCB gives most none"
    _, *exploration = agent.schedules().values()
    if agent.target not in (ON_POLICY, 0) and exploration and exploration[0].limit == 0:
        return "this agent stops trying the actions that its target policy takes"
    return ""


def about_bandits(agent: Agent, world: World, gamma: float, live: Mask) -> str:
    outcomes = world.table.outcomes
    if (
        isinstance(agent, BanditAgent)
        and gamma
        and not outcomes.terminated[live[outcomes.state]].all()
    ):
        return "a bandit method sees only each step's own reward, and here more steps follow"
    if world.drifts:
        return "the true values drift, so an agent can at best keep near them"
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


def about_free_loops(
    agent: Agent, world: World, model: Model, optimal: Solution, live: Mask
) -> str:
    """For γ = 1."""
    if agent.target == 0 and not isinstance(agent, WholeEpisodes):
        highest = best_values(agent.initial_values(world), model.offered) + agent.initial_noise
        too_high = live & (highest > optimal.v)
        if resting_actions(model, model.offered & too_high[:, None]).any():
            return "at γ = 1, a loop that pays nothing keeps a high initial value for ever"
    return ""


def _has_chance(table: Table, live: Mask) -> bool:
    outcomes = table.outcomes
    leads_to = np.where(outcomes.terminated, -1, outcomes.next_state)
    same_pair = (np.diff(outcomes.state) == 0) & (np.diff(outcomes.action) == 0)
    varies = outcomes.noise != 0
    varies[1:] |= same_pair & ((np.diff(outcomes.reward) != 0) | (np.diff(leads_to) != 0))
    return bool(varies[live[outcomes.state]].any())
