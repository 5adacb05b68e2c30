"""Where a small world's states and action nodes go when it is drawn as a graph."""

import functools
from typing import Any

import numpy as np

from tdcore.exact.model import Values
from tdcore.worlds import World

TO_ACTION, TO_OUTCOME = 1.0, 1.3  # the lengths of the two kinds of edge; an outcome's has a label
CLEARANCE, NUDGES = 0.9, 60
FLATTEST = 0.4  # a thinner layout is not stretched to the full height, which would crumple a chain

Edges = tuple[tuple[int, int, float], ...]


def has_action_nodes(world: World) -> bool:
    """A reward process has none, as there is nothing to choose."""
    return world.actions > 1


def graph_layout(world: World) -> tuple[Values, Values]:
    """(states, 2) and (states, actions, 2), as x and y from 0 to 1, with the start to the left.

    An action that cannot be taken is at NaN. In a reward process, the rest are at their states.
    """
    states, taken = world.states, world.offered & world.acting[:, None]
    owners, actions = np.nonzero(taken)
    node = np.full(taken.shape, -1)
    node[taken] = states + np.arange(len(owners)) if has_action_nodes(world) else owners

    outcomes = world.table.outcomes
    sources = node[outcomes.state, outcomes.action].tolist()
    links = [
        (*ends, TO_OUTCOME) for ends in zip(sources, outcomes.next_state.tolist(), strict=True)
    ]
    links += [
        (*ends, TO_ACTION) for ends in zip(node[taken].tolist(), owners.tolist(), strict=True)
    ]
    edges = {(one, other): length for one, other, length in links if 0 <= one != other}
    places = _places(
        max(states, int(node.max()) + 1),
        tuple((*ends, length) for ends, length in edges.items()),
        int(world.table.start.argmax()),
    )
    action_places = np.full((*taken.shape, 2), np.nan)
    action_places[owners, actions] = places[node[taken]]
    return places[:states].copy(), action_places


@functools.lru_cache(maxsize=64)
def _places(count: int, edges: Edges, start: int) -> Values:
    """It depends only on what is joined to what, so a graph keeps still as its numbers change."""
    if count == 1:
        return np.full((1, 2), 0.5)
    import networkx  # slow to load, and few worlds need it

    graph: Any = networkx.empty_graph(count)
    graph.add_weighted_edges_from(edges)
    apart = networkx.floyd_warshall_numpy(graph)
    apart[np.isinf(apart)] = apart[np.isfinite(apart)].max() + TO_OUTCOME
    found = networkx.kamada_kawai_layout(
        graph,
        dist={node: dict(enumerate(row)) for node, row in enumerate(apart)},
        pos=dict(enumerate(_first_guess(apart))),
    )
    places = np.array([found[node] for node in range(count)])
    drawn = np.linalg.norm(places[:, None] - places, axis=2)
    return _framed(_spread(places * apart.sum() / drawn.sum()), start)


def _first_guess(apart: Values) -> Values:
    """Classical scaling. From a circle, which is the library's own guess, a chain stays knotted."""
    centring = np.eye(len(apart)) - 1 / len(apart)
    sizes, directions = np.linalg.eigh(-centring @ apart**2 @ centring / 2)
    jitter = np.random.default_rng(0).normal(0, 0.05, (len(apart), 2))  # parts nodes that coincide
    return directions[:, -2:] * np.sqrt(np.abs(sizes[-2:])) + jitter


def _spread(places: Values) -> Values:
    """Pushes apart the nodes that a dense graph leaves on top of each other."""
    for _ in range(NUDGES):
        away = places[:, None] - places
        distance = np.maximum(np.linalg.norm(away, axis=2, keepdims=True), 1e-9)
        places = places + (away / distance * np.maximum(CLEARANCE - distance, 0)).sum(axis=1) / 3
    return places


def _framed(places: Values, start: int) -> Values:
    """Turned so that its long axis runs across."""
    places = places - places.mean(axis=0)
    places = places @ np.linalg.svd(places, full_matrices=False)[2].T
    places *= np.where(places[start] > 0, -1, 1)
    low, high = places.min(axis=0), places.max(axis=0)
    size = np.maximum(high - low, FLATTEST * (high - low).max())
    return np.clip(0.5 + (places - (low + high) / 2) / size, 0, 1)
