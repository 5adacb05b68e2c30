"""Calls one agent's loop: compiled where that is sound, and watched if a user wrote the agent."""

import inspect
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

from tdcore.agents import Agent
from tdcore.backend.authorship import is_built_in
from tdcore.backend.engine_compiler import compile_loop, why_not_compiled
from tdcore.backend.user_compiler import constants_of
from tdcore.backend.watchdog import watched
from tdcore.learner import Step
from tdcore.runs.loop import Machine, build_loop
from tdcore.worlds.base import Dynamics

Progress = tuple[Any, ...]
# By the agent's class: why it did not compile, which is slow to find out, and what compiling froze.
_refusals: "weakref.WeakKeyDictionary[type, str]" = weakref.WeakKeyDictionary()
_frozen: "weakref.WeakKeyDictionary[type, dict[Any, bytes]]" = weakref.WeakKeyDictionary()


def _obstacle(kind: type[Agent]) -> str:
    constants = constants_of(kind.learn, kind.choose, kind.choose_in_test)
    for (function, name), value in _frozen.setdefault(kind, constants).items():
        if constants.get((function, name)) != value:
            return _refusals.get(kind) or f"`{name}` has changed since it was compiled"
    return _refusals.get(kind, "")


class LoopCaller:
    def __init__(self, agent: Agent, dynamics: Dynamics, compiled: bool) -> None:
        self._kind, self._trusted = type(agent), is_built_in(type(agent))
        self._loop = build_loop(self._kind, dynamics, agent.is_tested_by_choosing)
        self.compiled, self.why_uncompiled = compiled and dynamics.tabulated, ""
        if self.compiled and not self._trusted and (reason := _obstacle(self._kind)):
            self.give_up(reason)

    def give_up(self, reason: str) -> None:
        self.compiled, self.why_uncompiled = False, reason

    def bind(self, machine: Machine) -> Callable[[int, int], Progress]:
        """The loop's `advance`, for this machine."""
        advance: Callable[..., Progress] = partial(self._loop.advance, machine)
        try:
            if self.compiled:
                advance = compile_loop(self._loop.advance, self._kind, machine)
        except Exception as error:
            if self._trusted:
                raise
            reason = why_not_compiled(error, inspect.getfile(self._kind.learn))
            self.give_up(_refusals.setdefault(self._kind, reason))
        return advance if self._trusted else partial(self._call, machine, advance)

    def drive(self, machine: Machine, *actions: int) -> Progress:
        return self._call(machine, self._loop.drive, machine, *actions)

    def feed(self, machine: Machine, step: Step) -> Progress:
        return self._call(machine, self._loop.feed, machine, step)

    def _call(self, machine: Machine, function: Callable[..., Any], *arguments: Any) -> Progress:
        if self._trusted:
            return function(*arguments)
        return watched(partial(function, *arguments), lambda: machine.log.cursor["steps"])
