"""The solvers, against published values and against trying every policy."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import tdcore as td
from small_worlds import deterministic, random_world
from tdcore import worlds
from tdcore.explaining.diagnosis import steps_to_goal
from tdcore.planning import PolicyIteration, ValueIteration
from tdcore.policies import epsilon_greedy_probabilities

SMALL_LAKE = worlds.FrozenLake(map_name="4x4", slippery=True)


def route_length(world, policy):
    run = td.Run(world, td.agents.TDPrediction(policy=policy), episodes=1, horizon=999).finish()
    assert run.successes == 1
    return run.step_count


@pytest.mark.parametrize(
    ("world", "question", "value"),
    [
        (worlds.GaussianGrid(), {"gamma": 0.99}, "8.099419"),
        (worlds.Cliff(), {"gamma": 1}, "-13.00000"),
        (worlds.Cliff(), {"gamma": 0.9}, "-7.45813"),
        (worlds.from_gymnasium(gym.make("CliffWalking-v1")), {"gamma": 0.9}, "-7.45813"),
        (worlds.Cliff(), {"gamma": 1, "epsilon": 0.1}, "-20.7077"),
        (SMALL_LAKE, {"gamma": 0.99}, "0.54203"),
        (SMALL_LAKE, {"gamma": 1}, "0.82353"),
        (SMALL_LAKE, {"gamma": 1, "horizon": 100}, "0.74419"),
        (worlds.FrozenLake(slippery=True), {"gamma": 1, "horizon": 200}, "0.91322"),
        (worlds.Taxi(), {"gamma": 1}, "7.93000"),
        (worlds.Taxi(), {"gamma": 0.99}, "6.32746"),
        (worlds.from_text("SHG"), {"gamma": 1}, "0.00000"),
    ],
)
def test_best_start_values(world, question, value):
    decimals = len(value.split(".")[1])
    assert f"{td.solve(world, **question).start_value:.{decimals}f}" == value


@pytest.mark.parametrize(
    ("world", "gamma", "steps"),
    [
        (worlds.GaussianGrid(), 0.99, 22),
        (worlds.WindyGrid(), 1, 15),
        (worlds.WindyGrid(kings_moves=True), 1, 7),
        (worlds.DynaMaze(), 0.95, 14),
        (worlds.DynaMaze(), 1, 14),
        (worlds.from_text(["S" + "F" * 399, "H" * 399 + "G"]), 0.5, 400),  # v is 1e-120
    ],
)
def test_best_routes(world, gamma, steps):
    assert route_length(world, td.solve(world, gamma=gamma).policy) == steps
    assert steps_to_goal(td.Truth(world, gamma=gamma)) == steps


@pytest.mark.parametrize("horizon", [None, 100])
def test_the_policy_reaches_the_goal_when_every_action_ties(horizon):
    lake = worlds.FrozenLake(map_name="4x4")
    solution = td.solve(lake, gamma=1, horizon=horizon)
    assert_allclose(solution.q[0], 1)
    assert route_length(lake, solution.policy) == 6


def test_values_of_given_policies():
    cliff = worlds.Cliff()
    policy = epsilon_greedy_probabilities(td.solve(cliff, gamma=1).q.round(9), cliff.offered, 0.1)
    assert td.evaluate(cliff, policy, gamma=1).start_value == pytest.approx(-50.8, abs=5e-5)

    maze = worlds.from_text(worlds.DynaMaze().layout.rows, step_reward=1)
    assert td.evaluate(maze, gamma=1).start_value == pytest.approx(868.7, abs=0.05)

    jumps = worlds.JumpGrid()
    assert_allclose(td.evaluate(jumps, gamma=0.9).v[:5], [3.31, 8.79, 4.43, 5.32, 1.49], atol=0.005)
    assert_allclose(
        td.solve(jumps, gamma=0.9).v[:5], [21.98, 24.42, 21.98, 19.42, 17.48], atol=0.005
    )
    corners = td.evaluate(worlds.CornerGrid(), gamma=1).v
    assert_allclose(corners[:8], [0, -14, -20, -22, -14, -18, -20, -20], atol=1e-9)
    assert_allclose(td.evaluate(worlds.RandomWalk(), gamma=1).v[1:6], np.arange(1, 6) / 6)
    assert_allclose(
        td.evaluate(worlds.LongRandomWalk(), gamma=1).v[1:20], np.arange(-9, 10) / 10, atol=1e-12
    )
    assert_allclose(td.solve(worlds.MaximizationBias(), gamma=1).q[2, :2], [-0.1, 0])


@pytest.mark.parametrize(
    "answer",
    [
        lambda: td.evaluate(worlds.Taxi(), np.zeros(500, int), gamma=1),
        lambda: td.solve(worlds.GaussianGrid(), gamma=1),
        lambda: td.solve(worlds.JumpGrid(), gamma=1),
        lambda: td.solve(worlds.from_text("S#G", step_reward=-1), gamma=1),
    ],
)
def test_unbounded_values_are_refused(answer):
    with pytest.raises(ValueError, match="never terminate"):
        answer()


def test_a_trap_that_can_be_avoided_spoils_nothing():
    solution = td.solve(worlds.from_text("SG#F", step_reward=-1), gamma=1)
    assert (solution.start_value, solution.v[3]) == (1, -np.inf)


@pytest.mark.parametrize("answer", [td.solve, td.evaluate])
@pytest.mark.parametrize("question", [{"gamma": 0.9}, {"gamma": 1}, {"horizon": 50}])
def test_walls_and_cliffs_are_worth_nothing(answer, question):
    world = worlds.from_text("SF#G\nFCFF\nFFFF", step_reward=-1)
    solution = answer(world, **question)
    assert np.flatnonzero(~solution.q.any(axis=1)).tolist() == [2, 3, 5]
    assert not solution.v[[2, 3, 5]].any()


def test_what_would_happen_inside_a_wall_spoils_nothing():
    assert td.evaluate(worlds.from_text("SG###", step_reward=1), gamma=1).start_value == 4


def test_the_policy_fetches_a_reward_though_waiting_ties_with_it():
    world = deterministic([(0, 0, False), (1, 1, False)], 2 * [(1, 0, False)])
    assert td.solve(world, gamma=1).policy[0] == 1


def test_waiting_cannot_dodge_a_later_cost():
    """With any horizon one waits, takes the 1 last, and escapes the −2. With none, one cannot."""
    world = deterministic([(0, 0, False), (1, 1, False)], 2 * [(1, -2, True)])
    assert td.solve(world, gamma=1, horizon=50).start_value == 1
    assert td.solve(world, gamma=1).start_value == 0


def dense_value(table, policy, gamma, steps=2**40):
    """A policy's value within `steps`, from powers of a dense matrix."""
    matrix = np.zeros((table.states + 1, table.states + 1))
    for s, a, p, following, reward, ends, _ in zip(*table.outcomes, strict=True):
        matrix[s, following] += gamma * policy[s, a] * p * (not ends)
        matrix[s, -1] += policy[s, a] * p * reward
    matrix[-1, -1] = 1
    return np.linalg.matrix_power(matrix, steps)[:-1, -1]


def every_policy(world, epsilon=0):
    random = world.offered / world.offered.sum(axis=1, keepdims=True)
    for actions in itertools.product(*map(np.flatnonzero, world.offered)):
        yield (1 - epsilon) * np.eye(world.actions)[list(actions)] + epsilon * random


@given(st.integers(0, 999), st.sampled_from([0, 0.7, 0.995, 0.9999]), st.sampled_from([0, 0.3]))
def test_no_policy_beats_the_solution(seed, gamma, epsilon):
    world = random_world(seed, states=4, actions=3)
    values = [dense_value(world.table, each, gamma) for each in every_policy(world, epsilon)]
    solution = td.solve(world, gamma=gamma, epsilon=epsilon)
    assert_allclose(solution.v, np.max(values, axis=0), rtol=1e-7, atol=1e-8)
    assert_allclose(dense_value(world.table, solution.probabilities, gamma), solution.v, atol=1e-6)
    for horizon in (1, 5, None):
        expected = dense_value(world.table, solution.probabilities, gamma, horizon or 2**40)
        evaluated = td.evaluate(world, solution.probabilities, gamma=gamma, horizon=horizon)
        assert_allclose(evaluated.v, expected, rtol=1e-7, atol=1e-8)


@pytest.mark.parametrize("seed", range(150))
def test_undiscounted_worlds_with_free_loops_and_mixed_rewards(seed):
    random = np.random.default_rng(seed)
    shape = (4, 2, 2)
    terminated = random.random(shape) < 0.3
    reward = np.where(terminated, random.integers(-3, 4, shape), -1 * (random.random(shape) < 0.25))
    chance = np.eye(2)[0] + random.choice([0, 0.5], (4, 2, 1)) * [-1, 1]
    table = worlds.Table(chance, random.integers(4, size=shape), reward, terminated, [1, 0, 0, 0])
    world = worlds.TabularWorld(table)
    best = np.max([dense_value(table, each, 1) for each in every_policy(world)], axis=0)
    if best[0] < -1e6:
        with pytest.raises(td.UnboundedValues):
            td.solve(world, gamma=1)
        return
    solution = td.solve(world, gamma=1)
    assert_allclose(solution.v, np.where(best < -1e6, -np.inf, best), atol=1e-9)
    assert dense_value(table, solution.probabilities, 1)[0] == pytest.approx(best[0])


@pytest.mark.parametrize("policy", [[0, 1], 16 * [4], np.full((16, 4), 0.3), "best"])
def test_a_bad_policy_is_refused(policy):
    with pytest.raises(ValueError, match="policy"):
        td.evaluate(SMALL_LAKE, policy)


@pytest.mark.parametrize("kind", [ValueIteration, PolicyIteration])
@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize(
    ("world", "gamma"),
    [(SMALL_LAKE, 1), (worlds.CornerGrid(), 1), (worlds.JumpGrid(), 0.9), (random_world(1), 0.9)],
)
def test_sweeps_end_at_the_solution(kind, in_place, world, gamma):
    *_, last = kind(in_place=in_place, theta=1e-9).sweeps(world, gamma)
    assert last.converged
    assert_allclose(last.v, td.solve(world, gamma=gamma).v, atol=1e-5)


def test_the_sweeps_of_figure_4_1():
    sweeps = list(itertools.islice(PolicyIteration().sweeps(worlds.CornerGrid(), 1), 11))
    assert sweeps[2].v[:4].tolist() == [0, -1.75, -2, -2]
    assert_allclose(sweeps[10].v[:4], [0, -6.1, -8.4, -9.0], atol=0.05)


def test_routes():
    cliff = worlds.Cliff()
    assert td.route(cliff, td.solve(cliff, gamma=1).policy) == [36, *range(24, 36), 47]
    q = np.zeros((48, 4))
    q[36, 3] = 1
    assert td.greedy_route(cliff, q) == [36, 24]  # there it has no preference
    q[24, 1] = 1
    assert td.greedy_route(cliff, q) == [36, 24, 36]
    # On slippery ice the best policy pushes against the edge, and moves on only by slipping.
    assert td.route(SMALL_LAKE, td.solve(SMALL_LAKE).policy) == [0, 4, 8, 9, 13, 14, 15]
    no_goal = worlds.from_text("SFH", slip=0.2)
    assert td.route(no_goal, np.full(3, 2)) == [0, 1, 2]


@pytest.mark.parametrize("slip", [0.02, 0.1, 0.2])
def test_a_route_takes_slips_only_for_a_policy_that_wants_them(slip):
    paid_to_stay = worlds.from_text("S..\n..G", slip=slip, cell_rewards="1 0 1")
    policy = td.solve(paid_to_stay, gamma=0.9).policy
    assert td.route(paid_to_stay, policy) == [0, 1, 1]
    away = np.array([3, 3, 0, 0, 0, 0, 0, 0])
    assert td.route(worlds.from_text("SFFF\nFFFG", slip=slip), away) == [0, 0]
    careful = worlds.from_text(SMALL_LAKE.layout.rows, slip=slip)
    assert td.route(careful, td.solve(careful, gamma=0.99).policy)[-1] == 15
    painful = worlds.FourByThree(step_reward=-2)  # where the nearest exit is best, at any price
    assert td.greedy_route(painful, td.solve(painful, gamma=1).q)[:5] == [8, 9, 10, 11, 7]


def test_mistakes_are_greedy_actions_that_are_not_best():
    truth = td.Truth(worlds.from_text("SF\nFG"), gamma=0.9)
    q = np.array([[0, 1, 1, 0], [0, 1, 1, 0], [1, 0, 0, 0], [1, 0, 0, 0]], float)
    assert truth.mistakes(q).tolist() == [False, True, True, False]


def test_the_total_is_that_of_the_policy_which_discounting_prefers():
    world = deterministic([(0, 1, True), (1, 0, False)], 2 * [(1, 3, True)])
    assert td.Truth(world, gamma=0.2, horizon=9).expected_total == 1
    assert td.Truth(world, gamma=0.5, horizon=9).expected_total == 3


def test_the_greedy_policys_exact_value():
    truth = td.Truth(SMALL_LAKE, gamma=0.9, horizon=30)
    q = np.random.default_rng(0).integers(2, size=(16, 4)).astype(float)
    policy = epsilon_greedy_probabilities(q, SMALL_LAKE.offered, 0)
    assert truth.greedy_value(q) == pytest.approx(dense_value(SMALL_LAKE.table, policy, 0.9, 30)[0])


@pytest.mark.parametrize(
    ("world", "settings", "reason"),
    [
        (worlds.from_text("SHG"), {}, "The goal is unreachable"),
        (worlds.GaussianGrid(), {"horizon": 21}, "22 steps away, further than the horizon of 21"),
        (
            worlds.GaussianGrid(sigma_ratio=2, magnitude_ratio=1),
            {"episodes": 25},
            "never been found",
        ),
        (worlds.GaussianGrid(goal_bonus=0), {}, "loitering pays more"),
        (worlds.GaussianGrid(), {"gamma": 1, "episodes": 9}, "unbounded, because loitering pays"),
        (worlds.GaussianGrid(), {}, None),
        (worlds.JumpGrid(), {}, None),
        (worlds.Taxi(), {}, None),
    ],
)
def test_diagnosis(world, settings, reason):
    reasons = td.diagnose(td.Run(world, td.agents.Sarsa(), **settings).finish())
    assert [reason in each for each in reasons] == ([True] if reason else [])
