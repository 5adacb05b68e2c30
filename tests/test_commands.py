"""`tdlab run`, `study` and `list`."""

import codecs
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import tdcore as td
from tdlab import materials
from tdlab.commands.cli import main
from tdlab.plots import csv_files
from test_files import SAMPLES


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tdlab(*arguments, code=0, charset="utf-8"):
    result = CliRunner(charset).invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def test_run_writes_the_librarys_numbers_and_overwrites_nothing():
    tdlab("run", "gaussian-sarsa")
    tdlab("run", "gaussian-sarsa", "--set", "alpha=.5", "--set", "mu=[7, 3]", "--set", "Seed=2")
    run = td.Run(td.worlds.GaussianGrid(mu=(7, 3)), td.agents.Sarsa(alpha=0.5), seed=2).finish()
    assert_allclose(pd.read_csv("tdlab-results/2/episodes.csv")["return"], run.history["return"])
    assert_allclose(
        pd.read_csv("tdlab-results/2/values.csv")["q"], run.q[run.world.standable].ravel()
    )
    assert_allclose(td.load("tdlab-results/2/experiment.toml").resume().q, run.q)
    assert td.load("tdlab-results/1/experiment.toml").experiment.settings.seed == 0
    assert "Q-learning" in tdlab("run", "race-cliff")
    assert "never been found" in tdlab("run", "gaussian-moat")


@pytest.mark.parametrize("command", ["run", "study"])
def test_the_file_that_is_run_is_never_overwritten(tmp_path, command):
    text = 'format = 1  # mine\nworld.kind = "cliff"\nagent.kind = "sarsa"\n'
    (tmp_path / "experiment.toml").write_text(text)
    tdlab(command, "experiment.toml", "--set", "episodes=3", "--out", ".")
    assert (tmp_path / "experiment.toml").read_text() == text
    assert td.load("as-run-experiment.toml").experiment.settings.episodes == 3


@pytest.mark.browser
def test_a_study_from_a_file_has_a_report_that_stands_alone(tmp_path, browser):
    title = "</title><script>window.ran = 1</script>"
    (tmp_path / "mine.toml").write_text(
        f'format = 1\ntitle = "{title}"\n'
        'world.kind = "cliff"\nagent.kind = "sarsa"\nrun.episodes = 20'
    )
    tdlab("study", "mine.toml", "--runs", "5", "--sweep", "alpha=0.1, 0.5", "--out", "out")
    result = td.study(
        td.worlds.Cliff(), [td.agents.Sarsa()], episodes=20, runs=5, sweep={"alpha": [0.1, 0.5]}
    )
    assert_allclose(pd.read_csv("out/summary.csv")["return"], result.summary().ravel())
    assert_allclose(pd.read_csv("out/curves.csv")["return"], result.mean().ravel())

    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "out" / "report.html").as_uri())
    page.locator(".bk-Figure").nth(1).wait_for()
    assert (page.locator("h1").text_content(), page.evaluate("window.ran")) == (title, None)
    assert requests == [page.url]
    page.close()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "gausian-sarsa"], "Did you mean 'gaussian-sarsa'"),
        (["run", "missing.toml"], "No such file"),
        (["run", "windy", "--set", "alfa=1"], "Did you mean 'alpha'"),
        (["run", "value-iteration", "--set", "agent=sarza"], "Did you mean 'sarsa'"),
        (["study", "windy", "--set", "run=3"], "Did you mean 'runs'"),
        (["study", "windy", "--sweep", "alpha=0,1; 0,5"], "decimal commas"),
        (["study", "windy", "--sweep", "alpha=3"], "alpha must be"),
        (["study", "windy", "--sweep", "alpha=none,1"], "alpha must be"),
        (["study", "race-credit"], "--set same_experience=false"),
        (["study", str(SAMPLES / "format-1-run.toml")], "--without-changes"),
    ],
)
def test_bad_input_gets_a_message(arguments, message, tmp_path):
    assert message in tdlab(*arguments, code=1)
    assert list(tmp_path.iterdir()) == []


def test_list_names_everything_without_the_dashboard():
    code = (
        "import sys; from tdlab.commands import batch, cli;"
        "cli.main(['list'], standalone_mode=False); print(*sys.modules)"
    )
    words = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert {"frozen-lake", "dyna-q-plus", "figure-6-5", "lake-diverges"} <= words
    assert not {"panel", "bokeh", "holoviews"} & words


def test_a_sweep_with_none_is_written_and_runs_again_from_its_file():
    options = ["--runs", "3", "--set", "episodes=9", "--sweep", "target_epsilon=none,0.1"]
    printed = tdlab("study", "cliff-sarsa", *options, "--out", "a", charset="cp1252")
    assert "no target epsilon" in printed
    base = materials.by_name()["cliff-sarsa"].experiment
    for row, value in zip(pd.read_csv("a/summary.csv").itertuples(), [None, 0.1], strict=True):
        one = base.with_settings({"target_epsilon": value, "episodes": 9})
        lengths = [one.start(seed=seed).finish().history["length"] for seed in range(3)]
        assert row.target_epsilon == str(value).lower()
        assert_allclose(row.length, np.mean(lengths))
    tdlab("study", "a/experiment.toml", "--out", "b")
    assert Path("a/curves.csv").read_bytes() == Path("b/curves.csv").read_bytes()
    assert Path("a/curves.csv").read_bytes().startswith(codecs.BOM_UTF8 + b"agent,")


def test_a_study_runs_once_what_it_cannot_repeat_is_switched_off():
    tdlab("study", "race-credit", "--runs", "2", "--set", "same_experience=false", "--out", "a")
    assert not td.load("a/experiment.toml").experiment.same_experience
    changed = str(SAMPLES / "format-1-run.toml")
    tdlab("study", changed, "--runs", "2", "--without-changes", "--out", "b")
    assert td.load("b/experiment.toml").experiment.events == ()


@pytest.mark.parametrize("charset", ["cp1252", "cp437", "latin-1", "shift_jis"])
def test_every_command_prints_in_a_narrow_encoding(charset):
    assert "SARSA(" in tdlab("list", charset=charset)
    for command in [[], *([name] for name in main.commands)]:
        assert "Usage" in tdlab(*command, "--help", charset=charset)
    assert "gamma" in tdlab("run", "windy", "--set", "gamma=γ", code=1, charset=charset)


def test_walls_and_cliffs_have_no_rows():
    run = td.Run(td.worlds.from_text("S#.\n.CG"), td.agents.Sarsa(), episodes=5).finish()
    frame = csv_files.values_frame([run], ["SARSA"])
    assert set(zip(frame.x, frame.y, strict=True)) == {(0, 0), (2, 0), (0, 1), (2, 1)}
    assert_allclose(frame.q, run.q[frame.state, frame.action])
    assert list(frame.move[:4]) == list(frame.move[4:8])


def test_names_stay_text_in_a_spreadsheet():
    frame = pd.DataFrame({"agent": ["=1+1", "SARSA"], "return": [-1.5, 2]})
    assert csv_files.as_csv(frame) == "agent,return\n'=1+1,-1.5\nSARSA,2.0\n"


def test_a_table_of_transitions_is_solved_or_learned(tmp_path):
    rows = ["state,action,next state,probability,reward", "=a,go,b,1,2", "b,stop,end,1,4"]
    (tmp_path / "mine.csv").write_text("\n".join(rows))
    assert "settled" in tdlab("run", "mine.csv", "--set", "gamma=.5", "--out", "planned")
    values = pd.read_csv("planned/values.csv")[["state_name", "move", "v"]]
    assert values.to_numpy().tolist() == [["'=a", "go", 4], ["b", "stop", 4]]
    assert pd.read_csv("planned/sweeps.csv")["largest_change"].tolist() == [4, 2, 0]
    assert (tmp_path / "planned" / "report.html").exists()
    learning = ["--set", "agent=q-learning", "--set", "alpha=1", "--set", "episodes=30"]
    tdlab("run", "mine.csv", "--set", "gamma=.5", *learning, "--out", "learned")
    assert pd.read_csv("learned/values.csv")["q"].tolist() == [4, 4]
