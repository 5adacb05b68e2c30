"""How values become actions.

ε-greedy gives every action ε/|A|, and the tied best ones share 1 − ε evenly. Softmax gives each
action a chance in proportion to exp(Q / temperature); at temperature 0 it is greedy. UCB takes the
action with the highest Q + c √(ln t / N), where t counts the state's visits, this one included.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.marks import compilable, row_of
from tdcore.learner import ON_POLICY, Learner, Step, note

# Most worlds have four actions. Passing that as a constant lets the compiler unroll the search.
USUAL_COUNT = 4


@compilable
def actions_of(learner: Learner, state: int) -> NDArray[np.int64]:
    """Those that the state offers, in rising order."""
    count = learner.action_counts[state]
    return learner.menus[state if count < learner.q.shape[1] else -1, :count]


@compilable
def nth_action(learner: Learner, state: int, place: int) -> int:
    if learner.action_counts[state] == learner.q.shape[1]:
        return place
    return int(learner.menus[state, place])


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
    if count < len(values):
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


@compilable
def greedy_action(learner: Learner, q: NDArray[np.float64], state: int) -> int:
    """A best action under `q`, drawn evenly from those that tie."""
    best, ties, best_action = find_best(learner, q, state)
    if ties == 1:
        return best_action
    skip = int(learner.random.random() * ties)
    if ties == learner.action_counts[state]:  # as everywhere, early in a run
        return nth_action(learner, state, skip)
    actions, place = actions_of(learner, state), 0
    for earlier in range(len(actions) - 1):
        skip -= int(q[state, actions[earlier]] == best)
        place += int(skip >= 0)
    return int(actions[place])


@compilable
def epsilon_greedy(learner: Learner, state: int, epsilon: float) -> int:
    explores = learner.random.random() < epsilon
    note(learner, "coin", explores)
    if explores:
        return random_action(learner, state)
    return greedy_action(learner, learner.q, state)


@compilable
def state_visits(learner: Learner, state: int) -> int:
    """N(s)"""
    total = 0
    for count in row_of(learner.visits, state):
        total += count
    return total


# Softmax


@compilable
def _softmax_weight(gap: float, temperature: float) -> float:
    """Measuring from the best value keeps the exponential from overflowing."""
    if gap == 0:
        return 1.0
    return math.exp(gap / temperature) if gap > -700 * temperature else 0.0


@compilable
def _softmax_sums(learner: Learner, state: int) -> tuple[float, float, float]:
    """The best value, the sum of the weights, and the sum of weight × value."""
    values, actions = row_of(learner.q, state), actions_of(learner, state)
    best, total, weighted = values[actions[0]], 0.0, 0.0
    for action in actions:
        best = max(best, values[action])
    for action in actions:
        weight = _softmax_weight(values[action] - best, learner.now.exploration)
        total += weight
        weighted += weight * values[action]
    return best, total, weighted


@compilable
def _softmax_draw(learner: Learner, state: int) -> int:
    best, total, _ = _softmax_sums(learner, state)
    luck, actions = learner.random.random() * total, actions_of(learner, state)
    for action in actions[:-1]:
        luck -= _softmax_weight(learner.q[state, action] - best, learner.now.exploration)
        if luck < 0:
            return int(action)
    return int(actions[-1])


# Upper confidence bounds


@compilable
def _log_time(learner: Learner, state: int) -> float:
    return math.log(state_visits(learner, state) + 1)


@compilable
def _bound(learner: Learner, state: int, action: int, log_time: float) -> float:
    tries = learner.visits[state, action]
    if tries == 0:
        return math.inf
    return float(learner.q[state, action] + learner.now.exploration * math.sqrt(log_time / tries))


@compilable
def upper_bound(learner: Learner, state: int, action: int) -> float:
    """Q + c √(ln t / N), which is infinite for an untried action."""
    return _bound(learner, state, action, _log_time(learner, state))


@compilable
def _highest_bound(learner: Learner, state: int) -> tuple[float, int, int, float]:
    """The bound, how many actions have it, the first of them, and the sum of their values."""
    log_time, highest, ties, first, total = _log_time(learner, state), -math.inf, 0, 0, 0.0
    for action in actions_of(learner, state):
        bound = _bound(learner, state, action, log_time)
        if bound > highest or ties == 0:
            highest, ties, first, total = bound, 1, action, learner.q[state, action]
        elif bound == highest:
            ties, total = ties + 1, total + learner.q[state, action]
    return highest, ties, first, total


@compilable
def _bound_draw(learner: Learner, state: int) -> int:
    highest, ties, first, _ = _highest_bound(learner, state)
    if ties > 1:
        skip, log_time = int(learner.random.random() * ties), _log_time(learner, state)
        for action in actions_of(learner, state):
            skip -= int(_bound(learner, state, action, log_time) == highest)
            if skip < 0:
                return int(action)
    return int(first)


# The functions below serve both of an agent's policies. `epsilon` is that of an ε-greedy policy,
# or ON_POLICY for the behaviour policy, whichever kind that is.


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
        return _softmax_draw(learner, state)
    if learner.ucb and epsilon == ON_POLICY:
        return _bound_draw(learner, state)
    return epsilon_greedy(learner, state, _epsilon(learner, state, epsilon))


@compilable
def probability(learner: Learner, state: int, action: int, epsilon: float) -> float:
    """π(action | state), for an action that the state offers."""
    value = learner.q[state, action]
    if learner.softmax and epsilon == ON_POLICY:
        best, total, _ = _softmax_sums(learner, state)
        return _softmax_weight(value - best, learner.now.exploration) / total
    if learner.ucb and epsilon == ON_POLICY:
        highest, ties, _first, _total = _highest_bound(learner, state)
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
    if learner.softmax and epsilon == ON_POLICY:
        _, total, weighted = _softmax_sums(learner, state)
        note(learner, "softmax", weighted, total, weighted / total)
        return weighted / total
    if learner.ucb and epsilon == ON_POLICY:
        _, ties, _first, total = _highest_bound(learner, state)
        return float(total / ties)
    epsilon, count, total = _epsilon(learner, state, epsilon), learner.action_counts[state], 0.0
    values = row_of(learner.q, state)
    if count < len(values):
        for action in actions_of(learner, state):
            total += values[action]
    else:
        for value in values:
            total += value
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
