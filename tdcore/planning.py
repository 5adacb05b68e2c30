"""Dynamic programming, one sweep at a time (Sutton & Barto, chapter 4). It is given the table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tdcore.exact import TIE, Question, policy_table
from tdcore.learner import DIVERGENCE
from tdcore.model import Model, Values
from tdcore.settings import Integer, Number, Settings, Switch
from tdcore.worlds import World


class Sweep(NamedTuple):
    number: int  # 0 is the starting point
    improvements: int  # of the policy, so far
    v: Values
    q: Values  # one step ahead of v
    policy: Values  # π(a|s): the one being evaluated, or greedy in value iteration
    change: float  # the largest, in this sweep
    converged: bool


def _greedy(model: Model, q: Values) -> Values:
    top = np.where(model.offered, q, -np.inf).max(axis=1, keepdims=True)
    best = model.offered & (q >= top - TIE * np.abs(top))
    return best / best.sum(axis=1, keepdims=True)


class Planner(Settings):
    in_place = Switch(
        False,
        label="In place",
        doc="Use each new value at once, within its sweep, rather than keep two arrays.",
    )
    theta = Number(
        1e-4,
        bounds=(1e-12, 1e6),
        softbounds=(1e-6, 1),
        label="Threshold θ",
        doc="Values count as settled when no sweep changes one by this much.",
    )
    most_sweeps = Integer(
        10_000,
        bounds=(1, 10**7),
        softbounds=(1, 100_000),
        label="Most sweeps",
        doc="Give up after this many. At γ = 1 the values may never settle.",
    )

    def sweeps(self, world: World, gamma: float = 0.99) -> Iterator[Sweep]:
        """Yields the starting point, V = 0, and then each sweep."""
        limit = DIVERGENCE * (world.table.largest_reward or 1)
        gamma = Question(gamma=gamma).gamma
        for sweep in self._sweeps(world, Model.of(world.table), gamma):
            yield sweep
            if sweep.converged or sweep.number == self.most_sweeps or np.abs(sweep.v).max() > limit:
                return

    def _sweeps(self, world: World, model: Model, gamma: float) -> Iterator[Sweep]:
        raise NotImplementedError

    def _swept(self, model: Model, gamma: float, v: Values) -> tuple[Values, float]:
        new = v.copy()
        model.sweep(gamma, new if self.in_place else v, new, 1.0, False)
        return new, float(np.abs(new - v).max())


class ValueIteration(Planner):
    """V(s) ← maxₐ Σ p(s′, r | s, a) [r + γ V(s′)] (section 4.4)"""

    title = "Value iteration"

    def _sweeps(self, world: World, model: Model, gamma: float) -> Iterator[Sweep]:
        v, change = np.zeros(model.states), np.inf
        for number in range(self.most_sweeps + 1):
            q = model.q(v, gamma)
            yield Sweep(number, number, v, q, _greedy(model, q), change, change < self.theta)
            v, change = self._swept(model, gamma, v)


class PolicyIteration(Planner):
    """Evaluate a policy, the random one at first; make it greedy; repeat (section 4.3)."""

    title = "Policy iteration"

    def _sweeps(self, world: World, model: Model, gamma: float) -> Iterator[Sweep]:
        policy, improvements = policy_table(world), 0
        chain, v, change = model.under(policy), np.zeros(model.states), np.inf
        for number in range(self.most_sweeps + 1):
            q = model.q(v, gamma)
            evaluated = change < self.theta
            # Stable means that no action is better, since ties could be swapped for ever.
            greedy = _greedy(model, q)
            stable = evaluated and bool((((greedy - policy) * q).sum(axis=1) < self.theta).all())
            yield Sweep(number, improvements, v, q, policy, change, stable)
            if evaluated:
                policy, chain, improvements = greedy, model.under(greedy), improvements + 1
            v, change = self._swept(chain, gamma, v)


PLANNERS: dict[str, type[Planner]] = {
    "value-iteration": ValueIteration,
    "policy-iteration": PolicyIteration,
}
