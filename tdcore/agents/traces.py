"""Eligibility traces (Sutton & Barto, chapter 12). They are cleared whenever an episode stops.

Only traces above FADED are kept, so a step's cost does not grow with the world.
"""

from typing import Any, NamedTuple

from tdcore.agents.base import Agent, ControlAgent, step_size
from tdcore.agents.containers import (
    ABSENT,
    PairSet,
    add_pair,
    index_of,
    indices,
    new_pair_set,
    remove_at,
)
from tdcore.agents.one_step import GREEDY_TARGET, TD_TARGET, Sarsa
from tdcore.agents.prediction import PredictionAgent
from tdcore.backend.marks import compilable
from tdcore.backend.records import record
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
    write,
)
from tdcore.policies import best_value
from tdcore.schedules import Constant
from tdcore.settings import Choice, Number
from tdcore.worlds import World

FADED = 1e-8
KINDS = {"accumulating": "Accumulating", "replacing": "Replacing", "true-online": "True online"}
ACCUMULATING, REPLACING, TRUE_ONLINE = range(3)
TRACE = [("z", float), ("alpha", float)]  # α as it was at the pair's latest visit


class Traces(NamedTuple):
    active: PairSet
    last: Any  # `next_value` in the step before, which the true online method calls the old value


def trace_kind(options: dict[str, str]) -> Choice:
    doc = "What a visit does to a trace: add 1, set it to 1, or the Dutch rule in between."
    return Choice("accumulating", options=options, label="Trace", doc=doc)


class Traced(Agent):
    chapter = 12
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
        active = new_pair_set(TRACE, world.states, world.actions, most=horizon)
        return Traces(active, record([("next_value", float)]))


@compilable
def trace_of(learner: Learner, state: int, action: int, alpha: float) -> Any:
    active = learner.memory.active
    if index_of(active, state, action) == ABSENT:
        new = add_pair(active, state, action)
        new.z, new.alpha = 0.0, alpha
    return active.entries[index_of(active, state, action)]


@compilable
def decay_after(learner: Learner, step: Step) -> float:
    return 0.0 if step.terminated or step.truncated else learner.gamma * learner.settings.lam


@compilable
def fade(active: PairSet, index: int, decay: float) -> None:
    """z ← γ λ z"""
    trace = active.entries[index]
    trace.z *= decay
    if trace.z < FADED:
        remove_at(active, index)


@compilable
def td_lambda(
    learner: Learner, table: int, step: Step, action: int, next_value: float, decay: float
) -> None:
    """δ ← R + γ · next value − value; z ← z + 1, or 1; for every trace, value ← value + α δ z"""
    value = learner.tables[table, step.state, action]
    target = backup(learner, step.reward, next_value)
    error = target - value

    alpha = next_step_size(learner, table, step.state, action)
    visited = trace_of(learner, step.state, action, alpha)
    visited.z = visited.z + 1 if learner.settings.trace == ACCUMULATING else 1.0
    visited.alpha = alpha

    active = learner.memory.active
    for index in indices(active):
        trace = active.entries[index]
        note(learner, "step", target, error, trace.alpha, trace.z)
        note(learner, "trace", value)
        old = learner.tables[table, trace.state, trace.action]
        write(learner, table, trace.state, trace.action, old + trace.alpha * error * trace.z)
        fade(active, index, decay)


@compilable
def true_online_td_lambda(
    learner: Learner, table: int, step: Step, action: int, next_value: float, decay: float
) -> None:
    """z ← z + 1 − α z; for every trace, value ← value + α (δ + drift) z (section 12.5)

    The drift is value − old value. The visited pair gives α times that back.
    """
    active, last = learner.memory
    value = learner.tables[table, step.state, action]
    target = backup(learner, step.reward, next_value)
    drift = value - last.next_value if learner.clock.length > 0 else 0.0
    last.next_value = next_value
    error = target - value + drift

    alpha = next_step_size(learner, table, step.state, action)
    visited = trace_of(learner, step.state, action, alpha)
    if alpha != visited.alpha:  # under α = 1/N, earlier visits keep the weight that they had
        visited.z *= visited.alpha / alpha
    visited.z += 1 - alpha * visited.z
    visited.alpha = alpha

    visited_index = index_of(active, step.state, action)
    for index in indices(active):
        trace = active.entries[index]
        refund = alpha * drift if index == visited_index else 0.0
        note(learner, "step", target, error, trace.alpha, trace.z)
        note(learner, "trace", value, drift, refund)
        old = learner.tables[table, trace.state, trace.action]
        change = trace.alpha * error * trace.z - refund
        write(learner, table, trace.state, trace.action, old + change)
        fade(active, index, decay)


@compilable
def learn_with_traces(
    learner: Learner, table: int, step: Step, action: int, next_value: float
) -> None:
    decay = decay_after(learner, step)
    if learner.settings.trace == TRUE_ONLINE:
        true_online_td_lambda(learner, table, step, action, next_value, decay)
    else:
        td_lambda(learner, table, step, action, next_value, decay)


class TDLambda(Traced, PredictionAgent):
    """Learns a fixed policy's V with traces (sections 12.2 and 12.5)."""

    title = "TD(λ) prediction"
    v_target_formula = TD_TARGET

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        learn_with_traces(learner, V, step, 0, next_v(learner, step))


class SarsaLambda(Traced, ControlAgent):
    """SARSA whose error reaches every recent pair (section 12.7)."""

    title = "SARSA(λ)"
    target_formula = Sarsa.target_formula
    chooses_before_update = True

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        next_value = 0.0 if step.terminated else q_value(learner, step.next_state, step.next_action)
        learn_with_traces(learner, Q, step, step.action, next_value)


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
        decay = 0.0 if explores else decay_after(learner, step)
        td_lambda(learner, Q, step, step.action, best, decay)
