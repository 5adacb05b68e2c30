"""When to compile. Work begins as Python, and a build is begun once it looks like paying.

Another process compiles into the disk cache, and a thread then loads the result. In this process,
compiling would take the interpreter from the work, and could not be left at exit.
"""

import atexit
import contextlib
import functools
import logging
import math
import os
import subprocess
import sys
import threading
import time
import timeit
from collections.abc import Callable
from typing import IO, Any, cast

from tdcore.backend.recipes import REFUSED, Recipe, why_no_compiler
from tdcore.backend.stopping import stop_point

# Seconds of Python, on a machine of the usual speed, that are worth …
WORTH_LOADING = 0.02  # … loading code that is stored,
WORTH_IMPORTING = 0.5  # … importing Numba first,
WORTH_COMPILING = 1.0  # … and compiling.
USUAL_TEST_SECONDS = 37e-6
GIVING_WAY = 4  # work waits this many times its own time, while a thread needs the interpreter
COMPILE = "from tdcore.backend.compiler.process import main; main()"

_places = threading.Semaphore(max((os.cpu_count() or 1) - 1, 1))  # for compiling processes
# A fork or an exit waits for this. One would leave Numba locked, and the other can crash it.
_numba_in_use = threading.Lock()
atexit.register(_numba_in_use.acquire, timeout=2)


@functools.cache
def slowness() -> float:
    """Of this machine's Python."""
    times = timeit.repeat(lambda: sum(i * i for i in range(1000)), number=1, repeat=10)
    return min(times) / USUAL_TEST_SECONDS


class Build:
    """One recipe's compiled function. It ends with either an `entry` or a `refusal`."""

    numba_is_ready = False

    def __init__(self) -> None:
        self.entry: Callable[[int, int, int], Any] | None = None  # takes a packed address first
        self.refusal = why_no_compiler()
        self.compared = 0  # how much of its work was also done as Python
        self._spent = self._next_look = self._price = 0.0
        self.start_afresh()

    def start_afresh(self) -> None:
        self._unclaimed, self._over = threading.Lock(), threading.Event()

    @property
    def under_way(self) -> bool:
        return self._unclaimed.locked() and not self._over.is_set()

    def weigh(self, recipe: Recipe, seconds: float, ahead: float) -> None:
        """Python has just worked for these seconds, and seems to have so many ahead of it.

        That guess can be far out at first, so it counts for more as the work goes on.
        """
        self._spent += seconds
        if _numba_in_use.locked():
            time.sleep(min(GIVING_WAY * seconds, 0.05))
        if self.refusal or self._unclaimed.locked():
            return
        if self._spent >= self._next_look:
            loading = WORTH_LOADING if Build.numba_is_ready else WORTH_IMPORTING
            self._price = slowness() * (loading if recipe.seems_stored() else WORTH_COMPILING)
            self._next_look = self._spent + self._price / 8
        price, spent = self._price, self._spent
        if spent >= 2 * price or (ahead >= price and spent * ahead >= price**2 / 4):
            self._begin(recipe)

    def _begin(self, recipe: Recipe) -> None:
        if not self.refusal and self._unclaimed.acquire(blocking=False):
            threading.Thread(
                target=self._in_background, args=(recipe,), name="tdlab build", daemon=True
            ).start()

    def wait(self, ahead: float = math.inf) -> None:
        """Unless Python would sooner do the seconds of work that lie ahead."""
        while self.under_way and ahead > 2 * self._price:
            stop_point()
            self._over.wait(0.05)

    def finish_here(self, recipe: Recipe) -> None:
        """For a caller who has chosen to wait."""
        self.wait()
        self._load(recipe)

    def _load(self, recipe: Recipe) -> None:
        """Or compile, if nothing is stored. A fault of the engine's own is raised."""
        if self.entry or self.refusal:
            return
        try:
            from tdcore.backend.compiler.engine_compiler import Refused, build
        except ImportError as error:
            self.refusal = f"Numba cannot be imported: {error}"
            return
        try:
            self.entry, Build.numba_is_ready = build(recipe), True
        except Refused as refusal:
            self.refusal = str(refusal)

    def _in_background(self, recipe: Recipe) -> None:
        try:
            if recipe.portable and not recipe.seems_stored():
                self.refusal = _compile_elsewhere(recipe)
            with _numba_in_use:
                self._load(recipe)
        except Exception as error:
            logging.getLogger(__name__).exception("Compiling failed")
            self.refusal = f"compiling failed with {type(error).__name__}"
        finally:
            self._over.set()


def _compile_elsewhere(recipe: Recipe) -> str:
    """Gives any refusal. If the process fails in another way, the thread compiles in its place."""
    import cloudpickle

    command, pipe = [sys.executable, "-P", "-c", COMPILE], subprocess.PIPE
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(each or "." for each in sys.path)}
    with _places, contextlib.suppress(Exception):
        message = cloudpickle.dumps(recipe)
        with subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            env=variables,
            start_new_session=True,  # out of Ctrl-C's reach; it ends when its input is closed
        ) as process:
            ours, theirs = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
            ours.write(message)
            ours.flush()
            said = theirs.read()
            if process.wait() == REFUSED:
                return said.decode()
    return ""


_builds: dict[str, Build] = {}


def build_of(recipe: Recipe) -> Build:
    return _builds.get(recipe.name) or _builds.setdefault(recipe.name, Build())


def load_numba() -> None:
    """For a process with time to spare, after which stored code is taken up almost at once."""
    if not why_no_compiler():
        with _numba_in_use, contextlib.suppress(ImportError):
            from tdcore.backend.compiler.engine_compiler import warm_up

            warm_up()
            Build.numba_is_ready = True


def any_under_way() -> bool:
    return any(build.under_way for build in list(_builds.values()))


def _forget_threads() -> None:
    """A forked child has none of them."""
    global _places
    _places = threading.Semaphore(1)
    _numba_in_use.release()
    for build in _builds.values():
        if build.under_way:
            build.start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_numba_in_use.acquire,
        after_in_parent=_numba_in_use.release,
        after_in_child=_forget_threads,
    )
