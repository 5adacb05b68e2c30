"""What was done to a run from outside, kept so that the run can be played again."""

import bisect
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from tdcore.agents import Agent
from tdcore.learner import Step
from tdcore.worlds import World

NEVER = 2**62
STEP_OF = attrgetter("step")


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


class Writing(NamedTuple):
    """After `step` steps, these values go into one of the learner's arrays, by flat index."""

    step: int
    array: str
    places: tuple[int, ...]
    values: tuple[float, ...]


Event = Change | Action | Feeding | Writing


class Script:
    def __init__(self, events: Iterable[Event]) -> None:
        self.changes: list[Change] = []
        self.moves: dict[int, Action | Feeding] = {}
        self.writings: dict[int, list[Writing]] = {}
        self.whole = True  # nothing has been forgotten that a replay would need
        self._stops: list[int] = []
        for event in sorted(events, key=STEP_OF):
            self.add(event)

    @property
    def events(self) -> tuple[Event, ...]:
        writings = (each for several in self.writings.values() for each in several)
        events: list[Event] = [*writings, *self.changes, *self.moves.values()]
        return tuple(sorted(events, key=STEP_OF))

    def add(self, event: Event) -> None:
        """It must be the latest. A change or a move replaces one at the same step."""
        if isinstance(event, Change):
            self.changes[self.changes_by(event.step - 1) :] = [event]
        elif isinstance(event, Writing):
            self.writings.setdefault(event.step, []).append(event)
        else:
            self.moves[event.step] = event
        # An agent that chooses before it updates needs to know of an action a step ahead.
        for stop in (event.step - 1, event.step):
            if self.next_stop(stop - 1) != stop:
                bisect.insort(self._stops, stop)

    def changes_by(self, step: int) -> int:
        """How many changes have been made after this many steps."""
        return bisect.bisect_right(self.changes, step, key=STEP_OF)

    def forget_after(self, step: int) -> None:
        del self.changes[self.changes_by(step) :]
        while self._stops and self._stops[-1] > step:
            stop = self._stops.pop()
            self.moves.pop(stop, None)
            self.writings.pop(stop, None)

    def forget_moves_before(self, step: int) -> None:
        """No event may lie beyond this step."""
        self.moves = {at: move for at, move in self.moves.items() if at >= step}
        self.writings, self._stops, self.whole = {}, [], False

    def next_stop(self, after: int) -> int:
        index = bisect.bisect_right(self._stops, after)
        return self._stops[index] if index < len(self._stops) else NEVER
