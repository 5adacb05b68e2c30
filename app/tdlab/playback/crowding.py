"""Shares one server process among its tabs.

If every tab drew as fast as it liked, messages would queue, and Pause would wait behind them. So
when frames take most of the process's time, or begin to wait, they are spaced further apart.
"""

import contextlib
import math
import statistics
import threading
import time
from collections.abc import Callable, Iterator

import loky

REVIEW_SECONDS = 0.2
TOLERABLE_WAIT = 0.025  # seconds, for the median frame
TOLERABLE_LOAD = 0.75  # of one core, which is all that the interpreter can use
FEW_FRAMES = 100  # a second; if these are all, the load comes from something else
SHORTEST, LONGEST = 0.004, 2.0  # seconds between one tab's frames
REDRAWING_REST = 5  # seconds without a study's new picture, for each that the last one took
HURRYING_CORES = max(loky.cpu_count() - 1, 1)  # one is left for the pages


class Crowd:
    def __init__(
        self,
        clock: Callable[[], float] = time.monotonic,
        time_worked: Callable[[], float] = time.thread_time,
    ) -> None:
        """`time_worked` is the server's own thread's. Players add theirs by `note_work`.

        Solvers and the like are left out, as spacing the frames would only give them more room.
        """
        self.interval = SHORTEST
        self._clock, self._reviewed_at = clock, clock()
        self._time_worked, self._accounted_for = time_worked, time_worked()
        self._waits: list[float] = []
        self._hurrying: dict[int, float] = {}
        self._lock, self._redrawing = threading.Lock(), threading.Lock()
        self._redraw_at = -math.inf

    def note_work(self, seconds: float) -> None:
        with self._lock:
            self._accounted_for -= seconds

    def note_wait(self, seconds: float) -> None:
        """A frame waited this long to be sent."""
        with self._lock:
            self._waits.append(seconds)
            if (elapsed := self._clock() - self._reviewed_at) >= REVIEW_SECONDS:
                self._review(elapsed)

    def _review(self, elapsed: float) -> None:
        worked = self._time_worked()
        strain = (worked - self._accounted_for) / elapsed / TOLERABLE_LOAD
        strain = min(strain, len(self._waits) / elapsed / FEW_FRAMES)
        if strain > 1 or statistics.median(self._waits) > TOLERABLE_WAIT:
            self.interval = min(1.1 * self.interval + SHORTEST, LONGEST)
        else:
            self.interval = max(self.interval * (0.5 + strain / 2), SHORTEST)
        self._waits, self._reviewed_at, self._accounted_for = [], self._clock(), worked

    def rest_after_hurrying(self, tab: int, seconds: float) -> float:
        """How long a tab should rest, after learning at full speed for this much processor time."""
        with self._lock:
            now = self._clock()
            self._accounted_for += seconds  # compiled code leaves the interpreter free
            self._hurrying = {each: at for each, at in self._hurrying.items() if now - at < 1}
            self._hurrying[tab] = now
            return seconds * max(len(self._hurrying) / HURRYING_CORES - 1, 0)

    @contextlib.contextmanager
    def turn_to_redraw(self) -> Iterator[bool]:
        """Whether a picture that can wait may be drawn now. All tabs take turns."""
        if self._clock() < self._redraw_at or not self._redrawing.acquire(blocking=False):
            yield False
            return
        began = self._clock()
        try:
            yield True
        finally:
            self._redraw_at = self._clock() + REDRAWING_REST * (self._clock() - began)
            self._redrawing.release()


CROWD = Crowd()
