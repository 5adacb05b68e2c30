"""What a step did, as told by the rule's own code while it ran.

The rule's calls to `note` compile to nothing. A step is recorded by running it as plain Python.
"""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from tdcore.learner import ON_POLICY, Learner, Q, Step
from tdcore.policies import actions_of, probability, state_visits, upper_bound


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
    actions: tuple[int, ...] = ()  # those that were compared


class Outcome(NamedTuple):
    """What a learned model says that an action does."""

    reward: float
    next_state: int
    terminated: bool


class Gradient(NamedTuple):
    """Of a preference. The update's `weight` is 1 − chance if it was taken, and else − chance."""

    chance: float
    taken: bool


class Replay(NamedTuple):
    """A batch's steps from one state, as its last sweep found them."""

    steps: int
    rewards: float  # their sum
    ahead: float  # the sum of the values that they led to
    sweeps: int
    settled: bool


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
    later_ratio: float = 1.0  # a further factor of ρ, from the actions after those
    scaled: tuple[float, ...] = ()  # G and ρ, if the target is their product
    weights: float | None = None  # C, the sum of the ratios, if alpha is 1 / C
    mean_ratio: tuple[float, ...] = ()  # a step size and the recent ρ, if alpha is their quotient
    blends: list[tuple[float, ...]] = field(default_factory=list)  # each branch's σ, π and any b
    gradient: Gradient | None = None
    replay: Replay | None = None
    visited_value: float | None = None  # what the target is compared with, if not the old value
    drift: float = 0.0
    refund: float = 0.0
    planned: bool = False  # from the model, not from the real step
    bonus: float = 0.0  # part of a planned reward
    outcome: Outcome | None = None  # of a planned step
    mean_of: tuple[float, ...] = ()  # Q₁ and Q₂, if the new value is their mean


class Bound(NamedTuple):
    """value + c √(ln time / tries)"""

    total: float
    value: float
    c: float
    time: int
    tries: int


class Decision(NamedTuple):
    action: int
    greedy: bool  # when it was chosen
    explored: bool | None  # whether the ε coin said to act at random; None if there was no coin
    ties: int = 1  # how many actions were greedy
    chance: float | None = None  # under a softmax
    bound: Bound | None = None  # under UCB
    opening: bool = False  # of an exploring start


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
        self._opening = False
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

    def _compared(self, kind: str, state: int, table: int = Q) -> Source:
        actions = actions_of(self._learner, state)
        numbers = tuple(self._learner.tables[table, state, actions].tolist())
        row = Entry(table, int(state))
        return Source(kind, row=row, numbers=numbers, actions=tuple(actions.tolist()))

    def _bound(self, state: int, action: int) -> Bound:
        learner = self._learner
        total, value = upper_bound(learner, state, action), float(learner.q[state, action])
        time, tries = state_visits(learner, state) + 1, int(learner.visits[state, action])
        return Bound(total, value, learner.now.exploration, time, tries)

    # Choosing an action

    def coin(self, explored: bool) -> None:
        self._explored = bool(explored)

    def choosing(self) -> None:
        self._explored, self._opening = None, False

    def exploring_start(self) -> None:
        self._opening = True

    def choice(self, state: int, action: int) -> None:
        row, learner = self._compared("maximum", state).numbers, self._learner
        chance = float(probability(learner, state, action, ON_POLICY)) if learner.softmax else None
        best, self._ahead = max(row), None  # what a policy looked up is no part of an update
        greedy = bool(learner.q[state, action] == best)
        bound = self._bound(state, action) if learner.ucb else None
        self.decisions.append(
            Decision(action, greedy, self._explored, row.count(best), chance, bound, self._opening)
        )

    def drawn(self) -> None:
        self._draft.drawn = True

    # Looking ahead

    def entry(self, *place: int) -> None:
        entry = Entry(*map(int, place))
        self._ahead = self._learner.tables[entry], Source("entry", entry)

    def maximum(self, state: int, best: float) -> None:
        self._ahead = best, self._compared("maximum", state)

    def average(self, state: int, epsilon: float, expected: float) -> None:
        source = self._compared("expectation", state)
        chances = tuple(probability(self._learner, state, a, epsilon) for a in source.actions)
        self._ahead = expected, source._replace(chances=chances)

    def expectation(self, epsilon: float, *numbers: float) -> None:
        if self._ahead and (row := self._ahead[1].row):  # its maximum has just been noted
            self.average(row.state, epsilon, numbers[-1])

    def softmax(self, *_numbers: float) -> None:
        self._ahead = None  # these do not say of which state

    def second_opinion(self, chooser: int, judge: int, state: int, action: int) -> None:
        entry = Entry(judge, int(state), int(action))
        source = self._compared("second opinion", state, chooser)._replace(entry=entry)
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

    def reward_alone(self, reward: float) -> None:
        self._draft, self._total = Update(rewards=[float(reward)]), reward

    def later_ratio(self, ratio: float) -> None:
        draft = self._draft
        draft.later_ratio, draft.ratios, draft.taken = float(ratio), [], []

    def scaled(self, total: float, ratio: float) -> None:
        self._draft.scaled, self._total = (float(total), float(ratio)), ratio * total

    def weights(self, total: float) -> None:
        self._draft.weights = float(total)

    def mean_ratio(self, step_size: float, mean: float) -> None:
        self._draft.mean_ratio = float(step_size), float(mean)

    def blend(self, *numbers: float) -> None:
        self._draft.blends.append(tuple(map(float, numbers)))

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

    def gradient(self, baseline: float, chance: float, taken: bool) -> None:
        self._draft.visited_value = float(baseline)
        self._draft.gradient = Gradient(float(chance), bool(taken))

    def replayed(self, tally: Any, sweeps: int, settled: bool) -> None:
        self._draft.replay = Replay(tally.steps, tally.rewards, tally.ahead, sweeps, bool(settled))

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
