"""Tables: their checks, their sampling, and reading them from Gymnasium."""

import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose

import tdcore as td
from small_worlds import padded, random_world
from tdcore.worlds import Table, TabularWorld, from_gymnasium


def transition_matrix(table):
    matrix = np.zeros((table.states, table.actions, table.states))
    given = table.outcomes
    np.add.at(matrix, (given.state, given.action, given.next_state), given.probability)
    return matrix


def ragged_world():
    """From 1 to 40 outcomes an action, listed in no order."""
    random, counts = np.random.default_rng(0), np.array([1, 2, 8, 9, 17, 40] * 4)
    chances = np.concatenate([random.dirichlet(np.ones(count)) for count in counts])
    order = random.permutation(len(chances))
    pairs = np.divmod(np.arange(24).repeat(counts)[order], 4)
    following = random.integers(6, size=len(order))
    return TabularWorld(
        Table.listed((6, 4), *pairs, chances[order], following, 0, False, np.full(6, 1 / 6))
    )


@pytest.mark.parametrize("world", [random_world(3, gaps=True), ragged_world()])
def test_sampling_follows_the_table(world):
    run = td.Run(world, td.agents.RandomWalker(), episodes=40_000, horizon=3)
    counts, starts, fresh = np.zeros((6, 4, 6)), np.zeros(6), True
    for step in run.steps():
        counts[step.state, step.action, step.next_state] += 1
        starts[step.state] += fresh
        fresh = step.terminated or step.truncated
    expected = transition_matrix(world.table) * run.visits[..., None]
    assert (np.abs(counts - expected) <= 4.5 * np.sqrt(expected)).all()
    assert_allclose(starts / 40_000, world.table.start, atol=0.01)


def test_only_the_outcomes_that_exist_take_memory():
    chances = np.eye(2000)[:, None].repeat(2, axis=1)
    tracemalloc.start()
    table = Table(chances, np.arange(2000), 1.0, False, np.full(2000, 1 / 2000))
    _, peak = table.sampler, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(table.outcomes.state) == 4000
    assert peak < chances.nbytes / 3


def test_a_listed_table_bars_what_it_leaves_out_and_names_what_is_wrong():
    table = Table.listed((3, 3), [0, 0, 1], [2, 0, 1], 1, [1, 2, 2], -1, [0, 1, 1], [1, 0, 0])
    assert table.offered.tolist() == [
        [True, False, True],
        [False, True, False],
        [True, False, False],
    ]
    assert table.idle.tolist() == [False, False, True]
    names = ["low", "high"], ["wait", "search"]
    with pytest.raises(ValueError, match=r"state 'high', action 'search': .* sum to 0\.9$"):
        Table.listed((2, 2), 1, 1, [0.5, 0.4], [0, 1], 0, False, [0, 1], names=names)


def test_reward_noise():
    world = TabularWorld(Table([[[1]]], 0, -0.1, True, [1], reward_noise=2))
    rewards = td.Run(world, td.agents.Sarsa(), episodes=100_000).finish().history["return"]
    assert_allclose([rewards.mean(), rewards.std()], [-0.1, 2], atol=0.03)


TWO_STATES = np.array([[[0.5, 0.5], [0.8, 0.2]], [[0, 1], [0.1, 0.9]]]).transpose(1, 0, 2)


def test_two_dimensions_are_states_and_actions():
    table = Table(TWO_STATES, np.arange(2), [[5, 10], [-1, 2]], False, [1, 0])
    assert_allclose(td.solve(TabularWorld(table), gamma=0.9).v, [42.44, 36.05], atol=0.005)

    following, reward = [[1, 0, 0], [1, 1, 0]], [[1, 2, 3], [4, 5, 6]]
    certain = Table(1, following, reward, [[0, 0, 0], [0, 1, 0]], [1, 0], reward_noise=[[0], [2]])
    certain = padded(certain)
    assert (certain.next_state[..., 0].tolist(), certain.reward[..., 0].tolist()) == (
        following,
        reward,
    )
    assert np.argwhere(certain.terminated).tolist() == [[1, 1, 0]]
    assert certain.noise[..., 0].tolist() == [[0, 0, 0], [2, 2, 2]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"reward": [3, 4]}, r"reward\[:, None\] for the state that is left"),
        ({"reward": np.ones((3, 2))}, r"is \(states, actions\).* reward \(3, 2\)"),
        ({"terminated": [2]}, "terminated must be true or false"),
        ({"terminated": 0.1}, "terminated must be true or false"),
        ({"action_counts": [[1, 1], [1, 1]]}, "action_counts must be one number"),
    ],
)
def test_arrays_that_could_be_misread_are_refused(changes, message):
    parts = {"next_state": np.arange(2), "reward": 1, "terminated": False, "start": [1, 0]}
    with pytest.raises(ValueError, match=message):
        Table(TWO_STATES, **parts | changes)


def test_repeated_outcomes_add_up():
    lake = from_gymnasium(gym.make("FrozenLake-v1"))
    assert_allclose(transition_matrix(lake.table)[0, 0, [0, 4]], [2 / 3, 1 / 3])


def test_a_fall_from_the_cliff_is_not_an_ending():
    table = padded(from_gymnasium(gym.make("CliffWalking-v1")).table)
    columns = (table.next_state, table.reward, table.terminated)
    assert [column[36, 1, 0] for column in columns] == [36, -100, False]


def test_the_time_limit_and_start_come_from_outside_the_table():
    env = gym.make("Taxi-v4")
    world = from_gymnasium(env)
    assert_allclose(world.table.start, env.unwrapped.initial_state_distrib)
    assert (
        td.Run(from_gymnasium(gym.make("FrozenLake-v1")), td.agents.Sarsa()).settings.horizon == 100
    )


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ([(0.9, 0, 0, False)], "sum to 1"),
        ([(1.5, 0, 0, False), (-0.5, 1, 0, False)], "at least 0"),
        ([(np.nan, 0, 0, False)], "sum to 1"),
        ([], "sum to 1"),
        ([(1, 16, 0, False)], "next state"),
        ([(1, -1, 0, False)], "next state"),
        ([(1, 0, np.inf, False)], "finite"),
        ([(1, 0, 0)], "must list"),
    ],
)
def test_a_bad_table_is_refused_saying_where(outcomes, message):
    env = gym.make("FrozenLake-v1")
    env.unwrapped.P[2][1] = outcomes
    with pytest.raises(ValueError, match=f"state 2, action 1: .*{message}"):
        from_gymnasium(env)


def test_continuous_observations_are_refused():
    with pytest.raises(ValueError, match="Discrete"):
        from_gymnasium(gym.make("CartPole-v1"))
