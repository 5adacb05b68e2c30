"""The one run loop. It can stop after any step, because its whole state is in a `Machine`."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.agents import Agent
from tdcore.compiling import compilable
from tdcore.learner import NO_ACTION, Learner, Step
from tdcore.worlds.table import Sampler, begin, move

CURSOR_FIELDS = [
    ("steps", int),  # taken in the whole run
    ("episode", int),  # the one under way, so also the number finished
    ("length", int),  # of that episode so far
    ("state", np.int64),
    ("action", int),  # already chosen for `state`, or NO_ACTION
    ("total", float),
    ("discounted_total", float),
    ("discount", float),  # γ to the power `length`
]


class History(NamedTuple):
    """One entry an episode. α and ε are filled in ahead, and the loop reads them from here."""

    length: NDArray[np.int64]
    total: NDArray[np.float64]
    discounted_total: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    alpha: NDArray[np.float64]
    epsilon: NDArray[np.float64]


class Machine(NamedTuple):
    world: Sampler
    learner: Learner
    horizon: int
    cursor: Any  # a record of CURSOR_FIELDS
    history: History
    trail: NDArray[np.int64]  # a ring of the latest states; its length is a power of two


class Loop(NamedTuple):
    advance: Callable[[Machine, int, int], tuple[Any, ...]]
    absorb: Callable[[Machine, Step], None]


@compilable
def leave_mark(machine: Machine, state: int) -> None:
    """An episode of n steps leaves n + 1 marks, so a mark's place follows from the cursor."""
    cursor = machine.cursor
    machine.trail[(cursor.steps + cursor.episode) & (len(machine.trail) - 1)] = state


@compilable
def open_episode(machine: Machine, state: int) -> None:
    cursor, now = machine.cursor, machine.learner.now
    cursor.state, cursor.action = state, NO_ACTION
    cursor.total, cursor.discounted_total, cursor.discount = 0.0, 0.0, 1.0
    now.alpha = machine.history.alpha[cursor.episode]
    now.epsilon = machine.history.epsilon[cursor.episode]
    leave_mark(machine, state)


@compilable
def keep_score(machine: Machine, step: Step) -> None:
    cursor, history = machine.cursor, machine.history
    cursor.state, cursor.action = step.next_state, step.next_action
    cursor.steps += 1
    cursor.length += 1
    cursor.total += step.reward
    cursor.discounted_total += cursor.discount * step.reward
    cursor.discount *= machine.learner.gamma
    if cursor.discount < 1e-290:
        cursor.discount = 0.0  # subnormal numbers are slow, and γ > ½ would never get past them
    leave_mark(machine, step.next_state)

    if step.terminated or step.truncated:
        history.length[cursor.episode] = cursor.length
        history.total[cursor.episode] = cursor.total
        history.discounted_total[cursor.episode] = cursor.discounted_total
        history.terminated[cursor.episode] = step.terminated
        cursor.episode += 1
        cursor.length = 0


@compilable
def report(machine: Machine, step: Step) -> tuple[Any, ...]:
    """Where the run stands. Python gets this faster from a plain tuple than from the records."""
    cursor = machine.cursor
    return int(cursor.steps), int(cursor.episode), bool(machine.learner.now.diverged), step[:]


@functools.cache
def build_loop(agent: type[Agent]) -> Loop:
    """The loop around one kind of agent. It runs as it stands, or compiled."""
    choose, learn = compilable(agent.choose), compilable(agent.learn)
    chooses_before_update = agent.chooses_before_update

    @compilable
    def experience(machine: Machine) -> Step:
        """Choose and move."""
        world, learner, cursor = machine.world, machine.learner, machine.cursor
        state, action = int(cursor.state), int(cursor.action)
        if not chooses_before_update or action == NO_ACTION:
            action = choose(learner, state)
        reward, next_state, terminated = move(world, learner.random, state, action)
        truncated = bool(cursor.length + 1 >= machine.horizon) and not terminated
        next_action = NO_ACTION
        if chooses_before_update and not terminated:
            next_action = choose(learner, next_state)
        episode = int(cursor.episode)
        return Step(episode, state, action, reward, next_state, next_action, terminated, truncated)

    @compilable
    def absorb(machine: Machine, step: Step) -> None:
        """Learn from a step, whoever took it."""
        machine.learner.visits[step.state, step.action] += 1
        learn(machine.learner, step)
        keep_score(machine, step)

    @compilable
    def advance(machine: Machine, step_limit: int, episode_limit: int) -> tuple[Any, ...]:
        """Take at least one step, and go on until a limit. Gives a `report`."""
        cursor, learner = machine.cursor, machine.learner
        while True:
            if cursor.length == 0:
                open_episode(machine, begin(machine.world, learner.random))
            step = experience(machine)
            absorb(machine, step)
            if (
                cursor.steps >= step_limit
                or cursor.episode >= episode_limit
                or learner.now.diverged
            ):
                return report(machine, step)

    return Loop(advance, absorb)
