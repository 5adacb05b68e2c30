"""Reading an environment's `P`, and testing it against what the environment was seen to do."""

import contextlib
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from tdcore.worlds.assembly import States
from tdcore.worlds.gym_survey import Survey, Transition
from tdcore.worlds.gym_wrappers import layers
from tdcore.worlds.table import Table, is_distribution

INCREDIBLE = 1e-10  # a count that is less likely than this did not come from the table
USUAL_START = "initial_state_distrib"
START_NAME = re.compile(r"^(?!_)(.*(init|start).*|isd|mu|(mu|rho|p|d)_?0)$", re.IGNORECASE)
GIVE_START = "Give from_gymnasium start="

Outcome = tuple[int, float, bool]  # next state, reward, terminated


def table_holder(env: Any) -> Any:
    """The outermost layer that has a `P`, or None."""
    return next((x for x in layers(env) if hasattr(type(x), "P") or hasattr(x, "P")), None)


def stated_starts(env: Any) -> Iterator[NDArray[np.float64]]:
    """Each attribute that could be the start's distribution by its name and value, best first."""
    states = int(env.observation_space.n)
    for layer in layers(env):
        for name in sorted(filter(START_NAME.search, dir(layer)), key=lambda x: x != USUAL_START):
            with contextlib.suppress(AttributeError, TypeError, ValueError):
                value = getattr(layer, name)
                if isinstance(value, Mapping):
                    value = States(states, None).chances(value)
                chances = np.asarray(value, float)
                if chances.shape == (states,) and (is_distribution(chances) or name == USUAL_START):
                    yield chances


def observed_start(env: Any, survey: Survey) -> NDArray[np.float64]:
    """A stated one that the resets bear out, or else the one state that they all gave."""
    stated = list(stated_starts(env))
    if not stated:
        survey.watch_resets()
    seen = np.bincount(list(survey.starts.elements()), minlength=int(env.observation_space.n))
    for chances in stated:
        if not _incredible(seen, chances).any():
            return chances
    if stated:
        raise ValueError(f"reset does not follow its {USUAL_START} or the like. {GIVE_START}")
    if len(survey.starts) != 1:
        raise ValueError(f"it starts at random, and has no {USUAL_START}. {GIVE_START}")
    return seen / seen.sum()


def read_table(
    env: Any, start: NDArray[np.float64] | None = None, survey: Survey | None = None
) -> Table:
    """With a survey that met masks, only the legal actions are read."""
    states, actions = int(env.observation_space.n), int(env.action_space.n)
    if start is None and (start := next(stated_starts(env), None)) is None:
        raise ValueError(f"it has no {USUAL_START}. {GIVE_START}")
    listed, blocks, pairs = table_holder(env).P, [np.zeros((0, 4))], []
    met = _acted_in(survey) if survey else set()
    for state in range(states):
        theirs: Sequence[int] = range(actions)
        ours = theirs
        if survey and survey.masks.bar_any:
            known = state in met
            theirs = survey.masks.legal(state) if known else _listed_actions(listed, state, actions)
            ours = survey.masks.as_ours(theirs)
        for our, their in zip(ours, theirs, strict=True):
            rows = _rows(listed, state, their)
            blocks.append(rows if len(rows) else np.zeros((1, 4)))  # refused, and not barred
            pairs += [(state, our)] * len(blocks[-1])
    where, outcomes = np.array(pairs, int).reshape(-1, 2).T, np.concatenate(blocks).T
    probability, next_state, reward, terminated = outcomes.copy()
    return Table.listed(
        (states, actions), where[0], where[1], probability, next_state, reward, terminated, start
    )


def _rows(listed: Any, state: int, action: int) -> NDArray[np.float64]:
    try:
        return np.array(listed[state][action], float).reshape(-1, 4)
    except (LookupError, TypeError, ValueError):
        raise ValueError(
            f"state {state}, action {action}: P must list "
            "(probability, next state, reward, terminated) outcomes"
        ) from None


def _listed_actions(listed: Any, state: int, actions: int) -> list[int]:
    """No mask is known for a state that no episode acts in."""
    found = []
    for action in range(actions):
        with contextlib.suppress(ValueError):
            found += [action] if len(_rows(listed, state, action)) else []
    return found


def _acted_in(survey: Survey) -> set[int]:
    return {each.state for each in survey.transitions}


def transitions(table: Table) -> Iterator[Transition]:
    """All that can happen."""
    every = table.outcomes
    columns = every.state, every.action, every.next_state, every.reward, every.terminated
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

    by_pair: defaultdict[tuple[int, int], Counter[Outcome]] = defaultdict(Counter)
    for each, count in survey.transitions.items():
        by_pair[each.state, each.action][each.next_state, each.reward, each.terminated] += count
    # Pairs with the same chances are also counted together, which shows a smaller error in them.
    pooled: defaultdict[tuple[float, ...], list[list[int]]] = defaultdict(list)
    for (state, action), found in by_pair.items():
        legal = survey.masks.legal(state)
        chances = _chances(table, state, survey.masks.as_ours(legal)[legal.index(action)])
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
    own = table.outcomes_of(state, action)
    columns = own.probability, own.next_state, own.reward, own.terminated
    chances: defaultdict[Any, float] = defaultdict(float)
    for chance, *outcome in zip(*(each.tolist() for each in columns), strict=True):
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
