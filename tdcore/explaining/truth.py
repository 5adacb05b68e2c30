"""The exact answer beside a learner: what it is heading for, and how far off it is."""

import contextlib
import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tdcore.agents import Agent
from tdcore.agents.monte_carlo import exploring_starts
from tdcore.backend.caching import cached_property
from tdcore.backend.seeding import seeded_random
from tdcore.exact.model import Mask, Model, Values
from tdcore.exact.precision import NoExactAnswer
from tdcore.exact.softmax import NOT_FOUND, own_softmax
from tdcore.exact.solver import Solution, evaluate, policy_table, solve, start_value
from tdcore.explaining import caveats
from tdcore.learner import ON_POLICY, Q
from tdcore.policies import (
    best_values,
    epsilon_greedy_probabilities,
    greedy_mask,
    softmax_probabilities,
)
from tdcore.runs.run import Run
from tdcore.worlds import World

NO_TABLE = "this world has no table of what its actions do."
SAME_POLICY = 1e-4  # the most by which its chances differ


def lasting_exploration(agent: Agent) -> dict[str, float]:
    """The `epsilon` or `temperature` of the policy that the agent learns about in the long run."""
    if agent.has_own_policy or caveats.learns_nothing(agent) or not agent.learns_q:
        return {}
    if agent.target != ON_POLICY:
        return {"epsilon": agent.target}
    schedules = agent.schedules()
    return {name: schedules[name].limit for name in ("epsilon", "temperature") if name in schedules}


def predicts_unknown_policy(run: Run) -> bool:
    """Whether its V belongs to a user's own `choose`, so that no exact answer is its like."""
    return run.fixed_policy is not None and run.agent.has_own_policy


def leaves_q_unused(run: Run) -> bool:
    """Whether an agent with its own `choose`, such as an actor-critic, has never written to Q."""
    if not run.agent.has_own_policy or run.fixed_policy is not None:
        return False
    first = run.agent.initial_tables(run.world, seeded_random(run.settings.seed))
    return bool((run.q == first[Q])[run.world.offered].all())


def has_no_estimate(run: Run) -> bool:
    """Whether nothing that it has learned can be set beside an exact answer."""
    return predicts_unknown_policy(run) or leaves_q_unused(run) or not run.agent.learns_q


class Truth:
    """A policy and its exact values. Each part is worked out once.

    It is the given `policy`; or with a `temperature`, one that is the softmax of its own values; or
    the best that explores with chance `epsilon`. `agent` is the one that is said to head for it.
    """

    def __init__(
        self,
        world: World,
        *,
        gamma: float,
        horizon: int | None = None,
        epsilon: float = 0.0,
        policy: Any = None,
        temperature: float = 0.0,
        agent: Agent | None = None,
    ) -> None:
        if not temperature >= 0 or (temperature and (epsilon or policy is not None)):
            raise ValueError("temperature must be from 0 up, and goes with no epsilon or policy")
        self.world, self.gamma, self.horizon, self.agent = world, gamma, horizon, agent
        self.epsilon, self.temperature = epsilon, temperature
        self.policy = policy
        if policy is not None and (world.dynamics.solvable or np.ndim(policy) < 2):
            self.policy = policy_table(world, policy)  # without a table, masks are met only in time

    @classmethod
    def of(cls, run: Run, *, optimal: bool = False) -> "Truth":
        """What the run's agent is heading for, unless `caveat` says otherwise.

        It gets there only if it goes on trying every action while α shrinks. With `optimal`, this
        is instead what any agent could reach.
        """
        world, gamma, horizon = run.current_world, run.settings.gamma, run.settings.horizon
        if optimal:
            return cls(world, gamma=gamma, horizon=horizon)
        policy = None if run.agent.has_own_policy else run.fixed_policy
        exploration = lasting_exploration(run.agent) if policy is None else {}
        return cls(
            world, gamma=gamma, horizon=horizon, policy=policy, agent=run.agent, **exploration
        )

    @property
    def is_optimal(self) -> bool:
        return self.policy is None and not self.epsilon and not self.temperature

    @property
    def starts_anywhere(self) -> bool:
        """Whether the agent's episodes begin elsewhere than the world's do."""
        return self.agent is not None and self.agent.first_state is not None

    @property
    def label(self) -> str:
        if self.policy is not None:
            return "the evaluated policy"
        if self.temperature:
            return f"the policy that is the softmax of its own values (τ = {self.temperature:g})"
        if self.epsilon:
            return f"the best ε-soft policy (ε = {self.epsilon:g})"
        return "the optimal policy"

    @cached_property
    def caveat(self) -> str:
        """Why the agent's values may not be heading for these. Usually it is empty."""
        return next(filter(None, self._reasons(self.agent)), "") if self.agent else ""

    def _reasons(self, agent: Agent) -> Iterator[str]:
        yield caveats.about_agent(agent)
        if (solution := self.solution) is None:
            return
        yield caveats.about_bandits(agent, self.world, self.gamma, self.live_states)
        yield caveats.about_chance(agent, self.world.table, self.live_states)
        if self.horizon is not None and self.gamma > 0:
            model = self.model
            if self.starts_anywhere:
                starts = exploring_starts(self.world)
                model = replace(model, start=starts / starts.sum())
            yield caveats.about_horizon(agent, model, solution, self.horizon)
        if self.gamma == 1 and self.is_optimal:
            yield caveats.about_free_loops(
                agent, self.world, self.model, solution, self.live_states
            )
        if self.temperature and self._has_rival(solution):
            yield "more than one policy is the softmax of its own values"

    def _has_rival(self, solution: Solution) -> bool:
        with contextlib.suppress(NoExactAnswer):
            other = self._softmax(from_best=True) - solution.probabilities
            return bool(np.abs(other[self.live_states]).max() > SAME_POLICY)
        return False

    @cached_property
    def model(self) -> Model:
        if not self.world.dynamics.solvable:
            raise NoExactAnswer(NO_TABLE)
        return Model.of(self.world.table)

    def _softmax(self, from_best: bool) -> Values:
        world = self.world
        q = solve(world, gamma=self.gamma).q if from_best else np.zeros(world.offered.shape)
        return own_softmax(self.model.ended_in(~world.standable), self.gamma, self.temperature, q)

    def _answer(self, horizon: int | None) -> Solution:
        if not self.world.dynamics.solvable:
            raise NoExactAnswer(NO_TABLE)
        if self.temperature:
            for from_best in (False, True):  # an agent starts with no preference
                with contextlib.suppress(NoExactAnswer):
                    return evaluate(self.world, self._softmax(from_best), gamma=self.gamma)
            raise NoExactAnswer(f"{NOT_FOUND}. Use a lower γ.")
        if self.policy is None:
            return solve(self.world, gamma=self.gamma, horizon=horizon, epsilon=self.epsilon)
        return evaluate(self.world, self.policy, gamma=self.gamma, horizon=horizon)

    @cached_property
    def _outcome(self) -> Solution | NoExactAnswer:
        try:
            return self._answer(None)
        except NoExactAnswer as refusal:
            return refusal.with_traceback(None)

    @property
    def solution(self) -> Solution | None:
        """With no horizon, since bootstrapping looks past it. None if there is a `refusal`."""
        return self._outcome if isinstance(self._outcome, Solution) else None

    @property
    def refusal(self) -> NoExactAnswer | None:
        """Why there is no solution."""
        return None if isinstance(self._outcome, Solution) else self._outcome

    def _solved(self) -> Solution:
        if isinstance(self._outcome, Solution):
            return self._outcome
        raise copy.copy(self._outcome)

    @cached_property
    def expected_return(self) -> float:
        """Discounted, within the horizon: the level for a plot of returns.

        An agent cannot see the horizon coming, so the policy that it heads for takes no account of
        it. With no agent, or no such policy, this is the best for one that does.
        """
        if self.horizon is None:
            return self._solved().start_value
        if self.temperature or (self.agent is not None and self.solution is not None):
            return start_value(self.model, self._solved().probabilities, self.gamma, self.horizon)
        return self._answer(self.horizon).start_value

    @cached_property
    def best_within_horizon(self) -> float | None:
        """The discounted return of a policy that does watch the horizon, if it is 1% higher."""
        if self.policy is not None or self.temperature or self.agent is None:
            return None
        best = self._answer(self.horizon).start_value
        return best if best - self.expected_return > 0.01 * abs(best) + 1e-9 else None

    @cached_property
    def expected_total(self) -> float:
        """The plain sum of rewards, within the horizon, that the same policy collects."""
        if self.solution is not None:
            return start_value(self.model, self.solution.probabilities, 1.0, self.horizon)
        if self.gamma < 1:
            self._solved()
        return self.expected_return

    @cached_property
    def live_states(self) -> Mask:
        """The states in which an agent can come to act."""
        if not self.world.dynamics.solvable:
            return self.world.acting
        return self.model.reachable(self.world.offered if self.policy is None else self.policy)

    def learned_values(self, run: Run) -> Values:
        """The run's estimate of this truth's v; NaN if it keeps none."""
        if leaves_q_unused(run) or not run.agent.learns_q:
            return np.full(self.world.states, np.nan)
        if run.fixed_policy is not None and run.v is not None:
            return run.v.copy()
        offered = self.world.offered
        q = np.where(offered, run.q, 0.0)
        if self.temperature:
            return (softmax_probabilities(q, offered, self.temperature) * q).sum(axis=1)
        best = best_values(q, offered)
        if self.epsilon == 0:
            return best
        mean = q.sum(axis=1) / offered.sum(axis=1)
        return (1 - self.epsilon) * best + self.epsilon * mean

    def value_error(self, values: Values) -> float:
        """The root mean square over the live states that have a true value; NaN if none has."""
        if self.solution is None:
            return np.nan
        errors = (values - self.solution.v)[self.live_states & np.isfinite(self.solution.v)]
        return float(np.sqrt(np.mean(errors**2)))

    def mistakes(self, q: Values) -> Mask:
        """The live states in which acting greedily on `q` may take an action that is not best."""
        wrong = greedy_mask(q, self.world.offered) & ~self._solved().best
        return wrong.any(axis=1) & self.live_states

    def greedy_value(self, q: Values, *, discounted: bool = True) -> float:
        """The exact return, within the horizon, of acting greedily on `q` with ties split."""
        policy = epsilon_greedy_probabilities(q, self.world.offered, 0.0)
        return start_value(self.model, policy, self.gamma if discounted else 1.0, self.horizon)
