"""Worlds small enough to work out by hand, random ones, and users' agents."""

import numpy as np

from tdcore.agents import ControlAgent, QLearning, TDPrediction
from tdcore.learner import update
from tdcore.worlds import Table, TabularWorld


class OwnRule(ControlAgent):
    @staticmethod
    def learn(learner, step):
        update(learner, step.state, step.action, step.reward)


def _go_right(learner, state):
    return 2


class OwnChoice(QLearning):
    choose = staticmethod(_go_right)


class OwnPrediction(TDPrediction):
    choose = staticmethod(_go_right)


def deterministic(*states):
    """Each state is a list with one (next state, reward, terminated) for each action."""
    next_state, reward, terminated = np.moveaxis(np.array(states, float)[:, :, None], -1, 0)
    table = Table(1.0, next_state, reward, terminated, np.arange(len(states)) == 0)
    return TabularWorld(table, goals=range(len(states)))


def chain(*rewards):
    last = len(rewards) - 1
    return deterministic(*([(min(s + 1, last), r, s == last)] for s, r in enumerate(rewards)))


def bandit(*rewards):
    return deterministic([(0, reward, True) for reward in rewards])


def random_world(seed, states=6, actions=4, noise=0.3):
    """Stochastic, with several starts, uneven action counts and some terminal transitions."""
    random = np.random.default_rng(seed)
    shape = (states, actions, 3)
    terminated = random.random(shape) < 0.12
    terminated[0, 0, 0] = True
    table = Table(
        probability=random.dirichlet(np.ones(3), shape[:2]),
        next_state=random.integers(states, size=shape),
        reward=random.normal(size=shape),
        terminated=terminated,
        start=random.dirichlet(np.ones(states)),
        action_counts=random.integers(2, actions + 1, states),
        reward_noise=noise * (random.random(shape) < 0.3),
    )
    return TabularWorld(table, goals=range(states))
