"""Ctrl-C and its like, for a command that has work to lose."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any

import click

GRACE_SECONDS = 0.25  # to reach the end of a step, before `overdue` is set


class Interruption:
    """A signal raises KeyboardInterrupt at once, except where it is `postponed`."""

    def __init__(self) -> None:
        self.number = 0  # of the first signal
        self.overdue = threading.Event()
        self._count, self._patience = 0, 0.0

    @property
    def exit_status(self) -> int:
        return 128 + self.number if self.number else 0

    def hear(self, number: int, _frame: Any) -> None:
        self._count += 1
        if not self.number:
            self.number = number
            threading.Timer(GRACE_SECONDS, self.overdue.set).start()
        if self._count > self._patience:
            self._patience = float("inf")  # what follows is the saving of the work
            raise KeyboardInterrupt

    def postpone(self, signals: float) -> None:
        """The next this many are only noted."""
        self._patience = self._count + signals


@contextlib.contextmanager
def listening() -> Iterator[Interruption]:
    """Ends the command, with the usual status for the signal if there was one."""
    interruption, numbers = Interruption(), [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    usual = {number: signal.signal(number, interruption.hear) for number in numbers}
    try:
        yield interruption
    except (KeyboardInterrupt, ImportError):  # which an interrupted import can turn it into
        if not interruption.number:
            raise
        click.echo("Stopped.", err=True)
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    raise SystemExit(interruption.exit_status)
