"""Bandits, UCB, a per-state ε, barred actions, starting tables and regret."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tdcore as td
from small_worlds import bandit, deterministic, random_world
from tdcore import agents
from tdcore.schedules import InverseCount, StateCount
from tdcore.worlds import Bandit, Table, TabularWorld

DRIFTING = Bandit(arms=4, drift=0.3)
AVERAGER = agents.QLearning(alpha=InverseCount(), epsilon=0.3)


def true_values(run):
    return run.current_world.table.expected_reward[0]


def test_each_seed_has_a_testbed_of_its_own():
    best = [Bandit().for_seed(seed).table.expected_reward.max() for seed in range(1500)]
    assert np.mean(best) == pytest.approx(1.53875, abs=0.05)
    run = td.Run(Bandit(mean=4), agents.RandomWalker(), episodes=20_000, seed=7)
    arms = Bandit(mean=4).for_seed(7).table.expected_reward[0]
    assert_array_equal(true_values(run), arms)
    noise = [step.reward - arms[step.action] for step in run.steps()]
    assert_allclose([np.mean(noise), np.std(noise)], [0, 1], atol=0.03)
    assert td.Truth.of(run, optimal=True).solution.start_value == pytest.approx(arms.max())


def test_a_pull_is_judged_by_the_arms_as_they_were():
    run, seen, regrets = td.Run(DRIFTING, AVERAGER, episodes=600, test_episodes=True), [], []
    while not run.finished:
        seen.append(true_values(run))
        regrets.append(seen[-1].max() - seen[-1][next(run.steps()).action])
    assert_allclose(run.history["regret"], regrets)
    assert_array_equal(run.history["optimal_actions"], np.array(regrets) == 0)
    assert np.diff(seen, axis=0).std() == pytest.approx(0.3, rel=0.05)
    assert_array_equal(true_values(run.seek(200)), seen[200])


@pytest.mark.parametrize("sharing", [False, True])
def test_racers_meet_the_same_drifting_arms(sharing):
    race = td.Race(DRIFTING, [AVERAGER, agents.Sarsa(ucb=1)], same_experience=sharing, episodes=50)
    assert_array_equal(*map(true_values, race.finish().runs))


@pytest.mark.long
def test_a_compiled_bandit_is_rewound_to_the_same_bits():
    agent = agents.QLearning(ucb=1)
    compiled, plain = (
        td.Run(DRIFTING, agent, episodes=3000, compiled=each) for each in (True, False)
    )
    compiled.advance(steps=1000)
    compiled.timeline.offer_checkpoint(1.0)
    for run in (compiled.finish(), plain.finish()):
        run.seek(2000)
    assert_array_equal(compiled.q, plain.q)
    assert_array_equal(compiled.history["regret"], plain.history["regret"])
    assert_array_equal(true_values(compiled), true_values(plain))


def test_regret_is_what_each_action_gives_up():
    world = random_world(1, gaps=True)
    best, run = td.solve(world, gamma=0.8), td.Run(world, AVERAGER, gamma=0.8, judged=True)
    gaps = np.zeros((500, 200))
    for step in run.steps():
        gap = best.v[step.state] - best.q[step.state, step.action]
        gaps[step.episode, run.episode_length - 1] = gap
    assert_allclose(run.history["regret"], gaps.sum(axis=1), atol=1e-6)
    wrong = (gaps > 1e-6).sum(axis=1) / run.history["length"]
    assert_allclose(run.history["optimal_actions"], 1 - wrong)


def test_ucb_takes_the_highest_bound():
    world = random_world(2, gaps=True)
    run = td.Run(world, agents.QLearning(ucb=0.7), gamma=0.9, step_limit=400)
    while not run.finished:
        state, q, counts = run.coming_state, run.q.copy(), run.visits.copy()
        time = counts[state].sum() + 1
        bounds = {
            a: q[state, a] + 0.7 * math.sqrt(math.log(time) / n) if n else math.inf
            for a, n in enumerate(counts[state])
            if world.offered[state, a]
        }
        highest = [a for a in bounds if bounds[a] == max(bounds.values())]
        assert np.flatnonzero(run.action_probabilities(state)).tolist() == highest
        assert_allclose(run.upper_bounds(state)[list(bounds)], list(bounds.values()))
        step = next(run.steps())
        assert (step.state, step.action in highest) == (state, True)


def test_ucb_splits_ties_evenly():
    draws = td.Run(bandit(0, 0, 0), agents.Sarsa(ucb=2)).sample_actions(0, 3000)
    assert_allclose(np.bincount(draws), 1000, atol=90)


def test_a_states_epsilon_falls_with_its_own_visits():
    world = deterministic(2 * [(1, 0, False)], 2 * [(1, 0, True)])
    run = td.Run(world, agents.QLearning(epsilon=StateCount(10), initial_q=[[1, 0], [1, 0]]))
    run.visits[0] = [20, 10]
    assert_allclose(run.action_probabilities(), [[0.875, 0.125], [0.5, 0.5]])
    assert np.mean(run.sample_actions(0, 4000)) == pytest.approx(0.125, abs=0.02)
    run.change(agent=run.agent.replace(epsilon=StateCount(30)))
    assert np.mean(run.sample_actions(0, 4000)) == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize("way", [{"epsilon": 0.5}, {"temperature": 2}, {"ucb": 1}])
def test_draws_follow_the_policy_around_barred_actions(way):
    offered = [[False, True, False, True, True]]
    world = TabularWorld(Table(1, 0, np.zeros((1, 5)), True, [1], offered=offered))
    run = td.Run(world, agents.Sarsa(initial_q=[[9, -1, 9, -3, -1]], **way))
    assert run.q.argmax() == 1
    run.q[0, [0, 2]] = 9
    expected = {
        "epsilon": np.array([0, 5, 0, 2, 5]) / 12,
        "temperature": np.array([0, 1, 0, 1 / math.e, 1]) / (2 + 1 / math.e),
        "ucb": np.array([0, 1, 0, 1, 1]) / 3,
    }[next(iter(way))]
    assert_allclose(run.action_probabilities(0), expected)
    assert_allclose(np.bincount(run.sample_actions(0, 4000)) / 4000, expected, atol=0.03)
    assert run.actions == [1, 3, 4]
    with pytest.raises(ValueError, match=r"one of \[1, 3, 4\], not 2"):
        run.act(2)


def test_initial_values_can_be_a_table(tmp_path):
    world = td.worlds.MaximizationBias()
    q = td.solve(world, gamma=1).q
    run = td.Run(world, agents.Sarsa(initial_q=q, learn_v=True), gamma=1)
    assert_array_equal(run.q, q)
    assert_array_equal(run.v, q.max(axis=1))
    assert td.Run(world, agents.TDPrediction(initial_q=[1, 2, 3, 4])).v.tolist() == [1, 2, 3, 4]
    td.save(run, tmp_path / "run.toml")
    assert td.load(tmp_path / "run.toml").experiment.agent == run.agent
    with pytest.raises(ValueError, match=r"shape \(48,\) or \(48, 4\) here, not \(4, 10\)"):
        td.Run(td.worlds.Cliff(), run.agent)


def test_a_dense_problem_is_solved_to_nine_digits():
    random = np.random.default_rng(0)
    chances, reward = random.dirichlet(np.full(250, 0.1), (250, 3)), random.normal(size=(250, 3))
    offered = (random.random((250, 3)) < 0.7) | (np.arange(3) == 1)
    table = Table(chances, np.arange(250), reward, False, np.eye(250)[0], offered=offered)
    v = np.zeros(250)
    for _ in range(300):
        v = np.where(offered, reward + 0.9 * chances @ v, -np.inf).max(axis=1)
    assert_allclose(td.solve(TabularWorld(table), gamma=0.9).v, v, rtol=1e-9)
