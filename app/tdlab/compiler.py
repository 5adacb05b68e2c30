"""Filling the disk cache of compiled code ahead of use."""

import os
import signal
from collections.abc import Iterator

import tdcore as td


def compile_all() -> Iterator[str]:
    world = td.worlds.GaussianGrid()
    td.solve(world)
    td.solve(world, horizon=1)
    yield "the solvers"
    for kind in td.agents.AGENTS.values():
        td.Run(world, kind())
        yield kind.title


def when_idle() -> None:
    """For a process of its own, which yields to the server and goes when the server does."""
    parent = os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(19)
    for _ in compile_all():
        if os.getppid() != parent:
            return
