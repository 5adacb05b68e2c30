"""What a step did, as told by the rule's own code while it ran.

The rule's calls to `note` compile to nothing. A step is recorded by running it as plain Python.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tdcore.learner import Learner, Step


class Source(NamedTuple):
    """Where the value that a target bootstraps from came from: a method below, and its numbers."""

    kind: str
    numbers: tuple[float, ...]


@dataclass
class Update:
    """One write to a value. V's action is 0. What the rule did not record is None or empty.

    new = old + alpha · weight · error − refund
    """

    table: int = 0
    state: int = 0
    action: int = 0
    old: float = 0.0
    new: float = 0.0
    target: float | None = None  # Σ γᵏ rewards[k] + γⁿ · future, then through each of `branches`
    error: float | None = None  # target − old; with traces, target − visited_value + drift
    alpha: float | None = None
    weight: float = 1.0  # the importance ratio, or the trace
    rewards: list[float] = field(default_factory=list)
    future: float | None = None
    source: Source | None = None
    ratios: list[tuple[float, float]] = field(default_factory=list)  # π(A|S) and b(A|S)
    branches: list[tuple[float, ...]] = field(default_factory=list)  # R, untaken part, π, G′
    visited_value: float | None = None
    drift: float = 0.0
    refund: float = 0.0
    planned: bool = False  # from the model, not from the real step
    bonus: float = 0.0  # part of a planned reward


class Decision(NamedTuple):
    action: int
    greedy: bool  # when it was chosen
    explored: bool | None  # whether the ε coin said to act at random; None if there was no coin


class Explanation(NamedTuple):
    step: Step
    decision: Decision | None  # None if the action was given
    next_decision: Decision | None
    updates: list[Update]


class Journal:
    """Each method is a kind of note."""

    def __init__(self, learner: Learner) -> None:
        self._learner, self._before = learner, learner.tables.copy()
        self._draft, self._source = Update(), (np.nan, Source("", ()))
        self._explored: bool | None = None
        self._written: list[Update] = []
        self.decisions: list[Decision] = []

    @property
    def updates(self) -> list[Update]:
        """A rule that assigns to a table directly leaves only an old and a new value."""
        known, tables = self._before.copy(), self._learner.tables
        for each in self._written:
            known[each.table, each.state, each.action] = each.new
        unnoted = np.argwhere((known != tables) & ~np.isnan(known)).tolist()
        return self._written + [
            Update(t, s, a, float(known[t, s, a]), float(tables[t, s, a])) for t, s, a in unnoted
        ]

    def _row(self, state: int) -> list[float]:
        return self._learner.q[state, : self._learner.action_counts[state]].tolist()

    def coin(self, explored: bool) -> None:
        self._explored = bool(explored)

    def choosing(self) -> None:
        self._explored = None

    def choice(self, state: int, action: int) -> None:
        row = self._row(state)
        self.decisions.append(Decision(action, row[action] == max(row), self._explored))

    def maximum(self, state: int, best: float) -> None:
        self._source = best, Source("maximum", tuple(self._row(state)))

    def expectation(self, *numbers: float) -> None:
        self._source = numbers[-1], Source("expectation", numbers[:-1])

    def softmax(self, *numbers: float) -> None:
        self._source = numbers[-1], Source("softmax", numbers[:-1])

    def future(self, value: float) -> None:
        (noted, source), self._source = self._source, (np.nan, self._source[1])
        draft = self._draft
        draft.future, draft.rewards, draft.branches = float(value), [], []
        draft.source = source if noted == value else None

    def reward(self, reward: float) -> None:
        self._draft.rewards.insert(0, float(reward))

    def ratio(self, target: float, behaviour: float) -> None:
        self._draft.ratios.append((float(target), float(behaviour)))

    def branch(self, *numbers: float) -> None:
        self._draft.branches.append(tuple(map(float, numbers)))

    def planned(self, bonus: float) -> None:
        self._draft.planned, self._draft.bonus = True, float(bonus)

    def step(self, *numbers: float) -> None:
        draft = self._draft
        draft.target, draft.error, draft.alpha, draft.weight = map(float, numbers)

    def trace(self, *numbers: float) -> None:
        if self._draft.future is None:  # every trace shares the first one's target
            self._draft = replace(
                self._written[-1], alpha=self._draft.alpha, weight=self._draft.weight
            )
        self._draft.visited_value, self._draft.drift, self._draft.refund = map(float, numbers)

    def write(self, table: int, state: int, action: int, new: float) -> None:
        draft, self._draft, self._source = self._draft, Update(), (np.nan, self._source[1])
        draft.table, draft.state, draft.action = int(table), int(state), int(action)
        draft.old, draft.new = float(self._learner.tables[table, state, action]), float(new)
        self._written.append(draft)
