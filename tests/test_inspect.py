"""Inspect's words and numbers, read back from its HTML and checked against the tables."""

import re

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tdcore as td
from inspect_reader import (
    assert_line_adds_up,
    assert_row_adds_up,
    operands,
    plain,
    read,
    rounds_to,
)
from inspect_student import ACTIONS, Student
from small_worlds import bandit, chain
from tdcore import agents, worlds
from tdcore.explaining.calculation import table_row, write_out
from tdcore.learner import backup, update
from tdcore.policies import best_value, epsilon_greedy
from tdlab import materials
from tdlab.frames import inspection

ROOM = worlds.from_text("SF\nFF\nFG", step_reward=-1, slip=0.2, cell_rewards="1 0 0.37\n0 1 -0.21")
LEFT, DOWN, RIGHT, UP = range(4)


def account(run, selected=None):
    return read(inspection.describe(run, run.explain(), selected))


def variants():
    choices = [
        {"temperature": 0.7},
        {"target_epsilon": 0.2, "learn_v": True},
        {"target_epsilon": 0.2, "temperature": 0.7},
        {"trace": "true-online"},
        {"sampling": "ordinary"},
        {"sampling": "weighted", "alpha": 0.3},
        {"behaviour_epsilon": 0.5, "policy": [DOWN, DOWN, RIGHT, DOWN, RIGHT, UP]},
        {"initial_noise": 0.0},  # for ties
    ]
    usual = {"epsilon": 0.4, "initial_noise": 1.0, "initial_q": -2.0, "n": 3, "planning_steps": 4}
    for name, kind in agents.AGENTS.items():
        offered = [each for each in choices if next(iter(each)) in kind.declared()]
        for choice in [{}, *offered]:
            values = {key: v for key, v in (usual | choice).items() if key in kind.declared()}
            if "alpha" in kind.declared() and not kind().averages:
                values["alpha"] = 0.3
            if (name, choice.get("trace")) != ("watkins-q-lambda", "true-online"):
                yield pytest.param(kind(**values), id="-".join([name, *choice]))


@pytest.mark.parametrize("agent", list(variants()))
def test_each_number_is_the_entry_that_the_words_name(agent):
    run = td.Run(ROOM, agent, gamma=0.9, horizon=7, seed=3, compiled=False, step_limit=300)
    student, endings = Student(run), set()
    for step in run.steps():
        moments = student.follow(step)
        for selected in (None, run.step_count % 5):
            shown = account(run, selected)
            student.check_words(shown.words)
            student.check_updates(shown, moments)
            assert (
                ("No value changed" in shown.words) == (len(moments) == 1) != bool(shown.sections)
            )
            assert len(shown.rows) == (len(moments) - 1 if len(moments) > 3 else 0)
        student.drift_from = moments[0]
        endings.add((step.terminated, step.truncated))
        if run.step_count >= 45 and len(endings) == 3:
            break
    assert len(endings) == 3


def test_off_policy_sarsa_names_the_action_that_it_drew():
    lake = materials.presets()["Lake: SARSA, off-policy"].experiment
    run = lake.with_settings({"initial_noise": 1, "step_limit": 60}).start(compiled=False)
    before, differing = run.q.copy(), 0
    for step in run.steps():
        words, (section, *_), _ = account(run)
        if not step.terminated:
            drawn = ACTIONS.index(re.search(r"A′ is (\w+), a separate draw", words)[1])
            assert rounds_to(before[step.next_state, drawn], operands(section.lines[0])[-1], 4)
            differing += drawn != step.next_action
        before = run.q.copy()
    assert differing > 10


@pytest.mark.parametrize(
    ("target", "old", "line"),
    [
        (-18.436402, -18.44, "δ = −18.4364 − (−18.44) = 0.0036"),
        (1 / 3, 0.1, "δ = 0.3333 − 0.1 = 0.2333"),
        (2 / 3, 1 / 3, "δ = 0.66667 − 0.33333 = 0.3333"),
        (-13, np.nextafter(-13, 0), "δ = −13 − (−12.999999999999998) = −2e−15"),
        (123456.7, 0.4, "δ = 123456.7 − 0.4 = 123,456"),
    ],
)
def test_a_line_has_just_the_digits_that_make_it_true(target, old, line):
    error = target - old
    recorded = td.Update(old=old, new=old + 0.5 * error, target=target, error=error, alpha=0.5)
    assert " ".join(write_out(recorded, 1)[1]) == line


SIZES = st.floats(1e-9, 1e7) | st.floats(-1e7, -1e-9) | st.sampled_from([0.0, 1.0, -13.0])


@settings(max_examples=400)
@given(old=SIZES, gap=SIZES, closeness=st.integers(0, 16), alpha=st.floats(1e-3, 1))
@example(old=5.123, gap=-5.123 + 1e-7, closeness=0, alpha=1.0)
def test_any_update_adds_up_as_printed(old, gap, closeness, alpha):
    target = old + gap / 10**closeness
    error = target - old
    recorded = td.Update(old=old, new=old + alpha * error, target=target, error=error, alpha=alpha)
    for line in write_out(recorded, 1):
        assert_line_adds_up(plain(" ".join(line)))
    assert_row_adds_up({name: plain(cell) for name, cell in table_row(recorded).items()})


@pytest.mark.parametrize("kind", [agents.DynaQ, agents.ExpectedSarsa, agents.SarsaLambda])
def test_the_digits_add_up_as_values_converge(kind):
    agent = kind(alpha=0.5, epsilon=0)
    run = td.Run(ROOM.replace(slip=0), agent, gamma=0.9, episodes=70, record_updates=True)
    smallest = 1
    for _ in run.steps():
        for each in run.updates[:3]:
            smallest = min(smallest, abs(each.error) or 1)
            for line in write_out(each, 0.9):
                assert_line_adds_up(plain(" ".join(line)))
            assert_row_adds_up({name: plain(cell) for name, cell in table_row(each).items()})
    assert smallest < 1e-14


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        (agents.MonteCarlo(), "it waits until the episode stops"),
        (agents.NStepSarsa(), "it waits until it has n rewards"),
        (agents.PrioritizedSweeping(), "no larger than θ"),
        (agents.RandomWalker(), "it learns nothing"),
    ],
)
def test_a_step_without_an_update_gives_the_agents_own_reason(agent, reason):
    run = td.Run(worlds.DynaMaze(), agent, compiled=False)
    run.act(UP)
    assert reason in account(run).words
    assert "made again" not in account(run).words


def test_driving_says_what_becomes_of_the_next_action():
    run = td.Run(ROOM.replace(slip=0), agents.Sarsa(initial_noise=1, epsilon=0), compiled=False)
    run.act(DOWN)
    assert re.search(r"took down \(by hand\).*made again with that A′", account(run).words)
    other = (run.last_step.next_action + 1) % 4
    run.act(other)
    words, (section,), _ = account(run.seek(1))
    assert words.endswith(f"A′ is {ACTIONS[other]} (by hand).")
    assert f"The next value is Q[(0, 1), {ACTIONS[other]}]" in " ".join(section.terms)

    run = td.Run(ROOM, agents.Sarsa(target_epsilon=0.5), compiled=False)
    run.act(DOWN)
    assert account(run).words.endswith("made again with a new draw.")


def test_a_driven_action_that_had_no_chance_is_not_divided_by():
    agent = agents.NStepSarsa(n=1, epsilon=0, target_epsilon=0.2, initial_noise=1)
    run = td.Run(ROOM.replace(slip=0), agent, compiled=False)
    worst = run.q[2].argmin()
    run.act(DOWN), run.act(worst)
    (section,) = account(run.seek(1)).sections
    assert "ρ = 0" in section.lines
    assert "b = 0 when it was chosen, which makes ρ count as 0" in " ".join(section.terms)


class Careless(agents.ControlAgent):
    """It has a policy of its own, looks past an ending, and adds to a target after `backup`."""

    @staticmethod
    def choose(learner, state):
        return epsilon_greedy(learner, state, 0.5)

    @staticmethod
    def learn(learner, step):
        target = backup(learner, step.reward, best_value(learner, step.next_state) + 1)
        update(learner, step.state, step.action, target)
        update(learner, step.state, step.action, backup(learner, step.reward, 0.5) + 3)


def test_nothing_is_claimed_of_a_users_agent_that_it_did_not_do():
    run = td.Run(chain(2), Careless(initial_q=4), gamma=0.5, compiled=False).seek(1)
    words, (first, second), _ = account(run)
    assert "(by its own policy)" in words
    assert not re.search("greedy|explor|counts as 0", words + " ".join(first.terms))
    assert "The rule's own next value is 5" in first.terms
    assert (first.lines[0], second.lines[0]) == ("G = 2 + 0.5 × 5 = 4.5", "G = 5.25")


def test_ucb_gives_the_bound_as_it_was_when_the_arm_was_chosen():
    run = td.Run(bandit(1, 0.2, 0.5), agents.ActionValues(ucb=2), episodes=12, compiled=False)
    tries = [0, 0, 0]
    for time, step in enumerate(run.steps(), 1):
        words, count = account(run).words, tries[step.action]
        if time <= 3:
            assert "untried there" in words
        else:
            assert f"Q = {step.reward:g}, c = 2, t = {time} and N = {count})" in words
            bound = step.reward + 2 * np.sqrt(np.log(time) / count)
            assert rounds_to(bound, re.search(r"than its (\S+),", words)[1], 4)
        tries[step.action] += 1


def test_weighted_sampling_names_the_sum_of_the_ratios():
    agent = agents.OffPolicyMonteCarloPrediction(policy=[1])
    run = td.Run(bandit(0, 1), agent, compiled=False)
    for action in (1, 1, 0):
        run.act(action)
    assert "could not have had" in account(run).words
    assert "With this one, its ratios add up to C = 4" in account(run.seek(2)).sections[0].terms


@pytest.mark.parametrize("kind", [agents.DynaQ, agents.ExpectedSarsa, agents.DoubleQLearning])
def test_names_stay_text_and_barred_actions_are_left_out(kind):
    here, there, dig, rest = "<i>$$x$$", r"\(y\)", "<img>", "a&b"
    rows = [(here, dig, there, 1, 1), (there, "wait", there, 1, 0), (there, rest, here, 1, 2)]
    run = td.Run(worlds.from_transitions(rows, start=here), kind(initial_q=3), compiled=False)
    page = inspection.describe(run.seek(1), run.explain(), None)
    assert not any(name in page for name in ("<i>", "$", there, dig, rest))
    words, sections, _ = read(page)
    assert f"In {here} the agent took {dig}" in words
    assert any(term.endswith(f" in {there}: wait = 3, {rest} = 3") for term in sections[0].terms)
