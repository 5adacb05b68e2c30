"""Calling off long work from another thread."""

import contextlib
import threading
from collections.abc import Iterator
from contextvars import ContextVar

_signal: ContextVar[threading.Event | None] = ContextVar("stop signal", default=None)


class Stopped(BaseException):
    """Like Ctrl-C, it is no error, and passes any handler of errors."""


@contextlib.contextmanager
def stoppable(signal: threading.Event) -> Iterator[None]:
    """Once the signal is set, the work inside ends at its next `stop_point`."""
    token = _signal.set(signal)
    try:
        yield
    except Stopped:
        if not signal.is_set():
            raise
    finally:
        _signal.reset(token)


def stop_point() -> None:
    """Long work calls this at least ten times a second."""
    if (signal := _signal.get()) and signal.is_set():
        raise Stopped
