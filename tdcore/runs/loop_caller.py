"""Calls one run's loop: as Python at first, and compiled once that is ready and sound."""

import functools
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from tdcore.agents import Agent
from tdcore.backend.builds import Build, build_of
from tdcore.backend.freezing import Frozen
from tdcore.backend.packing import Unpackable, pack
from tdcore.backend.recipes import Recipe
from tdcore.backend.watchdog import EndlessLoop, watched
from tdcore.learner import Step
from tdcore.runs import relay
from tdcore.runs.comparing import play_both
from tdcore.runs.loop import Machine, Progress, Rule, build_loop
from tdcore.runs.roles import Role
from tdcore.runs.spare_arrays import is_plain
from tdcore.worlds.base import Dynamics

TRUSTED_AFTER = 2000  # steps of a user's compiled rule that were also taken as Python
COMPARED_AT_ONCE, COMPARING_COSTS = 200, 20  # steps

_frozen_for_good = functools.cache(Frozen)


class LoopCaller:
    """With `compiled` True it waits for the compiler, and with False it never uses it."""

    def __init__(self, agent: Agent, dynamics: Dynamics, compiled: bool | None, role: Role) -> None:
        self._rule, self._dynamics, self._role = Rule.of(agent), dynamics, role
        self._loop = build_loop(self._rule, dynamics)
        self._routine = role.routine(self._rule, dynamics)
        self._wanted, self._waits = compiled is not False, compiled is True
        self.why_uncompiled = ""
        self.runs_to_come = 0  # like this one, which make compiling worth more
        self._build: Build | None = None
        self._direct: Callable[[int, int], Progress] | None = None
        self._seconds, self._steps = 0.0, 0  # as Python
        if self._wanted:
            self._frozen = self._freeze()
            if self._frozen.obstacle:
                self.give_up(self._frozen.obstacle)

    def _freeze(self) -> Frozen:
        parts = self._role.routine, self._rule, relay.for_compiling(self._dynamics)
        return _frozen_for_good(parts) if self._rule.trusted else Frozen(parts)

    @property
    def compiled(self) -> bool:
        return bool(self._build and self._build.entry)

    def give_up(self, reason: str) -> None:
        self.why_uncompiled, self._wanted, self._build, self._direct = reason, False, None, None

    def bind(self, machine: Machine, step_limit: int) -> None:
        self._machine, self._step_limit, self._direct = machine, step_limit, None
        if not self._wanted:
            return
        if not is_plain(machine.learner.memory):
            self.give_up("its memory holds something other than arrays and numbers")
            return
        try:
            self._packed = pack(relay.relayed(machine, self._dynamics))
        except Unpackable as reason:
            self.give_up(str(reason))
            return
        frozen, calls_python = self._frozen, not self._dynamics.compilable
        make, *arguments = frozen.copy
        self._recipe = Recipe(
            *(make, tuple(arguments), frozen.digest, self._packed.layout),
            *(self._rule.trusted, frozen.portable, calls_python),
        )
        self._build = build = build_of(self._recipe)
        if self._waits:
            build.finish_here(self._recipe)
        if build.refusal:
            self.give_up(build.refusal)

    def may_be_compilers_fault(self, error: BaseException) -> bool:
        if not self.compiled or not isinstance(error, Exception) or type(error) is EndlessLoop:
            return False
        frames = traceback.walk_tb(error.__traceback__)
        return all(frame.f_globals is not vars(relay) for frame, _ in frames)

    # Going on

    def advance(self, step_limit: int, episode_limit: int) -> Progress:
        """At least one step. It may stop short of the limits."""
        if self._direct:
            return self._direct(step_limit, episode_limit)
        step_limit, build = self._role.limit(self._machine, step_limit), self._build
        if build and (obstacle := build.refusal or (build.entry and self._changed_variable())):
            self.give_up(obstacle)
        if not self._build:
            return self._call(self._routine, self._machine, step_limit, episode_limit)
        if not self._build.entry:
            return self._advance_meanwhile(self._build, step_limit, episode_limit)
        return self._advance_compiled(self._build, step_limit, episode_limit)

    def _changed_variable(self) -> str:
        if not (name := self._frozen.changed()):
            return ""
        digest, self._frozen = self._frozen.digest, self._freeze()
        return "" if self._frozen.digest == digest else f"`{name}` has changed since the run began"

    def _advance_meanwhile(self, build: Build, step_limit: int, episode_limit: int) -> Progress:
        log = self._machine.log
        before, began = log.cursor.steps, time.perf_counter()
        progress = self._call(self._routine, self._machine, step_limit, episode_limit)
        seconds, steps = time.perf_counter() - began, log.cursor.steps
        self._seconds, self._steps = self._seconds + seconds, self._steps + steps - before
        done = max((log.cursor.episode + 1) / len(log.history.length), steps / self._step_limit)
        steps_ahead = steps / done * (1 + self.runs_to_come) - steps
        build.weigh(self._recipe, seconds, steps_ahead * self._seconds / self._steps)
        return progress

    def _advance_compiled(self, build: Build, step_limit: int, episode_limit: int) -> Progress:
        assert build.entry
        entry, machine = partial(build.entry, self._packed.address), self._machine
        if self._rule.trusted:
            self._direct = None if self._role.has_limits else entry
            return entry(step_limit, episode_limit)
        if build.compared >= TRUSTED_AFTER or not self._dynamics.copyable:
            return self._call(entry, step_limit, episode_limit)

        before = machine.log.cursor.steps
        limits = min(step_limit, before + COMPARED_AT_ONCE), episode_limit
        progress, difference = play_both(
            machine,
            partial(self._call, entry, *limits),
            partial(self._call, self._routine, machine, *limits),
        )
        build.compared += machine.log.cursor.steps - before + COMPARING_COSTS
        if difference:
            build.refusal = difference
            self.give_up(difference)
        return progress

    # One step as Python, of a machine that may have a journal

    def step(self, machine: Machine) -> Progress:
        return self._call(self._routine, machine, self._role.limit(machine, 0), 0)

    def drive(self, machine: Machine, *actions: int) -> Progress:
        return self._call(self._loop.drive, machine, *actions)

    def feed(self, machine: Machine, step: Step) -> Progress:
        return self._call(self._loop.feed, machine, step)

    def _call(self, function: Callable[..., Progress], *arguments: Any) -> Progress:
        if self._rule.trusted:
            return function(*arguments)
        cursor = self._machine.log.cursor
        return watched(partial(function, *arguments), lambda: cursor.steps)
