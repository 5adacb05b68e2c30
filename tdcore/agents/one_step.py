"""One-step temporal-difference learning (Sutton & Barto, chapter 6).

A target drops the next value only when the step terminated. An episode that is merely cut off at
the horizon had a future, so its last update still bootstraps.
"""

import numpy as np
from numpy.typing import NDArray

from tdcore.agents.base import ControlAgent, StateValueAgent
from tdcore.agents.prediction import PredictionAgent
from tdcore.backend.marks import compilable
from tdcore.learner import (
    ON_POLICY,
    Q1,
    Q2,
    Learner,
    Q,
    Step,
    backup,
    next_v,
    note,
    q_value,
    update,
    update_table,
    update_v,
    write,
)
from tdcore.policies import best_value, draw_action, expected_value, greedy_action
from tdcore.worlds import World

TD_TARGET = r"R + \gamma\, V(S')"
GREEDY_TARGET = r"R + \gamma \max_a Q(S', a)"


@compilable
def td_zero(learner: Learner, step: Step) -> None:
    """V(S) ← V(S) + α [R + γ V(S′) − V(S)], which learns the behaviour policy's value."""
    update_v(learner, step.state, backup(learner, step.reward, next_v(learner, step)))


@compilable
def greedy_target(learner: Learner, reward: float, next_state: int, terminated: bool) -> float:
    """R + γ maxₐ Q(S′, a)"""
    return backup(learner, reward, 0.0 if terminated else best_value(learner, next_state))


@compilable
def expected_target(learner: Learner, step: Step) -> float:
    """R + γ Σₐ π(a|S′) Q(S′, a)"""
    future = 0.0
    if not step.terminated:
        future = expected_value(learner, step.next_state, learner.target_epsilon)
        note(learner, "average", step.next_state, learner.target_epsilon, future)
    return backup(learner, step.reward, future)


class TDPrediction(PredictionAgent):
    """Learns a fixed policy's V from each step (section 6.1)."""

    title = "TD(0) prediction"
    v_target_formula = TD_TARGET
    learn = staticmethod(td_zero)


class Sarsa(StateValueAgent):
    """Learns the value of the policy it follows, exploration included (section 6.4).

    Off-policy, A′ in the target is a separate draw from the target policy, with no weighting.
    """

    title = "SARSA"
    target_formula, v_target_formula = r"R + \gamma\, Q(S', A')", TD_TARGET
    chooses_before_update = True

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """Q(S, A) ← Q(S, A) + α [R + γ Q(S′, A′) − Q(S, A)]"""
        future = 0.0
        if not step.terminated:
            next_action = step.next_action
            if learner.target_epsilon != ON_POLICY:
                next_action = draw_action(learner, step.next_state, learner.target_epsilon)
                note(learner, "drawn")
            future = q_value(learner, step.next_state, next_action)
        update(learner, step.state, step.action, backup(learner, step.reward, future))
        if learner.learns_v:
            td_zero(learner, step)


class QLearning(ControlAgent):
    """Learns the value of the greedy policy while it explores (section 6.5)."""

    title = "Q-learning"
    target_formula = GREEDY_TARGET
    greedy_target = True

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """Q(S, A) ← Q(S, A) + α [R + γ maxₐ Q(S′, a) − Q(S, A)]"""
        target = greedy_target(learner, step.reward, step.next_state, step.terminated)
        update(learner, step.state, step.action, target)


class ExpectedSarsa(StateValueAgent):
    """Averages over the target policy's next action instead of drawing one (section 6.6)."""

    title = "Expected SARSA"
    target_formula = r"R + \gamma \sum_a \pi(a|S')\, Q(S', a)"
    v_target_formula = TD_TARGET

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """Q(S, A) ← Q(S, A) + α [R + γ Σₐ π(a|S′) Q(S′, a) − Q(S, A)]"""
        update(learner, step.state, step.action, expected_target(learner, step))
        if learner.learns_v:
            td_zero(learner, step)


class DoubleQLearning(ControlAgent):
    """One table picks the best next action and the other values it (section 6.7).

    Q is the mean of the two.
    """

    title = "Double Q-learning"
    target_formula = r"R + \gamma\, Q_\text{other}(S', \arg\max_a Q_\text{this}(S', a))"
    greedy_target = True

    def initial_tables(self, world: World, random: np.random.Generator) -> NDArray[np.float64]:
        return super().initial_tables(world, random).repeat(Q2 + 1, axis=0)

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """Q₁(S, A) ← Q₁(S, A) + α [R + γ Q₂(S′, argmaxₐ Q₁(S′, a)) − Q₁(S, A)], or the reverse."""
        tables, state, action = learner.tables, step.state, step.action
        heads = int(learner.random.random() < 0.5)
        this, other = Q1 + heads, Q2 - heads
        future = 0.0
        if not step.terminated:
            best = greedy_action(learner, tables[this], step.next_state)
            future = tables[other, step.next_state, best]
            note(learner, "second_opinion", this, other, step.next_state, best)
        update_table(learner, this, state, action, backup(learner, step.reward, future), 1.0)

        mean = (tables[Q1, state, action] + tables[Q2, state, action]) / 2
        note(learner, "mean", tables[Q1, state, action], tables[Q2, state, action])
        write(learner, Q, state, action, mean)
