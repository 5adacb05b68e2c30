"""What arrays, rows and text have in common: from a list of outcomes to a world."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.caching import cached_property
from tdcore.settings import look_up
from tdcore.worlds.base import TabularWorld
from tdcore.worlds.table import Table

ONLY_ACTION = "go on"  # that of a Markov reward process


class Entries(NamedTuple):
    """One entry for each outcome, in any order."""

    state: NDArray[Any]
    action: NDArray[Any]
    probability: NDArray[np.float64]
    next_state: NDArray[Any]
    reward: NDArray[np.float64]
    ends: NDArray[np.bool_]  # the episode, even where the next state is no ending

    def where(self, kept: NDArray[np.bool_]) -> "Entries":
        return self if kept.all() else Entries._make(column[kept] for column in self)

    def endings(self, states: int) -> NDArray[np.bool_]:
        """The states that have no outcomes, or only loop to themselves for 0."""
        eventful = ((self.next_state != self.state) | (self.reward != 0)) & (self.probability != 0)
        ending = np.ones(states, bool)
        ending[self.state[eventful]] = False
        return ending


class States:
    """Reads the ways in which a user may point at states: by name, or else by number."""

    def __init__(self, count: int, names: Sequence[Any] | None, numbered: bool = True) -> None:
        """Unless `numbered`, the user has never seen the numbers."""
        self.count, self.names, self._numbered = count, names, numbered

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        return {name: number for number, name in enumerate(self.names or ())}

    def _find(self, given: Any) -> int | None:
        if isinstance(given, bool | np.bool_):
            return None
        try:
            return self._numbers[given]
        except (KeyError, TypeError):
            is_number = self._numbered and isinstance(given, Integral)
            return int(given) if is_number and 0 <= given < self.count else None

    def number(self, given: Any, what: str) -> int:
        if (found := self._find(given)) is not None:
            return found
        if self.names and isinstance(given, str) and self.count <= 30:
            names = {str(name): number for name, number in self._numbers.items()}
            return look_up(names, given, f"state for {what} called")
        span = f" They are numbered from 0 to {self.count - 1}." if self._numbered else ""
        raise ValueError(f"{what}: there is no state {reprlib.repr(given)}.{span}")

    def label(self, state: int) -> str:
        return repr(self.names[state]) if self.names else str(state)

    def _several(self, given: Any) -> list[Any]:
        """A tuple may be one state's name."""
        given = given.tolist() if isinstance(given, np.ndarray) else given
        many = isinstance(given, Iterable) and not isinstance(given, str)
        return list(given) if many and self._find(given) is None else [given]

    def mask(self, given: Any, what: str) -> NDArray[np.bool_]:
        """From a state, several, or a truth value for each."""
        several = self._several(given)
        if len(several) == self.count and all(isinstance(x, bool | np.bool_) for x in several):
            return np.array(several)
        numbers = [self.number(each, what) for each in several]
        if len(set(numbers)) < len(numbers) == self.count:
            raise ValueError(f"{what} must list each state once, or be True or False for each")
        return np.isin(np.arange(self.count), numbers)

    def chances(self, start: Any) -> NDArray[np.float64]:
        """From a state, several that are equally likely, or each one's probability."""
        chances = np.zeros(self.count)
        if isinstance(start, Mapping):
            for state, chance in start.items():
                chances[self.number(state, "start")] += chance
            return chances
        several = self._several(start)
        if len(several) == self.count and all(_is_chance(each) for each in several):
            chances = np.array(several, float)
            if chances.any():  # or it is the only state, by its number
                return chances
        if not (chosen := self.mask(several, "start")).any():
            raise ValueError("start must name at least one state")
        return chosen / chosen.sum()


def _is_chance(value: Any) -> bool:
    whole = isinstance(value, Integral)
    return (
        isinstance(value, Real) and not isinstance(value, bool) and (not whole or value in (0, 1))
    )


def assembled(
    entries: Entries,
    states: States,
    actions: int,
    action_names: Sequence[Any] | None,
    start: Any,
    goals: Any,
) -> TabularWorld:
    """A step into an ending ends the episode. Unless `start` is given, any other state begins."""
    ending = entries.endings(states.count)
    if ending.all():
        raise ValueError(
            "nothing happens in this problem: no state leads anywhere or pays anything"
        )
    terminated = entries.ends | ending[entries.next_state]
    table = Table.listed(
        (states.count, actions),
        *entries[:5],
        terminated,
        states.chances(~ending if start is None else start),
        names=(states.names, action_names),
    )
    if goals is not None:
        goals = states.mask(goals, "goals")
        ends_in = ending.copy()
        ends_in[entries.next_state[terminated]] = True
        for state in np.flatnonzero(goals & ~ends_in)[:1]:
            raise ValueError(f"goals: no episode ends in state {states.label(state)}")
    return TabularWorld(table, goals=goals, state_names=states.names, action_names=action_names)
