"""Exact answers can be called off. Each of these would otherwise run for minutes or hours."""

import threading

import pytest

import tdcore as td
from tdcore import worlds
from tdcore.backend import stopping
from tdcore.exact import solver
from tdcore.experiments.experiment import Experiment
from tdlab.playback.background_solver import BackgroundSolver
from tdlab.playback.twin_run import ExactReader, Tracker

ENDLESS = {"gamma": 1, "horizon": 10**7}
LARGE = worlds.GaussianGrid(width=100, height=100)


@pytest.mark.parametrize(
    "question", [{"gamma": 0.9}, {"gamma": 0.999}, {"gamma": 1}, {"horizon": 9}], ids=str
)
@pytest.mark.parametrize("answer", [td.solve, td.evaluate])
def test_every_solver_heeds_the_signal(answer, question):
    signal, answers = threading.Event(), []
    signal.set()
    with stopping.stoppable(signal):
        answers.append(answer(worlds.Cliff(), **question))
    assert answers == []


@pytest.mark.parametrize("kind", ["solver", "tracker"])
def test_closing_a_worker_stops_its_solve(kind, monkeypatch):
    solving, threads, work_backwards = threading.Event(), [], solver.work_backwards

    def announce(*question):
        threads.append(threading.current_thread())
        solving.set()
        return work_backwards(*question)

    monkeypatch.setattr(solver, "work_backwards", announce)
    told = []
    if kind == "solver":
        worker = BackgroundSolver(td.Truth(LARGE, **ENDLESS), lambda: told.append(1))
    else:
        pacing = worlds.from_text(["S" + "F" * 99, *99 * ["F" * 100]], step_reward=1)
        experiment = Experiment(pacing, td.agents.Sarsa(), td.RunSettings(**ENDLESS))
        reader = ExactReader(optimal=True, discounted=True)
        worker = Tracker(experiment, "episodes", reader, lambda: told.append(1), lambda: True)
    assert solving.wait(60)
    worker.close()
    threads[0].join(30)
    assert (threads[0].is_alive(), told) == (False, [])
