"""The exact answer beside a learner: what it is heading for, and how far off it is."""

from typing import Any

import numpy as np

from tdcore.agents import Agent
from tdcore.caching import cached_property
from tdcore.exact import Solution, UnboundedValues, evaluate, policy_table, solve, start_value
from tdcore.learner import ON_POLICY
from tdcore.model import Mask, Model, Values
from tdcore.policies import best_values, epsilon_greedy_probabilities, greedy_mask
from tdcore.run import Run
from tdcore.worlds import World


def limiting_epsilon(agent: Agent) -> float:
    """The ε of the policy that the agent learns about in the long run; 0 if it has none."""
    if agent.target != ON_POLICY:
        return agent.target
    return agent.schedules()["epsilon"].limit if "epsilon" in agent.relevant() else 0.0


class Truth:
    """The optimal policy, the best ε-soft one, or a given one. Each part is worked out once."""

    def __init__(
        self,
        world: World,
        *,
        gamma: float,
        horizon: int | None = None,
        epsilon: float = 0.0,
        policy: Any = None,
    ) -> None:
        self.world, self.gamma, self.horizon, self.epsilon = world, gamma, horizon, epsilon
        self.policy = None if policy is None else policy_table(world, policy)

    @classmethod
    def of(cls, run: Run, *, optimal: bool = False) -> "Truth":
        """What the run's agent is heading for, or with `optimal`, what any agent could reach."""
        return cls(
            run.current_world,
            gamma=run.settings.gamma,
            horizon=run.settings.horizon,
            epsilon=0.0 if optimal else limiting_epsilon(run.agent),
            policy=None if optimal else run.fixed_policy,
        )

    @property
    def label(self) -> str:
        if self.policy is not None:
            return "the evaluated policy"
        if self.epsilon:
            return f"the best ε-soft policy (ε = {self.epsilon:g})"
        return "the optimal policy"

    @cached_property
    def model(self) -> Model:
        return Model.of(self.world.table)

    def _answer(self, gamma: float, horizon: int | None) -> Solution:
        if self.policy is None:
            return solve(self.world, gamma=gamma, horizon=horizon, epsilon=self.epsilon)
        return evaluate(self.world, self.policy, gamma=gamma, horizon=horizon)

    @cached_property
    def solution(self) -> Solution | None:
        """With no horizon, since bootstrapping looks past it. None if the values are unbounded."""
        try:
            return self._answer(self.gamma, None)
        except UnboundedValues:
            return None

    @cached_property
    def expected_return(self) -> float:
        """Discounted, within the horizon: the level for a plot of returns."""
        return self._answer(self.gamma, self.horizon).start_value

    @cached_property
    def expected_total(self) -> float:
        """The plain sum of rewards, within the horizon, that the same policy collects."""
        if self.solution is None:
            return self.expected_return
        return start_value(self.model, self.solution.probabilities, 1.0, self.horizon)

    @cached_property
    def live_states(self) -> Mask:
        """The states in which an agent can come to act."""
        return self.model.reachable(self.world.offered if self.policy is None else self.policy)

    def learned_values(self, run: Run) -> Values:
        """The run's estimate of this truth's v."""
        if run.fixed_policy is not None and run.v is not None:
            return run.v.copy()
        offered = self.world.offered
        best = best_values(run.q, offered)
        if self.epsilon == 0:
            return best
        mean = (run.q * offered).sum(axis=1) / offered.sum(axis=1)
        return (1 - self.epsilon) * best + self.epsilon * mean

    def value_error(self, values: Values) -> float:
        """The root mean square over the live states that have a true value; NaN if none has."""
        if self.solution is None:
            return np.nan
        errors = (values - self.solution.v)[self.live_states & np.isfinite(self.solution.v)]
        return float(np.sqrt(np.mean(errors**2)))

    def mistakes(self, q: Values) -> Mask:
        """The live states in which acting greedily on `q` may take an action that is not best."""
        if self.solution is None:
            raise UnboundedValues("at γ = 1 the values are unbounded, so no action is best")
        wrong = greedy_mask(q, self.world.offered) & ~self.solution.best
        return wrong.any(axis=1) & self.live_states

    def greedy_value(self, q: Values, *, discounted: bool = True) -> float:
        """The exact return, within the horizon, of acting greedily on `q` with ties split."""
        policy = epsilon_greedy_probabilities(q, self.world.offered, 0.0)
        return start_value(self.model, policy, self.gamma if discounted else 1.0, self.horizon)
