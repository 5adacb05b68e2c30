"""How values become actions.

ε-greedy gives every action ε/|A|, and the tied best ones share 1 − ε evenly. Softmax gives each
action a chance in proportion to exp(Q / temperature); at temperature 0 it is greedy.
"""

import math

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.marks import compilable, row_of
from tdcore.learner import ON_POLICY, Learner, note

# Most worlds have four actions. Passing that as a constant lets the compiler unroll the search.
USUAL_COUNT = 4


@compilable
def _best_of(values: NDArray[np.float64], count: int) -> tuple[float, int, int]:
    best = values[0]
    for action in range(1, count):
        best = values[action] if values[action] > best else best
    ties = best_action = 0
    for action in range(count):
        is_best = values[action] == best
        ties += is_best
        best_action += is_best * action  # arithmetic, as the processor cannot predict a branch
    return best, ties, best_action


@compilable
def find_best(learner: Learner, q: NDArray[np.float64], state: int) -> tuple[float, int, int]:
    """The best value in a state, how many actions have it, and the action if it is just one."""
    values, count = row_of(q, state), learner.action_counts[state]
    return _best_of(values, USUAL_COUNT) if count == USUAL_COUNT else _best_of(values, count)


@compilable
def best_value(learner: Learner, state: int) -> float:
    """maxₐ Q(state, a)"""
    best = find_best(learner, learner.q, state)[0]
    note(learner, "maximum", state, best)
    return best


@compilable
def random_action(learner: Learner, state: int) -> int:
    return int(learner.random.random() * learner.action_counts[state])


@compilable
def greedy_action(learner: Learner, q: NDArray[np.float64], state: int) -> int:
    """A best action under `q`, drawn evenly from those that tie."""
    best, ties, best_action = find_best(learner, q, state)
    if ties == 1:
        return best_action
    skip = int(learner.random.random() * ties)
    if ties == learner.action_counts[state]:  # as everywhere, early in a run
        return skip
    action = 0
    for earlier in range(learner.action_counts[state] - 1):
        skip -= int(q[state, earlier] == best)
        action += int(skip >= 0)
    return action


@compilable
def epsilon_greedy(learner: Learner, state: int, epsilon: float) -> int:
    explores = learner.random.random() < epsilon
    note(learner, "coin", explores)
    if explores:
        return random_action(learner, state)
    return greedy_action(learner, learner.q, state)


@compilable
def _softmax_weight(gap: float, temperature: float) -> float:
    """Measuring from the best value keeps the exponential from overflowing."""
    if gap == 0:
        return 1.0
    return math.exp(gap / temperature) if gap > -700 * temperature else 0.0


@compilable
def _softmax_sums(values: NDArray[np.float64], temperature: float) -> tuple[float, float, float]:
    """The best value, the sum of the weights, and the sum of weight × value."""
    best, total, weighted = values[0], 0.0, 0.0
    for value in values:
        best = max(best, value)
    for value in values:
        weight = _softmax_weight(value - best, temperature)
        total += weight
        weighted += weight * value
    return best, total, weighted


@compilable
def _softmax_draw(values: NDArray[np.float64], temperature: float, luck: float) -> int:
    best, total, _ = _softmax_sums(values, temperature)
    luck *= total
    for action in range(len(values) - 1):
        luck -= _softmax_weight(values[action] - best, temperature)
        if luck < 0:
            return action
    return len(values) - 1


@compilable
def _values(learner: Learner, state: int) -> NDArray[np.float64]:
    return learner.q[state, : learner.action_counts[state]]


# The functions below serve both of an agent's policies. `epsilon` is that of an ε-greedy policy,
# or ON_POLICY for the behaviour policy, whichever kind that is.


@compilable
def _epsilon(learner: Learner, epsilon: float) -> float:
    return float(learner.now.exploration) if epsilon == ON_POLICY else epsilon


@compilable
def draw_action(learner: Learner, state: int, epsilon: float) -> int:
    if learner.softmax and epsilon == ON_POLICY:
        return _softmax_draw(
            _values(learner, state), learner.now.exploration, learner.random.random()
        )
    return epsilon_greedy(learner, state, _epsilon(learner, epsilon))


@compilable
def probability(learner: Learner, state: int, action: int, epsilon: float) -> float:
    """π(action | state)"""
    value = learner.q[state, action]
    if learner.softmax and epsilon == ON_POLICY:
        best, total, _ = _softmax_sums(_values(learner, state), learner.now.exploration)
        return _softmax_weight(value - best, learner.now.exploration) / total
    epsilon = _epsilon(learner, epsilon)
    best, ties, _ = find_best(learner, learner.q, state)
    return float(epsilon / learner.action_counts[state] + (value == best) * (1 - epsilon) / ties)


@compilable
def expected_value(learner: Learner, state: int, epsilon: float) -> float:
    """Σₐ π(a | state) Q(state, a)"""
    if learner.softmax and epsilon == ON_POLICY:
        _, total, weighted = _softmax_sums(_values(learner, state), learner.now.exploration)
        note(learner, "softmax", weighted, total, weighted / total)
        return weighted / total
    epsilon, count, total = _epsilon(learner, epsilon), learner.action_counts[state], 0.0
    for action in range(count):
        total += learner.q[state, action]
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
    q: NDArray[np.float64], offered: NDArray[np.bool_], epsilon: float
) -> NDArray[np.float64]:
    """π(a|s) for each row of `q`."""
    best = greedy_mask(q, offered)
    exploring = offered / offered.sum(axis=-1, keepdims=True)
    return epsilon * exploring + (1 - epsilon) * best / best.sum(axis=-1, keepdims=True)
