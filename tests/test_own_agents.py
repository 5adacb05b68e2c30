"""A student's own file: in the library and at the command line."""

import re
import textwrap

import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

import tdcore as td
from harness import ROOT
from tdcore import experiment
from tdcore.own_agents import AgentFileError, describe_error
from tdlab.cli import main

EXAMPLE = ROOT / "examples" / "my_agent.py"
LAKE = td.worlds.FrozenLake(map_name="4x4")
HEAD = """\
import numpy as np
from tdcore.agents import ControlAgent
from tdcore.learner import update
from tdcore.settings import Integer
class Mine(ControlAgent):
    chooses_before_update = True
"""
N_STEP = """
    n = Integer(3, bounds=(1, 9))
    def new_memory(self, world, horizon):
        return []
    def learn(learner, step):
        waiting = learner.memory
        waiting.append(step)
        while waiting and (len(waiting) {} learner.settings.n or step.terminated or step.truncated):
            total = 0.0 if step.terminated else learner.q[step.next_state, step.next_action]
            for each in reversed(waiting):
                total = each.reward + learner.gamma * total
            first = waiting.pop(0)
            update(learner, first.state, first.action, total)
"""


@pytest.fixture(autouse=True)
def no_agent_files():
    yield
    experiment.AGENT_FILES.clear()


@pytest.fixture
def write(tmp_path):
    def write_(body):
        path = tmp_path / "mine.py"
        path.write_text(HEAD + textwrap.indent(textwrap.dedent(body).lstrip("\n"), "    "))
        return path

    return write_


def check(*arguments):
    result = CliRunner().invoke(main, ["check", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, result.output


def test_the_example_is_compiled_and_is_sarsa_at_no_hope():
    kind = td.load_agents(EXAMPLE)["hopeful"]
    run, sarsa = (td.Run(LAKE, each(), episodes=300).finish() for each in (kind, td.agents.Sarsa))
    assert run.compiled
    assert run.q.any()
    assert_array_equal(run.q, sarsa.q)
    assert run.explain().updates == sarsa.explain().updates
    assert check(EXAMPLE, "--against", "sarsa")[0] == 0
    assert check(EXAMPLE, "--against", "q-learning", "--set", "hope=1")[0] == 0
    code, output = check(EXAMPLE, "--against", "q-learning")
    assert (code, output.count("δ =")) == (1, 2)


def test_an_index_out_of_range_names_its_line_even_when_compiled(write):
    path = write("""
        def learn(learner, step):
            if step.episode == 40:
                update(learner, step.state + 10**7, step.action, 1.0)
        """)
    run = td.Run(LAKE, td.load_agents(path)["mine"]())
    with pytest.raises(IndexError) as caught:
        run.finish()
    assert (run.compiled, run.episode) == (True, 40)
    assert describe_error(caught.value).startswith("mine.py, line 9 (update(learner, step.state +")


def test_what_does_not_compile_runs_and_rewinds_with_a_note(write):
    run = td.Run(LAKE, td.load_agents(write(N_STEP.format(">=")))["mine"](), episodes=200).finish()
    assert (run.compiled, bool(run.why_uncompiled)) == (False, True)
    reference = td.Run(LAKE, td.agents.NStepSarsa(n=3), episodes=200).finish()
    assert_array_equal(run.seek(run.step_count // 2).finish().q, reference.q)

    path = write("""
        def learn(learner, step):
            import random
        """)
    assert "line 8" in td.Run(LAKE, td.load_agents(path)["mine"]()).why_uncompiled


def test_check_catches_a_horizon_taken_for_an_ending(write):
    path = write("""
        def learn(learner, step):
            target = step.reward
            if not (step.terminated or step.truncated):
                target += learner.gamma * learner.q[step.next_state, step.next_action]
            learner.q[step.state, step.action] += learner.now.alpha * (
                target - learner.q[step.state, step.action])
        """)
    code, output = check(path, "--against", "sarsa")
    assert code == 1
    assert "episode 1, step 5" in output
    assert "horizon of 5, which is not an ending" in output
    assert "G = −1 + 0.9 ×" in output


def test_check_catches_n_off_by_one(write):
    assert check(write(N_STEP.format(">=")), "--against", "n-step-sarsa")[0] == 0
    code, output = check(write(N_STEP.format(">")), "--against", "n-step-sarsa")
    assert code == 1
    assert "episode 1, step 3" in output
    assert "did not update that Q in this step" in output
    assert "0.9^3" in output


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def learn(learner, step)\n", "mine.py, line 7: SyntaxError"),
        ("x = 1 / 0", r"mine.py, line 7 \(x = 1 / 0\): ZeroDivisionError"),
        ("pass", "defines no agent"),
    ],
)
def test_a_broken_file_is_explained(write, body, message):
    with pytest.raises(AgentFileError, match=message):
        td.load_agents(write(body))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            "update(learner, *step[1:3], step.reward + 0.9 * learner.q[step[4:6]])",
            "line 8 .*this step has no next_action",
        ),
        ("step.rewrd", "line 8 .*AttributeError"),
    ],
)
def test_check_reports_a_rule_that_fails(write, rule, message):
    code, output = check(write(f"def learn(learner, step):\n    {rule}"), "--against", "sarsa")
    assert code == 1
    assert re.search(message, output)


def test_a_policy_that_chooses_no_real_action_is_stopped(write):
    path = write("""
        def learn(learner, step):
            pass
        def choose(learner, state):
            return 4
        """)
    with pytest.raises(IndexError, match="policy chose an action"):
        td.Run(LAKE, td.load_agents(path)["mine"]()).finish()
