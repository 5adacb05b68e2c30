"""Policy iteration with as many digits as it takes, for when floating point cannot decide."""

import decimal
import heapq
import math
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tdcore.backend.stopping import stop_point
from tdcore.exact.decisions import Decisions, Indices
from tdcore.exact.precision import ImpreciseValues, endless_reward

MOST_WORK = 4 * 10**6  # operations on short numbers: a few seconds' worth
SHORT = 250  # digits; longer numbers cost the square of their length
SPARE = 20  # digits


class Row(NamedTuple):
    reward: Decimal
    stake: Decimal
    leak: Decimal
    onward: dict[int, Decimal]

    def scaled(self) -> "Row":
        """So that the leak and the onward chances add up to 1."""
        leaving = self.leak + sum(self.onward.values())
        if not leaving:  # only a loop that pays can make an improved policy endless
            raise endless_reward()
        onward = {to: chance / leaving for to, chance in self.onward.items()}
        return Row(self.reward / leaving, self.stake / leaving, self.leak / leaving, onward)


class Worth(NamedTuple):
    value: Decimal
    stake: Decimal


class Budget:
    def __init__(self, digits: int) -> None:
        self._left = MOST_WORK / (1 + (digits / SHORT) ** 2)

    def spend(self, row: Row) -> None:
        stop_point()
        self._left -= 3 + len(row.onward)
        if self._left < 0:
            raise ImpreciseValues.because(
                "episodes can be so long that rounding hides which action is best"
            )


def best_policy_in_long_arithmetic(decisions: Decisions, policy: Indices) -> Indices:
    """Improves a policy that is sure to end."""
    digits = _digits_of_longest_episode(decisions) + SPARE
    budget, links, rows = Budget(digits), decisions.onward, []
    ranks = np.argsort(decisions.order)
    with decimal.localcontext(decimal.Context(digits + SPARE)):
        for index, (first, end) in enumerate(pairwise(links.indptr.tolist())):
            targets, chances = ranks[links.indices[first:end]].tolist(), links.data[first:end]
            given = (each[index] for each in (decisions.reward, decisions.stake, decisions.leak))
            reward, stake, leak = map(Decimal, given)
            onward = dict(zip(targets, map(Decimal, chances), strict=True))
            rows.append(Row(reward, stake, leak, onward).scaled())
            budget.spend(rows[-1])

        noise, policy = Decimal(10) ** -digits, policy[decisions.order]
        while True:
            worths = _evaluate([rows[index] for index in policy], budget)
            better, best = policy.copy(), [each.value + noise * each.stake for each in worths]
            for index, place in enumerate(ranks[decisions.place].tolist()):
                q, stake = _look_ahead(rows[index], worths, budget)
                if q - noise * stake > best[place]:
                    better[place], best[place] = index, q
            if np.array_equal(better, policy):
                return policy[ranks]
            policy = better


def _digits_of_longest_episode(decisions: Decisions) -> int:
    """A policy that ends has a way out that passes each place once, if by its slightest chance."""
    links, slightest = decisions.onward.tocoo(), np.ones(decisions.places)
    rows = np.concatenate([links.row, np.arange(len(decisions.leak))])
    chances = np.concatenate([links.data, decisions.leak]) / decisions.leaving[rows]
    np.minimum.at(slightest, decisions.place[rows][chances > 0], chances[chances > 0])
    digits = math.log10(decisions.places) - np.log10(slightest).sum()
    if decisions.leak.all():
        digits = min(digits, -math.log10(decisions.leak.min()))
    return math.ceil(digits)


def _look_ahead(row: Row, worths: list[Worth], budget: Budget) -> Worth:
    budget.spend(row)
    value, stake = row.reward, row.stake
    for to, chance in row.onward.items():
        value, stake = value + chance * worths[to].value, stake + chance * worths[to].stake
    return Worth(value, stake)


def _evaluate(rows: list[Row], budget: Budget) -> list[Worth]:
    """By the method of `elimination.py`."""
    reduced: list[Row] = []  # each in terms of later places alone
    for place, (reward, stake, leak, given) in enumerate(rows):
        onward, earlier = dict(given), sorted(to for to in given if to < place)
        while earlier:
            index = heapq.heappop(earlier)
            weight, via = onward.pop(index), reduced[index]
            budget.spend(via)
            reward, stake = reward + weight * via.reward, stake + weight * via.stake
            leak += weight * via.leak
            for to, chance in via.onward.items():
                if to < place and to not in onward:
                    heapq.heappush(earlier, to)
                onward[to] = onward.get(to, 0) + weight * chance
        onward.pop(place, None)
        reduced.append(Row(reward, stake, leak, onward).scaled())

    worths = [Worth(Decimal(0), Decimal(0))] * len(rows)
    for place in reversed(range(len(rows))):
        worths[place] = _look_ahead(reduced[place], worths, budget)
    return worths
