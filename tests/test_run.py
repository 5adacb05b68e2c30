"""What every run promises, whatever the agent."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import tdcore as td
from small_worlds import chain, deterministic, random_world

every_agent = pytest.mark.parametrize("kind", td.agents.AGENTS.values(), ids=td.agents.AGENTS)


def start(kind, seed=0, **options):
    settings = {"gamma": 0.9, "episodes": 30, "horizon": 9, "seed": seed} | options
    return td.Run(random_world(seed), kind(initial_noise=0.1), **settings)


def assert_same(one, other):
    assert_array_equal(one.q, other.q)
    assert_array_equal(one.v, other.v)
    assert one.step_count == other.step_count
    for name, column in one.history.items():
        assert_array_equal(column, other.history[name])


@every_agent
@given(seed=st.integers(0, 999), bursts=st.lists(st.integers(0, 20), max_size=8))
def test_stopping_and_resuming_changes_nothing(kind, seed, bursts):
    run = start(kind, seed)
    for size in bursts:
        list(itertools.islice(run.steps(), size))
        run.advance(steps=size)
        next(run.episodes(), None)
    assert_same(run.finish(), start(kind, seed).finish())


@every_agent
def test_uncompiled_code_gives_the_same_bits(kind):
    for seed in range(3):
        plain, compiled = start(kind, seed, compiled=False), start(kind, seed, compiled=True)
        assert list(plain.steps()) == list(compiled.steps())
        assert_same(plain, compiled)


@every_agent
def test_runs_share_no_random_state(kind):
    world, agent = random_world(1), kind()
    runs = [td.Run(world, agent, episodes=20, seed=seed) for seed in (5, 6, 5)]
    list(itertools.zip_longest(*(run.steps() for run in runs)))
    assert_same(runs[0], runs[2])
    assert not np.array_equal(runs[0].history["return"], runs[1].history["return"])


@every_agent
def test_an_extended_run_is_the_longer_run(kind):
    run = start(kind, episodes=10).finish()
    run.extend(5)
    run.advance(steps=3)
    run.extend(15)
    assert_same(run.finish(), start(kind).finish())


@every_agent
def test_history_and_paths_agree_with_the_steps(kind):
    run = start(kind)
    episodes = [list(group) for _, group in itertools.groupby(run.steps(), lambda s: s.episode)]
    history = run.history
    assert {steps[-1].terminated for steps in episodes} == {True, False}
    for index, (steps, path) in enumerate(zip(episodes, run.paths(30), strict=True)):
        assert [s.terminated + s.truncated for s in steps] == [0] * (len(steps) - 1) + [1]
        assert steps[-1].terminated or len(steps) == 9
        assert history["length"][index] == len(steps)
        assert history["terminated"][index] == steps[-1].terminated
        assert_allclose(history["return"][index], sum(s.reward for s in steps))
        discounted = sum(0.9**t * s.reward for t, s in enumerate(steps))
        assert_allclose(history["discounted_return"][index], discounted)
        assert list(path) == [s.state for s in steps] + [steps[-1].next_state]
        assert all(run.world.offered[s.state, s.action] for s in steps)
        for step, following in itertools.pairwise(steps):
            assert step.next_action in (None, following.action)


@every_agent
def test_the_first_reward_is_not_discounted(kind):
    run = td.Run(chain(1, 0, 0), kind(), gamma=0.5, episodes=1)
    assert list(run.episodes()) == [td.Episode(0, 3, 1.0, 1.0, True)]


def test_a_step_is_yielded_after_its_update_and_no_later():
    run = td.Run(chain(1, 2, 4), td.agents.Sarsa(alpha=1), gamma=0.5, record_updates=True)
    step = next(run.steps())
    assert step == td.Step(0, 0, 0, 1.0, 1, 0, False, False)
    assert run.q.ravel().tolist() == [1, 0, 0]
    assert [(u.state, u.target, u.old, u.new) for u in run.updates] == [(0, 1.0, 0.0, 1.0)]
    assert [path.tolist() for path in run.paths(5)] == [[0, 1]]
    with pytest.raises(AttributeError):
        step.reward = 2


def test_paths_survive_the_ring_wrapping_round():
    run = td.Run(chain(1, 2, 4), td.agents.Sarsa(), horizon=3, episodes=1000)
    run.advance(steps=2000)
    assert [path.tolist() for path in run.paths(3)] == [[0, 1, 2, 2], [0, 1, 2, 2], [0, 1, 2]]


def test_a_step_limit_ends_the_run():
    run = td.Run(chain(1, 2, 4), td.agents.Sarsa(), step_limit=7)
    assert len(list(run.episodes())) == 2
    assert (run.step_count, run.finished, list(run.steps())) == (7, True, [])
    run.extend(steps=2)
    assert (run.finish().step_count, run.episode) == (9, 3)


@pytest.mark.parametrize("kind", [td.agents.Sarsa, td.agents.QLearning])
def test_fed_steps_teach_what_they_taught_their_own_run(kind):
    teacher, pupil = start(kind), start(kind)
    for step in teacher.steps():
        pupil.feed(step)
    assert_same(teacher, pupil)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"next_state": 3}, "no such state"), ({"next_action": None}, "next_action")],
)
def test_a_bad_fed_step_is_refused(change, message):
    run = td.Run(chain(1, 2, 4), td.agents.Sarsa())
    with pytest.raises(ValueError, match=message):
        run.feed(td.Step(0, 0, 0, 1.0, 1, 0, False, False)._replace(**change))
    assert run.step_count == 0


def test_a_diverged_run_stops():
    run = td.Run(deterministic([(0, 1, False)]), td.agents.Sarsa(alpha=1), gamma=1, horizon=10**6)
    run.finish()
    assert (run.diverged, run.step_count) == (True, 10**6 + 1)
