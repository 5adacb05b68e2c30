"""Worlds as Gymnasium environments."""

from functools import partial
from typing import Any, Generic, Protocol, TypeVar

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Discrete

from tdcore.backend.caching import cached_property
from tdcore.worlds.sampling import begin, move
from tdcore.worlds.table import Table


class Exportable(Protocol):
    """What is read of a `World`."""

    @property
    def table(self) -> Table: ...

    @property
    def drifts(self) -> bool: ...

    @property
    def change(self) -> "tuple[int, Exportable] | None": ...


AnyWorld = TypeVar("AnyWorld", bound=Exportable)


def _offered(table: Table, state: int, action: int) -> int:
    if table.offered[state, action]:
        return action
    actions = np.flatnonzero(table.offered[state])
    return int(actions[action % len(actions)])


class WorldEnv(gymnasium.Env[Any, Any], Generic[AnyWorld]):
    """`info["action_mask"]` shows a state's actions; any other number wraps round to one of them.

    A changing world counts its steps from the last reset that had a seed.
    """

    def __init__(self, world: AnyWorld) -> None:
        self.world, table = world, world.table
        self._current: Exportable = world
        self.observation_space, self.action_space = Discrete(table.states), Discrete(table.actions)
        self.initial_state_distrib = table.start
        self.s = self._steps = 0  # `s` is the state, as in Gymnasium's own worlds

    @cached_property
    def P(self) -> dict[int, dict[int, list[Any]]]:
        """The table as Gymnasium's own worlds list it, before any change and without noise."""
        table = self.world.table

        def outcomes(state: int, action: int) -> list[Any]:
            own = table.outcomes_of(state, _offered(table, state, action))
            columns = own.probability, own.next_state, own.reward, own.terminated
            return list(zip(*(each.tolist() for each in columns), strict=True))

        return {s: {a: outcomes(s, a) for a in range(table.actions)} for s in range(table.states)}

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.world.table.offered[self.s].astype(np.int8)}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self._current, self._steps = self.world, 0
        self.s = begin(self._current.table.sampler, self.np_random)
        return self.s, self._info()

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            last = self.world.table.actions - 1
            raise ValueError(f"action must be from 0 to {last}, not {action!r}")
        world = self._current
        action = _offered(world.table, self.s, int(action))
        reward, self.s, *endings = move(world.table.sampler, self.np_random, self.s, action)
        self._steps += 1
        if world.change and world.change[0] == self._steps:
            self._current = world.change[1]
        return self.s, reward, endings[0], endings[1], self._info()


def make_environment(world: Exportable, horizon: int | None) -> gymnasium.Env[Any, Any]:
    if world.drifts:
        raise ValueError("a drifting world has no one table, so it cannot be exported")
    spec = EnvSpec(f"tdlab/{type(world).__name__}-v0", partial(WorldEnv, world))
    return gymnasium.make(spec, max_episode_steps=horizon)
