"""Feed two agents the same experience, and find the first update at which they differ."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tdcore import worlds
from tdcore.agents import Agent, Sarsa
from tdcore.calculation import TABLE_NAMES, action_name, entry_name, number, state_name, write_out
from tdcore.journal import Update
from tdcore.learner import Q, Step, V
from tdcore.run import Run
from tdcore.settings import look_up
from tdcore.worlds import World

GAMMA, EPISODES = 0.9, 30
TOLERANCE = 1e-6  # traces are dropped once they are tiny
# Distinct starting values make a wrong term show at once.
CONDITIONS = {"alpha": 0.1, "epsilon": 0.3, "initial_q": 1.0, "initial_noise": 0.5}


class Trial(NamedTuple):
    title: str
    world: World
    horizon: int


class Difference(NamedTuple):
    trial: Trial
    step: Step
    step_number: int  # within its episode, from 1
    entry: Update  # names the first value that differs
    values: tuple[float, float]
    updates: tuple[list[Update], list[Update]]


def trials() -> Iterator[Trial]:
    yield Trial("a corridor", worlds.from_text("SFFG", step_reward=-0.5, goal_reward=2), 200)
    yield Trial("a room with a short horizon", worlds.from_text("SFF\nFFF\nFFG", step_reward=-1), 5)
    yield Trial("the slippery 4×4 lake", worlds.FrozenLake(map_name="4x4", slippery=True), 15)
    yield Trial("the cliff", worlds.Cliff(), 25)
    yield Trial("the 5-state walk", worlds.RandomWalk(), 12)


def on_equal_terms(
    own: type[Agent], reference: type[Agent], settings: dict[str, Any]
) -> tuple[Agent, Agent]:
    """Both agents, with the same value for each setting that both have."""
    for name in settings:
        look_up(own.declared() | reference.declared(), name, "setting")
    values = own().values() | CONDITIONS | settings
    first, second = (
        kind(**{name: value for name, value in values.items() if name in kind.declared()})
        for kind in (own, reference)
    )
    return first, second


def first_difference(own: Agent, reference: Agent) -> tuple[Difference | None, int]:
    """Also gives the number of steps that were compared."""
    compared = 0
    for trial in trials():
        settings: dict[str, Any] = {"gamma": GAMMA, "episodes": EPISODES, "horizon": trial.horizon}
        runs = [
            Run(trial.world, each, record_updates=True, **settings) for each in (own, reference)
        ]
        table = Q if runs[1].fixed_policy is None else V
        if table == V and runs[0].v is None:
            raise ValueError(f"{reference.title} learns V, and {own.title} does not")
        for step in Run(trial.world, Sarsa(epsilon=0.5), compiled=False, **settings).steps():
            for run in runs:
                run.feed(step)
            compared += 1
            ours, theirs = (run.q if table == Q else np.c_[run.v] for run in runs)
            for state, action in np.argwhere(~np.isclose(ours, theirs, TOLERANCE, TOLERANCE))[:1]:
                entry, values = (
                    Update(table, state, action),
                    (ours[state, action], theirs[state, action]),
                )
                updates = runs[0].updates, runs[1].updates
                return Difference(
                    trial, step, runs[0].episode_length, entry, values, updates
                ), compared
            if runs[1].diverged:
                break
    return None, compared


def describe(difference: Difference, titles: tuple[str, str]) -> str:
    (title, world, horizon), step, step_number, entry, values, updates = difference
    move = (
        f"From {state_name(world, step.state)} the agent took "
        f"{action_name(world, step.state, step.action)}, was paid {number(step.reward)} "
        f"and came to {state_name(world, step.next_state)}."
    )
    if step.terminated:
        move += " That ended the episode, so nothing follows."
    elif step.truncated:
        move += f" That was the horizon of {horizon}, which is not an ending: TD still bootstraps."
    lines = [
        f"They differ in {title}, episode {step.episode + 1}, step {step_number} (γ = {GAMMA}).",
        move,
    ]
    for name, value, made in zip(titles, values, updates, strict=True):
        lines += ["", f"{name} has {entry_name(world, entry)} = {number(value, 7)}."]
        here = [each for each in made if (each.state, each.action) == (entry.state, entry.action)]
        if not here:
            lines.append(f"  It did not update that {TABLE_NAMES[entry.table]} in this step.")
        for update in here or made[:3]:
            lines.append(f"  Its update of {entry_name(world, update)}:")
            lines += [f"    {' '.join(line)}" for line in write_out(update, GAMMA)]
    return "\n".join(lines)
