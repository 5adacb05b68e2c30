"""Worlds small enough to work out by hand, random ones, and users' agents."""

from types import SimpleNamespace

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


def padded(table):
    """Its outcomes as arrays of (states, actions, outcomes), padded with chances of 0."""
    given = table.outcomes
    places = np.arange(len(given.state)) - table.firsts[given.state * table.actions + given.action]
    dense = SimpleNamespace(**vars(table))
    for name, column in given._asdict().items():
        array = np.zeros((table.states, table.actions, places.max() + 1), column.dtype)
        array[given.state, given.action, places] = column
        setattr(dense, name, array)
    return dense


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


def random_world(seed, states=6, actions=4, noise=0.3, gaps=False):
    """Stochastic, with several starts, uneven action counts and some terminal transitions.

    With `gaps`, a state's actions are any of the world's, and not just the first few.
    """
    random = np.random.default_rng(seed)
    shape = (states, actions, 3)
    terminated = random.random(shape) < 0.12
    terminated[0, 0, 0] = True
    probability = random.dirichlet(np.ones(3), shape[:2])
    next_state, reward = random.integers(states, size=shape), random.normal(size=shape)
    start = random.dirichlet(np.ones(states))
    offered = np.arange(actions) < random.integers(2, actions + 1, states)[:, None]
    noisy = noise * (random.random(shape) < 0.3)
    if gaps:
        offered[1:] = random.permuted(offered[1:], axis=1)
    parts = probability, next_state, reward, terminated, start
    table = Table(*parts, offered=offered, reward_noise=noisy)
    return TabularWorld(table, goals=range(states))
