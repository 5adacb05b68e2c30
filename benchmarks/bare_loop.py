"""The yardstick: the same learning job in one Numba function, with nothing recorded."""

import numba
import numpy as np

from tdcore.backend.seeding import seeded_random

ACTIONS = 4


def build(on_policy):
    # It calls no helper, since passing arrays to one leaves reference counting in the loop.
    @numba.njit(error_model="numpy")
    def loop(q, cumulative, successor, reward, ends, start, rates, episodes, horizon, random):
        alpha, epsilon, gamma = rates
        steps = 0
        for _ in range(episodes):
            state, last_state, last_action, paid = start, start, 0, 0.0
            for t in range(horizon + on_policy):
                if random.random() < epsilon:
                    action = int(random.random() * ACTIONS)
                else:
                    best = max(q[state, 0], q[state, 1], q[state, 2], q[state, 3])
                    action = ties = 0
                    for each in range(ACTIONS):
                        is_best = int(q[state, each] == best)
                        ties += is_best
                        action += is_best * each
                    if ties > 1:
                        skip, action = int(random.random() * ties), 0
                        for each in range(ACTIONS - 1):
                            skip -= int(q[state, each] == best)
                            action += int(skip >= 0)
                if on_policy and t > 0:
                    old = q[last_state, last_action]
                    q[last_state, last_action] += alpha * (paid + gamma * q[state, action] - old)
                    if t == horizon:
                        break

                drawn = 0
                if cumulative.shape[2] > 1:
                    luck = random.random()
                    for index in range(cumulative.shape[2] - 1):
                        drawn += int(luck >= cumulative[state, action, index])
                last_state, last_action, paid = state, action, reward[state, action, drawn]
                ended, state = ends[state, action, drawn], successor[state, action, drawn]
                steps += 1

                old = q[last_state, action]
                if ended:
                    q[last_state, action] += alpha * (paid - old)
                    break
                if not on_policy:
                    best = max(q[state, 0], q[state, 1], q[state, 2], q[state, 3])
                    q[last_state, action] += alpha * (paid + gamma * best - old)
        return steps

    return loop


LOOPS = {"sarsa": build(on_policy=True), "q-learning": build(on_policy=False)}


def prepare(name, table, rates, episodes, horizon, seed):
    """Gives Q, and a function that learns into it and returns the number of steps."""
    q = np.zeros((table.states, table.actions))
    counts = np.diff(table.firsts).reshape(*q.shape, 1)
    places = table.firsts[:-1].reshape(counts.shape) + np.minimum(
        np.arange(counts.max()), counts - 1
    )
    given, start = table.outcomes.only(places), np.uint32(table.start.argmax())
    successor = given.next_state.astype(np.uint32)
    arrays = (given.probability.cumsum(axis=-1), successor, given.reward, given.terminated)
    arguments = (q, *map(np.array, arrays), start, rates)
    loop, random = LOOPS[name], seeded_random(seed)
    loop(*arguments, 0, horizon, random)
    return q, lambda: loop(*arguments, episodes, horizon, random)
