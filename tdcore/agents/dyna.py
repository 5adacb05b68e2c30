"""Planning with a learned model (Sutton & Barto, chapter 8).

As in the book, the model remembers only each pair's latest outcome, so it suits worlds without
chance.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.agents.base import PAGE_PLANNING_STEPS, ControlAgent
from tdcore.agents.one_step import GREEDY_TARGET, greedy_target
from tdcore.backend.marks import compilable
from tdcore.backend.records import as_array, record, records
from tdcore.learner import Learner, Q, Step, move_value, note, update
from tdcore.policies import random_action
from tdcore.settings import Integer, Number
from tdcore.worlds import World

OUTCOME = [("reward", float), ("next_state", int), ("terminated", bool), ("time", int)]


def planning_budget(least: int) -> Integer:
    return Integer(
        10,
        bounds=(least, 10_000),
        softbounds=(least, 100),
        step=1,
        page_limit=PAGE_PLANNING_STEPS,
        tunable=True,
        label="Planning steps",
        doc="How many remembered steps are replayed after each real one.",
    )


@compilable
def memorise(learner: Learner, step: Step) -> None:
    """Model(S, A) ← R, S′"""
    outcome = learner.memory.model[step.state][step.action]
    outcome.reward, outcome.next_state = step.reward, step.next_state
    outcome.terminated, outcome.time = step.terminated, learner.clock.steps + 1


@compilable
def modelled_target(learner: Learner, state: int, action: int, bonus: float) -> float:
    outcome = learner.memory.model[state][action]
    return greedy_target(learner, outcome.reward + bonus, outcome.next_state, outcome.terminated)


@compilable
def plan(learner: Learner, state: int, action: int, bonus: float) -> None:
    """A Q-learning update from the model. Under α = 1/N, only real visits count toward N."""
    alpha = 1 / max(learner.visits[state, action], 1) if len(learner.counts) else learner.now.alpha
    note(learner, "planned", learner.memory.model[state][action], bonus)
    target = modelled_target(learner, state, action, bonus)
    move_value(learner, Q, state, action, target, alpha, 1.0)


class Experience(NamedTuple):
    model: Any
    states: NDArray[np.int64]  # the first `seen.count` have been acted in
    actions: NDArray[np.int64]  # in each state, the first `tried[state]` have been taken
    tried: NDArray[np.int64]
    seen: Any


@compilable
def learn_directly(learner: Learner, step: Step) -> None:
    """Q-learning from the real step, which then goes into the model."""
    target = greedy_target(learner, step.reward, step.next_state, step.terminated)
    update(learner, step.state, step.action, target)
    memorise(learner, step)

    _, states, actions, tried, seen = learner.memory
    if tried[step.state] == 0:
        states[seen.count] = step.state
        seen.count += 1
    if learner.visits[step.state, step.action] == 1:
        actions[step.state, tried[step.state]] = step.action
        tried[step.state] += 1


@compilable
def pick(learner: Learner, count: int) -> int:
    return int(learner.random.random() * count)


class DynaQ(ControlAgent):
    """Q-learning from each real step, and then from random remembered ones (section 8.2)."""

    title = "Dyna-Q"
    chapter = 8
    target_formula = GREEDY_TARGET
    greedy_target = True
    planning_steps = planning_budget(least=0)

    def new_memory(self, world: World, horizon: int) -> Experience:
        shape = (world.states, world.actions)
        model = records(OUTCOME, *shape)
        # An untried action is taken to lead back to its state, for nothing.
        as_array(model)["next_state"] = np.arange(world.states)[:, None]
        states, tried = np.zeros((2, world.states), np.int64)
        return Experience(model, states, np.zeros(shape, np.int64), tried, record([("count", int)]))

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        learn_directly(learner, step)
        _model, states, actions, tried, seen = learner.memory
        for _round in range(learner.settings.planning_steps):
            state = states[pick(learner, seen.count)]
            plan(learner, state, actions[state, pick(learner, tried[state])], 0.0)


class DynaQPlus(DynaQ):
    """Dyna-Q that plans as if long-untried actions paid more, untried ones too (section 8.3)."""

    title = "Dyna-Q+"
    kappa = Number(
        1e-3,
        bounds=(0, 1),
        softbounds=(1e-6, 0.1),
        label="Bonus κ",
        doc="In planning, an action last tried τ steps ago pays a further κ√τ.",
    )

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        learn_directly(learner, step)
        model, states, _actions, _tried, seen = learner.memory
        for _round in range(learner.settings.planning_steps):
            state = states[pick(learner, seen.count)]
            action = random_action(learner, state)
            untried_for = learner.clock.steps + 1 - model[state][action].time
            plan(learner, state, action, learner.settings.kappa * math.sqrt(untried_for))
