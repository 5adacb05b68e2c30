"""Keeps garbage collection from stalling a class, and gives back the memory of closed tabs.

A page is full of reference cycles. Searching 30 pages for them takes over half a second, and Panel
asks for a search whenever a tab has closed. So open pages are frozen out of its searches, and are
searched only when enough tabs have gone. A run has no cycles, so its arrays go at once.
"""

import ctypes
import gc
import platform
import sys
import threading

from bokeh.document import Document

SETTLING_SECONDS = 2.0  # for a closed tab's threads to end
# After each system call, the server's thread waits this long for one that is busy in Python.
SWITCH_SECONDS = 0.0005
# glibc keeps freed memory for the process, and more for each thread, unless it is asked not to.
GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
M_MMAP_THRESHOLD, M_ARENA_MAX = -3, -8


def prepare_process() -> None:
    freeze_what_lives()
    gc.set_threshold(10_000)
    sys.setswitchinterval(SWITCH_SECONDS)
    if GLIBC:
        GLIBC.mallopt(M_MMAP_THRESHOLD, 2**20)
        GLIBC.mallopt(M_ARENA_MAX, 1)


def freeze_what_lives() -> None:
    gc.collect()
    gc.freeze()


def _give_back_memory() -> None:
    gc.unfreeze()
    freeze_what_lives()
    if GLIBC:
        GLIBC.malloc_trim(0)


class Housekeeper:
    def __init__(self) -> None:
        self._open = self._gone = 0
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def look_after(self, document: Document) -> None:
        with self._lock:
            self._open += 1
        document.on_session_destroyed(lambda _: self._note_departure())

    def _note_departure(self) -> None:
        with self._lock:
            self._open, self._gone = self._open - 1, self._gone + 1
            if self._timer and self._timer.is_alive():
                self._gone = 0
            elif self._gone > self._open:
                self._gone, self._timer = 0, threading.Timer(SETTLING_SECONDS, _give_back_memory)
                self._timer.daemon = True
                self._timer.start()


HOUSEKEEPER = Housekeeper()
