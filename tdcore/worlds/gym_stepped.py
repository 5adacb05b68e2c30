"""Environments that no table describes. Each run steps a copy of its own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.caching import cached_property
from tdcore.worlds.base import Dynamics, GivenWorld, ended_at_goal
from tdcore.worlds.gym_goals_and_grids import Picture
from tdcore.worlds.gym_spaces import Masks, Numbering
from tdcore.worlds.gym_wrappers import Original, time_limit
from tdcore.worlds.scenes import Scene
from tdcore.worlds.table import Table


class _Copy:
    """One run's own copy of an environment, made and seeded on first use."""

    def __init__(self, world: "EnvironmentWorld") -> None:
        self._world, self._masks, self._numbering = world, world.masks, world.numbering
        self._env: Any = None
        self._success = False

    def begin(self, random: np.random.Generator) -> int:
        seed = None
        if self._env is None:
            seed, self._env = int(random.integers(2**32)), self._world.original.copy()
        observation, info = self._env.reset(seed=seed)
        state = self._numbering.state_of(observation)
        self._masks.note(state, info or {})
        return state

    def move(self, _random: Any, state: int, action: int) -> tuple[float, int, bool, bool]:
        masks, numbering = self._masks, self._numbering
        if masks.bar_any:
            action = masks.as_theirs(state, action)
        result = self._env.step(numbering.acted.value_of(action))
        observation, reward, terminated, cut_off, info = result
        following, self._success = numbering.state_of(observation), False
        if info and "action_mask" in info and not terminated:
            masks.note(following, info, cut_off)
        if info and "is_success" in info:
            self._success, self._world.reports_success = bool(info["is_success"]), True
        return float(reward), following, bool(terminated), bool(cut_off)

    def succeeded(self, goals: NDArray[np.bool_], state: int, terminated: bool) -> bool:
        reported, self._success = self._success, False  # a step that is fed reports nothing
        return ended_at_goal(self, goals, state, terminated) if self._world.has_goals else reported


class EnvironmentWorld(GivenWorld):
    """Without goals, success is what `info["is_success"]` says."""

    title = "Gymnasium environment"
    dynamics = Dynamics(
        _Copy.begin, _Copy.move, _Copy.succeeded, compilable=False, copyable=False, solvable=False
    )

    def __init__(
        self, env: Any, masks: Masks, picture: Picture, reports_success: bool, why_no_table: str
    ) -> None:
        super().__init__()
        self.original, self.numbering, self.masks = Original(env), Numbering(env), masks
        self.time_limit, self.shape = time_limit(env), self.numbering.shape
        self.offered, self.grid = masks.offered, picture.grid
        self.goals = np.zeros(self.states, bool) if picture.goals is None else picture.goals
        self.has_goals, self.reports_success = picture.goals is not None, reports_success
        self.menus, self._why_no_table = masks.menus, why_no_table
        observed, acted = self.numbering.observed, self.numbering.acted
        self.state_names = None if observed.plain else observed
        self.action_names = None if acted.plain or masks.renumbers else acted

    @property
    def env(self) -> Any:
        return self.original.env

    @cached_property
    def table(self) -> Table:
        raise ValueError(
            f"no table describes {self.env}, so it has no exact answer: {self._why_no_table}"
        )

    @cached_property
    def scene(self) -> Scene:
        return self.grid or self.numbering.observed.scene()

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
