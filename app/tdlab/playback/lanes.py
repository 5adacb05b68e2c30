"""What one grid shows: a learner's run, or a planner's latest sweep."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore import Run, Step, Truth
from tdcore.exact.model import Mask, Values
from tdcore.explaining.truth import has_no_estimate
from tdcore.planning import Sweep
from tdcore.policies import greedy_mask
from tdcore.worlds import Cell, Grid, World


def acts_on_q(run: Run) -> bool:
    """Whether the greedy actions of its Q say what the agent does."""
    return run.fixed_policy is None and not run.agent.has_own_policy


class Lane(ABC):
    world: World  # as it is now
    q: Values | None  # None if only V is learned
    visits: NDArray[np.int64] | None = None
    last_step: Step | None = None
    knows_policy = True  # if not, nothing is shown of what the agent prefers
    comparable = True  # with the true values

    @property
    def grid(self) -> Grid:
        assert self.world.grid is not None
        return self.world.grid

    @property
    def acts_here(self) -> Mask:
        """The states in which a step can begin."""
        free = (self.grid.cells.ravel() == Cell.FREE).repeat(self.grid.sheets)
        return free | (self.world.table.start > 0)

    @property
    def shown_states(self) -> slice:
        """The state that each cell stands for."""
        return self.grid.sheet_states(self.sheet)

    @property
    def sheet(self) -> int:
        step, state = self.last_step, int(self.world.table.start.argmax())
        if step:
            state = step.state if step.terminated else step.next_state
        return state % self.grid.sheets

    @abstractmethod
    def truth(self, optimal: bool) -> Truth: ...

    @abstractmethod
    def values(self, truth: Truth) -> Values:
        """The estimate of that truth's v."""

    @abstractmethod
    def policy(self, states: Any) -> Values: ...

    @abstractmethod
    def favoured(self, states: Any) -> Mask:
        """The actions whose arrows stand out."""

    def paths(self, count: int) -> list[NDArray[np.int64]]:
        return []


class RunLane(Lane):
    def __init__(self, run: Run) -> None:
        self.run, self.world, self.last_step = run, run.current_world, run.last_step
        self.predicts = run.fixed_policy is not None
        self.q, self.visits = None if self.predicts else run.q, run.visits
        self.knows_policy = not run.agent.has_own_policy
        self.comparable = not has_no_estimate(run)

    def truth(self, optimal: bool) -> Truth:
        return Truth.of(self.run, optimal=optimal and not self.predicts)

    def values(self, truth: Truth) -> Values:
        return truth.learned_values(self.run)

    def policy(self, states: Any) -> Values:
        return self.run.action_probabilities(states)

    def favoured(self, states: Any) -> Mask:
        offered = self.world.offered[states]
        greedy = greedy_mask(self.run.q[states], offered)
        # Where nothing has been tried, or everything ties, no action deserves to stand out.
        decided = self.run.visits[states].any(axis=1) & (greedy != offered).any(axis=1)
        return greedy & decided[:, None] & (not self.predicts)

    def paths(self, count: int) -> list[NDArray[np.int64]]:
        return self.run.paths(count)


class SweepLane(Lane):
    def __init__(self, world: World, gamma: float, sweep: Sweep) -> None:
        self.world, self._gamma, self.sweep, self.q = world, gamma, sweep, sweep.q

    def truth(self, optimal: bool) -> Truth:
        return Truth(self.world, gamma=self._gamma)

    def values(self, truth: Truth) -> Values:
        return self.sweep.v

    def policy(self, states: Any) -> Values:
        return self.sweep.policy[states]

    def favoured(self, states: Any) -> Mask:
        return self.policy(states) > 0
