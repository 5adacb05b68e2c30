"""What a run's agent would do as things stand, found out without disturbing the run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.watchdog import watched
from tdcore.learner import ON_POLICY, detached
from tdcore.policies import epsilon_greedy_probabilities, softmax_probabilities, upper_bounds
from tdcore.runs.situation import Situation


def _latest_episode(now: Situation) -> int:
    return now.last_step.episode if now.last_step else 0


def rates(now: Situation) -> dict[str, float]:
    episode = _latest_episode(now)
    return {name: float(each(episode)) for name, each in now.agent.schedules().items()}


def bounds(now: Situation, states: Any) -> NDArray[np.float64]:
    learner = now.machine.learner
    found = upper_bounds(learner.q[states], learner.visits[states], rates(now)["ucb"])
    return np.where(now.world.offered[states], found, -np.inf)


def probabilities(now: Situation, states: Any, target: bool) -> NDArray[np.float64]:
    learner = now.machine.learner
    q, offered = learner.q[states], now.world.offered[states]
    if target and learner.target_epsilon != ON_POLICY:
        return epsilon_greedy_probabilities(q, offered, learner.target_epsilon)
    if now.agent.has_own_policy:
        raise ValueError(
            f"{now.agent.title} has a `choose` of its own, whose probabilities are not known: "
            "sample_actions draws from it"
        )
    if len(learner.policy):
        policy = learner.policy[states].copy()
        return policy if target else now.agent.behaviour(policy, offered)
    if learner.ucb:
        return epsilon_greedy_probabilities(bounds(now, states), offered, 0.0)
    if learner.n0:
        visits = learner.visits[states].sum(axis=-1, keepdims=True)
        return epsilon_greedy_probabilities(q, offered, learner.n0 / (learner.n0 + visits))
    if learner.softmax:
        return softmax_probabilities(q, offered, rates(now)["temperature"])
    return epsilon_greedy_probabilities(q, offered, rates(now)["epsilon"])


def samples(now: Situation, state: int, count: int, seed: Any) -> list[int]:
    learner = detached(now.machine.learner)._replace(random=np.random.default_rng(seed))
    learner.now.alpha, learner.now.exploration = now.agent.rates(_latest_episode(now))
    choose = type(now.agent).choose
    return [int(watched(lambda: choose(learner, state))) for _ in range(count)]
