"""Calling off long work from another thread."""

import contextlib
import threading
from collections.abc import Iterator
from contextvars import ContextVar

SIGNALS: ContextVar[tuple[threading.Event, ...]] = ContextVar("stop signals", default=())


class Stopped(BaseException):
    """Like Ctrl-C, it is no error, and passes any handler of errors."""


@contextlib.contextmanager
def stoppable(signal: threading.Event) -> Iterator[None]:
    """Once the signal is set, the work inside ends at its next `stop_point`. These can nest."""
    token = SIGNALS.set((*SIGNALS.get(), signal))
    try:
        yield
    except Stopped:
        if not signal.is_set():
            raise
    finally:
        SIGNALS.reset(token)


@contextlib.contextmanager
def unstoppable() -> Iterator[None]:
    """The work inside hears no signal. A user's code that is stuck there still becomes an error."""
    token = SIGNALS.set((threading.Event(),) if SIGNALS.get() else ())
    try:
        yield
    finally:
        SIGNALS.reset(token)


def stop_point() -> None:
    """Long work calls this at least ten times a second."""
    if any(signal.is_set() for signal in SIGNALS.get()):
        raise Stopped
