"""Values with no horizon, by policy iteration with exact evaluation.

When episodes are nearly endless, a gain too small to see can add up to anything. So the last policy
is proved best by an upper bound on the values, and failing that, is improved with more digits.
"""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tdcore.backend.stopping import stop_point
from tdcore.exact.decisions import REST, Decisions, Indices
from tdcore.exact.endings import closed_loops, safe_actions
from tdcore.exact.long_arithmetic import best_policy_in_long_arithmetic
from tdcore.exact.model import Mask, Model, Values
from tdcore.exact.precision import (
    PRECISION,
    ROUNDING,
    TINY,
    ImpreciseValues,
    NoExactAnswer,
    UnboundedValues,
    cancelling_rewards,
    endless_reward,
)

CLEAR_GAIN = 1e-12  # of the rewards at stake; no rounding is so large
MOST_ROUNDS = 1000
PROOFS_TRIED = 3
TIPS = (1 / 8, 1e-6, 1e-12)  # large ones make a proof quick, and small ones allow longer episodes
PLATEAUS = (1e-13, 1e-11)  # neighbours whose values are this close are tried as one place


class Evaluated(NamedTuple):
    policy: Indices
    v: Values
    stakes: Values  # what v would be if every reward counted as a gain

    @classmethod
    def of(cls, decisions: Decisions, policy: Indices) -> "Evaluated":
        return cls(policy, *decisions.totals(policy, decisions.reward, decisions.stake))


def iterate_policies(
    model: Model, gamma: float, guess: Callable[[], Values]
) -> tuple[Values, Mask]:
    """The best values, and actions that earn them. `guess` gives rough values to begin from."""
    allowed, places = model.offered, np.arange(model.states)
    free = np.zeros_like(allowed)
    if gamma == 1:
        # States between which the agent can move for nothing have one value, so are one place.
        free, places = _loops(model, model.offered & (model.reward == 0))
        allowed = safe_actions(model, free)
        doomed = model.offered & ~allowed.any(axis=1, keepdims=True)
        if (model.reward[_loops(model, doomed)[0]] > 0).any():
            reason = "the episode may never terminate, and its rewards go on for ever"
            raise UnboundedValues.because(reason)

    lost = np.count_nonzero(allowed, axis=1) == 0
    decisions = Decisions.of(model, gamma, allowed, places, rests=free.any(axis=1) | lost)
    if len(decisions.place) > decisions.places:
        q = np.where(decisions.pair == REST, 0, model.q(guess(), gamma).ravel()[decisions.pair])
        policy, v, stakes = _best_policy(decisions, _sure_to_end(decisions, q), model.floor)
    else:
        policy, v, stakes = Evaluated.of(decisions, np.arange(decisions.places))
    if (ROUNDING * np.sqrt(len(v)) * stakes > PRECISION / 2 * (np.abs(v) + model.floor)).any():
        raise cancelling_rewards()

    earning = free | (model.offered & lost[:, None])
    pairs = decisions.pair[policy]
    earning.flat[pairs[pairs != REST]] = True
    return np.where(lost, -np.inf, v[places]), earning


def _loops(model: Model, allowed: Mask) -> tuple[Mask, Indices]:
    rows, groups = closed_loops(
        model.onward, model.origins, (allowed & (model.ending == 0)).ravel()
    )
    return rows.reshape(allowed.shape), groups


def _sure_to_end(decisions: Decisions, q: Values) -> Indices:
    """An improvement can lose that property only by finding a loop that pays."""
    policy = decisions.best(q)
    trapped = decisions.trapped(policy)
    return np.where(trapped, decisions.way_out(), policy) if trapped.any() else policy


def _best_policy(decisions: Decisions, policy: Indices, floor: float) -> Evaluated:
    found, proved = _best_in_floating_point(decisions, policy, floor)
    if proved or any(_bounded_by_plateaus(decisions, found.v, floor, each) for each in PLATEAUS):
        return found
    return Evaluated.of(decisions, best_policy_in_long_arithmetic(decisions, found.policy))


def _best_in_floating_point(
    decisions: Decisions, policy: Indices, floor: float
) -> tuple[Evaluated, bool]:
    """And whether it is proved best."""
    for _ in range(PROOFS_TRIED):
        found = _take_clear_gains(decisions, policy)
        proved, policy = _prove(decisions, found.policy, found.v, np.abs(found.v) + floor)
        if proved or (policy == found.policy).all():
            break
    return found, proved


def _bounded_by_plateaus(decisions: Decisions, v: Values, floor: float, flatness: float) -> bool:
    """Whether `v` is all but the best even for an agent that crosses level ground at will.

    That agent can do no worse, and has no way to spend an age there.
    """
    scale = np.abs(v) + floor
    plateaus = decisions.plateaus(v, flatness * scale)
    try:
        merged = decisions.merged(plateaus)
        free = (merged.reward == 0) & (merged.leak == 0)
        groups = closed_loops(merged.onward, merged.place, free)[1]
        merged, plateaus, heights = (
            merged.merged(groups),
            groups[plateaus],
            np.zeros(groups.max() + 1),
        )
        heights[plateaus] = v
        policy = _sure_to_end(merged, merged.gains(merged.reward, heights)[0])
        bound, proved = _best_in_floating_point(merged, policy, floor)
    except NoExactAnswer:
        return False
    return proved and bool((bound.v[plateaus] - v <= PRECISION / 4 * scale).all())


def _improved(decisions: Decisions, policy: Indices, surplus: Values) -> Indices:
    stop_point()
    best = decisions.best(surplus)
    return np.where(surplus[best] > 0, best, policy)


def _take_clear_gains(decisions: Decisions, policy: Indices) -> Evaluated:
    for _ in range(MOST_ROUNDS):
        _, v, stakes = found = Evaluated.of(decisions, policy)
        ahead = (decisions.stake + decisions.onward @ stakes) / decisions.leaving
        noise = CLEAR_GAIN * (ahead + stakes[decisions.place]) + TINY
        better = _improved(decisions, policy, decisions.gains(decisions.reward, v)[0] - noise)
        if (better == policy).all():
            return found
        if decisions.trapped(better).any():
            raise endless_reward()
        policy = better
    raise ImpreciseValues.because("policy iteration does not settle")


def _prove(decisions: Decisions, policy: Indices, v: Values, scale: Values) -> tuple[bool, Indices]:
    """Whether no policy beats `v` by PRECISION of `scale`; and the policy that comes closest.

    The best values exceed `v` by the best total of the gains on it, so by at most any excess on
    which no row gains. One is found by paying every move a tip that rounding cannot hide.
    """
    gain, size = decisions.gains(decisions.reward, v)
    # In units of PRECISION, so that the tips of tiny values do not underflow.
    gain = (gain + ROUNDING * size) * decisions.leaving / PRECISION
    tip, challenger = scale[decisions.place] * decisions.leaving, policy
    with contextlib.suppress(ImpreciseValues):
        tip /= (decisions.totals(policy, tip)[0] / scale).max()
        for share in TIPS:
            excess, challenger = _excess(decisions, policy, gain, share * tip)
            if excess is not None and (excess <= scale / 2).all():
                return True, challenger
    return False, challenger


def _excess(
    decisions: Decisions, policy: Indices, gain: Values, tip: Values
) -> tuple[Values | None, Indices]:
    for _ in range(MOST_ROUNDS):
        (excess,) = decisions.totals(policy, gain + tip)
        left, size = decisions.gains(gain, excess)
        surplus = left + ROUNDING * size
        if (surplus <= 0).all():
            return excess, policy
        better = _improved(decisions, policy, surplus)
        if (surplus[policy] > 0).any() or decisions.trapped(better).any():
            break  # the tips are lost in rounding, or can be collected for ever
        policy = better
    return None, policy
