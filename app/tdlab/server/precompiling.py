"""Filling the disk cache of compiled code ahead of use."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator

import tdcore as td
from tdcore.backend.kernels import Kernel
from tdlab import materials


def compile_all() -> Iterator[str]:
    world = td.worlds.GaussianGrid()
    Kernel.always_compiled = True
    td.solve(world)
    td.solve(world, horizon=1)
    td.solve(td.worlds.Cliff(), gamma=1)
    list(td.planning.ValueIteration(most_sweeps=1).sweeps(world))
    td.study(world, [td.agents.Sarsa()], episodes=1, runs=1, workers=1)
    yield "the solvers"
    for kind in td.agents.AGENTS.values():
        td.Run(world, kind(), compiled=True)
        yield kind.title
    for title, document in materials.presets().items():
        if document.experiment.same_experience:
            document.experiment.race(compiled=True)
            yield title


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
    list(compile_all())
