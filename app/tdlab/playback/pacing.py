"""Flow control: the browser acknowledges each frame that it paints, and few may be on the way.

On a blind timer a slow browser falls ever further behind, and Pause takes as long to show.
"""

import time
from collections.abc import Callable

IN_FLIGHT = 3  # with just one, Nagle's algorithm halves the frame rate
PATIENCE_SECONDS = 1.0  # after this long without an answer, the tab is hidden or gone
RESEND_SECONDS = 2.0  # after this long, the answer may have been lost


class Pacer:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._sent = self._painted = 0
        self._due = self._sent_at = self._waiting_since = clock()

    def send(self) -> int:
        """The sequence number of a frame that is going out now."""
        self._sent_at = self._clock()
        if self._painted == self._sent:
            self._waiting_since = self._sent_at
        self._sent += 1
        return self._sent

    def acknowledge(self, sequence: int) -> None:
        """That frame has been painted, which settles the earlier ones too."""
        if self._painted < sequence <= self._sent:
            self._painted, self._waiting_since = sequence, self._clock()

    @property
    def watched(self) -> bool:
        return self._painted == self._sent or self._clock() - self._waiting_since < PATIENCE_SECONDS

    def has_room(self, urgent: bool = False) -> bool:
        """One place is kept for the answer to a command, such as Pause."""
        return self._sent - self._painted < IN_FLIGHT + urgent

    def schedule(self, interval: float) -> None:
        """Keep to the beat, without rushing to make up for a stall."""
        now = self._clock()
        self._due = self._due + interval if now - self._due < interval else now + interval

    def hurry(self) -> None:
        self._due = self._clock()

    def seconds_until_due(self) -> float:
        return max(self._due - self._clock(), 0.0)

    def seconds_until_resend(self) -> float | None:
        if self._painted == self._sent:
            return None
        return max(self._sent_at + RESEND_SECONDS - self._clock(), 0.0)

    def resend_due(self) -> bool:
        return self.seconds_until_resend() == 0
