"""What one picture of a world shows: a learner's run, or a planner's latest sweep."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore import Run, Solution, Step, Truth
from tdcore.backend.caching import cached_property
from tdcore.exact.model import Mask, Values
from tdcore.explaining.truth import has_no_estimate
from tdcore.planning import Sweep
from tdcore.policies import greedy_mask
from tdcore.worlds import Grid, World

MOST_ON_AXES = 10_000, 100_000  # states and pairs, all of which are sent in every frame


def scene_kind(world: World) -> str:
    """The world's own scene, unless that cannot be drawn live."""
    kind, (states, actions) = world.scene.kind, world.outline[:2]
    if kind == "axes" and (states > MOST_ON_AXES[0] or states * actions > MOST_ON_AXES[1]):
        return "list"
    return "list" if kind == "graph" and not world.dynamics.solvable else kind


def scene_shape(world: World) -> tuple[int, ...]:
    """The rows and columns of its grid, or of one with its scene's proportions."""
    if shape := world.outline.shape:
        return shape
    scene = world.scene
    return scene.cells.shape if isinstance(scene, Grid) else scene.shape


def acts_on_q(run: Run) -> bool:
    """Whether the greedy actions of its Q say what the agent does."""
    return run.fixed_policy is None and not run.agent.has_own_policy


class Lane(ABC):
    """What can be pointed at is a cell. Off a grid, the cells are the states and then the pairs."""

    world: World  # as it is now
    steady_world: World  # the same, but that it stays one object while its numbers drift
    q: Values | None  # None if only V is learned
    visits: NDArray[np.int64] | None = None
    last_step: Step | None = None
    knows_policy = True  # if not, nothing is shown of what the agent prefers
    comparable = True  # with the true values
    learns_q = True  # if not, `q` only ranks the actions

    @property
    def grid(self) -> Grid:
        assert self.world.grid is not None
        return self.world.grid

    @property
    def acts_here(self) -> Mask:
        """The states in which a step can begin."""
        return self.world.acting

    @property
    def has_table(self) -> bool:
        return self.world.dynamics.solvable

    @property
    def starts(self) -> NDArray[np.int64]:
        """None are known in a world with no table."""
        return np.flatnonzero(self.world.table.start if self.has_table else [])

    @property
    def estimates(self) -> Values | None:
        """Of the action values."""
        return self.q if self.learns_q else None

    @property
    def cell_count(self) -> int:
        world = self.world
        return world.grid.cells.size if world.grid else world.states * (1 + world.actions)

    def pair_cell(self, state: int, action: int) -> int:
        return self.world.states + state * self.world.actions + action

    def meaning_of(self, cell: int) -> tuple[int, int | None]:
        """The state, and the action if the cell is a pair."""
        world = self.world
        if world.grid:
            return cell * world.grid.sheets + self.sheet, None
        return (cell, None) if cell < world.states else divmod(cell - world.states, world.actions)

    @property
    def shown_states(self) -> slice:
        """The state that each cell stands for."""
        return self.grid.sheet_states(self.sheet) if self.world.grid else slice(None)

    @property
    def sheet(self) -> int:
        if not self.world.grid:
            return 0
        if step := self.last_step:
            return (step.state if step.terminated else step.next_state) % self.grid.sheets
        return int(self.world.table.start.argmax()) % self.grid.sheets if self.has_table else 0

    def own_solution(self, truth: Truth, solution: Solution | None) -> Solution | None:
        """A race shares its first lane's exact answer, but each racer's world drifts apart."""
        apart = self.steady_world.drifts and self.world is not truth.world
        return self._optimal if apart and solution else solution

    @cached_property
    def _optimal(self) -> Solution | None:
        return self.truth(True).solution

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

    def upper_bounds(self, state: int) -> Values | None:
        """Of an agent that explores by them."""
        return None


class RunLane(Lane):
    def __init__(self, run: Run) -> None:
        self.run, self.world, self.last_step = run, run.current_world, run.last_step
        self.steady_world = run.world if run.world.drifts else self.world
        self.learns_q = run.agent.learns_q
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

    def upper_bounds(self, state: int) -> Values | None:
        return self.run.upper_bounds(state)


class SweepLane(Lane):
    def __init__(self, world: World, gamma: float, sweep: Sweep) -> None:
        self.world, self._gamma, self.sweep, self.q = world, gamma, sweep, sweep.q
        self.steady_world = world

    def truth(self, optimal: bool) -> Truth:
        return Truth(self.world, gamma=self._gamma)

    def values(self, truth: Truth) -> Values:
        return self.sweep.v

    def policy(self, states: Any) -> Values:
        return self.sweep.policy[states]

    def favoured(self, states: Any) -> Mask:
        return self.policy(states) > 0
