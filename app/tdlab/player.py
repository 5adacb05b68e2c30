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
from dataclasses import dataclass, replace
from typing import Any, Concatenate, ParamSpec

from tdcore import Run
from tdcore.experiment import Experiment
from tdlab import frames
from tdlab.curves import Binner, Curves
from tdlab.display import Display
from tdlab.pacing import Pacer

CURVE_NAMES = ("length", "discounted_return", "epsilon")
CURVE_SECONDS = 0.4  # the plots cost the browser more than the grid, so they are drawn less often
SLICE_SECONDS = 0.008  # how long a command may wait for learning
DIVERGED = "The values have diverged, so the run has stopped."

Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class Frame:
    experiment: Experiment
    picture: dict[str, Any]  # read by assets/grid.js
    curves: Curves | None


def command(
    method: Callable[Concatenate["Player", Arguments], None],
) -> Callable[Concatenate["Player", Arguments], None]:
    """Calls from any thread return at once. The player's thread carries them out in order."""

    @functools.wraps(method)
    def enqueue(self: "Player", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        self._commands.put(functools.partial(method, self, *args, **kwargs))

    return enqueue


class Player:
    _run: Run

    def __init__(
        self, experiment: Experiment, display: Display, publish: Callable[[Frame], None]
    ) -> None:
        self._experiment, self._display, self._publish = experiment, display, publish
        self._commands: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._pacer = Pacer()
        self._open, self._playing = True, True
        self._changed = False  # a command has made the picture out of date
        self._failure = ""
        self._hovered, self._arrows_fit = -1, True
        self.load(experiment)
        self.thread = threading.Thread(target=self._work, name="tdlab player", daemon=True)

    @command
    def load(self, experiment: Experiment) -> None:
        """Play another experiment. If it is only longer, the run goes on."""
        old, self._playing = self._experiment, True
        extra = experiment.settings.episodes - old.settings.episodes
        same_length = experiment.settings.replace(episodes=old.settings.episodes)
        if extra > 0 and replace(experiment, settings=same_length) == old and not self._failure:
            self._run.extend(extra)
            self._experiment, self._changed, self._plotted = experiment, True, -1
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
        self._run.advance(steps=1)

    @command
    def next_episode(self) -> None:
        self._playing, self._changed = False, True
        self._run.advance(episodes=1)

    @command
    def set_display(self, display: Display) -> None:
        self._display, self._changed = display, True
        self._pacer.hurry()

    @command
    def hover(self, state: int) -> None:
        self._hovered, self._changed = state, True

    @command
    def set_arrows_fit(self, fit: bool) -> None:
        self._arrows_fit, self._changed = fit, True

    @command
    def acknowledge(self, sequence: int) -> None:
        self._pacer.acknowledge(sequence)

    @command
    def inspect(self, look: Callable[[Run], None]) -> None:
        """Call `look` with the run while it stands still."""
        look(self._run)

    @command
    def close(self) -> None:
        self._open = False

    def _begin(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._run = experiment.start()
        self._notes = experiment.world.notes()
        self._failure, self._changed = "", True
        self._binner = Binner(CURVE_NAMES)
        self._plotted, self._plotted_at = -1, 0.0
        self._pacer.hurry()

    def _work(self) -> None:
        while self._open:
            try:
                self._obey()
                if not self._failure:
                    self._proceed()
            except Exception as error:
                logging.getLogger(__name__).exception("The run stopped")
                self._failure = f"The run stopped: {type(error).__name__}: {error}"
                picture = {"sequence": self._pacer.send(), "status": self._failure}
                self._publish(Frame(self._experiment, picture, None))

    @property
    def _learning(self) -> bool:
        return (
            self._playing and not self._failure and not self._run.finished and self._pacer.watched
        )

    def _obey(self) -> None:
        """Carry out the waiting commands. With nothing else to do, wait for one."""
        wait = None if self._failure else self._pacer.seconds_until_resend()
        if self._commands.empty() and self._learning:
            if self._display.pace == "fast":
                wait = 0.0
            elif self._pacer.has_room():
                wait = self._pacer.seconds_until_due()
        with contextlib.suppress(queue.Empty):
            self._commands.get(timeout=wait)()
        while not self._commands.empty():
            self._commands.get()()

    def _proceed(self) -> None:
        pacer, pace = self._pacer, self._display.pace
        due = False
        if self._learning:
            due = pacer.has_room() and pacer.seconds_until_due() == 0
            if pace == "fast":
                self._run.advance(seconds=SLICE_SECONDS)
            elif due and pace == "step":
                self._run.advance(steps=1)
            elif due:
                self._run.advance(episodes=1, seconds=10 * SLICE_SECONDS)
            self._changed |= self._run.finished
        if due:
            pacer.schedule(self._display.interval / 1000)
        if due or (self._changed and pacer.has_room(urgent=True)) or pacer.resend_due():
            self._changed = False
            self._publish(self._frame())

    def _frame(self) -> Frame:
        run, display, grid = self._run, self._display, self._run.world.grid
        assert grid is not None
        state = "Finished" if run.finished else "Playing" if self._playing else "Paused"
        picture = frames.describe_marks(
            run, grid, display.paths, display.arrows and self._arrows_fit
        )
        picture |= {
            "sequence": self._pacer.send(),
            "state": state,
            "status": f"{state} · {frames.describe_progress(run)}",
            "notes": self._notes + [DIVERGED] * run.diverged,
            "arrowsOn": display.arrows,
        }
        if 0 <= self._hovered < grid.cells.size:
            picture["cell"] = frames.describe_cell(run, grid, self._hovered)

        curves, now = None, time.monotonic()
        settled = state != "Playing" or now - self._plotted_at >= CURVE_SECONDS
        if self._plotted != run.episode and settled:
            curves = self._binner.reduce(run.history, run.settings.episodes)
            self._plotted, self._plotted_at = run.episode, now
        return Frame(self._experiment, picture, curves)
