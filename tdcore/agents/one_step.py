"""One-step temporal-difference control (Sutton & Barto, chapter 6).

A target drops the next value only when the step terminated. An episode that is merely cut off at
the horizon had a future, so its last update still bootstraps.
"""

from tdcore.agents.base import ControlAgent
from tdcore.learner import Learner, Step, update
from tdcore.policies import best_value


class Sarsa(ControlAgent):
    """Learns the value of the policy it follows, exploration included (section 6.4)."""

    title = "SARSA"
    chooses_before_update = True

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """Q(S, A) ← Q(S, A) + α [R + γ Q(S′, A′) − Q(S, A)]"""
        target = step.reward
        if not step.terminated:
            target += learner.gamma * learner.q[step.next_state, step.next_action]
        update(learner, step.state, step.action, target)


class QLearning(ControlAgent):
    """Learns the value of the greedy policy while it explores (section 6.5)."""

    title = "Q-learning"

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """Q(S, A) ← Q(S, A) + α [R + γ maxₐ Q(S′, a) − Q(S, A)]"""
        target = step.reward
        if not step.terminated:
            target += learner.gamma * best_value(learner, step.next_state)
        update(learner, step.state, step.action, target)
