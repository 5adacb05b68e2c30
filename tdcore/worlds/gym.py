"""Gymnasium environments as worlds."""

from typing import Any

import numpy as np

from tdcore.worlds.base import TabularWorld, World
from tdcore.worlds.table import Table


def from_gymnasium(env: Any) -> World:
    """The world that `env.unwrapped.P` describes, with the same state and action numbers."""
    # Imported here because it is slow to load and nothing else needs it.
    import gymnasium

    core = env.unwrapped
    for kind in ("observation_space", "action_space"):
        space = getattr(env, kind)
        if not isinstance(space, gymnasium.spaces.Discrete) or space.start != 0:
            raise ValueError(f"the {kind} must be Discrete and start at 0, not {space}")
    for needed in ("P", "initial_state_distrib"):
        if not hasattr(core, needed):
            raise ValueError(f"{type(core).__name__} has no table: `unwrapped.{needed}` is missing")
    if getattr(core, "fickle_passenger", False):
        raise ValueError("Taxi's table does not describe a fickle passenger")

    changing = (gymnasium.RewardWrapper, gymnasium.ObservationWrapper, gymnasium.ActionWrapper)
    layer = env
    while isinstance(layer, gymnasium.Wrapper):
        if isinstance(layer, changing):
            raise ValueError(f"the table does not describe what {type(layer).__name__} changes")
        layer = layer.env

    table = _read_table(core, int(env.observation_space.n), int(env.action_space.n))
    spec = getattr(env, "spec", None)
    return TabularWorld(table, time_limit=spec.max_episode_steps if spec else None)


def _read_table(core: Any, states: int, actions: int) -> Table:
    listed = {}
    for state, action in np.ndindex(states, actions):
        try:
            listed[state, action] = np.array(core.P[state][action], float).reshape(-1, 4)
        except (LookupError, TypeError, ValueError):
            raise ValueError(
                f"state {state}, action {action}: P must list "
                "(probability, next state, reward, terminated) outcomes"
            ) from None

    outcomes = np.zeros((states, actions, max(map(len, listed.values())), 4))
    for pair, rows in listed.items():
        outcomes[pair][: len(rows)] = rows
    probability, next_state, reward, terminated = np.moveaxis(outcomes, -1, 0)
    return Table(probability, next_state, reward, terminated, core.initial_state_distrib)
