"""Prioritised sweeping (Sutton & Barto, section 8.4). Pair (s, a) is number s · actions + a."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.agents.base import ControlAgent
from tdcore.agents.dyna import OUTCOME, memorise, modelled_target, plan, planning_budget
from tdcore.agents.one_step import GREEDY_TARGET
from tdcore.agents.priority_queue import PriorityQueue, new_queue, pop, push
from tdcore.backend.compiling import compilable
from tdcore.learner import Learner, Step, records
from tdcore.settings import Number
from tdcore.worlds import World


class Agenda(NamedTuple):
    model: NDArray[Any]
    queue: PriorityQueue
    # The pairs predicted to lead to state s form a ring, together with entry (pairs + s).
    after: NDArray[np.int64]
    before: NDArray[np.int64]


@compilable
def file_under_next_state(learner: Learner, step: Step) -> None:
    after, before = learner.memory.after, learner.memory.before
    pair = step.state * learner.q.shape[1] + step.action
    after[before[pair]], before[after[pair]] = after[pair], before[pair]
    after[pair] = before[pair] = pair
    if not step.terminated:
        head = learner.q.size + step.next_state
        after[pair], before[pair] = after[head], head
        before[after[head]] = pair
        after[head] = pair


@compilable
def consider(learner: Learner, state: int, action: int) -> None:
    """P ← |R + γ maxₐ Q(S′, a) − Q(S, A)|; if P > θ, queue S, A with priority P."""
    priority = abs(modelled_target(learner, state, action, 0.0) - learner.q[state, action])
    if priority > learner.settings.theta:
        push(learner.memory.queue, state * learner.q.shape[1] + action, priority)


class PrioritizedSweeping(ControlAgent):
    """Plans backwards from the values that changed most. All its updates come from the queue."""

    title = "Prioritised sweeping"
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
        model = records(OUTCOME, (world.states, world.actions))
        alone = np.arange(model.size + world.states)
        return Agenda(model, new_queue(model.size), alone, alone.copy())

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        queue, after, actions = learner.memory.queue, learner.memory.after, learner.q.shape[1]
        memorise(learner, step)
        file_under_next_state(learner, step)
        consider(learner, step.state, step.action)

        for _ in range(learner.settings.planning_steps):
            if queue.held.count == 0:
                break
            state, action = divmod(pop(queue), actions)
            plan(learner, state, action, 0.0)
            head = learner.q.size + state
            predecessor = after[head]
            while predecessor != head:
                consider(learner, predecessor // actions, predecessor % actions)
                predecessor = after[predecessor]
