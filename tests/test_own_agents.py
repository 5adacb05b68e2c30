"""A student's own file: in the library and at the command line."""

import pickle
import re
import textwrap

import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

import tdcore as td
from harness import ROOT
from tdcore.experiments import experiment
from tdcore.experiments.user_files import UserFileError, describe_error
from tdlab.commands.cli import main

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
    run, sarsa = (
        td.Run(LAKE, each(), episodes=300, compiled=each is kind).finish()
        for each in (kind, td.agents.Sarsa)
    )
    assert run.compiled
    assert run.q.any()
    assert_array_equal(run.q, sarsa.q)
    assert run.explain().updates == sarsa.explain().updates
    assert check(EXAMPLE, "--against", "sarsa")[0] == 0
    assert check(EXAMPLE, "--against", "q-learning", "--set", "hope=1")[0] == 0
    code, output = check(EXAMPLE, "--against", "q-learning")
    assert (code, output.count("δ =")) == (1, 2)


@pytest.mark.long
def test_an_index_out_of_range_names_its_line_even_when_compiled(write):
    path = write("""
        def learn(learner, step):
            if step.episode == 40:
                update(learner, step.state + 10**7, step.action, 1.0)
        """)
    run = td.Run(LAKE, td.load_agents(path)["mine"](), compiled=True)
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
    assert "line 8" in td.Run(LAKE, td.load_agents(path)["mine"](), compiled=True).why_uncompiled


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
    with pytest.raises(UserFileError, match=message):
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


SARSA = """
    def learn(learner, step):
        future = 0.0 if step.terminated else learner.q[step.next_state, step.next_action]
        update(learner, step.state, step.action, step.reward + learner.gamma * future)
"""
CHOOSE = """
    def choose(learner, state):
        row = learner.q[state, : learner.action_counts[state]]
        if learner.random.random() < learner.now.exploration:
            return learner.random.integers(len(row))
        return {}
"""


@pytest.mark.parametrize(
    ("extra", "code", "message"),
    [
        ("", 0, r"ran by itself for [\d,]+\.\nNot tested: any settings but these \(.*ε 0\.3"),
        ("    chooses_before_update = False", 1, "sets chooses_before_update = True"),
        ("    def choose(learner, state):\n        return 0", 1, r"left in 100\.0% of"),
        ("    def choose(learner, state):\n        pass", 1, "an action's number, not None"),
        (CHOOSE.format("row.argmax()"), 1, "acts differently.* where Q is 1, 1, 1, 1,"),
        (
            CHOOSE.format("learner.random.choice(np.flatnonzero(row == row.max()))"),
            0,
            "Not tested: .*its `choose` once it has begun",
        ),
    ],
)
def test_check_also_runs_the_agent_by_itself(write, extra, code, message):
    result, output = check(write(SARSA + extra), "--against", "sarsa")
    assert (result, "agrees" in output) == (code, code == 0)
    assert re.search(message, output), output


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("def learn(self, learner, step):\n    pass", "Write `def learn(learner, step):`"),
        ("def learn(self, step):\n    pass", "Write `def learn(learner, step):`"),
        (SARSA + "    def choose(self, learner, state):\n        pass", "`def choose(learner, "),
        ("def learn(learner, step):\n    learner.alpha", "write learner.now.alpha"),
        ("def learn(learner, step):\n    learner.settings.epsilon", "learner.now.exploration"),
        ("def learn(learner, step):\n    learner.initial_q", "write learner.settings.initial_q"),
        ("def learn(learner, step):\n    learner.Q", "write learner.q"),
        ("def learn(learner, step):\n    self.alpha", "Write learner.settings.NAME"),
        ("def learn(learner, step):\n    step.done", "terminated, truncated"),
        ("def learn(learner, step):\n    raise SystemExit", "line 8 (raise SystemExit): Exited"),
        ("raise SystemExit", "line 7 (raise SystemExit): Exited"),
    ],
)
def test_a_usual_slip_is_told_what_to_write(write, body, advice):
    code, output = check(write(body), "--against", "sarsa")
    assert code == 1
    assert advice in output


WITH_A_HELPER = """\
from __future__ import annotations
from dataclasses import dataclass
from helpers import prize
from tdcore.agents import ControlAgent
from tdcore.learner import update
from tdcore.settings import Integer
@dataclass
class Note:
    size: int = 0
class Mine(ControlAgent):
    N = Integer(1, bounds=(1, 9))
    def learn(learner, step):
        update(learner, step.state, step.action, prize() * learner.settings.N)
"""


@pytest.mark.long
def test_each_file_has_its_own_neighbours_and_sees_their_edits(tmp_path):
    def load(folder, prize):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "mine.py").write_text(WITH_A_HELPER)
        (tmp_path / folder / "helpers.py").write_text(f"def prize():\n    return {prize}")
        (kind,) = td.load_agents(tmp_path / folder / "mine.py").values()
        return kind(alpha=1, N=2)

    def first_value(agent):
        return td.Run(LAKE, agent, compiled=False).seek(1).q.sum()

    agents = [load("one", 1), load("one", 2), load("two", 3)]
    assert list(map(first_value, agents)) == [2, 4, 6]
    assert load("two", 3) == agents[2]

    run = td.Run(LAKE, agents[2], compiled=True).seek(1)
    td.save(run, tmp_path / "run.toml")
    assert (run.compiled, td.load(tmp_path / "run.toml").resume().q.sum()) == (True, 6)
    (tmp_path / "two" / "helpers.py").unlink()  # as on a cluster's worker
    assert first_value(pickle.loads(pickle.dumps(agents[2]))) == 6
