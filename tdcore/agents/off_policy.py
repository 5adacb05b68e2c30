"""Off-policy Monte Carlo, by importance sampling (Sutton & Barto, sections 5.5 to 5.7).

With α = 1/N these are the book's averages. With any other α, older returns fade, and so do the
ratios that a weighted average is divided by.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.agents.base import ControlAgent, step_size
from tdcore.agents.monte_carlo import Diary, WholeEpisodes, is_used, note_visit
from tdcore.agents.prediction import PredictionAgent, chances_in, follow_policy
from tdcore.backend.marks import compilable
from tdcore.learner import Learner, Q, Step, V, backup, move_value, note, update_table
from tdcore.policies import chance_when_chosen, probability, random_action
from tdcore.schedules import Constant, InverseCount
from tdcore.settings import Choice, Number
from tdcore.worlds import World

WEIGHTED, ORDINARY = range(2)
VANISHED = 1e-290  # a smaller ratio counts as 0, as 1 / C would overflow


class ImportanceSampling(WholeEpisodes):
    alpha = step_size(InverseCount())
    sampling = Choice(
        "weighted",
        options={"weighted": "Weighted", "ordinary": "Ordinary"},
        label="Importance sampling",
        doc="Divide the sum of ρ G by the sum of the ratios ρ, or by the number of returns.",
    )

    @property
    def needs_own_behaviour(self) -> bool:
        return True

    def new_memory(self, world: World, horizon: int) -> Diary:
        diary = super().new_memory(world, horizon)
        first = 0.0 if self.averages else 1.0  # a sum of ratios, or their mean
        return diary._replace(weights=np.full((world.states, world.actions), first))


@compilable
def times_ratio(learner: Learner, ratio: float, visit: Any, chance: float) -> float:
    """ρ ← ρ π(A|S) / b(A|S). Only an action that was chosen by hand can have had no chance."""
    note(learner, "later_ratio", ratio)
    note(learner, "ratio", visit.state, visit.action, chance, visit.chance)
    ratio = ratio * chance / visit.chance if visit.chance else 0.0
    return ratio if ratio > VANISHED else 0.0


@compilable
def weigh_in(
    learner: Learner, table: int, state: int, action: int, total: float, ratio: float
) -> None:
    """Ordinary: value ← value + [ρ G − value] / N

    Weighted: C ← C + ρ, and value ← value + ρ [G − value] / C
    """
    weights = learner.memory.weights
    if learner.settings.sampling == ORDINARY:
        note(learner, "scaled", total, ratio)
        update_table(learner, table, state, action, ratio * total, 1.0)
    elif len(learner.counts):
        weights[state, action] += ratio
        note(learner, "weights", weights[state, action])
        move_value(learner, table, state, action, total, 1 / weights[state, action], ratio)
    else:  # α ρ alone could pass 1, and overshoot
        alpha = learner.now.alpha
        mean = weights[state, action] = (1 - alpha) * weights[state, action] + alpha * ratio
        note(learner, "mean_ratio", alpha, mean)
        move_value(learner, table, state, action, total, alpha / mean, ratio)


@compilable
def is_spent(learner: Learner, ratio: float) -> bool:
    """Earlier steps have a ratio of 0 too, and only an ordinary average counts those."""
    return bool(ratio == 0 and learner.settings.sampling == WEIGHTED)


class OffPolicyMonteCarlo(ImportanceSampling, ControlAgent):
    """Learns the greedy policy's Q from the returns of an exploring one (section 5.7)."""

    title = "Off-policy Monte Carlo"
    greedy_target = True
    epsilon = ControlAgent.declared()["epsilon"].with_default(Constant(0.1))
    first_visit = WholeEpisodes.declared()["first_visit"].with_default(False)

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """For t = T−1 … 0: G ← γ G + Rₜ₊₁; update Q(Sₜ, Aₜ); then take Aₜ into ρ."""
        latest = note_visit(learner, step, step.action)
        latest.chance = chance_when_chosen(learner, step, step.state, step.action)
        if not (step.terminated or step.truncated):
            return
        total, ratio = 0.0, 1.0
        note(learner, "later_ratio", ratio)
        for t in range(learner.clock.length, -1, -1):
            visit = learner.memory.visits[t]
            note(learner, "later_return", t, total)
            total = backup(learner, visit.reward, total)
            if is_used(learner, visit):
                weigh_in(learner, Q, visit.state, visit.action, total, ratio)
            greedy_chance = probability(learner, visit.state, visit.action, 0.0)
            ratio = times_ratio(learner, ratio, visit, greedy_chance)
            if is_spent(learner, ratio):
                break


class OffPolicyMonteCarloPrediction(ImportanceSampling, PredictionAgent):
    """Learns a fixed policy's V while it follows another, by default the random one (5.5, 5.6)."""

    title = "Off-policy Monte Carlo prediction"
    why_no_update = (
        "it waits until the episode stops, and skips any return that the evaluated policy "
        "could not have had"
    )
    policy = PredictionAgent.declared()["policy"].with_default("example")
    behaviour_epsilon = Number(
        1.0,
        bounds=(0, 1),
        step=0.01,
        label="Behaviour ε",
        doc="The chance of acting at random instead of by the policy that is being evaluated.",
    )

    @property
    def fixed_behaviour(self) -> Any:
        if self.behaviour_epsilon == 1 or self.policy == "random":
            return "random"
        return self.policy, self.behaviour_epsilon

    def behaviour(
        self, policy: NDArray[np.float64], offered: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        epsilon: float = self.behaviour_epsilon
        return epsilon * offered / offered.sum(axis=-1, keepdims=True) + (1 - epsilon) * policy

    @staticmethod
    def choose(learner: Learner, state: int) -> int:
        explores = learner.random.random() < learner.settings.behaviour_epsilon
        note(learner, "coin", explores)
        return random_action(learner, state) if explores else follow_policy(learner, state)

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """For t = T−1 … 0: G ← γ G + Rₜ₊₁; take Aₜ into ρ; then update V(Sₜ)."""
        latest, epsilon = note_visit(learner, step, 0), learner.settings.behaviour_epsilon
        chance = chances_in(learner, step.state)[step.action]
        latest.chance = epsilon / learner.action_counts[step.state] + (1 - epsilon) * chance
        if not (step.terminated or step.truncated):
            return
        total, ratio = 0.0, 1.0
        for t in range(learner.clock.length, -1, -1):
            visit = learner.memory.visits[t]
            ratio = times_ratio(learner, ratio, visit, learner.policy[visit.state, visit.action])
            if is_spent(learner, ratio):
                break
            note(learner, "later_return", t, total)
            total = backup(learner, visit.reward, total)
            if is_used(learner, visit):
                weigh_in(learner, V, visit.state, 0, total, ratio)
