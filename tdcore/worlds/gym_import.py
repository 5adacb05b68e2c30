"""Gymnasium environments as worlds: by their table where that is true, and otherwise stepped."""

from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.toy_text import TaxiEnv
from numpy.typing import NDArray

from tdcore.worlds.assembly import States
from tdcore.worlds.base import TabularWorld, World, goal_mask
from tdcore.worlds.gym_export import WorldEnv
from tdcore.worlds.gym_goals_and_grids import (
    KINDS,
    Picture,
    Watch,
    is_untouched,
    mask_is_advice,
    recognise,
    with_goals,
    with_rewards,
)
from tdcore.worlds.gym_spaces import MASK_MODES, Masks, Numbering
from tdcore.worlds.gym_stepped import EnvironmentWorld
from tdcore.worlds.gym_survey import Survey
from tdcore.worlds.gym_tables import (
    disagreement,
    observed_start,
    read_table,
    saw_every_state,
    table_holder,
    transitions,
)
from tdcore.worlds.gym_wrappers import Original, acts_as, meddling_wrapper, time_limit
from tdcore.worlds.table import Table

Goals = NDArray[np.bool_] | None


def read_environment(env: Any, goals: Any, action_mask: str, start: Any = None) -> World:
    if action_mask not in MASK_MODES:
        raise ValueError(f"action_mask must be one of {MASK_MODES}, not {action_mask!r}")
    numbering, core, holder = Numbering(env), env.unwrapped, table_holder(env)
    goals = _read_goals(goals, numbering)
    why_not = _why_no_table(env, holder, numbering)
    if start is not None and not why_not:
        start = States(numbering.states, None).chances(start)
    obeys_taxi = isinstance(core, TaxiEnv) and action_mask in ("obey", "renumber")
    trusted = (holder is core and is_untouched(core)) or not _can_be_played(core)
    if trusted and not why_not and not obeys_taxi:
        if isinstance(core, WorldEnv) and start is None:
            return _restored(core.world, goals, time_limit(env))
        if not isinstance(core, WorldEnv):
            return _tabulated(core, read_table(env, start), goals, time_limit(env))

    if action_mask == "auto" and mask_is_advice(env):
        action_mask = "ignore"
    masks, watch = Masks(numbering, action_mask), Watch(core)
    survey = Survey(Original(env).trial(), numbering, masks, watch)
    if not why_not or watch.holds:
        survey.explore()
    elif masks.bar_any:
        survey.look_for_masks()
    if not why_not:
        try:
            return _tested(env, survey, goals, start)
        except ValueError as error:
            why_not = str(error)
    if start is not None:
        raise ValueError(f"start= needs a table, but none describes {env}: {why_not}")

    picture = Picture()
    if watch.holds:
        picture = recognise(core, masks.offered.shape, survey.transitions)
    if goals is not None or survey.reports_success:
        picture = picture._replace(goals=goals)
    picture = _fitted(picture, masks.renumber_any)
    return EnvironmentWorld(env, masks, picture, survey.reports_success, why_not)


def _read_goals(goals: Any, numbering: Numbering) -> Goals:
    if goals is None:
        return None
    if isinstance(goals, Iterable) and not numbering.observed.single:
        several = [goals] if isinstance(goals, dict) else goals
        goals = [numbering.state_of(x) if isinstance(x, Iterable) else x for x in several]
    return goal_mask(goals, numbering.states)


def _why_no_table(env: Any, holder: Any, numbering: Numbering) -> str:
    """Whatever rules the table out before anything is played."""
    core = env.unwrapped
    if holder is None:
        return "it has no P"
    if (wrapper := meddling_wrapper(env, holder)) is not None:
        return f"{type(wrapper).__name__} may change what happens"
    if not numbering.unchanged:
        return "its observations and actions are not both Discrete from 0"
    if getattr(core, "fickle_passenger", False):
        return "P leaves out the fickle passenger"
    # Such a method is there to change something, perhaps too seldom for any trial to show it.
    if holder is core and isinstance(core, KINDS) and not is_untouched(core):
        return "it replaces the step, reset or action_mask that P was made for"
    return ""


def _can_be_played(core: Any) -> bool:
    return all(
        hasattr(core, name) and not acts_as(core, gymnasium.Env, [name])
        for name in ("step", "reset")
    )


def _tested(env: Any, survey: Survey, goals: Goals, start: Any) -> World:
    """The world of a table that someone's own `step` is meant to follow. Raises if it does not."""
    if survey.fault:
        raise ValueError(f"it raised {survey.fault}")
    start = observed_start(env, survey) if start is None else start
    table, masks = read_table(env, start, survey), survey.masks
    if reason := disagreement(table, survey):
        raise ValueError(reason)
    asks_success = goals is None and survey.reports_success
    if (masks.bar_any or asks_success) and not saw_every_state(table, survey):
        raise ValueError("P leaves out what info holds, and not every state was reached to see it")
    if asks_success:
        seen = survey.transitions
        goals = goal_mask({each.next_state for each in seen if each.success}, table.states)
        if any(each.success != (each.terminated and goals[each.next_state]) for each in seen):
            raise ValueError("is_success does not follow from the state that ends the episode")
    limit = min(filter(None, (time_limit(env), survey.own_time_limit)), default=None)
    return _tabulated(env.unwrapped, table, goals, limit, masks)


def _tabulated(
    core: Any, table: Table, goals: Goals, limit: int | None, masks: Masks | None = None
) -> World:
    picture = recognise(core, table.offered.shape, transitions(table))
    if goals is not None:
        picture = picture._replace(goals=goals)
    grid, goals = _fitted(picture, bool(masks and masks.renumber_any))
    return TabularWorld(table, grid and with_rewards(grid, table), limit, goals)


def _fitted(picture: Picture, renumbered: bool) -> Picture:
    """A picture names each action by its number, and marks the goals."""
    grid, goals = picture
    if grid is None or renumbered:
        return Picture(None, goals)
    return Picture(grid if goals is None else with_goals(grid, goals), goals)


def _restored(world: World, goals: Goals, limit: int | None) -> World:
    """One of our own, back from Gymnasium, perhaps with another time limit or other goals."""
    if goals is None and limit in (None, world.time_limit):
        return world
    own_goals = world.goals if world.knows_success else None
    picture = _fitted(Picture(world.grid, own_goals if goals is None else goals), renumbered=False)
    restored = TabularWorld(
        world.table,
        picture.grid,
        limit or world.time_limit,
        picture.goals,
        state_names=world.state_names,
        action_names=world.action_names,
        scene=picture.grid or world.scene,
    )
    restored.example_policy = world.example_policy
    if world.change:
        restored.change = world.change[0], _restored(world.change[1], goals, None)
    return restored
