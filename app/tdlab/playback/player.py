"""Plays one tab's run on its own thread, at the pace that the browser can paint.

Only that thread touches the run. Other threads queue commands, and frames go out through
`publish`. The compiled loop releases the interpreter lock, so learning never holds up the server.
"""

import contextlib
import functools
import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tdcore.backend.stopping import stoppable, unstoppable
from tdcore.experiments.agent_files import describe_error, is_users_fault
from tdcore.experiments.experiment import Experiment
from tdcore.runs.events import Action, Change, Event
from tdlab import limits
from tdlab.display import Display
from tdlab.frames.earlier_runs import Shelf
from tdlab.frames.presenter import CHART_SECONDS, Focus, Frame, Presenter
from tdlab.playback import activities
from tdlab.playback.activities import Activity, Episodes, Learning, Reached
from tdlab.playback.command_queue import CommandQueue, command, replacing, urgent
from tdlab.playback.crowding import CROWD
from tdlab.playback.pacing import Pacer

SLICE_SECONDS = 0.008  # how long a command may wait for learning
SLOW_START_SECONDS = 0.4
FRAMES_TO_A_CHART = 20  # on a crowded server


class Player:
    _experiment: Experiment
    _activity: Activity
    _presenter: Presenter | None = None

    def __init__(self, display: Display, publish: Callable[[Frame], None]) -> None:
        self._display, self._publish = display, publish
        self.commands = CommandQueue()
        self._pacer, self._shelf = Pacer(), Shelf()
        self._open, self._playing = True, True
        self._changed = False  # a command has made the picture out of date
        self._news_due: float | None = None  # when to show what the examiners have found
        self._published_at = self._resting_until = 0.0
        self._failure = "Nothing has been loaded."
        self._focus, self._loads = Focus(), 0
        self._wanted_step: int | None = None  # of the timeline, which sends many as it is dragged
        self._heading_for: int | None = None  # a position from a link or a file
        self._episodes_asked = 0  # presses of Next episode that are still to be carried out
        self._reached: Reached | None = None  # for the first of them
        self.thread = threading.Thread(target=self._work, name="tdlab player", daemon=True)

    @replacing
    def load(
        self, experiment: Experiment, position: int | None = None, playing: bool = True
    ) -> None:
        """Start this experiment, and hurry to a position in it if one is given."""
        self._loads += 1
        self._playing = playing
        self._begin(experiment)
        self._heading_for = position or None

    @urgent
    def adjust(self, experiment: Experiment) -> None:
        """Take up a changed setting, without a fresh start if that is possible and wanted."""
        self._loads += 1
        learning, reason, self._changed = self._learner, "", True
        if not self._failure and self._activity.lengthen(experiment):
            self._playing = True
            return
        if learning and (self._display.keep_learning or learning.rewound):
            reason = learning.why_not_change(experiment)
            if not reason:
                change = Change(learning.run.step_count, experiment.world, experiment.agents[0])
                if self._has_room_for(learning, change):
                    self._branch(learning)
                    learning.change(experiment)
                return
        self._playing = True
        self._begin(experiment, branch=bool(learning and learning.rewound))
        if self._presenter and reason:
            self._presenter.remark = f"The run started again, as {reason}."

    @replacing
    def restart(self) -> None:
        """Back to the first step. A paused run stays paused, ready to be stepped through."""
        self._begin(self._activity.experiment if self._presenter else self._experiment)

    @command
    def fail(self, message: str) -> None:
        self._stop(message)

    @urgent
    def seek(self, step: int) -> None:
        self._stand()
        self._wanted_step = step

    @urgent
    def seek_episode(self, episodes: int) -> None:
        if learning := self._learner:
            self._stand()
            learning.seek_episode(episodes)

    @urgent
    def step_back(self) -> None:
        if learning := self._learner:
            self._stand()
            learning.seek(learning.run.step_count - 1)

    @command
    def act(self, action: int) -> None:
        learning = self._learner
        if learning and not learning.finished and action < learning.run.action_count:
            self._stand()
            if self._has_room_for(learning, Action(learning.run.step_count, action)):
                self._branch(learning)
                with self._haltable():
                    learning.act(action)

    @command
    def play(self) -> None:
        self._playing = self._changed = True

    @urgent
    def pause(self) -> None:
        self._stand()
        self._heading_for = None

    @urgent
    def toggle(self) -> None:
        moving = self._playing or self._episodes_asked
        self._stand()
        self._playing = not moving

    @command
    def step(self) -> None:
        self._stand()
        if not self._failure:
            with self._haltable():
                self._activity.advance("step")

    @command
    def next_episode(self) -> None:
        self._playing, self._changed = False, True
        if not self._failure:
            self._episodes_asked += 1
            with self._haltable():
                self._work_on_episode()  # so that a short one is done before the next command

    @command
    def set_display(self, display: Display) -> None:
        self._display, self._changed = display, True
        self._pacer.hurry()

    @command
    def look(self, **focus: Any) -> None:
        self._focus, self._changed = replace(self._focus, **focus), True

    @command
    def clear_earlier(self) -> None:
        self._shelf.clear()
        self._changed = True

    @command
    def acknowledge(self, sequence: int) -> None:
        self._pacer.acknowledge(sequence)

    @command
    def inspect(self, look: Callable[[Activity], None]) -> None:
        """Call `look` with the activity while it stands still."""
        if self._presenter:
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
            self._news_due = max(time.monotonic(), self._published_at + CHART_SECONDS / 2)

    @property
    def _learner(self) -> Learning | None:
        sound = not self._failure and isinstance(self._activity, Learning)
        return self._activity if sound else None  # type: ignore[return-value]

    @property
    def _has_goal(self) -> bool:
        return bool(self._heading_for or self._episodes_asked)

    def _haltable(self) -> contextlib.AbstractContextManager[None]:
        """A run can be left anywhere and go on later, but a planner's sweeps could not."""
        resumable = isinstance(self._activity, Episodes)
        return stoppable(self.commands.halt) if resumable else contextlib.nullcontext()

    def _has_room_for(self, learning: Learning, event: Event) -> bool:
        past = tuple(each for each in learning.run.events if each.step <= event.step)
        try:
            limits.check_room(replace(learning.replayable, events=past), event)
        except ValueError as error:
            assert self._presenter
            self._presenter.remark = f"Nothing was changed, as {error}. Restart makes room."
            return False
        return True

    def _stand(self) -> None:
        self._playing, self._changed = False, True
        self._episodes_asked, self._reached = 0, None

    def _work_on_episode(self) -> None:
        activity = self._activity
        reached = self._reached = self._reached or activity.next_goal()
        activity.toward(reached, SLICE_SECONDS)
        if reached():
            self._episodes_asked = 0 if activity.finished else self._episodes_asked - 1
            self._reached, self._changed = None, True

    def _branch(self, learning: Learning) -> None:
        self._heading_for = None
        if self._presenter and learning.run.episode < learning.run.furthest_episode:
            self._presenter.shelve(branch=True)

    def _begin(self, experiment: Experiment, branch: bool = False) -> None:
        if not branch and not self._display.keep_runs:
            self._shelf.drop_branches()
        if self._presenter:
            if (branch or self._display.keep_runs) and not self._failure:
                with unstoppable():  # or a second change would lose the curve
                    self._presenter.shelve(branch)
            self._presenter.close()
            if self._activity.experiment.world is not experiment.world:
                self._activity.experiment.world.release()
        self._experiment, self._presenter = experiment, None
        self._failure = "It has not started."
        self._wanted_step = self._heading_for = self._reached = None
        self._episodes_asked = 0

        status = f"Starting {experiment.agent.title}… Its first use compiles it, in a few seconds."
        notice = threading.Timer(SLOW_START_SECONDS, self._publish, [Frame({"status": status})])
        notice.start()
        try:
            self._activity = activities.start(experiment)
        finally:
            notice.cancel()
            notice.join()
        self._presenter = Presenter(self._activity, self._shelf, self._hear_news, self.is_watched)
        self._failure, self._changed = "", True
        self._pacer.hurry()

    def _work(self) -> None:
        while self._open:
            began = time.thread_time()
            try:
                self._obey()
                if self._open and self._presenter and not self._failure:
                    self.commands.do(functools.partial(self._proceed, self._presenter))
            except (Exception, SystemExit) as error:
                if not is_users_fault(error):
                    logging.getLogger(__name__).exception("The run stopped")
                self._stop(describe_error(error))
            CROWD.note_work(time.thread_time() - began)
        if self._presenter:
            self._presenter.close()
        self._presenter = None
        vars(self).pop("_activity", None)  # the closed page may be kept for a long while

    def _stop(self, failure: str) -> None:
        self._failure = failure
        picture = {"status": "The run stopped. Restart tries again.", "notes": [failure]}
        self._publish(Frame(picture | {"sequence": self._pacer.send()}))

    @property
    def _learning(self) -> bool:
        under_way = not self._failure and not self._activity.finished
        return under_way and (self._playing or self._has_goal) and self._pacer.watched

    def _obey(self) -> None:
        """Carry out the waiting commands. With nothing else to do, wait for one."""
        wait = None if self._failure else self._pacer.seconds_until_resend()
        if self.commands.empty() and self._learning:
            if self._display.pace == "fast" or self._has_goal:
                wait = max(self._resting_until - time.monotonic(), 0.0)
            elif self._pacer.has_room():
                wait = self._pacer.seconds_until_due()
        if self._news_due is not None and not self._failure:
            until_news = max(self._news_due - time.monotonic(), 0.0)
            wait = until_news if wait is None else min(wait, until_news)
        self.commands.obey(wait)

    def _proceed(self, presenter: Presenter) -> None:
        pacer, pace, activity = self._pacer, self._display.pace, self._activity
        due, learning = False, self._learner
        if learning and self._wanted_step is not None:
            learning.seek(self._wanted_step)
            self._wanted_step, self._heading_for, self._changed = None, None, True
        if self._learning:
            due = pacer.has_room() and pacer.seconds_until_due() == 0
            with self._haltable():
                if self._has_goal or pace == "fast":
                    self._hurry(activity)
                elif due:
                    activity.advance(pace)
            self._changed |= activity.finished
        if due:
            pacer.schedule(max(self._display.interval / 1000, CROWD.interval))
        if self._news_due is not None and time.monotonic() >= self._news_due:
            self._news_due, self._changed = None, True
        if due or (self._changed and pacer.has_room(urgent=True)) or pacer.resend_due():
            self._changed, self._news_due, self._published_at = False, None, time.monotonic()
            state = "Playing" if self._playing or self._has_goal else "Paused"
            if activity.finished:
                state = "Stopped" if activity.diverged else "Finished"
            chart_seconds = max(CHART_SECONDS, FRAMES_TO_A_CHART * CROWD.interval)
            frame = presenter.frame(self._display, state, self._focus, chart_seconds)
            frame.picture["sequence"], frame.loads = pacer.send(), self._loads
            frame.picture["hurrying"] = bool(self._heading_for)
            self._publish(frame)

    def _hurry(self, activity: Activity) -> None:
        if time.monotonic() < self._resting_until:
            return
        began = time.thread_time()
        if self._episodes_asked:
            self._work_on_episode()
        elif self._heading_for:
            activity.head_for(self._heading_for, SLICE_SECONDS)
            if activity.finished or activity.position >= self._heading_for:
                self._heading_for, self._changed = None, True
        else:
            activity.hurry(SLICE_SECONDS)
        rest = CROWD.rest_after_hurrying(id(self), time.thread_time() - began)
        self._resting_until = time.monotonic() + rest
