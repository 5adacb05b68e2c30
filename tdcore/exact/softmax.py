"""The policy that is the softmax of its own values, which an on-policy softmax agent heads for."""

import numpy as np

from tdcore.exact.model import Model, Values
from tdcore.exact.precision import PRECISION, NoExactAnswer
from tdcore.exact.solver import Question, best_values_of
from tdcore.policies import softmax_probabilities

MOST_ROUNDS = 1000
NOT_FOUND = "no policy was found that is the softmax of its own values"
HOPELESS = -1e290  # stands for −∞, of which differences cannot be taken


def own_softmax(model: Model, gamma: float, temperature: float, q: Values) -> Values:
    """π(a|s). There can be several: this is the one that learning leads to from `q`.

    Each round moves q toward its policy's exact values, by a step that halves if they overshoot.
    """
    question, step, last_error = Question(gamma=gamma), 1.0, np.zeros_like(q)
    q = np.where(model.offered, q.clip(min=HOPELESS), 0)
    for _ in range(MOST_ROUNDS):
        policy = softmax_probabilities(q, model.offered, temperature)
        v = best_values_of(model.under(policy), question, by_sweeps=False).v.clip(min=HOPELESS)
        error = np.where(model.offered, model.q(v, gamma) - q, 0)
        if (np.abs(error) <= PRECISION / 100 * (np.abs(q) + model.floor)).all():
            return policy
        # An action that is never taken can be far off without mattering.
        weighted = policy * error / np.abs(error).max()
        step = step / 2 if np.sum(weighted * last_error) < 0 else min(1.25 * step, 1)
        q, last_error = (1 - step) * q + step * (q + error), weighted
    raise NoExactAnswer(NOT_FOUND)
