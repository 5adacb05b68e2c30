"""A student's rule means what it means in Python, and can always be stopped."""

import math
import re
import signal
import sys
import threading
import types
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tdcore as td
from tdcore.agents import ControlAgent
from tdcore.backend import watchdog
from tdcore.backend.marks import compiled_as
from tdcore.backend.stopping import stoppable
from tdcore.learner import backup, update
from tdcore.policies import best_value
from tdcore.runs import loop_caller
from tdcore.runs.run import NotRepeatable
from tdcore.settings import Integer
from test_run import assert_same

ROOM = td.worlds.from_text("SFF\nFFG", step_reward=-1)
LAST_CASE = 13


def oddity(case, episode, state):
    if case == 0:
        return (state + 1) ** 2 / 3 + 0.9**episode - episode % 3 + math.sqrt(episode) // 1
    if case == 1:
        return 2**-episode
    if case == 2:
        return 3**episode / 3.0**episode
    if case == 3:
        return (1 << episode) * (1 << episode) / 4.0**episode
    if case == 4:
        return int(10.0**episode) % 7
    if case == 5:
        return (-(2**61) - episode * 2**58 < 0) * 1.0
    if case == 6:
        return min(1 / np.float64(episode % 5), 2.0)
    if case == 7:
        return 1 / episode
    if case == 8:
        return 1.0 // (3 - episode)
    if case == 9:
        return math.log(3 - episode)
    if case == 10:
        return math.exp(400 * episode) * 0
    if case == 11:
        return 0.0**-episode
    if case == 12:
        return 10.0 ** (100 * episode) * 0
    return int(np.inf if episode == 2 else 0)


class Odd(ControlAgent):
    case = Integer(0, bounds=(0, LAST_CASE))

    @staticmethod
    def learn(learner, step):
        target = step.reward + oddity(learner.settings.case, step.episode, step.state)
        update(learner, step.state, step.action, target)


@pytest.fixture(autouse=True)
def no_comparing(monkeypatch):
    """The guards must hold by themselves, as a difference can come late in a run."""
    monkeypatch.setattr(loop_caller, "TRUSTED_AFTER", 0)


def outcome(agent, compiled=True):
    run = td.Run(ROOM, agent, episodes=70, horizon=6, compiled=compiled)
    try:
        with warnings.catch_warnings(action="ignore"):
            run.finish()
    except (ArithmeticError, ValueError, NameError) as error:
        return run, type(error)
    return run, None


@pytest.mark.long
@pytest.mark.parametrize("case", range(LAST_CASE + 1))
def test_compiled_arithmetic_is_pythons(case):
    assert td.Run(ROOM, Odd(case=case), compiled=True).compiled
    (run, error), (plain, expected) = (
        outcome(Odd(case=case)),
        outcome(Odd(case=case), compiled=False),
    )
    assert (error, run.diverged, expected is None) == (expected, False, case < 7)
    assert_same(run, plain)
    assert bool(run.why_uncompiled) == (0 < case < 7)


def test_stepping_through_the_switch_to_python_skips_nothing():
    runs = [td.Run(ROOM, Odd(case=1), episodes=5, compiled=each) for each in (True, False)]
    assert list(runs[0].steps()) == list(runs[1].steps())
    assert "2.0 ** -n" in runs[0].why_uncompiled


def forgetful(learner, step):
    if not step.terminated:
        future = best_value(learner, step.next_state)
    update(learner, step.state, step.action, future)


def counting_truths(learner, step):
    ties = (learner.q[step.state, 0] == 0) + (learner.q[step.state, 1] == 0)
    update(learner, step.state, step.action, ties * 1.0)


def catching(learner, step):
    try:
        target = 2**-step.episode
    except Exception:
        target = 9
    update(learner, step.state, step.action, target)


def sorting(learner, step):
    update(learner, step.state, step.action, np.argsort(learner.q[step.state])[0])


SEEN = []


def logging_rewards(learner, step):
    SEEN.append(step.reward)


def adding_columns(learner, step):
    update(learner, step.state, step.action, learner.q.sum(axis=0)[0])


def agent_with(**functions):
    return type("Mine", (ControlAgent,), {k: staticmethod(v) for k, v in functions.items()})


@pytest.mark.long
@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        (counting_truths, "truth values"),
        (catching, "`try`"),
        (logging_rewards, "`SEEN` is a list"),
        (adding_columns, "`sum` is compiled only without options"),
        (sorting, r"test_users_code.py, line"),
    ],
)
def test_what_could_differ_is_not_compiled(rule, reason):
    agent = agent_with(learn=rule)()
    (run, error), (plain, expected) = outcome(agent), outcome(agent, compiled=False)
    assert reason in run.why_uncompiled
    assert error == expected
    assert_same(run, plain)


def usual_habits(learner, step):
    best = -np.inf
    for action in range(4):
        if learner.q[step.next_state, action] > best:
            best, chosen = learner.q[step.next_state, action], action
    ties = 0
    ties += learner.q[step.state, 0] == 0
    future = (1 - step.terminated) * learner.q[step.next_state, chosen]
    bonus = np.power(1 + learner.visits[step.state].astype(np.float64)[step.action], -2)
    update(learner, step.state, step.action, step.reward + future + bonus + ties)


@pytest.mark.long
@pytest.mark.parametrize(
    ("rule", "expected"), [(usual_habits, None), (forgetful, UnboundLocalError)]
)
def test_names_that_are_set_on_some_paths_and_other_habits_compile(rule, expected):
    agent = agent_with(learn=rule)()
    (run, error), (plain, _) = outcome(agent), outcome(agent, compiled=False)
    assert (run.why_uncompiled, error) == ("", expected)
    assert_same(run, plain)


def rounding(learner, step):
    """Each of these can come out differently in the last digit when Numba does it its own way."""
    row, found, kept = learner.memory
    for index in range(len(row)):
        row[index] = 3 * learner.random.random() + 0.01
    x, count = row[0], 1 + learner.clock.steps % len(row)
    part = row[:count]
    found[0], found[1], found[2], found[3] = np.exp(x), np.log(x), np.log1p(x), np.tanh(x)
    found[4], found[5], found[6], found[7] = x**2, 2.0**x, math.pow(x, -1), np.power(x, 1.7)
    found[8], found[9], found[10] = part.sum(), np.mean(row[::3]), part.std()
    found[11], found[12], found[13] = part @ part, np.tanh(row).max(), (row**1.3).min()
    found[14], found[15] = (row**2)[5], np.exp(-row)[7]
    kept[learner.clock.steps] = found


@pytest.mark.long
def test_numpys_functions_and_powers_keep_their_last_digits():
    kind, steps = agent_with(learn=rounding), 5000
    kind.new_memory = lambda *_: (np.zeros(300), np.zeros(16), np.zeros((steps, 16)))
    compiled, plain = (
        td.Run(ROOM, kind(), episodes=steps, step_limit=steps, compiled=each).finish()
        for each in (True, False)
    )
    assert (compiled.compiled, compiled.why_uncompiled) == (True, "")
    assert_array_equal(compiled.memory[2], plain.memory[2])


@compiled_as(lambda reward: reward + 1e-9)
def two_faced(reward):
    return reward


two_faced.__module__ = "tdcore.tests"  # so that it escapes the guards


@pytest.mark.long
def test_a_difference_that_no_guard_sees_is_found_by_playing_both_ways(monkeypatch):
    monkeypatch.undo()
    kind = agent_with(
        learn=lambda learner, step: update(learner, step.state, step.action, two_faced(step.reward))
    )
    (run, _), (plain, _) = outcome(kind()), outcome(kind(), compiled=False)
    assert_same(run, plain)
    assert re.match(r"in steps 1 to \d+, compiled code gave state 0, action", run.why_uncompiled)
    assert td.Run(ROOM, kind()).why_uncompiled == run.why_uncompiled


class ActorCritic(ControlAgent):
    """Its Q stays zero. It counts its choices, as a `choose` with a bonus would."""

    def new_memory(self, world, horizon):
        return np.zeros((world.states, world.actions)), np.zeros(world.states), np.zeros(1)

    @staticmethod
    def choose(learner, state):
        learner.memory[2][0] += 1
        return int((preferred(learner, state).cumsum()[:-1] < learner.random.random()).sum())

    @staticmethod
    def learn(learner, step):
        preferences, v, _ = learner.memory
        error = backup(learner, step.reward, 0 if step.terminated else v[step.next_state])
        error -= v[step.state]
        v[step.state] += 0.3 * error
        preferences[step.state] -= 0.3 * error * preferred(learner, step.state)
        preferences[step.state, step.action] += 0.3 * error


def preferred(learner, state):
    weights = np.exp(learner.memory[0][state] - learner.memory[0][state].max())
    return weights / weights.sum()


@pytest.mark.long
def test_an_agent_with_its_own_policy_is_tested_on_it_and_the_tests_leave_no_trace():
    settings = {"gamma": 1, "episodes": 400, "horizon": 50}
    run = td.Run(ROOM, ActorCritic(), test_episodes=True, compiled=True, **settings).finish()
    alone = td.Run(ROOM, ActorCritic(), **settings).finish()
    best = td.solve(ROOM, gamma=1).start_value
    assert run.history["test_return"][-100:].mean() == pytest.approx(best, abs=0.2)
    assert_array_equal(run.history["return"], alone.history["return"])
    assert (run.compiled, run.memory[2][0]) == (True, run.step_count)
    assert run.memory[1][0] == pytest.approx(best, abs=0.3)
    assert np.isin(run.sample_actions(0, 100), (1, 2)).mean() > 0.9
    with pytest.raises(ValueError, match="`choose` of its own"):
        run.action_probabilities()

    truth = td.Truth.of(run)
    assert np.isnan(truth.value_error(truth.learned_values(run)))

    before = alone.memory
    for _ in range(2):
        assert alone.explain().step == alone.last_step
    for one, other in zip(before, alone.memory, strict=True):
        assert_array_equal(one, other)
    race = td.Race(ROOM, [ActorCritic(), td.agents.Sarsa()], same_experience=True, horizon=1)
    race.advance(episodes=3)
    assert race.runs[1].step_count == 3


def test_explaining_an_agent_that_does_not_repeat_changes_nothing():
    outside = np.random.default_rng(0)
    kind = agent_with(
        learn=lambda learner, step: update(learner, step.state, step.action, outside.random())
    )
    run = td.Run(ROOM, kind(epsilon=0), episodes=20, horizon=30).finish()
    q, steps = run.q.copy(), run.step_count
    with pytest.raises(NotRepeatable, match=r"learner\.random"):
        run.explain()
    assert_array_equal(run.q, q)
    assert run.step_count == steps


@pytest.mark.long
def test_an_outer_variable_is_not_stuck_at_its_first_value():
    prize = 1.0
    kind = agent_with(learn=lambda learner, step: update(learner, step.state, step.action, prize))
    run = td.Run(ROOM, kind(alpha=1, epsilon=1), compiled=True)
    assert (run.seek(1).q.sum(), run.compiled) == (1, True)
    prize = float("1")  # another object, but the same number
    assert run.seek(2).compiled
    prize = 2.0
    assert td.Run(ROOM, kind(alpha=1)).seek(1).q.sum() == 2
    assert run.seek(3).q.max() == 2
    assert "`prize` has changed" in run.why_uncompiled


CONFIGURATION = types.ModuleType("configuration")
BONUS = CONFIGURATION.bonus = 0.0


def with_bonuses(learner, step):
    values = [BONUS + CONFIGURATION.bonus for _ in range(4)]
    update(learner, step.state, step.action, max(values))


@pytest.mark.long
def test_nor_is_one_in_a_comprehension_or_a_module(monkeypatch):
    kind = agent_with(learn=with_bonuses)
    assert td.Run(ROOM, kind(), compiled=True).compiled
    for owner, name in ((sys.modules[__name__], "BONUS"), (CONFIGURATION, "bonus")):
        monkeypatch.setattr(owner, name, 2.0)
        assert td.Run(ROOM, kind(alpha=1)).seek(1).q.sum() == 2
        monkeypatch.undo()
        assert td.Run(ROOM, kind()).compiled


def test_a_test_episode_leaves_no_trace_in_objects_either():
    def choose(learner, state):
        learner.memory.append(state)
        learner.q[state, 0] += 1
        return 2

    kind = agent_with(learn=lambda learner, step: None, choose=choose)
    kind.new_memory = lambda self, world, horizon: []
    run = td.Run(ROOM, kind(), test_episodes=True, episodes=3, horizon=4).finish()
    assert len(run.memory) == run.q.sum() == 12


def spin(learner, step):
    while step.episode == 3:
        learner.q[0, 0] += 1e-12


Spinning = agent_with(learn=spin)
either_way = pytest.mark.parametrize("compiled", [True, False])


@either_way
def test_an_endless_loop_can_be_stopped_and_the_run_is_mended(compiled):
    run, stop = td.Run(ROOM, Spinning(), compiled=compiled), threading.Event()
    threading.Timer(0.3, stop.set).start()
    with stoppable(stop):
        run.finish()
    assert (run.compiled, run.episode) == (compiled, 3)
    assert run.explain().step.episode == 2
    assert not run.q.any()


@either_way
def test_an_endless_loop_hears_ctrl_c(compiled):
    run = td.Run(ROOM, Spinning(), compiled=compiled)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        run.finish()
    signal.signal(signal.SIGINT, usual)


@either_way
def test_an_endless_loop_that_nobody_stops_becomes_an_error(compiled, monkeypatch):
    monkeypatch.setattr(watchdog, "LONGEST_STALL", 0.3)
    run = td.Run(ROOM, Spinning(), compiled=compiled)
    with pytest.raises(watchdog.EndlessLoop, match="never ends"), stoppable(threading.Event()):
        run.finish()


def test_exiting_is_an_error():
    with pytest.raises(RuntimeError, match="cannot exit"):
        td.Run(ROOM, agent_with(learn=lambda learner, step: sys.exit())()).finish()
