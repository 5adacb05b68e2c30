"""Whether an agent does better to go on for ever than to reach the goal."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tdcore.exact.endings import head_for_ending
from tdcore.exact.model import Mask, Model
from tdcore.exact.solver import TIE, Question, best_actions, best_values_of, solve, start_value
from tdcore.explaining.truth import Truth


def winning_actions(truth: Truth) -> Mask:
    """Those that can end the episode at a goal."""
    table = truth.world.table
    outcomes = table.outcomes
    return table.by_pair(outcomes.terminated & truth.world.goals[outcomes.next_state]) > 0


def loitering_is_better(truth: Truth) -> bool:
    """Strictly so: with no horizon, which is what an agent learns, and within the horizon too."""
    model, world = truth.model, truth.world
    if truth.solution is None or _may_end(model, _only(model, truth.solution.policy)):
        return False
    best = truth.solution if truth.is_optimal else solve(world, gamma=truth.gamma)
    if _may_end(model, best.best):
        return False
    if truth.horizon is None:
        return True
    loitering, *finishing = (
        start_value(model, 1.0 * policy, truth.gamma, truth.horizon)
        for policy in (_only(model, best.policy), *_ways_to_goal(truth))
    )
    return loitering > max(finishing) + TIE * (abs(loitering) + model.tie_floor)


def _only(model: Model, policy: NDArray[np.int64]) -> Mask:
    return policy[:, None] == np.arange(model.offered.shape[1])


def _may_end(model: Model, actions: Mask) -> bool:
    return bool(model.ending[actions & model.reachable(actions)[:, None]].any())


def _ways_to_goal(truth: Truth) -> list[Mask]:
    """A short way, and the way that would be best if only the last step could pay."""
    model, wins = truth.model, winning_actions(truth)
    short = head_for_ending(
        replace(model, ending=wins.astype(float)), model.offered, np.zeros_like(wins)
    )[0]
    unpaid = replace(
        model, reward=np.where(model.ending > 0, model.reward, model.reward.clip(max=0))
    )
    v = best_values_of(unpaid, Question(gamma=truth.gamma, horizon=truth.horizon)).v_next
    best = best_actions(unpaid, np.where(model.offered, unpaid.q(v, truth.gamma), -np.inf))
    cheap = _only(model, head_for_ending(model, best, np.zeros_like(wins))[0])
    return [_only(model, short), cheap] if _may_end(model, cheap) else [_only(model, short)]
