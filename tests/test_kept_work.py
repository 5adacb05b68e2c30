"""Whatever ends `tdlab run` or `tdlab study`, what is done is on the disk."""

import ctypes
import os
import signal
import subprocess
from pathlib import Path

import pandas as pd
import psutil
import pytest

from harness import TDLAB
from tdlab.commands import batch
from tdlab.plots import csv_files
from test_commands import in_a_new_folder, tdlab  # noqa: F401
from test_study_workers import has_ended, wait_until, worker_processes

STUDY = ["study", "figure-6-3-interim", "--workers", "2"]
RUN = ["run", "dyna-maze", "--set", "episodes=1000000"]
SMALL = {"run": ["run", "windy"], "study": ["study", "windy", "--runs", "2"]}
FAULTY = """
import itertools, pathlib
from tdcore.agents import ControlAgent
calls = itertools.count()

class Faulty(ControlAgent):
    @staticmethod
    def learn(learner, step):
        if next(calls) > 100:
            pathlib.Path("reached").touch()
            {}
"""


def start(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([TDLAB, *arguments, "--out", "out"], process_group=0, **pipes)


def faulty(command, fault):
    Path("mine.py").write_text(FAULTY.format(fault))
    Path("mine.toml").write_text(
        'format = 1\nworld.kind = "cliff"\nagent.kind = "faulty"\nrun.horizon = 2\n'
        + "run.episodes = 5" * (command == "study")
    )
    return [command, "mine.toml", "--agents", "mine.py"]


def written(prefix=""):
    return {path.name.removeprefix(prefix) for path in Path("out").glob(f"{prefix}*")}


@pytest.mark.long
@pytest.mark.parametrize(
    ("arguments", "files", "unit", "number"),
    [
        (STUDY, batch.STUDY_FILES, "k runs/s", signal.SIGTERM),
        (RUN, batch.RUN_FILES, "k episodes/s", signal.SIGINT),
    ],
)
def test_a_signal_writes_out_what_is_done(arguments, files, unit, number):
    process = start(*arguments)
    next(line for line in process.stderr if unit in line)
    os.killpg(process.pid, number)
    output, errors = process.communicate(timeout=120)
    assert (process.returncode, "Traceback" in errors) == (128 + number, False)
    assert "Partial: stopped after" in output
    assert written("partial-") == set(files)
    assert pd.read_csv(f"out/partial-{files[0]}")["length"].notna().any()


def test_ctrl_c_while_the_workers_start_is_quiet():
    process = start(*STUDY)
    wait_until(lambda: worker_processes(process.pid))
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate(timeout=120)
    assert (process.returncode, "Traceback" in errors) == (130, False)
    assert written("partial-") == set(batch.STUDY_FILES)


def test_ctrl_c_before_the_work_ends_it_even_from_a_callback(monkeypatch):
    def find(_name):
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
        wait_until(lambda: False)

    monkeypatch.setattr(batch, "find", find)
    assert tdlab(*SMALL["run"], code=130) == "Stopped.\n"


@pytest.mark.parametrize("command", SMALL)
def test_signals_while_writing_cost_nothing(command, monkeypatch):
    def as_csv(frame, usual=csv_files.as_csv):
        for number in (signal.SIGINT, signal.SIGINT, signal.SIGTERM):
            signal.raise_signal(number)
        return usual(frame)

    monkeypatch.setattr(csv_files, "as_csv", as_csv)
    tdlab(*SMALL[command], "--out", "out", code=130)
    assert written() == set(batch.RUN_FILES if command == "run" else batch.STUDY_FILES)


def test_results_are_written_though_nothing_can_be_printed(monkeypatch):
    def echo(*_):
        raise BrokenPipeError

    monkeypatch.setattr("click.echo", echo)
    tdlab(*SMALL["study"], "--out", "out", code=1)
    assert written() == set(batch.STUDY_FILES)


@pytest.mark.parametrize("command", SMALL)
def test_the_folder_is_tried_before_the_work(command, monkeypatch):
    monkeypatch.setattr(batch.Attempt, "working", None)
    Path("file").touch()
    Path("out/report.html").mkdir(parents=True)
    assert "cannot write to file/out" in tdlab(*SMALL[command], "--out", "file/out", code=1)
    assert "a folder has that name" in tdlab(*SMALL[command], "--out", "out", code=1)


def test_results_go_elsewhere_if_the_folder_is_lost_meanwhile(monkeypatch, tmp_path):
    def as_csv(frame, usual=csv_files.as_csv):
        if Path("out").is_dir():
            Path("out").rmdir()
            Path("out").touch()
        return usual(frame)

    monkeypatch.setattr(csv_files, "as_csv", as_csv)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    printed = tdlab(*SMALL["study"], "--out", "out", code=1)
    (summary,) = tmp_path.glob("tdlab-results-*/summary.csv")
    assert f"Wrote {summary}" in printed


@pytest.mark.parametrize(
    ("command", "options", "table"),
    [("run", [], "episodes"), ("study", ["--workers=2"], "summary")],
)
def test_a_fault_in_a_users_agent_keeps_what_is_done(command, options, table):
    process = start(*faulty(command, "1 / 0"), *options)
    _, errors = process.communicate(timeout=120)
    assert (process.returncode, "Traceback" in errors) == (1, False)
    assert "mine.py, line 11 (1 / 0): ZeroDivisionError" in errors
    assert pd.read_csv(f"out/partial-{table}.csv")["length"].eq(2).all()


def test_an_endless_rule_does_not_hang_ctrl_c():
    process = start(*faulty("study", "while True: pass"), "--workers=1")
    wait_until(Path("reached").exists)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=120)
    assert process.returncode == 130
    assert pd.read_csv("out/partial-summary.csv")["runs"][0] > 0


def test_no_worker_outlives_a_killed_command():
    process = start(*faulty("study", "sum(itertools.repeat(0))"), "--workers=2")  # holds the GIL
    wait_until(Path("reached").exists)
    family = psutil.Process(process.pid).children(recursive=True)
    assert len(worker_processes(process.pid)) == 2
    process.kill()
    try:
        wait_until(lambda: all(map(has_ended, family)))
    finally:
        for each in family:
            if not has_ended(each):
                each.kill()
    process.communicate()
