"""What a step did, as told by the rule's own code while it ran.

The rule's calls to `note` compile to nothing. A step is recorded by running it as plain Python.
"""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from tdcore.learner import ON_POLICY, Learner, Q, Step
from tdcore.policies import probability


class Entry(NamedTuple):
    table: int
    state: int
    action: int = 0


class Source(NamedTuple):
    """Where the value that a target looks ahead to came from.

    `kind` is "entry", "maximum", "expectation", "second opinion" or "return".
    """

    kind: str
    entry: Entry | None = None  # the one that was read
    row: Entry | None = None  # or the table and state whose actions were compared …
    numbers: tuple[float, ...] = ()  # … with these values
    chances: tuple[float, ...] = ()  # and these π(a|s)
    time: int = 0  # of the step that a return follows, from 0 in its episode


class Outcome(NamedTuple):
    """What a learned model says that an action does."""

    reward: float
    next_state: int
    terminated: bool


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
    source: Source | None = field(default=None, compare=False)  # of `future`
    drawn: bool = False  # A′ is a draw from the target policy, and not the agent's next action
    ratios: list[tuple[float, float]] = field(default_factory=list)  # π(A|S) and b(A|S)
    branches: list[tuple[float, ...]] = field(default_factory=list)  # R, untaken part, π, G′
    taken: list[Entry] = field(default_factory=list)  # the S and A of each ratio or branch
    visited_value: float | None = None
    drift: float = 0.0
    refund: float = 0.0
    planned: bool = False  # from the model, not from the real step
    bonus: float = 0.0  # part of a planned reward
    outcome: Outcome | None = None  # of a planned step
    mean_of: tuple[float, ...] = ()  # Q₁ and Q₂, if the new value is their mean


class Decision(NamedTuple):
    action: int
    greedy: bool  # when it was chosen
    explored: bool | None  # whether the ε coin said to act at random; None if there was no coin
    ties: int = 1  # how many actions were greedy
    chance: float | None = None  # under a softmax


class Explanation(NamedTuple):
    step: Step
    decision: Decision | None  # None if the action was given
    next_decision: Decision | None
    updates: list[Update]


class Journal:
    """Each method is a kind of note."""

    def __init__(self, learner: Learner) -> None:
        self._learner, self._before = learner, learner.tables.copy()
        self._draft, self._total = Update(), np.nan
        self._ahead: tuple[float, Source] | None = None  # the value last looked up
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

    def _row(self, state: int, table: int = Q) -> tuple[float, ...]:
        learner = self._learner
        return tuple(learner.tables[table, state, : learner.action_counts[state]].tolist())

    # Choosing an action

    def coin(self, explored: bool) -> None:
        self._explored = bool(explored)

    def choosing(self) -> None:
        self._explored = None

    def choice(self, state: int, action: int) -> None:
        row, learner = self._row(state), self._learner
        chance = float(probability(learner, state, action, ON_POLICY)) if learner.softmax else None
        best, self._ahead = max(row), None  # what a policy looked up is no part of an update
        self.decisions.append(
            Decision(action, row[action] == best, self._explored, row.count(best), chance)
        )

    def drawn(self) -> None:
        self._draft.drawn = True

    # Looking ahead

    def entry(self, *place: int) -> None:
        entry = Entry(*map(int, place))
        self._ahead = self._learner.tables[entry], Source("entry", entry)

    def maximum(self, state: int, best: float) -> None:
        self._ahead = best, Source("maximum", row=Entry(Q, int(state)), numbers=self._row(state))

    def average(self, state: int, epsilon: float, expected: float) -> None:
        row = self._row(state)
        chances = tuple(probability(self._learner, state, a, epsilon) for a in range(len(row)))
        self._ahead = expected, Source("expectation", None, Entry(Q, int(state)), row, chances)

    def expectation(self, epsilon: float, *numbers: float) -> None:
        if self._ahead and (row := self._ahead[1].row):  # its maximum has just been noted
            self.average(row.state, epsilon, numbers[-1])

    def softmax(self, *_numbers: float) -> None:
        self._ahead = None  # these do not say of which state

    def second_opinion(self, chooser: int, judge: int, state: int, action: int) -> None:
        entry, row = Entry(judge, int(state), int(action)), Entry(chooser, int(state))
        source = Source("second opinion", entry, row, self._row(state, chooser))
        self._ahead = self._learner.tables[entry], source

    def later_return(self, time: int, total: float) -> None:
        self._ahead = total, Source("return", time=int(time))

    # Building a target

    def future(self, value: float) -> None:
        draft, ahead, self._ahead = self._draft, self._ahead, None
        draft.future, draft.rewards, draft.branches = float(value), [], []
        draft.source = ahead[1] if ahead and ahead[0] == value else None
        self._total = draft.future

    def reward(self, reward: float) -> None:
        self._draft.rewards.insert(0, float(reward))
        self._total = reward + self._learner.gamma * self._total

    def ratio(self, state: int, action: int, target: float, behaviour: float) -> None:
        self._draft.taken.append(Entry(Q, int(state), int(action)))
        self._draft.ratios.append((float(target), float(behaviour)))

    def branch(self, state: int, action: int, *numbers: float) -> None:
        self._draft.taken.append(Entry(Q, int(state), int(action)))
        self._draft.branches.append(tuple(map(float, numbers)))

    def planned(self, outcome: Any, bonus: float) -> None:
        draft = self._draft
        draft.planned, draft.bonus = True, float(bonus)
        draft.outcome = Outcome(*(getattr(outcome, name) for name in Outcome._fields))

    # Changing a value

    def step(self, *numbers: float) -> None:
        draft = self._draft
        draft.target, draft.error, draft.alpha, draft.weight = map(float, numbers)
        if draft.target != self._total and not draft.branches:  # the rule did more than it noted
            draft.future, draft.source, draft.rewards = None, None, []

    def mean(self, *values: float) -> None:
        self._draft.mean_of = tuple(map(float, values))

    def trace(self, visited_value: float, drift: float = 0.0, refund: float = 0.0) -> None:
        # Every trace shares the first one's target.
        if self._draft.future is None and self._written:
            self._draft = replace(
                self._written[-1], alpha=self._draft.alpha, weight=self._draft.weight
            )
        numbers = map(float, (visited_value, drift, refund))
        self._draft.visited_value, self._draft.drift, self._draft.refund = numbers

    def write(self, table: int, state: int, action: int, new: float) -> None:
        draft, self._draft, self._ahead = self._draft, Update(), None
        draft.table, draft.state, draft.action = int(table), int(state), int(action)
        draft.old, draft.new = float(self._learner.tables[table, state, action]), float(new)
        self._written.append(draft)
