"""Eligibility traces (Sutton & Barto, chapter 12). They are cleared whenever an episode stops.

Only traces above FADED are kept, in a list, so a step's cost does not grow with the world.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.agents.base import Agent, ControlAgent, step_size
from tdcore.agents.one_step import GREEDY_TARGET, TD_TARGET, Sarsa
from tdcore.agents.prediction import PredictionAgent
from tdcore.backend.compiling import compilable
from tdcore.learner import (
    Learner,
    Q,
    Step,
    V,
    backup,
    next_step_size,
    next_v,
    note,
    q_value,
    record,
    records,
    write,
)
from tdcore.policies import best_value
from tdcore.schedules import Constant
from tdcore.settings import Choice, Number
from tdcore.worlds import World

FADED = 1e-8
KINDS = {"accumulating": "Accumulating", "replacing": "Replacing", "true-online": "True online"}
ACCUMULATING, REPLACING, TRUE_ONLINE = range(3)
TRACE = [("state", int), ("action", int), ("z", float), ("alpha", float)]


class Traces(NamedTuple):
    active: NDArray[Any]
    place: NDArray[np.int64]  # each pair's index in `active`, or −1
    kept: Any  # `count` of the active traces, and the true online method's `old_value`


def trace_kind(options: dict[str, str]) -> Choice:
    doc = "What a visit does to a trace: add 1, set it to 1, or the Dutch rule in between."
    return Choice("accumulating", options=options, label="Trace", doc=doc)


class Traced(Agent):
    # An accumulating trace can reach 1 / (1 − γλ), and values diverge once α times that passes 2.
    alpha = step_size(Constant(0.1))
    lam = Number(
        0.9,
        bounds=(0, 1),
        step=0.01,
        label="Trace decay λ",
        doc="How far back credit reaches: 0 is one step, 1 the whole episode.",
    )
    trace = trace_kind(KINDS)

    def new_memory(self, world: World, horizon: int) -> Traces:
        place = np.full((world.states, world.actions), -1)
        kept = record([("count", int), ("old_value", float)])
        return Traces(records(TRACE, min(place.size, horizon)), place, kept)


@compilable
def mark(learner: Learner, table: int, state: int, action: int) -> float:
    """Raise the visited pair's trace, and give its step size."""
    active, place, kept = learner.memory
    alpha = next_step_size(learner, table, state, action)
    if place[state, action] < 0:
        place[state, action] = kept.count
        new = active[kept.count]
        new.state, new.action, new.z, new.alpha = state, action, 0.0, alpha
        kept.count += 1

    trace = active[place[state, action]]
    if learner.settings.trace == ACCUMULATING:
        trace.z += 1
    elif learner.settings.trace == REPLACING:
        trace.z = 1.0
    else:
        if alpha != trace.alpha:  # under α = 1/N, earlier visits keep the weight that they had
            trace.z *= trace.alpha / alpha
        trace.z += 1 - alpha * trace.z
    trace.alpha = alpha
    return alpha


@compilable
def learn_with_traces(
    learner: Learner, table: int, step: Step, action: int, next_value: float, cut: bool
) -> None:
    """δ ← R + γ · next value − value; then for every trace, value ← value + α δ z and z ← γ λ z

    The true online method adds (value − old value) to δ, and takes α times that back from the
    visited pair.
    """
    active, place, kept = learner.memory
    value = learner.tables[table, step.state, action]
    target = backup(learner, step.reward, next_value)
    drift = 0.0
    if learner.settings.trace == TRUE_ONLINE and learner.clock.length > 0:
        drift = value - kept.old_value
    kept.old_value = next_value
    error = target - value + drift

    alpha = mark(learner, table, step.state, action)
    visited, count = place[step.state, action], kept.count
    stopped = cut or step.terminated or step.truncated
    decay = 0.0 if stopped else learner.gamma * learner.settings.lam
    for index in range(count - 1, -1, -1):
        trace = active[index]
        refund = alpha * drift if index == visited else 0.0
        note(learner, "step", target, error, trace.alpha, trace.z)
        note(learner, "trace", value, drift, refund)
        old = learner.tables[table, trace.state, trace.action]
        change = trace.alpha * error * trace.z - refund
        write(learner, table, trace.state, trace.action, old + change)
        trace.z *= decay
        if trace.z < FADED:
            count -= 1
            place[active[count].state, active[count].action] = index
            place[trace.state, trace.action] = -1
            active[index] = active[count]
    kept.count = count


class TDLambda(Traced, PredictionAgent):
    """Learns a fixed policy's V with traces (sections 12.2 and 12.5)."""

    title = "TD(λ) prediction"
    v_target_formula = TD_TARGET

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        learn_with_traces(learner, V, step, 0, next_v(learner, step), False)


class SarsaLambda(Traced, ControlAgent):
    """SARSA whose error reaches every recent pair (section 12.7)."""

    title = "SARSA(λ)"
    target_formula = Sarsa.target_formula
    chooses_before_update = True

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        next_value = 0.0 if step.terminated else q_value(learner, step.next_state, step.next_action)
        learn_with_traces(learner, Q, step, step.action, next_value, False)


class WatkinsQLambda(Traced, ControlAgent):
    """Q-learning with traces, which are cut when the next action is not greedy (section 12.10)."""

    title = "Watkins's Q(λ)"
    target_formula = GREEDY_TARGET
    chooses_before_update = True
    greedy_target = True
    trace = trace_kind({name: KINDS[name] for name in ("accumulating", "replacing")})

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        best, explores = 0.0, False
        if not step.terminated:
            best = best_value(learner, step.next_state)
            explores = learner.q[step.next_state, step.next_action] != best
        learn_with_traces(learner, Q, step, step.action, best, explores)
