"""A planner's backup of one state, written out term by term. In this file, `n` prints a number."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from tdcore.explaining.arithmetic import Line, Printed, Rounding, equation, number
from tdcore.planning import Sweep
from tdcore.worlds import World

MOST_TERMS = 5  # of one sum; the last then stands for all the rest


class Term(NamedTuple):
    """One outcome of an action."""

    probability: float
    reward: float
    next_state: int
    future: float | None  # the value that was read there; None if the episode ends


class Branch(NamedTuple):
    """One action, with its likeliest outcomes."""

    action: int
    value: float
    chance: float | None  # π(a|s); None in value iteration
    terms: list[Term]
    folded: int  # how many more outcomes there are
    rest: float  # and what they add to the value


class Backup(NamedTuple):
    state: int
    old: float
    new: float
    branches: list[Branch]  # the best first, or under a policy the likeliest
    shares: dict[int, float]  # each next state that counted, and the chance of going on to it

    @property
    def maximises(self) -> bool:
        return self.branches[0].chance is None


def shown_of(count: int, most: int = MOST_TERMS) -> int:
    """How many of so many terms stand alone. A single one is never folded."""
    return count if count <= most else most - 1


def backup(world: World, gamma: float, sweep: Sweep, state: int, in_place: bool) -> Backup:
    """How this sweep came by the state's value.

    Values that were solved for had no backup, so theirs is the equation that they satisfy.
    """
    if sweep.read is None:
        raise ValueError("sweep 0 is the starting point, in which nothing is backed up")
    policy = None if sweep.followed is None else sweep.followed[state]
    actions = np.flatnonzero(world.offered[state] if policy is None else policy).tolist()
    branches, onward = [], {}
    for action in actions:
        each = world.table.outcomes_of(state, action)
        chances, places = each.probability / each.probability.sum(), each.next_state
        renewed = sweep.exact | (in_place & (places < state))
        futures = np.where(renewed, sweep.v[places], sweep.read[places])
        parts = chances * (each.reward + gamma * np.where(each.terminated, 0, futures))
        alone, folded = np.split(np.argsort(-chances, kind="stable"), [shown_of(len(chances))])
        terms = [
            Term(
                float(chances[at]),
                float(each.reward[at]),
                int(places[at]),
                None if each.terminated[at] else float(futures[at]),
            )
            for at in np.sort(alone)
        ]
        chance = None if policy is None else float(policy[action])
        value, rest = float(parts.sum()), float(parts[folded].sum())
        branches.append(Branch(action, value, chance, terms, len(folded), rest))
        onward[action] = places[~each.terminated], chances[~each.terminated]
    branches.sort(key=lambda each: -(each.value if each.chance is None else each.chance))

    shares: dict[int, float] = {}
    for branch in branches:
        weight = float(branch is branches[0]) if branch.chance is None else branch.chance
        for place, share in zip(*(each.tolist() for each in onward[branch.action]), strict=True):
            shares[place] = shares.get(place, 0.0) + weight * share
    return Backup(state, float(sweep.read[state]), float(sweep.v[state]), branches, shares)


def _total(terms: Sequence[Printed], rest: float | None, n: Rounding) -> Printed:
    return reduce(operator.add, terms if rest is None else [*terms, n(rest)])


def write_branch(branch: Branch, gamma: float, name: str = "q") -> Line:
    """q = Σ p [r + γ V(s′)], true as printed."""

    def worth(term: Term, n: Rounding) -> Printed:
        if term.future is None:
            return n(term.probability) * n(term.reward)
        return n(term.probability) * (n(term.reward) + n(gamma) * n(term.future)).within("[]")

    def terms(n: Rounding) -> Printed:
        parts = [worth(term, n) for term in branch.terms]
        whole = [Printed([each.text], each.value) for each in parts]  # lines break between terms
        return _total(whole, branch.rest if branch.folded else None, n)

    return equation(f"{name} =", terms, branch.value)


def write_result(found: Backup, sign: str = "←") -> Line:
    """The largest of the actions' values, or their mean under the policy."""
    count = shown_of(len(found.branches))
    alone, folded = found.branches[:count], found.branches[count:]
    if found.maximises:
        *first, last = [number(each.value) for each in alone] + (["…"] if folded else [])
        # The best action's own sum, which the sweep's can miss by the processor's rounding.
        best = number(alone[0].value)
        return [f"V {sign}", "max(", *(f"{each}," for each in first), f"{last})", f"= {best}"]
    rest = sum((each.chance or 0) * each.value for each in folded) if folded else None

    def terms(n: Rounding) -> Printed:
        return _total([n(each.chance or 0) * n(each.value) for each in alone], rest, n)

    return equation(f"V {sign}", terms, found.new)
