"""Dynamic programming, one sweep at a time (Sutton & Barto, chapter 4). It is given the table."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np

from tdcore.agents.prediction import NAMED_POLICIES, Policy
from tdcore.backend.stopping import stop_point
from tdcore.exact.endings import head_for_ending, resting_actions
from tdcore.exact.model import Mask, Model, Values
from tdcore.exact.solver import TIE, Question, evaluate, policy_of
from tdcore.exact.sweeps import sweep_once
from tdcore.learner import DIVERGENCE
from tdcore.settings import Integer, Number, Settings, Switch
from tdcore.worlds import World

MOST_SWEEPS = 10**7


class Sweep(NamedTuple):
    number: int  # 0 is the starting point
    improvements: int  # of the policy, so far
    v: Values  # this and q are 0 in a wall or a cliff
    q: Values  # one step ahead of v; −inf for an action that a state does not have
    policy: Values  # π(a|s): the one being evaluated, or greedy in value iteration
    change: float  # the largest, in this sweep
    converged: bool
    exact: bool = False  # v is the policy's value, solved for and not swept
    hasty: bool = False  # an improvement was made on unsettled values, so it may have been none
    read: Values | None = None  # the values that this sweep began from; None at the starting point
    followed: Values | None = None  # the policy that it evaluated; None in value iteration


class Task(NamedTuple):
    world: World
    model: Model
    gamma: float
    counted: Mask  # the states whose values have to settle


def _greedy(model: Model, q: Values) -> Values:
    top = np.where(model.offered, q, -np.inf).max(axis=1, keepdims=True)
    best = model.offered & (q >= top - TIE * np.abs(top))
    return best / best.sum(axis=1, keepdims=True)


def _without_circles(model: Model, policy: Values) -> Values:
    """Where some choice among its actions would go on for ever, one that heads for an ending."""
    used = policy > 0
    circles = resting_actions(replace(model, reward=np.zeros(used.shape)), used).any(axis=1)
    way_out, ends = head_for_ending(model, used, np.zeros_like(used))
    return np.where((circles & ends)[:, None], way_out[:, None] == np.arange(used.shape[1]), policy)


def _exact_values(world: World, policy: Values, gamma: float) -> Values | None:
    """None if any value is unbounded, or cannot be found precisely."""
    try:
        v = evaluate(world, policy, gamma=gamma).v
    except ValueError:
        return None
    v = np.where(world.standable, v, 0.0)
    return v if np.isfinite(v).all() else None


class Planner(Settings):
    chapter: ClassVar[int] = 4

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
        doc="Settled means that no sweep changes a value, and no action gains, by this much.",
    )
    most_sweeps = Integer(
        10_000,
        bounds=(1, MOST_SWEEPS),
        softbounds=(1, 100_000),
        page_limit=100_000,
        label="Most sweeps",
        doc="Give up after this many. At γ = 1 the values may never settle.",
    )
    prefer_endings = Switch(
        True,
        formerly=False,
        label="Break ties toward an ending",
        doc="At γ = 1, going in circles can tie with going on. The final policy then goes on.",
    )
    sweep_walls = Switch(
        False,
        formerly=True,
        label="Wait for walls to settle",
        doc="Count the changes in wall and cliff cells too, though no agent can stand there.",
    )

    def relevant(self) -> list[str]:
        return [name for name in super().relevant() if name != "sweep_walls" or self.sweep_walls]

    def sweeps(self, world: World, gamma: float = 0.99, seed: int = 0) -> Iterator[Sweep]:
        """Yields the starting point, V = 0, and then each sweep. `seed` draws a bandit's arms."""
        world, read = world.for_seed(seed), None
        limit = DIVERGENCE * (world.table.largest_reward or 1)
        gamma, model = Question(gamma=gamma).gamma, Model.of(world.table)
        counted = world.standable | self.sweep_walls
        for sweep in self._sweeps(Task(world, model, gamma, counted)):
            stop_point()
            diverged = not sweep.exact and np.abs(sweep.v[counted]).max() > limit
            policy = sweep.policy
            if sweep.converged and gamma == 1 and self.prefer_endings:
                policy = _without_circles(model, policy)
            v = np.where(world.standable, sweep.v, 0.0)
            q = np.where(world.standable[:, None], sweep.q, 0.0)
            q[~model.offered] = -np.inf
            yield sweep._replace(v=v, q=q, policy=policy, read=read)
            read = v
            if sweep.converged or sweep.number == self.most_sweeps or diverged:
                return

    def _sweeps(self, task: Task) -> Iterator[Sweep]:
        raise NotImplementedError

    def _swept(self, model: Model, gamma: float, v: Values) -> Values:
        new = v.copy()
        sweep_once(model, gamma, new if self.in_place else v, new)
        return new


class ValueIteration(Planner):
    """V(s) ← maxₐ Σ p(s′, r | s, a) [r + γ V(s′)] (section 4.4)"""

    title = "Value iteration"

    def _sweeps(self, task: Task) -> Iterator[Sweep]:
        _, model, gamma, counted = task
        v, change = np.zeros(model.states), np.inf
        for number in itertools.count():
            q = model.q(v, gamma)
            yield Sweep(number, number, v, q, _greedy(model, q), change, change < self.theta)
            old, v = v, self._swept(model, gamma, v)
            change = float(np.abs(v - old)[counted].max())


class PolicyIteration(Planner):
    """Evaluate a policy; make it greedy; repeat (section 4.3).

    Evaluation may be cut short (section 4.6), since a bad policy's values can take thousands of
    sweeps to settle, and those of one that never terminates may not settle at all.
    """

    title = "Policy iteration"

    policy = Policy(
        "random",
        formerly="random",
        options=NAMED_POLICIES | {"first-action": "Always the first action"},
        label="Starting policy",
        doc="The first policy to be evaluated. It need not ever end an episode.",
    )
    exact_evaluation = Switch(
        False,
        formerly=False,
        label="Evaluate exactly",
        doc="Solve for each policy's values in one go. One that has none gets a single sweep.",
    )
    evaluation_sweeps = Integer(
        100,
        formerly=MOST_SWEEPS,
        bounds=(1, MOST_SWEEPS),
        softbounds=(1, 100_000),
        label="Most sweeps for a policy",
        doc="After this many, the policy is made greedy even if its values have not settled.",
    )

    def relevant(self) -> list[str]:
        unused = "evaluation_sweeps" if self.exact_evaluation else ""
        return [name for name in super().relevant() if name != unused]

    def _sweeps(self, task: Task) -> Iterator[Sweep]:
        world, model, gamma, counted = task
        policy, improvements, hasty = policy_of(world, gamma, self.policy), 0, False
        chain, v, change, exact = model.under(policy), np.zeros(model.states), np.inf, False
        most, adopted_at = 1 if self.exact_evaluation else self.evaluation_sweeps, 0
        for number in itertools.count():
            q = model.q(v, gamma)
            greedy, evaluated = _greedy(model, q), exact or change < self.theta
            # Stable means that no action is better, since ties could be swapped for ever.
            stable = bool((((greedy - policy) * q).sum(axis=1) < self.theta)[counted].all())
            converged = evaluated and stable
            facts = change, converged, exact, hasty
            yield Sweep(number, improvements, v, q, policy, *facts, followed=policy)
            if not stable and (evaluated or number - adopted_at >= most):
                policy, chain, adopted_at = greedy, model.under(greedy), number
                improvements, hasty = improvements + 1, hasty or not evaluated

            solving = self.exact_evaluation and number == adopted_at
            solved = _exact_values(world, policy, gamma) if solving else None
            exact = solved is not None
            old, v = v, self._swept(chain, gamma, v) if solved is None else solved
            change = float(np.abs(v - old)[counted].max())


PLANNERS: dict[str, type[Planner]] = {
    "value-iteration": ValueIteration,
    "policy-iteration": PolicyIteration,
}
