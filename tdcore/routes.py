"""Where a policy leads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from tdcore.policies import greedy_mask
from tdcore.worlds import World

UNDECIDED = -1


def greedy_route(world: World, q: NDArray[np.float64], start: int | None = None) -> list[int]:
    """The route of acting greedily. It stops at a state in which all the actions tie."""
    greedy = greedy_mask(q, world.offered)
    undecided = (greedy == world.offered).all(axis=1) & (world.table.action_counts > 1)
    return route(world, np.where(undecided, UNDECIDED, greedy.argmax(axis=1)), start)


def route(world: World, policy: NDArray[np.int64], start: int | None = None) -> list[int]:
    """The states along the policy's likeliest way to a goal, given an action for each state.

    If it has no such way, each step takes its likeliest outcome, until the episode ends or a
    state comes round again.
    """
    table, taken = world.table, (np.arange(world.states), policy)
    chance, following = table.probability[taken], table.next_state[taken]
    ends, decided = table.terminated[taken], policy != UNDECIDED
    if chance.shape[1] > 1:
        usable = (chance > 0) & decided[:, None] & (~ends | world.goals[following])
        toward = _toward_goal(world, chance, following, usable)
        chance = chance + usable * (following == toward[:, None])

    state = int(table.start.argmax()) if start is None else start
    states, seen = [state], set()
    while decided[state] and state not in seen:
        seen.add(state)
        outcome = state, chance[state].argmax()
        state = int(following[outcome])
        states.append(state)
        if ends[outcome]:
            break
    return states


def _toward_goal(world: World, chance: Any, following: Any, usable: Any) -> NDArray[np.int64]:
    """The next state on each state's likeliest way: the shortest, when a step costs −log p."""
    edges = following[usable], np.nonzero(usable)[0]
    backward = sparse.csr_array((chance[usable], edges), (world.states, world.states))
    backward.data = 1e-5 - np.log(backward.data)  # a certain step must still cost something
    goals = np.flatnonzero(world.goals)
    return csgraph.dijkstra(backward, indices=goals, min_only=True, return_predecessors=True)[1]
