"""How values become actions.

ε-greedy gives every action ε/|A|, and the tied best ones share 1 − ε evenly. Softmax gives each
action a chance in proportion to exp(Q / temperature); at temperature 0 it is greedy. UCB takes the
action with the highest Q + c √(ln t / N), where t counts the state's visits, this one included.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.marks import compilable, row_of, seldom_called
from tdcore.learner import ON_POLICY, Learner, Step, note

# Most worlds have four actions. Passing that as a constant lets the compiler unroll the search.
USUAL_COUNT = 4


@compilable
def actions_of(learner: Learner, state: int) -> NDArray[np.int64]:
    """Those that the state offers, in rising order."""
    count = learner.action_counts[state]
    if learner.gaps and count < learner.q.shape[1]:
        return learner.menus[state, :count]
    return learner.menus[-1, :count]


@compilable
def nth_action(learner: Learner, state: int, place: int) -> int:
    if learner.gaps and learner.action_counts[state] < learner.q.shape[1]:
        return int(learner.menus[state, place])
    return place


@compilable
def _best_of(values: NDArray[np.float64], menu: Any, count: int) -> tuple[float, int, int]:
    """With no `menu`, of the first actions."""
    best = values[0 if menu is None else menu[0]]
    for place in range(1, count):
        value = values[place if menu is None else menu[place]]
        best = value if value > best else best
    ties = best_action = 0
    for place in range(count):
        action = place if menu is None else menu[place]
        is_best = values[action] == best
        ties += is_best
        best_action += is_best * action  # arithmetic, as the processor cannot predict a branch
    return best, ties, best_action


@compilable
def find_best(learner: Learner, q: NDArray[np.float64], state: int) -> tuple[float, int, int]:
    """The best value in a state, how many actions have it, and the action if it is just one."""
    values, count = row_of(q, state), learner.action_counts[state]
    if learner.gaps and count < len(values):
        return _best_of(values, row_of(learner.menus, state), count)
    if count == USUAL_COUNT:
        return _best_of(values, None, USUAL_COUNT)
    return _best_of(values, None, count)


@compilable
def best_value(learner: Learner, state: int) -> float:
    """maxₐ Q(state, a)"""
    best = find_best(learner, learner.q, state)[0]
    note(learner, "maximum", state, best)
    return best


@compilable
def random_action(learner: Learner, state: int) -> int:
    return nth_action(learner, state, int(learner.random.random() * learner.action_counts[state]))


@seldom_called
def _nth_tie(values: Any, actions: Any, best: float, skip: int) -> int:
    place = 0
    for earlier in range(len(actions) - 1):
        skip -= int(values[actions[earlier]] == best)
        place += int(skip >= 0)
    return int(actions[place])


@compilable
def greedy_action(learner: Learner, q: NDArray[np.float64], state: int) -> int:
    """A best action under `q`, drawn evenly from those that tie."""
    best, ties, best_action = find_best(learner, q, state)
    if ties == 1:
        return best_action
    skip = int(learner.random.random() * ties)
    if ties == learner.action_counts[state]:  # as everywhere, early in a run
        return nth_action(learner, state, skip)
    return _nth_tie(row_of(q, state), actions_of(learner, state), best, skip)


@compilable
def epsilon_greedy(learner: Learner, state: int, epsilon: float) -> int:
    explores = learner.random.random() < epsilon
    note(learner, "coin", explores)
    if explores:
        return random_action(learner, state)
    return greedy_action(learner, learner.q, state)


# The functions for softmax and UCB are given one state's rows. They compile much sooner so than
# with the whole learner.


@compilable
def _total(counts: NDArray[np.int64]) -> int:
    total = 0
    for count in counts:
        total += count
    return total


@compilable
def _softmax_weight(gap: float, temperature: float) -> float:
    """Measuring from the best value keeps the exponential from overflowing."""
    if gap == 0:
        return 1.0
    return math.exp(gap / temperature) if gap > -700 * temperature else 0.0


@seldom_called
def _softmax_sums(values: Any, actions: Any, temperature: float) -> tuple[float, float, float]:
    """The best value, the sum of the weights, and the sum of weight × value."""
    best, total, weighted = values[actions[0]], 0.0, 0.0
    for action in actions:
        best = max(best, values[action])
    for action in actions:
        weight = _softmax_weight(values[action] - best, temperature)
        total += weight
        weighted += weight * values[action]
    return best, total, weighted


@seldom_called
def _softmax_draw(values: Any, actions: Any, temperature: float, luck: float) -> int:
    best, total, _ = _softmax_sums(values, actions, temperature)
    luck *= total
    for place in range(len(actions) - 1):
        luck -= _softmax_weight(values[actions[place]] - best, temperature)
        if luck < 0:
            return int(actions[place])
    return int(actions[-1])


@compilable
def _bound(value: float, tries: int, c: float, log_time: float) -> float:
    return value + c * math.sqrt(log_time / tries) if tries else math.inf


@seldom_called
def _highest_bound(
    values: Any, visits: Any, actions: Any, c: float, pick: int
) -> tuple[float, int, int, float]:
    """The bound, how many actions have it, the one at the place `pick`, and their values' sum."""
    log_time, highest, ties, picked, total = math.log(_total(visits) + 1), -math.inf, 0, 0, 0.0
    for action in actions:
        bound = _bound(values[action], visits[action], c, log_time)
        if bound > highest:
            highest, ties, total = bound, 0, 0.0
        if bound == highest:
            picked = action if ties == pick else picked
            ties, total = ties + 1, total + values[action]
    return highest, ties, int(picked), total


@compilable
def _by_bounds(learner: Learner, state: int, pick: int) -> tuple[float, int, int, float]:
    rows = row_of(learner.q, state), row_of(learner.visits, state)
    return _highest_bound(*rows, actions_of(learner, state), learner.now.exploration, pick)


@compilable
def upper_bound(learner: Learner, state: int, action: int) -> float:
    """Q + c √(ln t / N), which is infinite for an untried action."""
    value, visits = float(learner.q[state, action]), row_of(learner.visits, state)
    return _bound(value, visits[action], learner.now.exploration, math.log(_total(visits) + 1))


# The functions below serve both of an agent's policies. `epsilon` is that of an ε-greedy policy,
# or ON_POLICY for the behaviour policy, whichever kind that is.


@compilable
def state_visits(learner: Learner, state: int) -> int:
    """N(s)"""
    return _total(row_of(learner.visits, state))


@compilable
def exploration_in(learner: Learner, state: int) -> float:
    """The behaviour policy's ε, τ or c, as it now is in this state."""
    if learner.n0:
        return learner.n0 / (learner.n0 + state_visits(learner, state))
    return float(learner.now.exploration)


@compilable
def _epsilon(learner: Learner, state: int, epsilon: float) -> float:
    return exploration_in(learner, state) if epsilon == ON_POLICY else epsilon


@compilable
def draw_action(learner: Learner, state: int, epsilon: float) -> int:
    if learner.softmax and epsilon == ON_POLICY:
        values, actions = row_of(learner.q, state), actions_of(learner, state)
        return _softmax_draw(values, actions, learner.now.exploration, learner.random.random())
    if learner.ucb and epsilon == ON_POLICY:
        _highest, ties, action, _sum = _by_bounds(learner, state, 0)
        if ties > 1:
            action = _by_bounds(learner, state, int(learner.random.random() * ties))[2]
        return action
    return epsilon_greedy(learner, state, _epsilon(learner, state, epsilon))


@compilable
def probability(learner: Learner, state: int, action: int, epsilon: float) -> float:
    """π(action | state), for an action that the state offers."""
    value = learner.q[state, action]
    if learner.softmax and epsilon == ON_POLICY:
        values, actions = row_of(learner.q, state), actions_of(learner, state)
        best, total, _ = _softmax_sums(values, actions, learner.now.exploration)
        return _softmax_weight(value - best, learner.now.exploration) / total
    if learner.ucb and epsilon == ON_POLICY:
        highest, ties, _first, _sum = _by_bounds(learner, state, 0)
        return 1 / ties if upper_bound(learner, state, action) == highest else 0.0
    epsilon = _epsilon(learner, state, epsilon)
    best, ties, _action = find_best(learner, learner.q, state)
    return float(epsilon / learner.action_counts[state] + (value == best) * (1 - epsilon) / ties)


@compilable
def chance_when_chosen(learner: Learner, step: Step, state: int, action: int) -> float:
    """b(action | state) for this step's A or A′, if Q has not changed since.

    Those were chosen before the step was counted among the visits, which some policies read.
    """
    learner.visits[step.state, step.action] -= 1
    chance = probability(learner, state, action, ON_POLICY)
    learner.visits[step.state, step.action] += 1
    return chance


@compilable
def expected_value(learner: Learner, state: int, epsilon: float) -> float:
    """Σₐ π(a | state) Q(state, a)"""
    values = row_of(learner.q, state)
    if learner.softmax and epsilon == ON_POLICY:
        actions = actions_of(learner, state)
        _, total, weighted = _softmax_sums(values, actions, learner.now.exploration)
        note(learner, "softmax", weighted, total, weighted / total)
        return weighted / total
    if learner.ucb and epsilon == ON_POLICY:
        _, ties, _first, total = _by_bounds(learner, state, 0)
        return float(total / ties)
    epsilon, count, total = _epsilon(learner, state, epsilon), learner.action_counts[state], 0.0
    for place in range(count):
        total += values[nth_action(learner, state, place)]
    best = best_value(learner, state)
    expected = float((1 - epsilon) * best + epsilon / count * total)
    note(learner, "expectation", epsilon, best, count, total, expected)
    return expected


# Whole tables at once, for drawing and for exact answers.


def best_values(q: NDArray[np.float64], offered: NDArray[np.bool_]) -> NDArray[np.float64]:
    return np.where(offered, q, -np.inf).max(axis=-1)


def softmax_probabilities(
    q: NDArray[np.float64], offered: NDArray[np.bool_], temperature: float
) -> NDArray[np.float64]:
    gaps = np.where(offered, q - best_values(q, offered)[..., None], -np.inf)
    with np.errstate(over="ignore"):
        weights = np.exp(gaps / temperature) if temperature else 1.0 * (gaps == 0)
    return weights / weights.sum(axis=-1, keepdims=True)


def greedy_mask(q: NDArray[np.float64], offered: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of the offered actions are best, for each row of `q`."""
    return offered & (q == best_values(q, offered)[..., None])


def epsilon_greedy_probabilities(
    q: NDArray[np.float64], offered: NDArray[np.bool_], epsilon: Any
) -> NDArray[np.float64]:
    """π(a|s) for each row of `q`. `epsilon` may be a column."""
    best = greedy_mask(q, offered)
    exploring = offered / offered.sum(axis=-1, keepdims=True)
    return epsilon * exploring + (1 - epsilon) * best / best.sum(axis=-1, keepdims=True)


def upper_bounds(
    q: NDArray[np.float64], visits: NDArray[np.int64], c: float
) -> NDArray[np.float64]:
    log_time = np.log(visits.sum(axis=-1, keepdims=True) + 1)
    return np.where(visits > 0, q + c * np.sqrt(log_time / np.maximum(visits, 1)), np.inf)
