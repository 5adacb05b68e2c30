"""The yardstick: the same learning job in one Numba function, with nothing recorded."""

import numba
import numpy as np


@numba.njit(inline="always")
def choose(q, state, epsilon, random):
    actions = q.shape[1]
    if random.random() < epsilon:
        return int(random.random() * actions)
    best = q[state, 0]
    for action in range(1, actions):
        best = max(best, q[state, action])
    choice = ties = 0
    for action in range(actions):
        is_best = int(q[state, action] == best)
        ties += is_best
        choice += is_best * action
    if ties > 1:
        skip = int(random.random() * ties)
        for action in range(actions):
            if q[state, action] == best:
                choice = action
                if skip == 0:
                    break
                skip -= 1
    return choice


def build(on_policy):
    @numba.njit(error_model="numpy")
    def loop(q, cumulative, successor, reward, ends, start, rates, episodes, horizon, random):
        alpha, epsilon, gamma = rates
        steps = 0
        for _ in range(episodes):
            state = start
            action = choose(q, state, epsilon, random) if on_policy else 0
            for _ in range(horizon):
                if not on_policy:
                    action = choose(q, state, epsilon, random)
                drawn = 0
                if cumulative.shape[2] > 1:
                    luck = random.random()
                    for index in range(cumulative.shape[2] - 1):
                        drawn += int(luck >= cumulative[state, action, index])
                next_state, next_action = successor[state, action, drawn], 0
                target, ended = reward[state, action, drawn], ends[state, action, drawn]
                if not ended:
                    if on_policy:
                        next_action = choose(q, next_state, epsilon, random)
                        future = q[next_state, next_action]
                    else:
                        future = q[next_state, 0]
                        for other in range(1, q.shape[1]):
                            future = max(future, q[next_state, other])
                    target += gamma * future
                q[state, action] += alpha * (target - q[state, action])
                steps += 1
                if ended:
                    break
                state, action = next_state, next_action
        return steps

    return loop


LOOPS = {"sarsa": build(on_policy=True), "q-learning": build(on_policy=False)}


def prepare(name, table, rates, episodes, horizon, seed):
    """Gives Q, and a function that learns into it and returns the number of steps."""
    q = np.zeros((table.states, table.actions))
    arrays = (table.probability.cumsum(axis=-1), table.next_state, table.reward, table.terminated)
    arguments = (q, *map(np.array, arrays), int(table.start.argmax()), rates)
    loop, random = LOOPS[name], np.random.default_rng(seed)
    loop(*arguments, 0, horizon, random)
    return q, lambda: loop(*arguments, episodes, horizon, random)
