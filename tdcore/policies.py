"""ε-greedy: every action gets ε/|A|, and the tied best ones share 1 − ε evenly."""

import numpy as np
from numpy.typing import NDArray

from tdcore.compiling import compilable
from tdcore.learner import Learner

# Most worlds have four actions. Passing that as a constant lets the compiler unroll the search.
USUAL_COUNT = 4


@compilable
def _best_of(q: NDArray[np.float64], state: int, count: int) -> tuple[float, int, int]:
    best = q[state, 0]
    for action in range(1, count):
        best = max(best, q[state, action])
    ties = best_action = 0
    for action in range(count):
        is_best = int(q[state, action] == best)
        ties += is_best
        best_action += is_best * action  # arithmetic, as the processor cannot predict a branch
    return best, ties, best_action


@compilable
def find_best(learner: Learner, q: NDArray[np.float64], state: int) -> tuple[float, int, int]:
    """The best value in a state, how many actions have it, and the action if it is just one."""
    count = learner.action_counts[state]
    return _best_of(q, state, USUAL_COUNT) if count == USUAL_COUNT else _best_of(q, state, count)


@compilable
def best_value(learner: Learner, state: int) -> float:
    """maxₐ Q(state, a)"""
    return find_best(learner, learner.q, state)[0]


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
    for action in range(learner.action_counts[state]):
        if q[state, action] == best:
            if skip == 0:
                return action
            skip -= 1
    return 0


@compilable
def epsilon_greedy(learner: Learner, state: int) -> int:
    if learner.random.random() < learner.now.epsilon:
        return random_action(learner, state)
    return greedy_action(learner, learner.q, state)


def greedy_mask(q: NDArray[np.float64], offered: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of the offered actions are best, for each row of `q`."""
    values = np.where(offered, q, -np.inf)
    return values == values.max(axis=-1, keepdims=True)


def epsilon_greedy_probabilities(
    q: NDArray[np.float64], offered: NDArray[np.bool_], epsilon: float
) -> NDArray[np.float64]:
    """π(a|s) for each row of `q`."""
    best = greedy_mask(q, offered)
    exploring = offered / offered.sum(axis=-1, keepdims=True)
    return epsilon * exploring + (1 - epsilon) * best / best.sum(axis=-1, keepdims=True)
