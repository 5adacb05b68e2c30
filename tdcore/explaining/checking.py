"""Checks a user's agent against a built-in one: fed the same steps, and acting for itself."""

import itertools
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tdcore import worlds
from tdcore.agents import Agent, PredictionAgent, Sarsa
from tdcore.backend.authorship import is_built_in
from tdcore.backend.stopping import stoppable
from tdcore.explaining.calculation import (
    TABLE_NAMES,
    action_name,
    entry_name,
    number,
    state_name,
    write_out,
)
from tdcore.learner import Q, Step, V
from tdcore.naming import describe as describe_setting
from tdcore.runs.journal import Update
from tdcore.runs.run import Run
from tdcore.settings import look_up
from tdcore.worlds import World

GAMMA, EPISODES = 0.9, 30
TOLERANCE = 1e-6  # traces are dropped once they are tiny
DRAWS, DEVIATIONS = 4000, 5  # a right policy fails by chance in about one check in 50,000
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


def _start(trial: Trial, agent: Agent, **options: Any) -> Run:
    settings: dict[str, Any] = {"gamma": GAMMA, "episodes": EPISODES, "horizon": trial.horizon}
    return Run(trial.world, agent, compiled=False, **settings | options)


def first_difference(own: Agent, reference: Agent) -> tuple[Difference | None, int]:
    """Also gives the number of steps that were compared."""
    compared = 0
    for trial in trials():
        runs = [_start(trial, each, record_updates=True) for each in (own, reference)]
        table = Q if runs[1].fixed_policy is None else V
        if table == V and runs[0].v is None:
            raise ValueError(f"{reference.title} learns V, and {own.title} does not")
        for step in _start(trial, Sarsa(epsilon=0.5)).steps():
            for run in runs:  # A′ is withheld from an agent that would not have it in a run
                has_next = run.agent.chooses_before_update
                run.feed(step if has_next else step._replace(next_action=None))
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


def run_alone(agent: Agent) -> int:
    """Raises whatever stops the agent when it acts for itself. Gives the steps that it took."""
    return sum(_start(trial, agent, test_episodes=True).finish().step_count for trial in trials())


def policy_difference(own: Agent, reference: Agent) -> str:
    """Where an agent's own `choose` is not the reference's policy, with ties and without."""
    for trial, noise in itertools.product(trials(), (own.initial_noise, 0)):
        ours, theirs = (
            _start(trial, each.replace(initial_noise=noise)) for each in (own, reference)
        )
        state = int(trial.world.table.start.argmax())
        chances = theirs.action_probabilities(state)
        drawn = np.array(ours.sample_actions(state, DRAWS))
        shares = (drawn[:, None] == np.arange(len(chances))).mean(axis=0)
        excess = np.abs(shares - chances) - DEVIATIONS * np.sqrt(chances * (1 - chances) / DRAWS)
        if excess.max() > 0:
            action, values = int(excess.argmax()), ", ".join(map(number, theirs.q[state]))
            return (
                f"At the start of {trial.title}, where Q is {values}, it takes "
                f"{action_name(trial.world, state, action)} in {shares[action]:.1%} of {DRAWS:,} "
                f"draws. {reference.title} takes it with a chance of {chances[action]:.1%}."
            )
    return ""


def _untested(own: Agent, reference: Agent) -> str:
    used = [describe_setting(own.declared()[name], getattr(own, name)) for name in own.relevant()]
    parts = [f"any settings but these ({', '.join(used)}, γ {GAMMA})"]
    if own.has_own_policy:
        parts.append("its `choose` once it has begun to learn")
    if not is_built_in(type(own).choose_in_test):
        parts.append("what its `choose_in_test` picks")
    if own.learns_v and not isinstance(reference, PredictionAgent):
        parts.append("its V")
    if own.chooses_before_update != reference.chooses_before_update:
        when = "before" if own.chooses_before_update else "after"
        parts.append(f"the effect of choosing A′ {when} the update, unlike {reference.title}")
    return f"Not tested: {'; '.join(parts)}."


def check(own: Agent, reference: Agent) -> tuple[bool, str]:
    """Whether they agree, and the report. An error in the user's agent is raised."""
    titles = f"Your {own.title}", reference.title
    with stoppable(threading.Event()):  # under which an endless loop becomes an error
        difference, steps = first_difference(own, reference)
        if difference:
            return False, describe(difference, titles)
        alone = run_alone(own)
        acting = policy_difference(own, reference) if own.has_own_policy else ""
    if acting:
        return False, f"{titles[0]} updates as {titles[1]} does, but acts differently. {acting}"
    return True, (
        f"{titles[0]} agrees with {titles[1]} after each of {steps:,} steps that both were fed, "
        f"and ran by itself for {alone:,}.\n{_untested(own, reference)}"
    )
