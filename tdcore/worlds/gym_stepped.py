"""Environments that no table describes. Each run steps a copy of its own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.caching import cached_property
from tdcore.worlds.base import Dynamics, GivenWorld, ended_at_goal
from tdcore.worlds.gym_goals_and_grids import Scene
from tdcore.worlds.gym_spaces import Masks, Numbering
from tdcore.worlds.gym_wrappers import Original, time_limit
from tdcore.worlds.table import Table


class _Copy:
    """One run's own copy of an environment, made and seeded on first use."""

    def __init__(self, world: "EnvironmentWorld") -> None:
        self._world = world
        self._env: Any = None
        self._success = False

    def begin(self, random: np.random.Generator) -> int:
        seed = None
        if self._env is None:
            seed, self._env = int(random.integers(2**32)), self._world.original.copy()
        observation, info = self._env.reset(seed=seed)
        state = self._world.state_of(observation)
        self._world.masks.note(state, info or {})
        return state

    def move(self, _random: Any, state: int, action: int) -> tuple[float, int, bool, bool]:
        world = self._world
        legal = world.masks.legal(state)
        if action >= len(legal):
            raise ValueError(f"state {state} has no action {action}")
        result = self._env.step(world.numbering.first_action + legal[action])
        observation, reward, terminated, cut_off, info = result
        following, info = world.state_of(observation), info or {}
        if not terminated:
            world.masks.note(following, info, cut_off)
        self._success = bool(info.get("is_success"))
        if "is_success" in info:
            world.reports_success = True
        return float(reward), following, bool(terminated), bool(cut_off)

    def succeeded(self, goals: NDArray[np.bool_], step: Any) -> bool:
        reported, self._success = self._success, False  # a step that is fed reports nothing
        return ended_at_goal(self, goals, step) if self._world.has_goals else reported


class EnvironmentWorld(GivenWorld):
    """Agents run in it uncompiled. Without goals, success is what `info["is_success"]` says."""

    title = "Gymnasium environment"
    dynamics = Dynamics(_Copy.begin, _Copy.move, tabulated=False, succeeded=_Copy.succeeded)

    def __init__(
        self, env: Any, masks: Masks, scene: Scene, reports_success: bool, why_no_table: str
    ) -> None:
        super().__init__()
        self.original, self.numbering, self.masks = Original(env), Numbering(env), masks
        self.time_limit, self.shape = time_limit(env), self.numbering.shape
        self.offered, self.grid = masks.offered, scene.grid
        self.goals = np.zeros(self.states, bool) if scene.goals is None else scene.goals
        self.has_goals, self.reports_success = scene.goals is not None, reports_success
        self._why_no_table = why_no_table

    @property
    def env(self) -> Any:
        return self.original.env

    @cached_property
    def table(self) -> Table:
        raise ValueError(
            f"no table describes {self.env}, so it has no exact answer: {self._why_no_table}"
        )

    @property
    def knows_success(self) -> bool:
        return self.has_goals or self.reports_success

    @property
    def action_counts(self) -> NDArray[np.int64]:
        """The live array, since a state's mask is known only once some run has been there."""
        return self.masks.counts

    def instance(self) -> _Copy:
        return _Copy(self)

    def state_of(self, observation: Any) -> int:
        """An observation's state number. `run.q.reshape(*world.shape, -1)` undoes this."""
        return self.numbering.state_of(observation)
