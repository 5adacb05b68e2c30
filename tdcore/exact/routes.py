"""Where a policy leads."""

from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from tdcore.policies import greedy_mask
from tdcore.worlds import World
from tdcore.worlds.table import TOLERANCE, Table

UNDECIDED = -1
PATIENCE = 30  # steps that a policy may take for each step of its route
LONGEST_WAIT = 2000


class Outcomes(NamedTuple):
    """Of a policy's action in each state, (states, outcomes)."""

    chance: NDArray[np.float64]
    following: NDArray[np.int64]
    reward: NDArray[np.float64]
    ends: NDArray[np.bool_]


def greedy_route(world: World, q: NDArray[np.float64], start: int | None = None) -> list[int]:
    """The route of acting greedily. It stops at a state in which all the actions tie."""
    greedy = greedy_mask(q, world.offered)
    undecided = (greedy == world.offered).all(axis=1) & (world.action_counts > 1)
    return route(world, np.where(undecided, UNDECIDED, greedy.argmax(axis=1)), start)


def route(world: World, policy: NDArray[np.int64], start: int | None = None) -> list[int]:
    """The states along the policy's likeliest way to a goal, given an action for each state.

    If it has no such way, or gets there only by accident, each step takes its likeliest outcome,
    until the episode ends or a state comes round again.
    """
    table = world.table
    outcomes = _outcomes_under(table, policy)
    chance, start = outcomes.chance, int(table.start.argmax()) if start is None else start
    if table.draws:
        usable = (chance > 0) & (~outcomes.ends | world.goals[outcomes.following])
        toward = _toward_goal(world, outcomes, usable)
        way = _follow(outcomes, chance + usable * (outcomes.following == toward[:, None]), start)
        likeliest = usable & (chance >= chance.max(axis=1, keepdims=True) - TOLERANCE)
        if toward[start] >= 0 and (
            _toward_goal(world, outcomes, likeliest)[start] >= 0
            or _waits_for_slips(outcomes, usable, way)
        ):
            return way
    return _follow(outcomes, chance, start)


def _outcomes_under(table: Table, policy: NDArray[np.int64]) -> Outcomes:
    decided = np.asarray(policy) != UNDECIDED
    pairs = np.arange(table.states) * table.actions + policy * decided
    counts = np.diff(table.firsts)[pairs] * decided
    listed = np.arange(max(counts.max(), 1)) < counts[:, None]
    taken = table.outcomes.only((table.firsts[pairs, None] + np.arange(listed.shape[1])) * listed)
    return Outcomes(taken.probability * listed, taken.next_state, taken.reward, taken.terminated)


def _follow(outcomes: Outcomes, preference: Any, state: int) -> list[int]:
    states, seen = [state], set()
    while preference[state].any() and state not in seen:
        seen.add(state)
        outcome = state, preference[state].argmax()
        state = int(outcomes.following[outcome])
        states.append(state)
        if outcomes.ends[outcome]:
            break
    return states


def _waits_for_slips(outcomes: Outcomes, usable: Any, way: list[int]) -> bool:
    """A careful policy gets on by slipping: waiting earns it nothing, and it mostly arrives."""
    chance, following, reward, ends = outcomes
    goes_on, arrives = usable & ~ends, usable & ends
    if reward[goes_on].max(initial=-np.inf) > reward[arrives].min(initial=0):
        return False
    edges = following[goes_on], np.nonzero(goes_on)[0]
    forward = scipy.sparse.csr_array((chance[goes_on], edges), 2 * (len(chance),))
    diving = (chance * (ends & ~usable & (chance > 0.5))).sum(axis=1)  # into some other ending
    arriving, lead = (chance * arrives).sum(axis=1) - diving, 0.0
    under_way = 1.0 * (np.arange(len(chance)) == way[0])
    for _ in range(min(PATIENCE * len(way), LONGEST_WAIT)):
        lead, under_way = lead + arriving @ under_way, forward @ under_way
        if lead > under_way.sum():
            return True
    return False


def _toward_goal(world: World, outcomes: Outcomes, usable: Any) -> NDArray[np.int64]:
    """The next state on each state's likeliest way: the shortest, when a step costs −log p."""
    edges = outcomes.following[usable], np.nonzero(usable)[0]
    backward = scipy.sparse.csr_array(
        (outcomes.chance[usable], edges), (world.states, world.states)
    )
    backward.data = 1e-5 - np.log(backward.data)  # a certain step must still cost something
    goals = np.flatnonzero(world.goals)
    return scipy.sparse.csgraph.dijkstra(
        backward, indices=goals, min_only=True, return_predecessors=True
    )[1]
