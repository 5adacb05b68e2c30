"""Breaks into a user's code, which has no stop points, when it is stuck inside `stoppable`.

Elsewhere it is left alone, since Ctrl-C reaches it and a debugger may be holding it.
"""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from tdcore.backend.stopping import SIGNALS, Stopped

ROUND_SECONDS = 0.1
LONGEST_STALL = 10.0  # seconds
Result = TypeVar("Result")


class EndlessLoop(RuntimeError):
    def __str__(self) -> str:
        return f"the agent was stuck for {LONGEST_STALL:g} s. Look for a loop that never ends"


class Exited(RuntimeError):
    """Stands for SystemExit, which would end a thread without a word."""


class _Watch:
    everyones: ClassVar[set["_Watch"]] = set()
    lock: ClassVar[threading.Lock] = threading.Lock()
    keeper: ClassVar[threading.Thread | None] = None

    def __init__(self, progress: Callable[[], Any]) -> None:
        self._thread, self._signals = threading.get_ident(), SIGNALS.get()
        self._progress, self._seen, self._moved_at = progress, progress(), time.monotonic()
        self.over = False

    def look(self) -> None:
        now, progress = time.monotonic(), self._progress()
        if progress != self._seen:
            self._seen, self._moved_at = progress, now
        elif now - self._moved_at > ROUND_SECONDS and any(each.is_set() for each in self._signals):
            self._raise(Stopped)
        elif now - self._moved_at > LONGEST_STALL:
            self._raise(EndlessLoop)

    def _raise(self, kind: type[BaseException]) -> None:
        thread = ctypes.c_ulong(self._thread)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(kind))


def _keep_watch() -> None:
    while _Watch.keeper is threading.current_thread():
        time.sleep(ROUND_SECONDS)
        with _Watch.lock:
            _Watch.everyones = {each for each in _Watch.everyones if not each.over}
            for watch in _Watch.everyones:
                watch.look()
            if not _Watch.everyones:
                _Watch.keeper = None


def watched(call: Callable[[], Result], progress: Callable[[], Any] = lambda: None) -> Result:
    """Call a user's code. It is stuck while `progress`, read by another thread, stays the same."""
    watch = _Watch(progress)
    try:
        if SIGNALS.get():
            with _Watch.lock:
                _Watch.everyones.add(watch)
                if not _Watch.keeper:
                    _Watch.keeper = threading.Thread(target=_keep_watch, daemon=True)
                    _Watch.keeper.start()
        return call()
    except SystemExit as error:
        problem = Exited("an agent cannot exit the program. Return from the function instead")
        raise problem.with_traceback(error.__traceback__) from None
    finally:
        watch.over = True  # first, as what is raised can land anywhere until this is set
        with _Watch.lock:
            _Watch.everyones.discard(watch)
