"""Problems that are no grid: a large sparse one, a dense one, and the bandit's parameter study."""

import re
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

import tdcore as td
from routes import TDLAB, row, seconds, side_by_side
from tdcore.backend.kernels import Kernel

AGENT = td.agents.QLearning(alpha=0.1, epsilon=0.1)
# Each is a process of its own, which prints one number.
MEMORY = """
import problems
problems.use(problems.forest(500))
before = problems.megabytes("VmRSS")
problems.use(problems.forest({ages}))
print(problems.megabytes("VmHWM") - before)
"""
CAR_RENTAL = """
import time, tdcore as td
solve, rental = td.solve, td.worlds.CarRental
began = time.perf_counter()
assert round(solve(rental(), gamma=0.9).v[0], 3) == 421.414
print(time.perf_counter() - began)
"""


def forest(ages):
    """From sparse matrices, as pymdptoolbox gives them."""
    age, shape = np.arange(ages), (ages, ages)
    felled = sparse.csr_array((np.ones(ages), (age, 0 * age)), shape)
    grown = sparse.csr_array((np.ones(ages), (age, np.minimum(age + 1, ages - 1))), shape)
    rewards = np.column_stack([4 * (age == ages - 1), 1.0 * (age > 0) + (age == ages - 1)])
    return td.worlds.from_arrays([0.1 * felled + 0.9 * grown, felled], rewards)


def rate(world):
    run = td.Run(world, AGENT, episodes=10**6, horizon=100, compiled=True, rewindable=False)
    spent = seconds(partial(run.advance, steps=10**7))
    return run.step_count / spent


def use(world):
    td.Run(world, AGENT, episodes=10_000, compiled=True, rewindable=False).finish()
    Kernel.always_compiled = True
    td.solve(world, gamma=0.9)


def megabytes(name):
    """From Linux. `getrusage` would not do, as a process inherits its parent's peak."""
    return int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


def printed_by(script):
    folder = sys.path[0]
    return float(subprocess.check_output([sys.executable, "-c", script], cwd=folder))


def main():
    row("job", "result")
    print("|---|---|")
    lake = td.worlds.FrozenLake(slippery=True)
    for ages in (2000, 100_000, 1_000_000):
        built = seconds(partial(forest, ages))
        ours, lakes = side_by_side(partial(rate, forest(ages)), partial(rate, lake))
        row(
            f"a forest of {ages:,} states",
            f"read in {built:.2f} s; {ours / 1e6:.0f} M steps a second, {ours / lakes:.0%} of the "
            f"lake's; {printed_by(MEMORY.format(ages=ages)):.0f} MB to learn and solve",
        )
    spent = statistics.median(printed_by(CAR_RENTAL) for _ in range(5))
    row("Jack's car rental, built and solved in a new process", f"{spent:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        command = [TDLAB, "study", "figure-2-6", "--out", folder]
        study = partial(subprocess.run, command, check=True, capture_output=True)
        (spent,) = side_by_side(partial(seconds, study), repeats=3)
    row("`tdlab study figure-2-6`, with its report", f"{spent:.1f} s")


if __name__ == "__main__":
    main()
