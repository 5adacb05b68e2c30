"""The world that is typed or uploaded as a table of transitions."""

import difflib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tdcore.backend.caching import cached_property
from tdcore.settings import Text
from tdcore.worlds.base import USERS_OWN, Outline, Problem, World
from tdcore.worlds.transition_text import read_rows, tidied, write_number, write_rows
from tdcore.worlds.transitions import Numbered, Row, numbered
from tdcore.worlds.typed_numbers import read_number

EXAMPLE = """\
state, action, next state, probability, reward
fresh, work, fresh, 2/3, 3
fresh, work, tired, 1/3, 3
tired, work, tired, 1/2, 2
tired, work, burnt out, 1/2, -4
tired, rest, fresh, 3/4, 0
tired, rest, tired, 1/4, 0"""
CHECKED_AT_ONCE = 2_000_000  # pairs. A few rows can name more, and a limit must refuse them first.
MOST_NAMED = 6
MOST_COMPARED = 2000  # pairs of names, in looking for a misspelling


class OwnProblem(Problem):
    """Any finite problem, as a line of text for each outcome."""

    title = "Your own problem"
    chapter = USERS_OWN
    usual_gamma = 0.9

    transitions = Text(
        EXAMPLE,
        label="Transitions",
        doc="A line for each outcome: state, action, next state, probability, reward. "
        "A state with no lines ends the episode. A reward process needs no action.",
    )
    start = Text(
        "",
        label="Start",
        doc="A state's name, or one on each line, as in “low: 1/3” if they are not equally likely. "
        "If empty, any state that is no ending.",
    )

    def __init__(self, transitions: str = EXAMPLE, **values: Any) -> None:
        if isinstance(transitions, str):  # so that it equals what a saved file gives back
            transitions = transitions.replace("\r\n", "\n")
        super().__init__(transitions=transitions, **values)
        _refuse_stray_capitals(self._listing)
        if self._is_small:
            self.built  # noqa: B018

    @cached_property
    def _read(self) -> tuple[Numbered, list[str]]:
        rows, notes = read_rows(self.transitions)
        return numbered(rows), notes

    @property
    def _listing(self) -> Numbered:
        return self._read[0]

    @property
    def _is_small(self) -> bool:
        return len(self._listing.state_names) * len(self._listing.action_names) <= CHECKED_AT_ONCE

    def build(self) -> World:
        return self._listing.world(_read_start(self.start, self._listing.state_names))

    @cached_property
    def outline(self) -> Outline:
        if self._is_small:
            return self.built.outline
        entries, states, actions = self._listing
        pairs = np.unique(entries.state * len(actions) + entries.action)
        return Outline(len(states), len(actions), None, pairs.tobytes())

    @property
    def outcome_count(self) -> int:
        return len(self._listing.entries.state)

    def retyped(self, transitions: str) -> "OwnProblem":
        """With another table, and with the same start only if its states are still there."""
        world = OwnProblem(transitions)
        try:
            return world.replace(start=self.start) if self.start else world
        except ValueError:
            return world

    def rules(self) -> str:
        entries, names, _ = self._listing
        endings = [names[state] for state in np.flatnonzero(entries.endings(len(names)))]
        ways = [f"at {_in_words(endings)}"] if endings else []
        ways += ["by a row that is marked as an end"] if entries.ends.any() else []
        if not ways:
            return "No state is an ending, so only the horizon stops an episode."
        return f"An episode ends {', or '.join(ways)}."

    def notes(self) -> list[str]:
        return [*self._read[1], *_misspellings(self._listing)]


def _in_words(names: Sequence[str]) -> str:
    shown = [f"“{name}”" for name in names[:MOST_NAMED]]
    if len(names) > MOST_NAMED:
        shown.append(f"{len(names) - MOST_NAMED:,} more")
    return " or ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _with_and_without_rows(listing: Numbered) -> tuple[list[str], list[str]]:
    acting, names = set(listing.entries.state.tolist()), list(enumerate(listing.state_names))
    return [x for at, x in names if at in acting], [x for at, x in names if at not in acting]


def _refuse_stray_capitals(listing: Numbered) -> None:
    """A spreadsheet adds them by itself, and would so make an ending of an ordinary state."""
    acting, endings = _with_and_without_rows(listing)
    folded = {name.casefold(): name for name in acting}
    for name in endings:
        if other := folded.get(name.casefold()):
            raise ValueError(
                f"{name!r} has no rows, but {other!r} has. Spell them alike, or if {name!r} is an "
                "ending, give it a row that leads back to it for 0"
            )


def _misspellings(listing: Numbered) -> list[str]:
    acting, endings = _with_and_without_rows(listing)
    notes = []
    for name in endings[: max(MOST_COMPARED // len(acting), 1)]:
        for other in difflib.get_close_matches(name, acting[:MOST_COMPARED], n=1, cutoff=0.74):
            if _digits(name) == _digits(other):  # "level 10" is no slip for "level 1"
                notes.append(f"“{name}” has no rows, so it ends the episode. Is “{other}” meant?")
    for noun, names in (("states", acting), ("actions", listing.action_names)):
        spellings = defaultdict(list)
        for name in names:
            spellings[name.casefold()].append(name)
        alike = (each for each in spellings.values() if len(each) > 1)
        notes += [f"“{each[0]}” and “{each[1]}” count as different {noun}." for each in alike]
    return notes[:MOST_NAMED]


def _digits(name: str) -> list[str]:
    return [each for each in name if each.isdigit()]


def _read_start(text: str, names: Sequence[str]) -> Any:
    known = set(names)
    lines = [tidied(line) for line in text.splitlines() if line.strip()]
    if len(lines) == 1 and lines[0] not in known and lines[0].rpartition(":")[0] not in known:
        lines = [each.strip() for each in lines[0].split(",")]
    if not any(":" in line and line not in known for line in lines):
        return list(dict.fromkeys(lines)) or None
    chances: defaultdict[str, float] = defaultdict(float)
    for line in lines:
        name, colon, chance = line.rpartition(":")
        if not colon:
            raise ValueError(f"start: {line!r} needs a probability, as the others have one")
        chances[name.strip()] += read_number(chance, "start's probability")
    return chances


def csv_text(contents: bytes) -> str:
    try:
        return contents.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("the file is not UTF-8 text: save it again as CSV UTF-8") from None


def from_csv(path: str | Path, start: str = "") -> OwnProblem:
    """The problem in a file of transitions. It can be saved in experiment files and links."""
    return OwnProblem(csv_text(Path(path).read_bytes()), start=start)


def as_problem(world: World) -> OwnProblem:
    """The same problem as text. Noise in rewards, goals and any later change are left out."""
    if isinstance(world, OwnProblem):
        return world
    table = world.table
    acting = (world.standable & ~table.idle) | (table.start > 0)
    names = [world.state_name(state) for state in range(world.states)]
    end = "end"
    while end in {name.casefold() for name in names}:
        end += "′"

    rows = []
    columns = ("state", "action", "next_state", "probability", "reward", "terminated")
    listed = (getattr(table.outcomes, column).tolist() for column in columns)
    for state, action, following, chance, reward, ends in zip(*listed, strict=True):
        if acting[state]:
            reached = end if ends and not table.idle[following] else names[following]
            rows.append(
                Row(names[state], world.action_name(state, action), reached, chance, reward)
            )

    starts = np.flatnonzero(table.start)
    start = [names[state] for state in starts]
    if np.ptp(table.start[starts]):
        start = [f"{names[x]}: {write_number(float(table.start[x]))}" for x in starts]
    elif np.array_equal(table.start > 0, world.standable & ~table.idle):
        start = []
    return OwnProblem(write_rows(rows), start="\n".join(start))
