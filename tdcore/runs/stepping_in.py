"""What may be done to a run from outside: changes, actions by hand, and steps taken elsewhere."""

from numbers import Integral

import numpy as np

from tdcore.agents import Agent
from tdcore.learner import NO_ACTION, Step
from tdcore.runs.events import NEVER, Action, Feeding
from tdcore.runs.situation import Situation
from tdcore.runs.timeline import Timeline
from tdcore.worlds import World


def check_change(world: World, agent: Agent, new_world: World, new_agent: Agent) -> None:
    if fixed := agent.fixed_differences(new_agent):
        raise ValueError(f"a run cannot change {', '.join(fixed)} once it has begun")
    copyable = world.dynamics.copyable and new_world.dynamics.copyable
    if (world.dynamics.drawn or new_world.dynamics.drawn) and new_world != world:
        raise ValueError("a run cannot change its bandit, whose arms are drawn as it begins")
    if new_world is not world and not (copyable and world.outline == new_world.outline):
        raise ValueError("a run can change only to a world with the same states and actions")


def _require_unfinished(now: Situation) -> None:
    if now.finished:
        raise ValueError("the run has finished; extend it first")


def act(timeline: Timeline, action: int) -> Step:
    timeline.settle()
    now = timeline.now
    _require_unfinished(now)
    actions = now.actions
    if not isinstance(action, Integral) or action not in actions:
        gapless = actions and actions[-1] < len(actions)
        allowed = f"a whole number from 0 to {actions[-1]}" if gapless else f"one of {actions}"
        raise ValueError(f"action must be {allowed}, not {action!r}")

    steps, timeline.journal = now.step_count, None
    chosen = now.agent.chooses_before_update and now.state is not None
    if again := chosen and not timeline.was_fed(steps - 1):
        timeline.require_past(steps - 1)
    timeline.add(Action(steps, int(action)))
    if again:
        timeline.return_to(steps - 1)
        timeline.play(steps, NEVER)
    if not now.diverged:
        timeline.open_journal()
        timeline.go_in_python()
    assert now.last_step is not None
    return now.last_step


def feed(timeline: Timeline, step: Step) -> None:
    timeline.mend()
    now = timeline.now
    _require_unfinished(now)
    offered, cursor = now.world.offered, now.machine.log.cursor
    pairs = [(step.state, step.action), (step.next_state, step.next_action)]
    if step.terminated:
        pairs[1] = step.next_state, None
    if not all(
        0 <= s < len(offered) and a in (None, *np.flatnonzero(offered[s])) for s, a in pairs
    ):
        raise ValueError(f"this world has no such state or action: {step}")
    if now.state not in (None, step.state):
        raise ValueError(f"the step must begin at state {now.state}: {step}")
    if step.next_action is None and now.agent.chooses_before_update and not step.terminated:
        raise ValueError(f"{now.agent.title} needs the step's next_action: {step}")

    cut_off = step.truncated or cursor.length + 1 >= now.settings.horizon
    step = step._replace(
        episode=now.episode,
        next_action=NO_ACTION if step.next_action is None else step.next_action,
        truncated=cut_off and not step.terminated,
    )
    timeline.add(Feeding(now.step_count, step))
    timeline.open_journal()
    timeline.go_in_python()
    if not timeline.rewindable:
        timeline.forget_past()
