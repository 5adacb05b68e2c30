"""Works one machine: forward by its script, and back by its checkpoints."""

import inspect
import math
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from tdcore.agents import Agent
from tdcore.checkpoints import Checkpoint, Checkpoints
from tdcore.compiling import compile_loop, is_own, why_not_compiled
from tdcore.journal import Journal
from tdcore.learner import DIVERGENCE, NO_ACTION, Step
from tdcore.loop import Machine, build_loop
from tdcore.machine import RunSettings, new_machine
from tdcore.readings import Readings
from tdcore.script import NEVER, Action, Change, Event, Feeding, Script
from tdcore.worlds import World

BURST_SECONDS = 0.01  # compiled code cannot be interrupted, so it runs in bursts about this long
_refusals: dict[type, str] = {}  # why an agent did not compile, since finding out is slow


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
        self.why_uncompiled = _refusals.get(type(agent), "")
        self.compiled = compiled and world.dynamics.tabulated and not self.why_uncompiled
        self._loop = build_loop(type(agent), world.dynamics)
        self._script, self._checkpoints = Script(events), Checkpoints()
        self._applied: list[Change] = []
        self._episode_at: dict[int, int] = {}  # the episode in which each change was made
        self._journal: Journal | None = None
        self._install(new_machine(world, agent, settings))
        self._follow_script()

    def _install(self, machine: Machine) -> None:
        self._machine = machine
        self._episode_limit = self.settings.episodes
        self._step_limit = self.settings.step_limit or NEVER
        self._advance: Callable[[int, int], tuple[Any, ...]] = partial(self._loop.advance, machine)
        kind = type(self.agent)
        try:
            if self.compiled:
                self._advance = compile_loop(self._loop.advance, kind, machine)
        except Exception as error:
            if is_own(kind):
                raise
            reason = why_not_compiled(error, inspect.getfile(kind.learn))
            self.compiled, self.why_uncompiled = False, _refusals.setdefault(kind, reason)

    # The script

    def _follow_script(self) -> None:
        """Make the world and the agent what they should be after this many steps."""
        steps, script = self.step_count, self._script
        due = [each for each in script.changes if each.step <= steps]
        world, agent = due[-1][1:] if due else self.origin
        change_at, changed = world.change or (NEVER, world)
        current = changed if steps >= change_at else world
        if due != self._applied or current is not self.current_world:
            self.world, self.current_world, self.agent, self._applied = world, current, agent, due
            if due and due[-1].step == steps:
                self._episode_at[steps] = self.episode
            self._reconfigure()

        self._scripted = steps in script.moves or isinstance(script.moves.get(steps + 1), Action)
        self._stop = min(script.next_stop(steps), change_at if steps < change_at else NEVER)
        if self._scripted:
            self._stop = steps + 1

    def _reconfigure(self) -> None:
        world, agent, machine = self.current_world, self.agent, self._machine
        self._write_schedules()
        now, history = machine.learner.now, machine.log.history
        if self.state is not None:
            now.alpha, now.exploration = (
                history.alpha[self.episode],
                history.exploration[self.episode],
            )
        machine = machine.with_learner(settings=agent.numbers(), target_epsilon=agent.target)
        if world.dynamics.tabulated:
            now.value_limit = max(now.value_limit, DIVERGENCE * world.table.largest_reward)
            log = machine.log._replace(goals=np.array(world.goals))
            machine = machine._replace(world=world.instance(), test_world=world.instance(), log=log)
        self._install(machine)

    def _write_schedules(self) -> None:
        history = self._machine.log.history
        firsts = [0, *(self._episode_at[each.step] for each in self._applied)]
        agents = [self.origin[1], *(each.agent for each in self._applied)]
        for agent, first, end in zip(
            agents, firsts, [*firsts[1:], len(history.alpha)], strict=True
        ):
            rates = agent.rates(np.arange(first, end))
            history.alpha[first:end], history.exploration[first:end] = rates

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
        if self._scripted or self._journal:
            return self._go_in_python()
        try:
            return self._note(self._advance(step_limit, episode_limit))
        except Exception:
            if not self.compiled:
                raise
        # Compiled code cannot say where it failed, so the failing step is run again as Python.
        failed_after = int(self._machine.log.cursor.steps)
        self._seek(max(failed_after - 1, 0), afresh=True)
        while self.step_count <= failed_after:
            self._go_in_python()
        raise RuntimeError(f"step {failed_after + 1} failed, but only when compiled")

    def _go_in_python(self) -> Step:
        machine, moves = self._machine, self._script.moves
        machine = machine._replace(learner=machine.learner._replace(journal=self._journal))
        given = [moves.get(self.step_count + ahead) for ahead in (0, 1)]
        if isinstance(given[0], Feeding):
            return self._note(self._loop.feed(machine, given[0].given))
        actions = (each.action if isinstance(each, Action) else NO_ACTION for each in given)
        return self._note(self._loop.drive(machine, *actions))

    def _play(self, step_limit: int, episode_limit: int, seconds: float = math.inf) -> None:
        now = time.perf_counter()
        deadline, burst = now + seconds, 100 if self.compiled else 1
        while self.step_count < step_limit and self.episode < episode_limit and not self.diverged:
            began = self.step_count
            self._go(min(step_limit, self._stop, began + burst), episode_limit)
            before, now = now, time.perf_counter()
            self._offer_checkpoint(now - before)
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

    def _seek(self, steps: int, afresh: bool = False) -> None:
        checkpoint = self._checkpoints.latest(steps)
        if afresh or steps < self.step_count or (checkpoint and checkpoint.steps > self.step_count):
            self._restore(checkpoint)
        self._play(min(steps, self._step_limit), self._episode_limit)

    def _restore(self, checkpoint: Checkpoint | None) -> None:
        machine = self._machine
        if checkpoint is None:
            fresh = new_machine(*self.origin, self.settings.replace(episodes=1))
            checkpoint = Checkpoint.of(fresh, None)
            if not self.world.dynamics.tabulated:
                machine = machine._replace(world=fresh.world, test_world=fresh.test_world)
        machine = checkpoint.restore(machine)
        if machine is not self._machine:
            self._install(machine)
        self.last_step, self.step_count = checkpoint.last_step, checkpoint.steps
        self.episode, self.diverged = (
            int(machine.log.cursor.episode),
            bool(machine.learner.now.diverged),
        )
        self._follow_script()
