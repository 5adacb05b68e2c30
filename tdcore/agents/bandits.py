"""Bandit methods (Sutton & Barto, chapter 2). They learn from each reward, and never look ahead.

In a world with several states, each state is a bandit of its own (section 2.9).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.agents.base import Agent, ControlAgent, step_size
from tdcore.backend.marks import compilable
from tdcore.learner import Learner, Q, Step, note, update, write
from tdcore.policies import actions_of, find_best
from tdcore.schedules import Constant, InverseCount, Rate, Schedule
from tdcore.settings import Switch
from tdcore.worlds import World


class BanditAgent(Agent):
    chapter = 2


class ActionValues(BanditAgent, ControlAgent):
    """Estimates each action's reward (sections 2.4 to 2.7). By default it averages them."""

    title = "Action values"
    target_formula = "R"
    alpha = step_size(InverseCount())
    epsilon = ControlAgent.declared()["epsilon"].with_default(Constant(0.1))

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """Q(A) ← Q(A) + α [R − Q(A)]"""
        note(learner, "reward_alone", step.reward)
        update(learner, step.state, step.action, step.reward)


class Averages(NamedTuple):
    reward: NDArray[np.float64]  # R̄, by state
    steps: NDArray[np.int64]
    chances: NDArray[np.float64]  # room for one state's π, which must not change as H does


@compilable
def average_reward(learner: Learner, step: Step) -> float:
    """R̄, with this step's reward in it."""
    average, count, _ = learner.memory
    count[step.state] += 1
    average[step.state] += (step.reward - average[step.state]) / count[step.state]
    return float(average[step.state])


@compilable
def softmax_of_preferences(learner: Learner, state: int) -> NDArray[np.float64]:
    """π(a) = exp H(a) / Σ exp H"""
    chances: NDArray[np.float64] = learner.memory.chances
    highest, total = find_best(learner, learner.q, state)[0], 0.0
    for action in actions_of(learner, state):
        chances[action] = math.exp(learner.q[state, action] - highest)
        total += chances[action]
    for action in actions_of(learner, state):
        chances[action] /= total
    return chances


class GradientBandit(BanditAgent):
    """Learns preferences H, and acts by their softmax (section 2.8). `run.q` holds H."""

    title = "Gradient bandit"
    learns_q = False

    alpha = Rate(
        Constant(0.1),
        most=16,
        label="Step size α",
        doc="How far each reward moves the preferences.",
    )
    baseline = Switch(
        True,
        label="Baseline",
        doc="Compare each reward with the average so far, rather than with 0.",
    )

    def schedules(self) -> dict[str, Schedule]:
        return {"alpha": self.alpha, "temperature": Constant(1)}

    def relevant(self) -> list[str]:
        """Only differences between preferences matter, so a level start is never worth setting."""
        level = [] if isinstance(self.initial_q, tuple) else ["initial_q"]
        return [name for name in super().relevant() if name not in level]

    def new_memory(self, world: World, horizon: int) -> Averages:
        states = world.states
        return Averages(np.zeros(states), np.zeros(states, np.int64), np.zeros(world.actions))

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """For every action, H(a) ← H(a) + α (R − R̄) (1[a = A] − π(a))"""
        baseline = average_reward(learner, step) if learner.settings.baseline else 0.0
        alpha, error = learner.now.alpha, step.reward - baseline
        chances = softmax_of_preferences(learner, step.state)
        for action in actions_of(learner, step.state):
            slope = (1.0 if action == step.action else 0.0) - chances[action]
            note(learner, "step", step.reward, error, alpha, slope)
            note(learner, "gradient", baseline, chances[action], action == step.action)
            old = learner.q[step.state, action]
            write(learner, Q, step.state, action, old + alpha * slope * error)
