"""Exact answers where floating point is at its worst, against arithmetic in fractions."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import tdcore as td
from small_worlds import deterministic, padded
from tdcore import worlds
from tdcore.exact.model import Model
from tdcore.exact.solver import start_value

GAMMAS = [0.9, 0.995, 0.9999, 1 - 1e-12, 1]


def equations(table, policy, gamma):
    """The rows of [γ P | r], with every distribution scaled to add up to exactly 1."""
    table = padded(table)
    rows = [[Fraction(0)] * (table.states + 1) for _ in range(table.states)]
    for s, a, k in np.argwhere(table.probability * policy[..., None] > 0):
        chance = Fraction(policy[s, a]) / sum(map(Fraction, policy[s]))
        chance *= Fraction(table.probability[s, a, k]) / sum(map(Fraction, table.probability[s, a]))
        rows[s][-1] += chance * Fraction(table.reward[s, a, k])
        if not table.terminated[s, a, k]:
            rows[s][table.next_state[s, a, k]] += Fraction(gamma) * chance
    return rows


def exact_values(table, policy, gamma):
    rows = equations(table, policy, gamma)
    for state, row in enumerate(rows):
        row[state] -= 1
    for state, pivot in enumerate(rows):
        for row in rows:
            if row is not pivot and row[state]:
                factor = row[state] / pivot[state]
                row[:] = [x - factor * y for x, y in zip(row, pivot, strict=True)]
    return np.array([float(-row[-1] / row[state]) for state, row in enumerate(rows)])


def nearly_endless(seed, states, actions, rewards):
    """Each action has a usual outcome, and two rare ones of which one leads toward the ending."""
    random, shape = np.random.default_rng(seed), (states, actions, 3)
    chance = 10.0 ** -random.integers(1, random.choice([4, 10, 25]), shape)
    chance[..., 0] = 1 - chance[..., 1:].sum(axis=2)
    next_state = random.integers(states, size=shape)
    next_state[..., 2] = np.arange(states)[:, None] - 1
    ends = next_state < 0
    ends[..., 1] = random.random(shape[:2]) < 0.2
    size = random.random(shape) * (random.random(shape) < 0.7)
    reward = {
        "costs": -size,
        "gains": size,
        "at the end": ends * size,
        "both at the end": ends * (size - 0.3),
        "both": size - 0.3,
    }[rewards]
    table = worlds.Table(chance, next_state.clip(0), reward, ends, np.arange(states) == states - 1)
    return worlds.TabularWorld(table)


def assert_precise(found, exact, table):
    cancels = table.outcomes.reward.min() < 0 < table.outcomes.reward.max()
    assert_allclose(found, exact, rtol=1e-9, atol=1e-9 * table.largest_reward * cancels)


SEEDS = st.integers(0, 10**6)
REWARDS = st.sampled_from(["costs", "gains", "at the end", "both at the end", "both"])


@pytest.mark.long
@settings(max_examples=300)
@given(SEEDS, st.integers(1, 7), REWARDS, st.sampled_from(GAMMAS))
def test_a_policys_values_are_precise(seed, states, rewards, gamma):
    world = nearly_endless(seed, states, 2, rewards)
    policy = np.random.default_rng(seed).dirichlet([0.2, 0.2], states)
    exact = exact_values(world.table, policy, gamma)
    assert_precise(td.evaluate(world, policy, gamma=gamma).v, exact, world.table)
    assert_precise(start_value(Model.of(world.table), policy, gamma, None), exact[-1], world.table)


@pytest.mark.long
@settings(max_examples=300)
@given(SEEDS, st.integers(1, 4), REWARDS, st.sampled_from(GAMMAS), st.sampled_from([0, 0, 1e-9]))
def test_the_best_values_are_precise_and_the_policy_earns_them(
    seed, states, rewards, gamma, epsilon
):
    world = nearly_endless(seed, states, 2, rewards)
    soft = (1 - epsilon) * np.eye(2) + epsilon / 2
    policies = (soft[list(each)] for each in itertools.product(range(2), repeat=states))
    best = np.max([exact_values(world.table, each, gamma) for each in policies], axis=0)
    solution = td.solve(world, gamma=gamma, epsilon=epsilon)
    assert_precise(solution.v, best, world.table)
    earned = exact_values(world.table, solution.probabilities, gamma)
    assert_allclose(earned, best, rtol=1e-4, atol=1e-8 * ("both" in rewards))


@given(SEEDS, REWARDS, st.sampled_from(GAMMAS), st.sampled_from([3, 12, 13, 17, 21]))
def test_values_within_a_horizon_are_precise(seed, rewards, gamma, doublings):
    world, policy = nearly_endless(seed, 3, 2, rewards), np.full((3, 2), 0.5)
    power, unit = np.array([*equations(world.table, policy, gamma), [0, 0, 0, 1]]), 2**400
    power = np.vectorize(int, [object])(power * unit)
    for _ in range(doublings):
        power = power @ power // unit
    exact = (power[:3, 3] / unit).astype(float)
    found = td.evaluate(world, policy, gamma=gamma, horizon=2**doublings).v
    assert_precise(found, exact, world.table)


def test_the_longest_horizon_gathers_no_rounding():
    world = deterministic([(0, 0.1, False)])
    assert td.solve(world, gamma=1, horizon=10**7).start_value == pytest.approx(1e6, rel=1e-12)


@pytest.mark.parametrize("world", [worlds.Cliff(), worlds.DynaMaze()])
def test_a_policy_that_leans_away_from_the_goal(world):
    policy = np.tile([0.925, 0.025, 0.025, 0.025], (world.states, 1))
    exact = exact_values(world.table, policy, 1) * world.standable
    assert_allclose(td.evaluate(world, policy, gamma=1).v, exact, rtol=1e-12)


def test_a_gain_too_small_to_see_in_one_step_is_still_taken():
    """Both states can end at once for 1. Going round between them ends, one day, for 2."""
    chance = [[[1, 0], [1, 1e-30]], [[1, 0], [1, 0]]]
    ends = np.array([[[1, 1], [0, 1]], [[1, 1], [0, 0]]], bool)
    table = worlds.Table(chance, [[[1]], [[0]]], ends * np.array([[[1], [2]]]), ends, [1, 0])
    solution = td.solve(worlds.TabularWorld(table), gamma=1)
    assert (solution.v.tolist(), solution.policy.tolist()) == ([2, 2], [1, 1])


def test_a_loop_whose_rewards_add_up_to_nothing_is_no_better_than_leaving():
    world = deterministic([(1, 1, False), (0, 0, True)], [(0, -1, False), (0, 3, True)])
    assert td.solve(world, gamma=1).v.tolist() == [4, 3]


def test_a_large_lake_at_gamma_one_is_solved_and_its_policy_earns_the_values():
    lake = worlds.FrozenLake(size=60, holes=0.08, slippery=True)
    solution = td.solve(lake, gamma=1)
    assert_allclose(td.evaluate(lake, solution.policy, gamma=1).v, solution.v, rtol=1e-4)
    assert (solution.q.max(axis=1) <= solution.v * (1 + 1e-9)).all()


def test_what_floating_point_cannot_hold_is_refused_with_the_reason():
    ends = np.array([False, True])
    seesaw = worlds.Table([1, 1e-15], [[[1]], [[0]]], [[[0.1]], [[-0.1]]], ends, [1, 0])
    with pytest.raises(td.ImpreciseValues, match="gains and losses cancel"):
        td.evaluate(worlds.TabularWorld(seesaw), gamma=1)
    with pytest.raises(td.ImpreciseValues, match="gains and losses cancel"):
        td.evaluate(deterministic([(1, 0.1, False)], [(0, -0.1, False)]), gamma=1, horizon=10**7)

    corridor = worlds.from_text("S" + "F" * 300 + "G", step_reward=-1)
    leaning = np.tile([0.925, 0.025, 0.025, 0.025], (302, 1))
    with pytest.raises(td.ImpreciseValues, match="too long for floating point"):
        td.evaluate(corridor, leaning, gamma=1)
    run = td.Run(corridor, td.agents.TDPrediction(policy=leaning), gamma=1, horizon=999)
    assert ["too long for floating point" in each for each in td.diagnose(run)] == [True]
