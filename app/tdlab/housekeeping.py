"""Gives back the memory of tabs that have gone.

A page is full of reference cycles, and Panel collects them only once tabs stop leaving.
"""

import ctypes
import gc
import sys
import threading

SETTLING_SECONDS = 2.0  # for a closed tab's threads to end
OPEN_TO_GONE = 3  # a collection stalls every open tab, so it waits until it is worth that


def give_back_memory() -> None:
    gc.collect()
    # glibc keeps freed memory for the process, unless it is asked.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Housekeeper:
    """Only the server's own thread calls this."""

    def __init__(self) -> None:
        self._open = self._gone = 0
        self._timer: threading.Timer | None = None

    def note_arrival(self) -> None:
        self._open += 1

    def note_departure(self) -> None:
        self._open, self._gone = self._open - 1, self._gone + 1
        if self._timer and self._timer.is_alive():
            self._gone = 0
        elif self._gone * OPEN_TO_GONE >= self._open:
            self._gone, self._timer = 0, threading.Timer(SETTLING_SECONDS, give_back_memory)
            self._timer.daemon = True
            self._timer.start()


HOUSEKEEPER = Housekeeper()
