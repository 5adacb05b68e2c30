"""Plays a stretch of a run both compiled and as Python, as a check on a user's compiled rule."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tdcore.runs.checkpoints import Checkpoint
from tdcore.runs.loop import Machine, Progress


def play_both(
    machine: Machine, compiled: Callable[[], Progress], in_python: Callable[[], Progress]
) -> tuple[Progress, str]:
    """Python's result, which stands, and any difference in words."""
    before = Checkpoint.of(machine, None)
    compiled()
    theirs, their_values = Checkpoint.of(machine, None), machine.learner.tables.copy()
    before.restore(machine)
    progress, ours = in_python(), Checkpoint.of(machine, None)
    if _same(ours, theirs):
        return progress, ""

    when, values = f"in steps {before.steps + 1:,} to {ours.steps:,}", machine.learner.tables
    differing = np.argwhere((values != their_values) & (values == values))
    for place in map(tuple, differing[:1]):
        return progress, (
            f"{when}, compiled code gave state {place[1]}, action {place[2]} the value "
            f"{their_values[place].item()!r}, and Python {values[place].item()!r}"
        )
    return progress, f"{when}, compiled code and Python differed in their memory or their moves"


def _same(one: Checkpoint, other: Checkpoint) -> bool:
    def equal(left: Any, right: Any) -> bool:
        return np.array_equal(left, right, equal_nan=left.dtype.kind == "f")

    arrays = map(equal, one.arrays, other.arrays)
    return one.random_states == other.random_states and all(arrays)
