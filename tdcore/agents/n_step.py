"""n-step methods (Sutton & Barto, chapter 7). n counts rewards, so n = 1 is the one-step method.

When an episode stops, every update still pending is made with the rewards that there are. It
bootstraps unless the episode terminated.
"""

from typing import Any

from tdcore.agents.base import PAGE_N, Agent, StateValueAgent, TwoPolicyAgent
from tdcore.agents.containers import at_time, new_ring
from tdcore.agents.one_step import expected_target
from tdcore.agents.prediction import PredictionAgent
from tdcore.backend.marks import compilable
from tdcore.learner import (
    ON_POLICY,
    Learner,
    Q,
    Step,
    V,
    next_v,
    note,
    q_value,
    update,
    update_table,
)
from tdcore.policies import chance_when_chosen, expected_value, probability
from tdcore.settings import Integer, Number
from tdcore.worlds import World

# Sₜ, Aₜ, the Rₜ that came before them, and b(Aₜ|Sₜ) as it was when Aₜ was chosen.
MOMENT = [("state", int), ("action", int), ("reward", float), ("chance", float)]
REWARDS = r"R_{\tau+1} + \dots + \gamma^{n-1} R_{\tau+n}"


class NStep(Agent):
    chapter = 7
    v_target_formula = REWARDS + r" + \gamma^n V(S_{\tau+n})"
    why_no_update = "it waits until it has n rewards, or the episode stops"

    n = Integer(
        4,
        bounds=(1, 10_000),
        softbounds=(1, 64),
        step=1,
        page_limit=PAGE_N,
        label="Steps n",
        doc="How many rewards a target adds up before it turns to a learned value.",
    )

    def new_memory(self, world: World, horizon: int) -> Any:
        return new_ring(MOMENT, self.n + 1)


@compilable
def at(learner: Learner, t: int) -> Any:
    """The moment at time t, which is one of the last n + 1."""
    return at_time(learner.memory, t)


@compilable
def remember(learner: Learner, step: Step) -> int:
    """Store the step, and give the time at its end."""
    t = int(learner.clock.length)
    before, after = at(learner, t), at(learner, t + 1)
    before.state, before.action = step.state, step.action
    after.state, after.action, after.reward = step.next_state, step.next_action, step.reward
    return t + 1


@compilable
def remember_chances(learner: Learner, step: Step, end: int) -> None:
    """Store b of the actions that were chosen for this step, before any update changes it."""
    if learner.target_epsilon != ON_POLICY:
        for t in range(0 if end == 1 else end, end if step.terminated else end + 1):
            then = at(learner, t)
            then.chance = chance_when_chosen(learner, step, then.state, then.action)


@compilable
def due(learner: Learner, step: Step, end: int) -> range:
    """The times τ whose values are updated now."""
    tau = end - learner.settings.n
    return range(max(tau, 0), end if step.terminated or step.truncated else tau + 1)


@compilable
def n_step_return(learner: Learner, tau: int, end: int, bootstrap: float) -> float:
    """G = R(τ+1) + γ R(τ+2) + … + γ^(end−τ) · bootstrap"""
    total = bootstrap
    note(learner, "future", bootstrap)
    for t in range(end, tau, -1):
        note(learner, "reward", at(learner, t).reward)
        total = at(learner, t).reward + learner.gamma * total
    return total


@compilable
def importance_ratio(learner: Learner, first: int, last: int) -> float:
    """ρ = Π π(Aₜ|Sₜ) / b(Aₜ|Sₜ) for t = first … last, with π as it is now."""
    ratio = 1.0
    if learner.target_epsilon != ON_POLICY:
        for t in range(first, last + 1):
            then = at(learner, t)
            chance = probability(learner, then.state, then.action, learner.target_epsilon)
            note(learner, "ratio", then.state, then.action, chance, then.chance)
            # Only an action that was chosen by hand can have had no chance.
            ratio = ratio * chance / then.chance if then.chance else 0.0
    return ratio


@compilable
def update_state_value(learner: Learner, step: Step, tau: int, end: int) -> None:
    """V(Sτ) ← V(Sτ) + α ρ [G − V(Sτ)], where ρ covers the actions that earned the rewards."""
    target = n_step_return(learner, tau, end, next_v(learner, step))
    ratio = importance_ratio(learner, tau, end - 1)
    update_table(learner, V, at(learner, tau).state, 0, target, ratio)


class NStepTD(NStep, PredictionAgent):
    """Learns a fixed policy's V from n-step returns (section 7.1)."""

    title = "n-step TD prediction"

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        end = remember(learner, step)
        for tau in due(learner, step, end):
            update_state_value(learner, step, tau, end)


class NStepSarsa(NStep, StateValueAgent):
    """n-step SARSA (section 7.2), with importance sampling when off-policy (section 7.3)."""

    title = "n-step SARSA"
    target_formula = REWARDS + r" + \gamma^n Q(S_{\tau+n}, A_{\tau+n})"
    chooses_before_update = True

    @property
    def v_follows_target(self) -> bool:
        return True

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """Q(Sτ, Aτ) ← Q(Sτ, Aτ) + α ρ [G − Q(Sτ, Aτ)]

        ρ leaves out Aτ, which is given, and takes in the action that G bootstraps from.
        """
        end = remember(learner, step)
        last_action = end - 1 if step.terminated else end
        remember_chances(learner, step, end)
        for tau in due(learner, step, end):
            if learner.learns_v:
                update_state_value(learner, step, tau, end)
            future = 0.0 if step.terminated else q_value(learner, step.next_state, step.next_action)
            target = n_step_return(learner, tau, end, future)
            ratio = importance_ratio(learner, tau + 1, last_action)
            update_table(learner, Q, at(learner, tau).state, at(learner, tau).action, target, ratio)


@compilable
def blend(learner: Learner, then: Any, chance: float, sigma: float) -> float:
    """w = σ ρ + (1 − σ) π(A|S), where ρ = π(A|S) / b(A|S), which is 1 on-policy."""
    ratio = 1.0
    if learner.target_epsilon != ON_POLICY:
        note(learner, "blend", sigma, chance, then.chance)
        ratio = chance / then.chance if then.chance else 0.0
    else:
        note(learner, "blend", sigma, chance)
    return sigma * ratio + (1 - sigma) * chance


@compilable
def tree_return(learner: Learner, step: Step, tau: int, end: int, sigma: float) -> float:
    """Working backwards, G ← Rₜ + γ [Σₐ π(a|Sₜ) Q(Sₜ, a) − w Q(Sₜ, Aₜ) + w G]

    At σ = 0, w is π(Aₜ|Sₜ), so G stands in for the taken action's share of the sum.
    """
    total, epsilon = expected_target(learner, step), learner.target_epsilon
    for t in range(end - 1, tau, -1):
        then = at(learner, t)
        weight = probability(learner, then.state, then.action, epsilon)
        if sigma:
            weight = blend(learner, then, weight, sigma)
        every = expected_value(learner, then.state, epsilon)
        others = every - weight * learner.q[then.state, then.action]
        note(learner, "branch", then.state, then.action, then.reward, others, weight, total)
        total = then.reward + learner.gamma * (others + weight * total)
    return total


class TreeBackup(NStep, TwoPolicyAgent):
    """Off-policy without importance sampling: untaken actions add their values (section 7.5)."""

    title = "Tree backup"
    target_formula = r"R + \gamma \big[\sum_{a \ne A'} \pi(a|S')\, Q(S', a) + \pi(A'|S')\, G'\big]"
    chooses_before_update = True

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        end = remember(learner, step)
        for tau in due(learner, step, end):
            target = tree_return(learner, step, tau, end, 0.0)
            update(learner, at(learner, tau).state, at(learner, tau).action, target)


class QSigma(NStep, TwoPolicyAgent):
    """Tree backup at σ = 0, and sampling with control variates at σ = 1 (section 7.6)."""

    title = "n-step Q(σ)"
    target_formula = r"R + \gamma \big[\sum_a \pi(a|S')\, Q(S', a) - w\, Q(S', A') + w\, G'\big]"
    chooses_before_update = True

    sigma = Number(
        0.5,
        bounds=(0, 1),
        step=0.05,
        label="Sampling σ",
        doc="How far a target follows the action that was taken, rather than the expectation.",
    )

    @property
    def needs_own_behaviour(self) -> bool:
        return bool(self.sigma) and self.target != ON_POLICY

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        end = remember(learner, step)
        remember_chances(learner, step, end)
        for tau in due(learner, step, end):
            target = tree_return(learner, step, tau, end, learner.settings.sigma)
            update(learner, at(learner, tau).state, at(learner, tau).action, target)
