"""Filling the disk cache of compiled code ahead of use."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import loky

import tdcore as td
from tdcore.backend.kernels import Kernel
from tdlab import materials


def _solvers() -> None:
    world = td.worlds.GaussianGrid()
    Kernel.always_compiled = True
    td.solve(world)
    td.solve(world, horizon=1)
    td.solve(td.worlds.Cliff(), gamma=1)
    list(td.planning.ValueIteration(most_sweeps=1).sweeps(world))
    td.study(world, [td.agents.Sarsa()], episodes=1, runs=1, workers=1)


def _jobs() -> dict[str, Callable[[], object]]:
    """By title. A bandit, UCB and shared experience each have loops of their own."""
    jobs: dict[str, Callable[[], object]] = {"the solvers": _solvers}
    for kind in td.agents.AGENTS.values():
        jobs[kind.title] = partial(td.Run, td.worlds.GaussianGrid(), kind(), compiled=True)
    for title, document in materials.presets().items():
        experiment = document.experiment
        if experiment.same_experience or (experiment.world.dynamics.drawn and not document.study):
            jobs[title] = partial(experiment.race, compiled=True)
    return jobs


def _do(title: str) -> str:
    _jobs()[title]()
    return title


def compile_all() -> Iterator[str]:
    """On every core. Gives each job's title when it is done."""
    with warnings.catch_warnings(), loky.ProcessPoolExecutor(loky.cpu_count()) as pool:
        # Numba keeps all that it compiles, which loky takes for a leak.
        warnings.filterwarnings("ignore", "A worker was restarted")
        yield from pool.map(_do, _jobs())


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def when_idle() -> None:
    """For a process of its own, which yields to the server and goes when the server does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(19)
    for job in _jobs().values():
        job()
