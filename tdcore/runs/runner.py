"""Works one machine: forward by its script, and back by its checkpoints."""

import math
import time
from collections.abc import Iterable
from typing import Any

import numpy as np

from tdcore.agents import Agent
from tdcore.backend.stopping import stop_point, unstoppable
from tdcore.backend.watchdog import EndlessLoop
from tdcore.learner import DIVERGENCE, NO_ACTION, Step
from tdcore.runs.checkpoints import Checkpoint, Checkpoints
from tdcore.runs.driver import Driver
from tdcore.runs.events import NEVER, Action, Change, Event, Feeding, Script, Writing
from tdcore.runs.journal import Journal
from tdcore.runs.loop import Machine
from tdcore.runs.machine import RunSettings, new_machine
from tdcore.runs.readings import Readings
from tdcore.worlds import World

BURST_SECONDS = 0.01  # compiled code cannot be interrupted, so it runs in bursts about this long
CHANGE_SECONDS = 0.001  # what a new world counts for, or each would earn a checkpoint
FORGOTTEN = "this run was fed steps, which rewindable=False does not keep"


class Runner(Readings):
    def __init__(
        self,
        world: World,
        agent: Agent,
        settings: RunSettings,
        events: Iterable[Event],
        compiled: bool,
        rewindable: bool,
    ) -> None:
        self._rewindable = rewindable
        self.origin = world, agent
        self.world, self.current_world, self.agent, self.settings = world, world, agent, settings
        self.last_step, self.step_count, self.episode, self.diverged = None, 0, 0, False
        self._driver = Driver(agent, world.dynamics, compiled)
        self._script, self._checkpoints = Script(events), Checkpoints()
        self._in_force: tuple[Change | None, int] = None, NEVER  # and the next one's step
        self._episode_at: dict[int, int] = {}  # the episode in which each change was made
        self._journal: Journal | None = None
        self._unsettled = self._torn = False
        self._before_writes: dict[str, Any] = {}
        self._floor: Checkpoint | None = None  # stands for the steps that the script has forgotten
        self._install(new_machine(world, agent, settings))
        self._follow_script()

    @property
    def compiled(self) -> bool:
        return self._driver.compiled

    @property
    def why_uncompiled(self) -> str:
        return self._driver.why_uncompiled

    def _install(self, machine: Machine) -> None:
        self._machine, self._advance = machine, self._driver.bind(machine)
        self._episode_limit = self.settings.episodes
        self._step_limit = self.settings.step_limit or NEVER

    # The script

    def _add(self, event: Event) -> None:
        self._script.forget_after(self.step_count)
        self._checkpoints.forget_from(self.step_count)
        self._script.add(event)
        self._follow_script()

    def _follow_script(self, jumped: bool = False) -> None:
        """Make the world, the agent and its values what they should be after this many steps."""
        steps, script = self.step_count, self._script
        count = script.changes_by(steps)
        latest = script.changes[count - 1] if count else None
        in_force = latest, script.changes[count].step if count < len(script.changes) else NEVER
        world, agent = latest[1:] if latest else self.origin
        change_at, changed = world.change or (NEVER, world)
        current = changed if steps >= change_at else world
        if in_force != self._in_force or current is not self.current_world:
            if world is not self.world:
                self.world.release()
            self.world, self.current_world, self.agent = world, current, agent
            if latest and latest.step == steps:
                self._episode_at[steps] = self.episode
            self._write_schedules(past_too=jumped)
            self._reconfigure()
            self._in_force = in_force

        for _, array, places, values in script.writings.get(steps, ()):
            getattr(self._machine.learner, array).flat[list(places)] = values
        self._scripted = steps in script.moves or isinstance(script.moves.get(steps + 1), Action)
        self._stop = min(script.next_stop(steps), change_at if steps < change_at else NEVER)
        if self._scripted:
            self._stop = steps + 1

    def _reconfigure(self) -> None:
        world, agent, machine = self.current_world, self.agent, self._machine
        now, history = machine.learner.now, machine.log.history
        if self.state is not None:
            now.alpha = history.alpha[self.episode]
            now.exploration = history.exploration[self.episode]
        machine.learner.settings.base[0] = agent.numbers()  # in place, as binding anew is slow
        if agent.target != machine.learner.target_epsilon:
            machine = machine.with_learner(target_epsilon=agent.target)
        if world.dynamics.tabulated and world.instance() is not machine.world:
            now.value_limit = max(now.value_limit, DIVERGENCE * world.table.largest_reward)
            log = machine.log._replace(goals=np.array(world.goals))
            machine = machine._replace(world=world.instance(), test_world=world.instance(), log=log)
        if machine is not self._machine:
            self._install(machine)

    def _write_schedules(self, past_too: bool) -> None:
        """Only as far as the run can get before the next change, at one step an episode."""
        history, changes = self._machine.log.history, self._script.changes
        count = self._script.changes_by(self.step_count)
        steps_left = changes[count].step - self.step_count if count < len(changes) else NEVER
        firsts, agents = [self.episode], [self.agent]
        if past_too:
            firsts = [0, *(self._episode_at[each.step] for each in changes[:count])]
            agents = [self.origin[1], *(each.agent for each in changes[:count])]
        ends = [*firsts[1:], min(self.episode + steps_left + 1, len(history.alpha))]
        for agent, first, end in zip(agents, firsts, ends, strict=True):
            if first < end:
                rates = agent.rates(np.arange(first, end))
                history.alpha[first:end], history.exploration[first:end] = rates

    # What happened between two moves

    def _note_write(self, array: str) -> None:
        if array not in self._before_writes:
            if self._torn:
                self._settle()
            self._before_writes[array] = getattr(self._machine.learner, array).copy()
            self._unsettled = True

    def _tear(self) -> None:
        """An error or Ctrl-C came in mid-step, so the machine must be mended before it goes on."""
        cursor = self._machine.log.cursor
        self.step_count, self.episode = int(cursor.steps), int(cursor.episode)
        self._torn = self._unsettled = True

    def _settle(self) -> None:
        self._unsettled = False
        if self._torn:
            self._return_to(self.step_count)
        while self._before_writes:
            array, before = self._before_writes.popitem()
            after = getattr(self._machine.learner, array)
            if places := tuple(np.flatnonzero(after != before).tolist()):
                values = tuple(after.flat[list(places)].tolist())
                self._add(Writing(self.step_count, array, places, values))
        fed_next = isinstance(self._script.moves.get(self.step_count), Feeding)
        if not self._script.whole and not self._floor and not fed_next:
            self._floor = Checkpoint.of(self._machine, self.last_step)

    # Forward

    def _note(self, progress: tuple[Any, ...]) -> Step:
        self.step_count, self.episode, self.diverged, fields = progress
        if fields[5] == NO_ACTION:
            fields = (*fields[:5], None, *fields[6:])
        self.last_step = step = Step._make(fields)
        if self.step_count >= self._stop:
            self._follow_script()
        return step

    def _go(self, step_limit: int, episode_limit: int) -> Step:
        """At least one step."""
        if self._unsettled:
            self._settle()
        if self._scripted or self._journal:
            return self._go_in_python()
        began = self.step_count
        try:
            return self._note(self._advance(step_limit, episode_limit))
        except BaseException as error:
            self._tear()
            if not (self.compiled and isinstance(error, Exception)) or type(error) is EndlessLoop:
                raise
            reason = str(error)
        return self._retry_in_python(began, step_limit, episode_limit, reason)

    def _retry_in_python(
        self, began: int, step_limit: int, episode_limit: int, reason: str
    ) -> Step:
        """Python says where the step failed. If it does not fail there, Python takes over."""
        failed_after = self.step_count
        self._return_to(max(failed_after - 1, began))  # the fault may be in its test episode
        while True:
            step = self._go_in_python()
            at_limit = self.step_count >= step_limit or self.episode >= episode_limit
            if self.step_count > failed_after or at_limit or self.diverged:
                self._driver.give_up(f"in step {self.step_count:,}, {reason}")
                self._install(self._machine)
                return step

    def _go_in_python(self) -> Step:
        if self._unsettled:
            self._settle()
        machine, moves = self._machine, self._script.moves
        machine = machine._replace(learner=machine.learner._replace(journal=self._journal))
        given = [moves.get(self.step_count + ahead) for ahead in (0, 1)]
        try:
            if isinstance(given[0], Feeding):
                return self._note(self._driver.feed(machine, given[0].given))
            actions = (each.action if isinstance(each, Action) else NO_ACTION for each in given)
            return self._note(self._driver.drive(machine, *actions))
        except BaseException:
            self._tear()
            raise

    def _play(self, step_limit: int, episode_limit: int, seconds: float = math.inf) -> None:
        now = time.perf_counter()
        deadline, burst, first = now + seconds, 100 if self.compiled else 1, self.step_count
        while self.step_count < step_limit and self.episode < episode_limit and not self.diverged:
            if (began := self.step_count) > first:
                stop_point()
            world, worked = self.world, time.thread_time()  # not the time that others took
            self._go(min(step_limit, self._stop, began + burst), episode_limit)
            before, now, worked = now, time.perf_counter(), time.thread_time() - worked
            self._offer_checkpoint(worked if world is self.world else CHANGE_SECONDS)
            if now >= deadline:
                break
            speed = (self.step_count - began) / max(now - before, 1e-6)
            burst = 1 + int(speed * min(BURST_SECONDS, deadline - now))
            now = time.perf_counter()

    # Back

    def _offer_checkpoint(self, seconds: float) -> None:
        # An environment's own state cannot be copied reliably.
        if self._rewindable and self.world.dynamics.tabulated:
            self._checkpoints.offer(self._machine, self.last_step, seconds)

    def _seek(self, steps: int) -> None:
        checkpoint = self._checkpoints.latest(steps) or self._floor
        ahead = checkpoint and checkpoint.steps > self.step_count
        if self._torn or steps < self.step_count or ahead:
            self._require_past(steps)
            self._restore(checkpoint)
        self._play(min(steps, self._step_limit), self._episode_limit)

    def _return_to(self, steps: int) -> None:
        """For the run's own purposes, so it must not be left part of the way."""
        with unstoppable():
            self._seek(steps)

    def _require_past(self, steps: int) -> None:
        floor = self._floor if self.world.dynamics.tabulated else None
        if not self._script.whole and not (floor and floor.steps <= steps):
            self._unsettled |= self._torn
            raise ValueError(f"a step must be taken again, but {FORGOTTEN}")

    def _restore(self, checkpoint: Checkpoint | None) -> None:
        machine = self._machine
        if checkpoint is None:
            fresh = new_machine(*self.origin, self.settings.replace(episodes=1))
            checkpoint = Checkpoint.of(fresh, None)
            if not self.world.dynamics.tabulated:
                machine = machine._replace(world=fresh.world, test_world=fresh.test_world)
        self._torn = self._unsettled = True  # in case this is interrupted too
        machine = checkpoint.restore(machine)
        if machine is not self._machine:
            self._install(machine)
        self.last_step, self.step_count = checkpoint.last_step, checkpoint.steps
        self.episode = int(machine.log.cursor.episode)
        self.diverged = bool(machine.learner.now.diverged)
        self._follow_script(jumped=True)
        self._torn = self._unsettled = False
