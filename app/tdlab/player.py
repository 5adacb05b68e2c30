"""Plays one tab's run on its own thread, at the pace that the browser can paint.

Only that thread touches the run. Other threads queue commands, and frames go out through
`publish`. The compiled loop releases the interpreter lock, so learning never holds up the server.
"""

import contextlib
import functools
import logging
import queue
import threading
import time
from collections.abc import Callable
from typing import Concatenate, ParamSpec

from tdcore.experiment import Experiment
from tdlab import activities
from tdlab.activities import Activity
from tdlab.display import Display
from tdlab.earlier import Shelf
from tdlab.pacing import Pacer
from tdlab.presenter import CHART_SECONDS, Frame, Presenter

SLICE_SECONDS = 0.008  # how long a command may wait for learning
SLOW_START_SECONDS = 0.4

Arguments = ParamSpec("Arguments")


def command(
    method: Callable[Concatenate["Player", Arguments], None],
) -> Callable[Concatenate["Player", Arguments], None]:
    """Calls from any thread return at once. The player's thread carries them out in order."""

    @functools.wraps(method)
    def enqueue(self: "Player", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        self._commands.put(functools.partial(method, self, *args, **kwargs))

    return enqueue


class Player:
    _activity: Activity
    _presenter: Presenter | None = None

    def __init__(
        self, experiment: Experiment, display: Display, publish: Callable[[Frame], None]
    ) -> None:
        self._experiment, self._display, self._publish = experiment, display, publish
        self._commands: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._pacer, self._shelf = Pacer(), Shelf()
        self._open, self._playing = True, True
        self._changed = False  # a command has made the picture out of date
        self._news_due: float | None = None  # when to show what the examiners have found
        self._published_at = 0.0
        self._failure = ""
        self._hovered, self._arrows_fit = -1, True
        self.load(experiment)
        self.thread = threading.Thread(target=self._work, name="tdlab player", daemon=True)

    @command
    def load(self, experiment: Experiment) -> None:
        """Play another experiment. If it is only longer, the run goes on."""
        self._playing = True
        if self._presenter and not self._failure and self._activity.go_on_as(experiment):
            self._experiment, self._changed = experiment, True
        else:
            self._begin(experiment)

    @command
    def restart(self) -> None:
        """Back to the first step. A paused run stays paused, ready to be stepped through."""
        self._begin(self._experiment)

    @command
    def play(self) -> None:
        self._playing = self._changed = True

    @command
    def pause(self) -> None:
        self._playing, self._changed = False, True

    @command
    def toggle(self) -> None:
        self._playing, self._changed = not self._playing, True

    @command
    def step(self) -> None:
        self._playing, self._changed = False, True
        self._activity.advance("step")

    @command
    def next_episode(self) -> None:
        self._playing, self._changed = False, True
        self._activity.next_episode()

    @command
    def set_display(self, display: Display) -> None:
        self._display, self._changed = display, True
        self._pacer.hurry()

    @command
    def hover(self, cell: int) -> None:
        self._hovered, self._changed = cell, True

    @command
    def clear_earlier(self) -> None:
        self._shelf.clear()
        self._changed = True

    @command
    def set_arrows_fit(self, fit: bool) -> None:
        self._arrows_fit, self._changed = fit, True

    @command
    def acknowledge(self, sequence: int) -> None:
        self._pacer.acknowledge(sequence)

    @command
    def inspect(self, look: Callable[[Activity], None]) -> None:
        """Call `look` with the activity while it stands still."""
        look(self._activity)

    @command
    def close(self) -> None:
        self._open = False

    @command
    def _hear_news(self) -> None:
        if self._news_due is None:
            self._news_due = max(time.monotonic(), self._published_at + CHART_SECONDS / 2)

    def _begin(self, experiment: Experiment) -> None:
        if self._presenter:
            if self._display.keep_runs and not self._failure:
                self._presenter.shelve()
            self._presenter.close()
        self._experiment, self._presenter = experiment, None

        status = f"Starting {experiment.agent.title}… Its first use compiles it, in a few seconds."
        notice = threading.Timer(SLOW_START_SECONDS, self._publish, [Frame({"status": status})])
        notice.start()
        try:
            self._activity = activities.start(experiment)
        finally:
            notice.cancel()
            notice.join()
        self._presenter = Presenter(self._activity, self._shelf, self._hear_news)
        self._failure, self._changed = "", True
        self._pacer.hurry()

    def _work(self) -> None:
        while self._open:
            try:
                self._obey()
                if self._presenter and not self._failure:
                    self._proceed(self._presenter)
            except Exception as error:
                logging.getLogger(__name__).exception("The run stopped")
                self._failure = self._failure or f"The run stopped: {type(error).__name__}: {error}"
                self._publish(Frame({"sequence": self._pacer.send(), "status": self._failure}))
        if self._presenter:
            self._presenter.close()

    @property
    def _learning(self) -> bool:
        under_way = not self._failure and not self._activity.finished
        return under_way and self._playing and self._pacer.watched

    def _obey(self) -> None:
        """Carry out the waiting commands. With nothing else to do, wait for one."""
        wait = None if self._failure else self._pacer.seconds_until_resend()
        if self._commands.empty() and self._learning:
            if self._display.pace == "fast":
                wait = 0.0
            elif self._pacer.has_room():
                wait = self._pacer.seconds_until_due()
        if self._news_due is not None and not self._failure:
            until_news = max(self._news_due - time.monotonic(), 0.0)
            wait = until_news if wait is None else min(wait, until_news)
        with contextlib.suppress(queue.Empty):
            self._commands.get(timeout=wait)()
        while not self._commands.empty():
            self._commands.get()()

    def _proceed(self, presenter: Presenter) -> None:
        pacer, pace, activity = self._pacer, self._display.pace, self._activity
        due = False
        if self._learning:
            due = pacer.has_room() and pacer.seconds_until_due() == 0
            if pace == "fast":
                activity.hurry(SLICE_SECONDS)
            elif due:
                activity.advance(pace)
            self._changed |= activity.finished
        if due:
            pacer.schedule(self._display.interval / 1000)
        if self._news_due is not None and time.monotonic() >= self._news_due:
            self._news_due, self._changed = None, True
        if due or (self._changed and pacer.has_room(urgent=True)) or pacer.resend_due():
            self._changed, self._news_due, self._published_at = False, None, time.monotonic()
            state = "Playing" if self._playing else "Paused"
            if activity.finished:
                state = "Stopped" if activity.diverged else "Finished"
            frame = presenter.frame(self._display, state, self._hovered, self._arrows_fit)
            frame.picture["sequence"] = pacer.send()
            self._publish(frame)
