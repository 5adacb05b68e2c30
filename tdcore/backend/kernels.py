"""Loops over plain arrays, outside the run loop. Small jobs run as Python."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from tdcore.backend.builds import build_of, slowness
from tdcore.backend.marks import compilable, python_only
from tdcore.backend.packing import pack
from tdcore.backend.recipes import Recipe
from tdcore.backend.stopping import stop_point

Loop = Callable[[Any, int, int], Any]
BURST = 10**7  # compiled code cannot be interrupted, so it returns after this many operations
SHORT_CALL = 0.01  # seconds; a job of such calls goes on in Python until it is compiled
OPERATION_SECONDS = 3e-7  # in Python, for one turn of an innermost loop


@python_only
def stop_point_in_python() -> None:
    """Compiled, a kernel soon returns."""
    stop_point()


class Kernel:
    """`loop(arrays, first, second)`, compiled if that pays. The result is the same either way.

    A call takes about so many `operations`, and the job that it is part of about `calls` calls.
    """

    always_compiled: ClassVar[bool] = False

    def __init__(self, loop: Loop, arrays: Any, operations: float, calls: float = 1) -> None:
        self._loop, self._packed = loop, pack(arrays)
        self._address, name = self._packed.address, f"{loop.__module__}.{loop.__name__}"
        self._recipe = Recipe(compilable, (loop,), name, self._packed.layout)
        self._build = build_of(self._recipe)
        self._operations, self._calls = operations, calls
        if Kernel.always_compiled:
            self._build.finish_here(self._recipe)

    def __call__(self, first: int = 0, second: int = 0) -> Any:
        build = self._build
        if not build.entry:
            seconds = self._operations * OPERATION_SECONDS * slowness()
            build.weigh(self._recipe, seconds, seconds * self._calls)
            if seconds > SHORT_CALL * slowness():
                build.wait(seconds * self._calls)
        if build.entry:
            return build.entry(self._address, first, second)
        with np.errstate(all="ignore"):  # as in compiled code
            return self._loop(self._packed.contents, first, second)
