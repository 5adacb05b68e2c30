"""Whether and when a run is compiled costs or saves time, and changes nothing else."""

import os
import shutil
import subprocess
import sys

import psutil
import pytest
from numpy.testing import assert_array_equal

import tdcore as td
from harness import ROOT
from small_worlds import random_world
from tdcore.backend import builds
from tdcore.backend.kernels import Kernel
from test_run import assert_same
from test_study_workers import has_ended, wait_until

SOLVE = """
import tdcore as td
from tdcore.backend.kernels import Kernel
Kernel.always_compiled = True
print(td.solve(td.worlds.from_text("SFG"), gamma=0.5, horizon=3).start_value)
"""
EVERYTHING = """
import tdcore as td
lake, field = td.worlds.FrozenLake(map_name="4x4"), [td.agents.QLearning(), td.agents.Sarsa()]
run = td.Run(lake, field[0], episodes=50, compiled=WAIT).finish()
race = td.Race(lake, field, same_experience=True, episodes=50, compiled=WAIT).finish()
study = td.study(lake, field, episodes=10, runs=3)
print(run.q.sum(), race.runs[1].q.sum(), study.mean().sum(), td.solve(lake, gamma=1).v.sum())
print(run.why_uncompiled)
"""
UNTIL_COMPILED = """
import sys, tdcore as td
(kind,) = td.load_agents(sys.argv[1]).values()
run = td.Run(td.worlds.Cliff(), kind(hope=0.5), episodes=10**6)
while not (run.compiled or run.why_uncompiled):
    run.advance(seconds=0.1)
run.advance(steps=5000)
plain = td.Run(run.world, run.agent, episodes=10**6, compiled=False).seek(run.step_count)
print(run.compiled, (run.q == plain.q).all())
"""


def output(script, *arguments, cwd=None, **variables):
    command = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(
        command, env=os.environ | variables, cwd=cwd, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_a_short_run_loads_nothing_that_it_does_not_need(tmp_path):
    script = (
        "import sys, tdcore as td, tdlab.commands.cli;"
        "td.Run(td.worlds.Cliff(), td.agents.Sarsa(), step_limit=2000).finish();"
        "print(*sys.modules)"
    )
    loaded = set(output(script, NUMBA_CACHE_DIR=str(tmp_path)).split())
    assert not loaded & {"numba", "scipy.sparse", "loky", "panel", "bokeh", "holoviews"}


@pytest.mark.long
def test_a_damaged_or_unwritable_cache(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert output(SOLVE, **cache) == "0.5\n"
    for pattern in ("*.nbc", "*.nbi"):
        paths = list(tmp_path.rglob(pattern))
        assert paths
        for path in paths:
            path.write_bytes(path.read_bytes()[:40])
        assert output(SOLVE, **cache) == "0.5\n"
    report = output(SOLVE, **cache, NUMBA_DEBUG_CACHE="1")
    assert ("data loaded" in report, "saved" in report) == (True, False)  # it has been mended

    (tmp_path / "file").touch()  # not even root can make a folder inside a file
    nowhere = {"NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache")}
    only_there = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    assert output(SOLVE, **nowhere, **only_there) == "0.5\n"


def test_an_edit_to_any_source_file_is_compiled(tmp_path):
    shutil.copytree(ROOT / "tdcore", tmp_path / "tdcore", ignore=lambda *_: ["__pycache__"])
    assert output(SOLVE, cwd=tmp_path) == "0.5\n"
    source = tmp_path / "tdcore" / "exact" / "sweeps.py"
    source.write_text(source.read_text().replace("+ gamma * future", "+ 0 * future"))
    assert output(SOLVE, cwd=tmp_path) == "0.0\n"


@pytest.mark.long
def test_a_users_file_compiles_behind_the_run_and_only_once(tmp_path):
    cache, example = {"NUMBA_CACHE_DIR": str(tmp_path)}, str(ROOT / "examples" / "my_agent.py")
    for _ in range(2):
        *report, last = output(UNTIL_COMPILED, example, NUMBA_DEBUG_CACHE="1", **cache).splitlines()
        assert last == "True True"
        assert ("data loaded" in str(report), "saved" in str(report)) == (True, False)
    (stored,) = tmp_path.rglob("*.nbc")
    assert stored.stat().st_size


def test_leaving_in_the_middle_of_compiling_leaves_nothing_behind(tmp_path):
    script = (
        "import psutil, tdcore as td\n"
        "run = td.Run(td.worlds.Cliff(), td.agents.Sarsa(), episodes=10**6)\n"
        "while not (family := psutil.Process().children()): run.advance(seconds=0.05)\n"
        "print(family[0].pid, run.compiled)"
    )
    child, compiled = output(script, NUMBA_CACHE_DIR=str(tmp_path)).split()
    wait_until(lambda: not psutil.pid_exists(int(child)) or has_ended(psutil.Process(int(child))))
    assert (compiled, list(tmp_path.rglob("*.nbc"))) == ("False", [])


def test_everything_works_without_numba_and_says_so():
    expected = output(f"WAIT = False{EVERYTHING}").splitlines()[0]
    disabled = output(f"WAIT = True{EVERYTHING}", NUMBA_DISABLE_JIT="1")
    assert disabled.splitlines() == [expected, "NUMBA_DISABLE_JIT is set"]
    for missing, reason in [("numba", "is not installed"), ("llvmlite", "cannot be imported")]:
        lines = output(f"import sys; sys.modules['{missing}'] = None; WAIT = True{EVERYTHING}")
        assert lines.startswith(f"{expected}\nNumba {reason}")


@pytest.mark.parametrize("kind", [td.agents.Sarsa, td.agents.SarsaLambda, td.agents.DynaQ])
def test_the_step_at_which_compiled_code_takes_over_changes_nothing(kind, monkeypatch):
    world, settings = random_world(3), {"episodes": 40, "horizon": 9, "test_episodes": True}
    whole = td.Run(world, kind(), compiled=True, **settings).finish()
    for step in (1, 17, 100):
        monkeypatch.setattr(builds, "_builds", {})
        run = td.Run(world, kind(), **settings).seek(step)
        td.Run(world, kind(), compiled=True, **settings)
        assert run.compiled
        assert_same(run.finish(), whole)
        assert_same(run.seek(5).finish(), whole)


@pytest.mark.parametrize("question", [{"gamma": 0.9}, {"gamma": 1}, {"horizon": 20}])
def test_nor_does_compiling_change_an_exact_answer(question, monkeypatch):
    worlds = [random_world(1), td.worlds.FrozenLake(size=18, holes=0.1, slippery=True)]
    worlds = worlds[question.get("gamma") == 1 :]
    monkeypatch.setattr(Kernel, "always_compiled", True)
    compiled = [td.solve(world, **question).v for world in worlds]
    monkeypatch.setattr(builds, "_builds", {})
    monkeypatch.setattr(builds, "why_no_compiler", lambda: "not in this test")
    for world, v in zip(worlds, compiled, strict=True):
        assert_array_equal(td.solve(world, **question).v, v)
