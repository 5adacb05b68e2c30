"""`td.solve` against the best method of QuantEcon's DiscreteDP, on slippery lakes with 2% holes."""

import sys
from functools import partial

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from quantecon.markov import DiscreteDP
from scipy import sparse

import tdcore as td
from routes import row, seconds, side_by_side
from tdcore.backend.kernels import Kernel

GAMMAS, PRECISION = (0.9, 0.99, 0.999, 0.9999), 1e-9
# Its policy iteration swaps tied actions for ever on these lakes, and each round is slower.
METHODS = ("value_iteration", "modified_policy_iteration")


def as_discrete_dp(table, gamma):
    """With one more state, for having ended."""
    (states, actions), given = table.offered.shape, table.outcomes
    pairs = np.append(given.state * actions + given.action, states * actions)
    following = np.append(np.where(given.terminated, states, given.next_state), states)
    chances = sparse.csr_matrix((np.append(given.probability, 1), (pairs, following)))
    state, action = np.divmod(np.arange(states * actions + 1), actions)
    return DiscreteDP(np.append(table.expected_reward, 0), chances, gamma, state, action)


def as_accurate(problem, method, exact):
    """Its call with the loosest tolerance, in steps of 100, that gives nine digits of each value.

    Modified policy iteration may never give them, as it adds one number to all the values.
    """
    smallest = exact[exact > 0].min()
    for share in (100, 1, 0.01):
        tolerance = max(share * PRECISION * smallest, 1e-300)
        solve = partial(problem.solve, method, epsilon=tolerance, max_iter=10**4)
        if (abs(solve().v[:-1] - exact) <= PRECISION * exact)[exact > 0].all():
            return [solve]
    return []


def main(sizes):
    Kernel.always_compiled = True
    row("lake", *(f"γ = {gamma}" for gamma in GAMMAS))
    print("|---" * 5 + "|")
    for size in sizes:
        env = gym.make("FrozenLake-v1", desc=generate_random_map(size, 0.98, seed=size))
        world, cells = td.worlds.from_gymnasium(env), []
        for gamma in GAMMAS:
            ours = partial(td.solve, world, gamma=gamma)
            problem, exact = as_discrete_dp(world.table, gamma), ours().v
            equal = [each for name in METHODS for each in as_accurate(problem, name, exact)]
            rough = [partial(problem.solve, each, epsilon=1e-9, max_iter=10**4) for each in METHODS]
            measures = (partial(seconds, each) for each in (ours, *rough, *equal))
            fast, *slow = side_by_side(*measures, repeats=5 if size < 200 else 2)
            ratios = min(slow[2:]) / fast, min(slow[:2]) / fast
            cells.append(f"{fast * 1e3:,.0f} ms; {ratios[0]:.1f}× ({ratios[1]:.1f}×)")
        row(f"{size}×{size}", *cells)


if __name__ == "__main__":
    main([int(each) for each in sys.argv[1:]] or (20, 50, 100, 300))
