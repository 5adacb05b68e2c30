"""Plays one tab's run on its own thread, at the pace that the browser can paint.

Only that thread touches the run. The session queues commands, and frames go out through `publish`.
The compiled loop releases the interpreter lock, so learning never holds up the server.
"""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from tdcore import Experiment
from tdcore.backend.stopping import stoppable, unstoppable
from tdcore.experiments.files import Position
from tdcore.experiments.user_files import describe_error, is_users_fault
from tdlab import limits
from tdlab.display import Display
from tdlab.playback import activities
from tdlab.playback.activities import Activity, Episodes, Learning
from tdlab.playback.command_queue import CommandQueue, command, replacing, urgent
from tdlab.playback.crowding import CROWD
from tdlab.playback.goals import Goal, NextEpisodes, Resuming
from tdlab.playback.pacing import Pacer
from tdlab.playback.work import Work

SLICE_SECONDS = 0.008  # how long a command may wait for learning
SLOW_START_SECONDS = 0.4
NEWS_SECONDS = 0.2  # between frames that only bring more of the exact answer
FULL = f"A run takes at most {limits.MOST_ACTIONS:,} changes and actions. Restart makes room."


class Progress(NamedTuple):
    """Where the run stands, once the commands of this revision have been carried out."""

    revision: int
    experiment: Experiment
    position: Position
    furthest: int
    playing: bool


class Stage(Protocol):
    """Makes a player's frames, on the player's thread."""

    def begin(
        self, activity: Activity, ready: Callable[[], None], watched: Callable[[], bool]
    ) -> None: ...
    def end(self) -> None: ...
    def keep_curve(self, branch: bool) -> None: ...
    def forget_branches(self, keep_runs: bool) -> None: ...
    def clear_earlier(self) -> None: ...
    def look(self, **focus: Any) -> None: ...
    def frame(self, display: Display, state: str, remark: str, sequence: int) -> Any: ...
    def notice(self, status: str, remark: str, sequence: int) -> Any: ...


class Player:
    def __init__(self, stage: Stage, publish: Callable[[Any, Progress | None], None]) -> None:
        self._stage, self._publish = stage, publish
        self.commands, self._pacer = CommandQueue(), Pacer()
        self._activity: Activity | None = None
        self._goal: Goal | None = None  # which is hurried through, whatever the pace
        self._display, self._revision = Display(), 0
        self._open, self._playing = True, True
        self._remark = self._failure = ""
        self._changed = False  # a command has made the picture out of date
        self._wanted_step: Position | None = None  # the timeline sends many as it is dragged
        self._news_due: float | None = None  # when to show what other threads have found
        self._published_at = self._resting_until = 0.0
        self.thread = threading.Thread(target=self._work, name="tdlab player", daemon=True)

    # The session's commands

    @replacing
    def load(self, work: Work, remark: str = "", branch: bool = False) -> None:
        """With `branch`, the curve that is left behind stays in view."""
        self._begin(work, remark, branch)

    @urgent
    def change(self, work: Work) -> None:
        """Go on with the work's latest settings, from wherever the run has really got to."""
        learning = self._learner()
        if not learning or isinstance(self._goal, Resuming):
            self._begin(work)
            return
        self._branch(learning)
        learning.change(work.current)

    @urgent
    def lengthen(self, work: Work) -> None:
        if not self._activity:
            self._begin(work)
            return
        self._activity.lengthen(work.experiment.settings)
        self._playing = True

    @command
    def stamp(self, revision: int) -> None:
        self._revision, self._changed = revision, True

    @command
    def play(self) -> None:
        self._playing = True

    @urgent
    def pause(self) -> None:
        self._stand()

    @urgent
    def rest(self) -> None:
        """Stop playing, but still get to where the work stands."""
        self._playing = False

    @urgent
    def toggle(self) -> None:
        moving = self._playing or self._goal
        self._stand()
        self._playing = not moving

    @command
    def step(self) -> None:
        self._stand()
        if activity := self._movable():
            with self._haltable(activity):
                activity.advance("step")

    @command
    def next_episode(self) -> None:
        asked = self._goal if isinstance(self._goal, NextEpisodes) else None
        self._stand()
        if activity := self._movable():
            self._goal = asked.and_another() if asked else NextEpisodes(activity)
            with self._haltable(activity):
                self._pursue(self._goal)  # so a short one is done before the next command

    @command
    def act(self, action: int) -> None:
        self._stand()
        learning = self._learner()
        if not learning or not self._movable() or action not in learning.run.actions:
            return
        if learning.events_so_far >= limits.MOST_ACTIONS:
            self._remark = FULL
            return
        self._branch(learning)
        with self._haltable(learning):
            learning.act(action)

    @urgent
    def seek(self, step: int) -> None:
        self._playing, self._goal, self._wanted_step = False, None, step

    @urgent
    def seek_episode(self, episodes: int) -> None:
        self._stand()
        if activity := self._windable():
            self._wanted_step = activity.steps_after(episodes)

    @urgent
    def step_back(self) -> None:
        self._stand()
        if activity := self._windable():
            self._wanted_step = activity.a_step_back()

    @command
    def fail(self, message: str) -> None:
        self._stop(message)

    @command
    def set_display(self, display: Display) -> None:
        self._display, self._changed = display, True
        self._pacer.hurry()

    @command
    def forget_branches(self) -> None:
        self._stage.forget_branches(self._display.keep_runs)

    # The page's commands, which leave the work as it is

    @command
    def look(self, **focus: Any) -> None:
        self._stage.look(**focus)
        self._changed = True

    @command
    def clear_earlier(self) -> None:
        self._stage.clear_earlier()
        self._changed = True

    @command
    def acknowledge(self, sequence: int) -> None:
        self._pacer.acknowledge(sequence)

    @command
    def inspect(self, look: Callable[[Activity], None]) -> None:
        """Call `look` with the activity while it stands still."""
        self._wind()
        if self._activity:
            look(self._activity)

    def is_watched(self) -> bool:
        """For other threads, whose work should wait while the tab is hidden or gone."""
        self._hear_news()  # a frame goes out, which the browser answers if it is there
        return self._pacer.watched

    @replacing
    def close(self) -> None:
        self._open = False

    @command
    def _hear_news(self) -> None:
        if self._news_due is None:
            self._news_due = max(time.monotonic(), self._published_at + NEWS_SECONDS)

    # Carrying them out

    def _learner(self) -> Learning | None:
        self._wind()
        return self._activity if isinstance(self._activity, Learning) else None

    def _windable(self) -> Episodes | None:
        self._wind()
        return self._activity if isinstance(self._activity, Episodes) else None

    def _movable(self) -> Activity | None:
        self._wind()
        activity = self._activity
        return activity if activity and not activity.finished and not self._failure else None

    def _wind(self) -> None:
        step, self._wanted_step = self._wanted_step, None
        if step is not None and isinstance(self._activity, Episodes):
            self._failure, self._changed = "", True
            self._activity.seek(step)

    def _haltable(self, activity: Activity) -> contextlib.AbstractContextManager[None]:
        return stoppable(self.commands.halt) if activity.resumable else contextlib.nullcontext()

    def _stand(self) -> None:
        goal, self._goal, self._playing = self._goal, None, False
        if goal:
            goal.abandon()

    def _pursue(self, goal: Goal) -> None:
        if goal.work(SLICE_SECONDS):
            self._goal, self._changed = None, True

    def _branch(self, learning: Learning) -> None:
        self._failure = ""
        if learning.run.episode < learning.run.furthest_episode:
            with unstoppable():  # or a second change would lose the curve
                self._stage.keep_curve(branch=True)

    def _begin(self, work: Work, remark: str = "", branch: bool = False) -> None:
        experiment, self._playing = work.experiment, work.playing
        if self._activity and (branch or work.display.keep_runs) and not self._failure:
            with unstoppable():
                self._stage.keep_curve(branch)
        self._end(unless=experiment)
        self._display, self._remark, self._failure = work.display, remark, ""

        notice = self._stage.notice(
            f"Starting {(experiment.planner or experiment.agent).title}…", "", 0
        )
        timer = threading.Timer(SLOW_START_SECONDS, self._publish, [notice, None])
        timer.start()
        try:
            activity = activities.start(experiment)
        finally:
            timer.cancel()
            timer.join()
        self._stage.begin(activity, self._hear_news, self.is_watched)
        self._activity, self._changed = activity, True
        if work.position or work.furthest:
            self._goal = Resuming(activity, work.position, work.furthest)
        self._pacer.hurry()

    def _end(self, unless: Experiment | None = None) -> None:
        """Let go of the run, and of its world's table unless that experiment needs it."""
        if self._activity:
            self._stage.end()
            if unless and self._activity.experiment.world is not unless.world:
                self._activity.experiment.world.release()
        self._activity = self._goal = self._wanted_step = None

    # The thread

    def _work(self) -> None:
        while self._open:
            began = time.thread_time()
            try:
                self._obey()
                if self._open:
                    self.commands.do(self._proceed)
            except (Exception, SystemExit) as error:
                if not is_users_fault(error):
                    logging.getLogger(__name__).exception("The run stopped")
                self._stop(describe_error(error))
            CROWD.note_work(time.thread_time() - began)
        self._end()  # the closed page may be kept for a long while

    def _stop(self, failure: str) -> None:
        """The steps before a failure stay on show, unless showing them fails too."""
        again, self._failure, self._goal = bool(self._failure), failure, None
        self._changed = True
        with contextlib.suppress(Exception, SystemExit), stoppable(self.commands.halt):
            if not again and self._activity and self._activity.recover():
                return
        self._end()
        status = "The run stopped. Restart tries again."
        self._publish(self._stage.notice(status, failure, self._pacer.send()), None)

    @property
    def _moving(self) -> bool:
        activity = self._activity
        if not activity or self._failure or not self._pacer.watched:
            return False
        return bool(self._goal) or (self._playing and not activity.finished)

    def _obey(self) -> None:
        """Carry out the waiting commands. With nothing else to do, wait for one."""
        wait = self._pacer.seconds_until_resend() if self._activity else None
        if self._activity and self._changed and self._pacer.has_room(urgent=True):
            wait = 0
        elif self.commands.empty() and self._moving:
            if self._display.pace == "fast" or self._goal:
                wait = max(self._resting_until - time.monotonic(), 0.0)
            elif self._pacer.has_room():
                wait = self._pacer.seconds_until_due()
        if self._news_due is not None and self._activity:
            until_news = max(self._news_due - time.monotonic(), 0.0)
            wait = until_news if wait is None else min(wait, until_news)
        self.commands.obey(wait)

    def _proceed(self) -> None:
        self._wind()
        pacer, pace, activity, due = self._pacer, self._display.pace, self._activity, False
        if not activity:
            return
        if self._moving:
            due = pacer.has_room() and pacer.seconds_until_due() == 0
            with self._haltable(activity):
                if self._goal or pace == "fast":
                    self._hurry(activity)
                elif due:
                    activity.advance(pace)
            self._changed |= activity.finished and not self._goal
        if due:
            pacer.schedule(max(self._display.interval / 1000, CROWD.interval))
        if self._news_due is not None and time.monotonic() >= self._news_due:
            self._news_due, self._changed = None, True
        if due or (self._changed and pacer.has_room(urgent=True)) or pacer.resend_due():
            self._show(activity)

    def _hurry(self, activity: Activity) -> None:
        if time.monotonic() < self._resting_until:
            return
        began = time.thread_time()
        if self._goal:
            self._pursue(self._goal)
        else:
            activity.hurry(SLICE_SECONDS)
        rest = CROWD.rest_after_hurrying(id(self), time.thread_time() - began)
        self._resting_until = time.monotonic() + rest

    def _show(self, activity: Activity) -> None:
        self._changed, self._news_due, self._published_at = False, None, time.monotonic()
        state, remark = "Playing" if self._playing or self._goal else "Paused", self._remark
        if self._failure:
            state, remark = "Stopped", f"The run stopped. {self._failure}"
        elif activity.finished and not self._goal:
            state = "Stopped" if activity.diverged else "Finished"
        frame = self._stage.frame(self._display, state, remark, self._pacer.send())
        resuming = self._goal if isinstance(self._goal, Resuming) else None
        place = resuming or activity  # the work stands where it is being taken
        progress = Progress(
            self._revision, activity.replayable, place.position, place.furthest, self._playing
        )
        self._publish(frame, progress)
