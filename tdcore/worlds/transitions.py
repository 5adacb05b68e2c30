"""Problems given as rows of (state, action, next state, probability, reward)."""

import re
import reprlib
from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from tdcore.worlds.assembly import ONLY_ACTION, Entries, States, assembled
from tdcore.worlds.base import TabularWorld
from tdcore.worlds.typed_numbers import read_number

WHOLE = re.compile(r"[-+]?\d{1,18}")


class Row(NamedTuple):
    state: Any
    action: Any
    next_state: Any
    probability: float
    reward: float
    ends: bool = False


class Numbered(NamedTuple):
    """Rows with their names replaced by numbers. It is cheap however large the table would be."""

    entries: Entries
    state_names: list[Any]
    action_names: list[Any]

    def world(self, start: Any = None, goals: Any = None) -> TabularWorld:
        states = States(len(self.state_names), self.state_names, numbered=False)
        actions = self.action_names
        return assembled(self.entries, states, len(actions), actions, start, goals)


def _in_order(names: Iterable[Any], noun: str) -> dict[Any, int]:
    """As they first come, but whole numbers from the lowest."""
    distinct = list(dict.fromkeys(names))
    spelt: dict[str, Any] = {}
    for name in distinct:
        if (other := spelt.setdefault(str(name), name)) is not name:
            raise ValueError(f"{other!r} and {name!r} would be two {noun}s with one name")
    if all(isinstance(x, Integral) or WHOLE.fullmatch(str(x)) for x in distinct):
        distinct.sort(key=int)
    return {name: number for number, name in enumerate(distinct)}


def numbered(rows: Sequence[Row]) -> Numbered:
    if not rows:
        raise ValueError("there are no transitions")
    state, action, next_state, probability, reward, ends = zip(*rows, strict=True)
    states, actions = _in_order(state + next_state, "state"), _in_order(action, "action")
    entries = Entries(
        np.array([states[each] for each in state]),
        np.array([actions[each] for each in action]),
        np.array(probability, float),
        np.array([states[each] for each in next_state]),
        np.array(reward, float),
        np.array(ends, bool),
    )
    return Numbered(entries, list(states), list(actions))


def _number(given: Any, noun: str) -> float:
    if isinstance(given, str):
        return read_number(given, noun)
    try:
        return float(given)
    except (TypeError, ValueError):
        raise ValueError(f"the {noun} {reprlib.repr(given)} is not a number") from None


def _row(given: Sequence[Any], width: int) -> Row:
    if len(given) != width or width not in (4, 5):
        raise ValueError(
            "every row must be (state, action, next state, probability, reward), or else every "
            "row the same without an action"
        )
    *names, probability, reward = given
    if not all(isinstance(each, Hashable) for each in names):
        raise ValueError("a name must be text, a number or a tuple")
    action = names[1] if width == 5 else ONLY_ACTION
    numbers = _number(probability, "probability"), _number(reward, "reward")
    return Row(names[0], action, names[-1], *numbers)


def from_transitions(rows: Iterable[Any], start: Any = None, goals: Any = None) -> TabularWorld:
    """The world of (state, action, next state, probability, reward) rows, or of a DataFrame.

    A Markov reward process leaves out the action. A state has only the actions that it has rows
    for, and is terminal if it has none or only loops to itself for 0. `world.state_names` and
    `world.action_names` give the numbering.

    `start` is a state's name, several, or a mapping from names to probabilities; by default any
    state that is not terminal. `goals` are the states in which ending is a success.
    """
    read: list[Row] = []
    width = 0
    if hasattr(rows, "itertuples"):  # a DataFrame, which would give its headings
        rows = rows.itertuples(index=False, name=None)
    for place, given in enumerate(rows, 1):
        is_row = isinstance(given, Iterable) and not isinstance(given, str | dict)
        cells = tuple(given) if is_row else ()
        width = width or len(cells)
        try:
            read.append(_row(cells, width))
        except ValueError as error:
            raise ValueError(f"row {place}, {reprlib.repr(given)}: {error}") from None
    return numbered(read).world(start, goals)
