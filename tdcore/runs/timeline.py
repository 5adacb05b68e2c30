"""Moves a run through time: forward by its script, and back by its checkpoints."""

import math
import time
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.stopping import stop_point, unstoppable
from tdcore.learner import NO_ACTION, Step
from tdcore.runs.checkpoints import Checkpoint, Checkpoints
from tdcore.runs.events import NEVER, Action, Change, Event, Feeding, Script, Writing
from tdcore.runs.journal import Journal
from tdcore.runs.machine import RunSettings
from tdcore.runs.situation import Situation

BURST_SECONDS = 0.01  # compiled code cannot be interrupted, so it runs in bursts about this long
CHANGE_SECONDS = 0.001  # what a new world counts for, or each would earn a checkpoint
FORGOTTEN = "this run was fed steps, which rewindable=False does not keep"
FOLLOWS = "this run learns from the steps of a race's leader"


class Timeline:
    def __init__(
        self, now: Situation, events: Iterable[Event], rewindable: bool, recording: bool
    ) -> None:
        self.now, self.rewindable, self.recording = now, rewindable, recording
        self.script, self.checkpoints = Script(events), Checkpoints()
        self.journal: Journal | None = None
        self.episode_at: dict[int, int] = {}  # the episode in which each change was made
        self._in_force: tuple[Change | None, int] = None, NEVER  # and the next one's step
        self._furthest = 0, 0
        self._unsettled = self._torn = False
        self._before_writes: dict[str, NDArray[Any]] = {}
        self._floor: Checkpoint | None = None  # stands for the steps that the script has forgotten
        self._follow_script()

    # The script

    def add(self, event: Event) -> None:
        """This branches a run that was wound back."""
        if self.now.role.follows and isinstance(event, Action | Feeding):
            raise ValueError(f"{FOLLOWS}, so it takes no others")
        self.mend()
        self.keep_writes()
        self._furthest = 0, 0
        self.script.forget_after(self.now.step_count)
        self.checkpoints.forget_from(self.now.step_count)
        self.script.add(event)
        self._follow_script()

    def forget_past(self) -> None:
        self.script.forget_moves_before(self.now.step_count - 1)
        self._floor, self._unsettled = None, True

    def was_fed(self, steps: int) -> bool:
        return isinstance(self.script.moves.get(steps), Feeding)

    def _follow_script(self, jumped: bool = False) -> None:
        """Make the world, the agent and its values what they should be after this many steps."""
        now, script = self.now, self.script
        steps = now.step_count
        count = script.changes_by(steps)
        latest = script.changes[count - 1] if count else None
        in_force = latest, script.changes[count].step if count < len(script.changes) else NEVER
        world, agent = latest[1:] if latest else now.origin
        change_at, changed = world.change or (NEVER, world)
        current = changed if steps >= change_at else world
        if in_force != self._in_force or current is not now.current_world:
            if world is not now.world:
                now.world.release()
            now.world, now.current_world, now.agent = world, current, agent
            if latest and latest.step == steps:
                self.episode_at[steps] = now.episode
            self.write_schedules(past_too=jumped)
            now.reconfigure()
            self._in_force = in_force

        for _, array, places, values in script.writings.get(steps, ()):
            getattr(now.machine.learner, array).flat[list(places)] = values
        self._scripted = steps in script.moves or isinstance(script.moves.get(steps + 1), Action)
        self.next_stop = min(script.next_stop(steps), change_at if steps < change_at else NEVER)
        if self._scripted:
            self.next_stop = steps + 1

    def write_schedules(self, past_too: bool) -> None:
        """Only as far as the run can get before the next change, at one step an episode."""
        now, changes = self.now, self.script.changes
        count = self.script.changes_by(now.step_count)
        steps_left = changes[count].step - now.step_count if count < len(changes) else NEVER
        firsts, agents = [now.episode], [now.agent]
        if past_too:
            firsts = [0, *(self.episode_at[each.step] for each in changes[:count])]
            agents = [now.origin[1], *(each.agent for each in changes[:count])]
        ends = [*firsts[1:], now.episode + steps_left + 1]
        for agent, first, end in zip(agents, firsts, ends, strict=True):
            now.write_rates(agent, first, end)

    def lengthen(self, settings: RunSettings) -> None:
        self.settle()
        self.now.lengthen(settings, self.furthest[1])
        if self.script.changes:
            self.write_schedules(past_too=True)

    # What happened between two moves

    def expect_write(self, array: str) -> None:
        """The user is about to write to this one of the learner's arrays."""
        if array not in self._before_writes:
            self.mend()
            self._before_writes[array] = getattr(self.now.machine.learner, array).copy()
            self._unsettled = True

    def _tear(self) -> None:
        """An error or Ctrl-C came in mid-step, so the machine must be mended before it goes on."""
        self.now.read_cursor()
        self._torn = self._unsettled = True

    def mend(self) -> None:
        if self._torn:
            self.settle()

    def keep_writes(self) -> None:
        if self._before_writes:
            self.settle()

    def settle(self) -> None:
        now, self._unsettled = self.now, False
        if self._torn:
            self.return_to(now.step_count)
        while self._before_writes:
            array, before = self._before_writes.popitem()
            after = getattr(now.machine.learner, array)
            if places := tuple(np.flatnonzero(after != before).tolist()):
                values = tuple(after.flat[list(places)].tolist())
                self.add(Writing(now.step_count, array, places, values))
        if not self.script.whole and not self._floor and not self.was_fed(now.step_count):
            self._floor = now.checkpoint()

    def open_journal(self) -> None:
        self.journal = None
        self.settle()
        self.journal = Journal(self.now.machine.learner) if self.recording else None

    # Forward

    def go(self, step_limit: int, episode_limit: int) -> Step:
        """At least one step. `step_limit` must not be past `next_stop`."""
        if self._unsettled:
            self.settle()
        if self._scripted or self.journal:
            return self.go_in_python()
        now = self.now
        began = now.step_count
        try:
            step = now.note(now.caller.advance(step_limit, episode_limit))
            if now.step_count >= self.next_stop:
                self._follow_script()
            return step
        except BaseException as error:
            self._tear()
            if not now.caller.may_be_compilers_fault(error):
                raise
            reason = str(error)
        return self._retry_in_python(began, step_limit, episode_limit, reason)

    def _retry_in_python(
        self, began: int, step_limit: int, episode_limit: int, reason: str
    ) -> Step:
        """Python says where the step failed. If it does not fail there, Python takes over."""
        now = self.now
        failed_after = now.step_count
        self.return_to(max(failed_after - 1, began))  # the fault may be in its test episode
        while True:
            step = self.go_in_python()
            if now.step_count > failed_after or now.reached(step_limit, episode_limit):
                now.caller.give_up(f"in step {now.step_count:,}, {reason}")
                return step

    def go_in_python(self) -> Step:
        if self._unsettled:
            self.settle()
        now = self.now
        machine = now.machine._replace(learner=now.machine.learner._replace(journal=self.journal))
        given = [self.script.moves.get(now.step_count + ahead) for ahead in (0, 1)]
        try:
            if isinstance(given[0], Feeding):
                step = now.note(now.caller.feed(machine, given[0].given))
            elif given == [None, None]:
                step = now.note(now.caller.step(machine))
            else:
                actions = (each.action if isinstance(each, Action) else NO_ACTION for each in given)
                step = now.note(now.caller.drive(machine, *actions))
            if now.step_count >= self.next_stop:
                self._follow_script()
            return step
        except BaseException:
            self._tear()
            raise

    def play(self, step_limit: int, episode_limit: int, seconds: float = math.inf) -> None:
        now, clock = self.now, time.perf_counter()
        deadline, burst, first = clock + seconds, 100 if now.caller.compiled else 1, now.step_count
        while not now.reached(step_limit, episode_limit):
            if (began := now.step_count) > first:
                stop_point()
            world, worked = now.world, time.thread_time()  # not the time that others took
            self.go(min(step_limit, self.next_stop, began + burst), episode_limit)
            before, clock, worked = clock, time.perf_counter(), time.thread_time() - worked
            self.offer_checkpoint(worked if world is now.world else CHANGE_SECONDS)
            if clock >= deadline:
                break
            speed = (now.step_count - began) / max(clock - before, 1e-6)
            burst = 1 + int(speed * min(BURST_SECONDS, deadline - clock))
            clock = time.perf_counter()

    # Back

    @property
    def furthest(self) -> tuple[int, int]:
        """The most steps and episodes that have been behind the run, since it last branched."""
        steps, episodes = self._furthest
        return max(steps, self.now.step_count), max(episodes, self.now.episode)

    def offer_checkpoint(self, seconds: float) -> None:
        if self.rewindable and self.now.world.dynamics.copyable:
            self.checkpoints.offer(self.now.machine, self.now.last_step, seconds)

    def seek(self, steps: int) -> None:
        if steps < self.now.step_count and not self.rewindable:
            raise ValueError("this run was made with rewindable=False")
        self.keep_writes()
        self._furthest, self.journal = self.furthest, None
        self.wind(steps)

    def return_to(self, steps: int) -> None:
        """For the run's own purposes, so it must not be left part of the way."""
        with unstoppable():
            self.wind(steps)

    def retake(self, steps: int) -> None:
        """The step that brought the run to this count has turned out otherwise."""
        self.checkpoints.forget_from(steps)
        if self.now.step_count == steps:
            self.return_to(steps - 1)
            self.return_to(steps)

    def wind(self, steps: int) -> None:
        now, checkpoint = self.now, self.checkpoints.latest(steps) or self._floor
        ahead = checkpoint and checkpoint.steps > now.step_count
        if self._torn or steps < now.step_count or ahead:
            self.require_past(steps)
            self.restore(checkpoint)
        self.play(min(steps, now.step_limit), now.episode_limit)

    def require_past(self, steps: int) -> None:
        floor = self._floor if self.now.world.dynamics.copyable else None
        if not self.script.whole and not (floor and floor.steps <= steps):
            self._unsettled |= self._torn
            raise ValueError(f"a step must be taken again, but {FORGOTTEN}")

    def restore(self, checkpoint: Checkpoint | None) -> None:
        self._torn = self._unsettled = True  # in case this is interrupted too
        self.now.restore(checkpoint)
        self._follow_script(jumped=True)
        self._torn = self._unsettled = False
