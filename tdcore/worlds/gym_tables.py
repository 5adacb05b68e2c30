"""Reading an environment's `P`, and testing it against what the environment was seen to do."""

import contextlib
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from tdcore.worlds.gym_survey import Survey, Transition
from tdcore.worlds.table import Table

INCREDIBLE = 1e-10  # a count that is less likely than this did not come from the table

Outcome = tuple[int, float, bool]  # next state, reward, terminated


def read_table(env: Any, survey: Survey | None = None) -> Table:
    """With a survey that met masks, only the legal actions are read."""
    core, shape = env.unwrapped, (int(env.observation_space.n), int(env.action_space.n))
    menus: list[Sequence[int]] = [range(shape[1])] * shape[0]
    if survey and survey.masks.bar_any:
        met = _acted_in(survey)
        menus = [
            survey.masks.legal(state) if state in met else _listed_actions(core, state, shape[1])
            for state in range(shape[0])
        ]

    listed = {}
    for state, actions in enumerate(menus):
        listed[state, 0] = np.array([(1.0, state, 0.0, True)])  # for a state with no actions
        for place, action in enumerate(actions):
            listed[state, place] = _rows(core, state, action)
    outcomes = np.zeros((*shape, max(map(len, listed.values())), 4))
    for pair, rows in listed.items():
        outcomes[pair][: len(rows)] = rows
    probability, next_state, reward, terminated = np.moveaxis(outcomes, -1, 0)
    start, counts = core.initial_state_distrib, [max(len(each), 1) for each in menus]
    return Table(probability, next_state, reward, terminated, start, action_counts=counts)


def _rows(core: Any, state: int, action: int) -> NDArray[np.float64]:
    try:
        return np.array(core.P[state][action], float).reshape(-1, 4)
    except (LookupError, TypeError, ValueError):
        raise ValueError(
            f"state {state}, action {action}: P must list "
            "(probability, next state, reward, terminated) outcomes"
        ) from None


def _listed_actions(core: Any, state: int, actions: int) -> range:
    """No mask is known for a state that no episode acts in."""
    count = 0
    with contextlib.suppress(ValueError):
        while count < actions and len(_rows(core, state, count)):
            count += 1
    return range(count)


def _acted_in(survey: Survey) -> set[int]:
    return {each.state for each in survey.transitions}


def transitions(table: Table) -> Iterator[Transition]:
    """All that can happen."""
    places = np.nonzero((table.probability > 0) & table.offered[..., None])
    columns = (
        *places[:2],
        *(x[places] for x in (table.next_state, table.reward, table.terminated)),
    )
    yield from itertools.starmap(Transition, zip(*(each.tolist() for each in columns), strict=True))


def saw_every_state(table: Table, survey: Survey) -> bool:
    """Every one that the table says an episode can act in, or end in."""
    acted = _acted_in(survey)
    ended = {each.next_state for each in survey.transitions if each.terminated}
    return acted.issuperset(np.flatnonzero(table.start).tolist()) and all(
        each.next_state in (ended if each.terminated else acted)
        for each in transitions(table)
        if each.state in acted
    )


def disagreement(table: Table, survey: Survey) -> str:
    """How the environment departs from the table, or nothing if it was not seen to."""
    if survey.fault:
        return f"it raised {survey.fault}"
    if survey.cuts_off_unevenly:
        return "it truncates episodes by a rule of its own"
    seen = np.bincount(list(survey.starts.elements()), minlength=table.states)
    if _incredible(seen, table.start).any():
        return "reset does not follow initial_state_distrib"

    by_pair: defaultdict[tuple[int, int], Counter[Outcome]] = defaultdict(Counter)
    for each, count in survey.transitions.items():
        by_pair[each.state, each.action][each.next_state, each.reward, each.terminated] += count
    # Pairs with the same chances are also counted together, which shows a smaller error in them.
    pooled: defaultdict[tuple[float, ...], list[list[int]]] = defaultdict(list)
    for (state, action), found in by_pair.items():
        chances = _chances(table, state, survey.masks.legal(state).index(action))
        counts = dict.fromkeys(chances, 0)
        for outcome, count in found.items():
            listed = outcome if outcome in chances else _nearly(outcome, chances)
            if listed is None:
                return (
                    f"in state {state}, action {action} gave (next state, reward, terminated) = "
                    f"{outcome}, which P does not list"
                )
            counts[listed] += count
        pooled[tuple(chances.values())].append(list(counts.values()))
    for stated, rows in pooled.items():
        if _incredible(np.vstack([rows, np.sum(rows, axis=0)]), np.array(stated)).any():
            return "step does not draw its outcomes with the probabilities in P"
    return ""


def _chances(table: Table, state: int, action: int) -> dict[Outcome, float]:
    columns = (table.probability, table.next_state, table.reward, table.terminated)
    chances: defaultdict[Any, float] = defaultdict(float)
    for chance, *outcome in zip(*(x[state, action].tolist() for x in columns), strict=True):
        if chance:
            chances[tuple(outcome)] += chance
    return chances


def _nearly(outcome: Outcome, listed: dict[Outcome, float]) -> Outcome | None:
    """A reward may have passed through single precision."""
    alike = (each for each in listed if each[::2] == outcome[::2])
    return next((each for each in alike if math.isclose(each[1], outcome[1], rel_tol=1e-6)), None)


def _incredible(counts: NDArray[np.int64], chances: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Both tails of the binomial distribution, for each count along the last axis."""
    draws, chances = counts.sum(axis=-1, keepdims=True), chances.clip(0, 1)
    at_most = scipy.special.bdtr(counts, draws, chances)
    at_least = scipy.special.bdtr(draws - counts, draws, 1 - chances)
    return np.minimum(at_most, at_least) < INCREDIBLE
