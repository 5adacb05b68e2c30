"""Prioritised sweeping (Sutton & Barto, section 8.4)."""

from typing import Any, NamedTuple

from tdcore.agents.base import ControlAgent
from tdcore.agents.containers import (
    ABSENT,
    Groups,
    first_member,
    move_to_group,
    new_groups,
    next_member,
)
from tdcore.agents.dyna import OUTCOME, memorise, modelled_target, plan, planning_budget
from tdcore.agents.one_step import GREEDY_TARGET
from tdcore.agents.priority_queue import PriorityQueue, is_empty, new_queue, pop, push
from tdcore.backend.marks import compilable
from tdcore.backend.records import records
from tdcore.learner import Learner, Step
from tdcore.settings import Number
from tdcore.worlds import World


class Agenda(NamedTuple):
    model: Any
    queue: PriorityQueue
    predecessors: Groups  # for each state, the pairs that are predicted to lead to it


@compilable
def pair_number(learner: Learner, state: int, action: int) -> int:
    return state * learner.q.shape[1] + action


@compilable
def pair_of(learner: Learner, number: int) -> tuple[int, int]:
    return divmod(number, learner.q.shape[1])


@compilable
def consider(learner: Learner, state: int, action: int) -> None:
    """P ← |R + γ maxₐ Q(S′, a) − Q(S, A)|; if P > θ, queue S, A with priority P."""
    priority = abs(modelled_target(learner, state, action, 0.0) - learner.q[state, action])
    if priority > learner.settings.theta:
        push(learner.memory.queue, pair_number(learner, state, action), priority)


class PrioritizedSweeping(ControlAgent):
    """Plans backwards from the values that changed most. All its updates come from the queue."""

    title = "Prioritised sweeping"
    chapter = 8
    target_formula = GREEDY_TARGET
    why_no_update = "this step's error is no larger than θ, and nothing else is queued"
    greedy_target = True
    planning_steps = planning_budget(least=1)
    theta = Number(
        1e-4,
        bounds=(0, 1e6),
        softbounds=(1e-6, 1),
        label="Threshold θ",
        doc="A pair is queued only if its error is larger than this.",
    )

    def new_memory(self, world: World, horizon: int) -> Agenda:
        model, pairs = records(OUTCOME, world.states, world.actions), world.states * world.actions
        return Agenda(model, new_queue(pairs), new_groups(world.states, pairs))

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """Update the most urgent pair from the model, consider all that lead to it, and repeat."""
        _model, queue, predecessors = learner.memory
        memorise(learner, step)
        leads_to = ABSENT if step.terminated else step.next_state
        move_to_group(predecessors, pair_number(learner, step.state, step.action), leads_to)
        consider(learner, step.state, step.action)

        for _ in range(learner.settings.planning_steps):
            if is_empty(queue):
                break
            state, action = pair_of(learner, pop(queue))
            plan(learner, state, action, 0.0)
            predecessor = first_member(predecessors, state)
            while predecessor != ABSENT:
                earlier_state, earlier_action = pair_of(learner, predecessor)
                consider(learner, earlier_state, earlier_action)
                predecessor = next_member(predecessors, predecessor)
