"""What was done to a run from outside, kept so that the run can be played again."""

import bisect
from collections.abc import Iterable
from typing import NamedTuple

from tdcore.agents import Agent
from tdcore.learner import Step
from tdcore.worlds import World

NEVER = 2**62


class Change(NamedTuple):
    """After `step` steps, the run goes on in this world and as this agent."""

    step: int
    world: World
    agent: Agent


class Action(NamedTuple):
    """After `step` steps, this action is taken."""

    step: int
    action: int


class Feeding(NamedTuple):
    """After `step` steps, this transition is learned from."""

    step: int
    given: Step


Event = Change | Action | Feeding


class Script:
    def __init__(self, events: Iterable[Event]) -> None:
        self.changes: list[Change] = []
        self.moves: dict[int, Action | Feeding] = {}
        self._stops: list[int] = []
        for event in sorted(events, key=lambda each: each.step):
            self.add(event)

    @property
    def events(self) -> tuple[Event, ...]:
        events: list[Event] = [*self.changes, *self.moves.values()]
        return tuple(sorted(events, key=lambda each: each.step))

    def add(self, event: Event) -> None:
        """It must be the latest. It replaces one of its kind at the same step."""
        if isinstance(event, Change):
            self.changes = [*(each for each in self.changes if each.step < event.step), event]
        else:
            self.moves[event.step] = event
        # An agent that chooses before it updates needs to know of an action a step ahead.
        for stop in (event.step - 1, event.step):
            if self.next_stop(stop - 1) != stop:
                bisect.insort(self._stops, stop)

    def forget_after(self, step: int) -> None:
        self.changes = [each for each in self.changes if each.step <= step]
        for stop in self._stops[bisect.bisect_right(self._stops, step) :]:
            self.moves.pop(stop, None)
            self._stops.pop()

    def forget_moves(self) -> None:
        self.moves, self._stops = {}, [each.step for each in self.changes]

    def next_stop(self, after: int) -> int:
        index = bisect.bisect_right(self._stops, after)
        return self._stops[index] if index < len(self._stops) else NEVER
