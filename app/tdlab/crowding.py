"""Shares one server process among its tabs.

If every tab drew as fast as it liked, messages would queue, and Pause would wait behind them. So
when frames begin to wait, every tab's frames are spaced further apart.
"""

import os
import time
from collections.abc import Callable

REVIEW_SECONDS = 0.2
TOLERABLE_WAIT = 0.025
SHORTEST, LONGEST = 0.004, 2.0  # seconds between one tab's frames
HURRYING_CORES = max((os.cpu_count() or 1) - 1, 1)  # one is left for the pages


class Crowd:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.interval = SHORTEST
        self._clock, self._reviewed_at = clock, clock()
        self._waits: list[float] = []
        self._hurrying: dict[int, float] = {}

    def note_wait(self, seconds: float) -> None:
        """A frame waited this long to be sent. Only the server's own thread calls this."""
        self._waits.append(seconds)
        elapsed = self._clock() - self._reviewed_at
        if elapsed >= REVIEW_SECONDS:
            late = sorted(self._waits)[len(self._waits) // 2] > TOLERABLE_WAIT
            eased = self.interval * 0.75**elapsed
            self.interval = (
                min(1.25 * self.interval + SHORTEST, LONGEST) if late else max(eased, SHORTEST)
            )
            self._waits, self._reviewed_at = [], self._clock()

    def rest_after_hurrying(self, tab: int, seconds: float) -> float:
        """How long a tab that learns as fast as possible should now leave its core to others."""
        now = self._clock()
        recent = {each: at for each, at in self._hurrying.copy().items() if now - at < 1}
        self._hurrying = recent | {tab: now}
        return seconds * max(len(self._hurrying) / HURRYING_CORES - 1, 0)


CROWD = Crowd()
