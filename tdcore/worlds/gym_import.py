"""Gymnasium environments as worlds."""

import copy
import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers

from tdcore.caching import cached_property
from tdcore.worlds.base import Dynamics, GivenWorld, TabularWorld, World
from tdcore.worlds.gym_export import WorldEnv
from tdcore.worlds.table import Table

MOST_PAIRS = 10**8
# Any other wrapper might change the dynamics behind the table's back.
HARMLESS = (
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.TimeLimit,
)


def read_environment(env: Any) -> World:
    observed = env.observation_space
    parts: Any = observed.spaces if isinstance(observed, spaces.Tuple) else (observed,)
    if not all(isinstance(part, spaces.Discrete) for part in parts):
        raise ValueError(f"observations must be Discrete or a Tuple of those, not {observed}")
    if not isinstance(env.action_space, spaces.Discrete):
        raise ValueError(f"actions must be Discrete, not {env.action_space}")
    if math.prod(int(part.n) for part in (*parts, env.action_space)) > MOST_PAIRS:
        raise ValueError(f"the environment must have at most {MOST_PAIRS:,} state-action pairs")

    core, spec = env.unwrapped, getattr(env, "spec", None)
    time_limit = spec.max_episode_steps if spec else None
    faithful = (
        all(isinstance(layer, HARMLESS) for layer in _wrappers(env))
        and all(hasattr(core, name) for name in ("P", "initial_state_distrib"))
        and parts == (observed,)
        and parts[0].start == env.action_space.start == 0
        and not getattr(core, "fickle_passenger", False)
    )
    if not faithful:
        return EnvironmentWorld(env, parts, time_limit)
    return (
        core.world
        if isinstance(core, WorldEnv)
        else TabularWorld(read_table(env), None, time_limit)
    )


def _wrappers(env: Any) -> list[Any]:
    return [env, *_wrappers(env.env)] if isinstance(env, gymnasium.Wrapper) else []


def read_table(env: Any) -> Table:
    core, shape = env.unwrapped, (int(env.observation_space.n), int(env.action_space.n))
    listed = {}
    for state, action in np.ndindex(shape):
        try:
            listed[state, action] = np.array(core.P[state][action], float).reshape(-1, 4)
        except (LookupError, TypeError, ValueError):
            raise ValueError(
                f"state {state}, action {action}: P must list "
                "(probability, next state, reward, terminated) outcomes"
            ) from None

    outcomes = np.zeros((*shape, max(map(len, listed.values())), 4))
    for pair, rows in listed.items():
        outcomes[pair][: len(rows)] = rows
    probability, next_state, reward, terminated = np.moveaxis(outcomes, -1, 0)
    return Table(probability, next_state, reward, terminated, core.initial_state_distrib)


class _Copy:
    """One run's own copy of an environment, made and seeded on first use."""

    def __init__(self, world: "EnvironmentWorld") -> None:
        self._world = world
        self._env: Any = None

    def begin(self, random: np.random.Generator) -> int:
        seed = None
        if self._env is None:
            seed = int(random.integers(2**32))
            # The horizon belongs to the run, so the environment's own time limits are taken out.
            self._env = gymnasium.Wrapper(copy.deepcopy(self._world.env))
            for layer in _wrappers(self._env):
                while isinstance(layer.env, wrappers.TimeLimit):
                    layer.env = layer.env.env
        return self._world.state_of(self._env.reset(seed=seed)[0])

    def move(self, _random: Any, _state: int, action: int) -> tuple[float, int, bool, bool]:
        first = int(self._env.action_space.start)
        observation, reward, terminated, truncated, _ = self._env.step(first + action)
        return float(reward), self._world.state_of(observation), bool(terminated), bool(truncated)


class EnvironmentWorld(GivenWorld):
    """An environment that no table describes. Agents run in it uncompiled."""

    title = "Gymnasium environment"
    dynamics = Dynamics(_Copy.begin, _Copy.move, tabulated=False)

    def __init__(self, env: Any, parts: tuple[Any, ...], time_limit: int | None) -> None:
        super().__init__()
        self.env, self.time_limit = env, time_limit
        self.shape = tuple(int(part.n) for part in parts)
        self._firsts = [int(part.start) for part in parts]
        self.offered = np.ones((math.prod(self.shape), int(env.action_space.n)), bool)

    @cached_property
    def table(self) -> Table:
        raise ValueError(f"no table describes {self.env}, so it has no exact answer")

    def instance(self) -> _Copy:
        return _Copy(self)

    def state_of(self, observation: Any) -> int:
        """An observation's state number. `run.q.reshape(*world.shape, -1)` undoes this."""
        state = 0
        values = observation if isinstance(observation, tuple | list) else (observation,)
        for value, first, size in zip(values, self._firsts, self.shape, strict=True):
            if not 0 <= value - first < size:
                raise ValueError(f"{observation!r} is outside {self.env.observation_space}")
            state = state * size + int(value) - first
        return state
