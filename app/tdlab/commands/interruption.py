"""Ctrl-C and its like, for a command that has work to lose."""

import contextlib
import math
import signal
import sys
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
        self.raised = False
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
            self.raised = True
            if self._patience:  # what follows is the saving of the work
                self._patience = math.inf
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
    usual_hook = sys.unraisablehook

    def insist(unraisable: Any) -> None:
        """A callback, as from the compiler, swallows what is raised in it."""
        if unraisable.exc_type is KeyboardInterrupt:
            threading.Timer(0.01, signal.raise_signal, [interruption.number]).start()
        else:
            usual_hook(unraisable)

    sys.unraisablehook = insist
    try:
        yield interruption
    except click.ClickException:
        raise
    except (KeyboardInterrupt, Exception):  # an import or a compiler may turn one into the other
        if not interruption.raised:
            raise
        click.echo("Stopped.", err=True)
    finally:
        sys.unraisablehook = usual_hook
        for number, handler in usual.items():
            signal.signal(number, handler)
    raise SystemExit(interruption.exit_status)
