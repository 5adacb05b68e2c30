"""Makes the frames of one activity."""

import time
from collections.abc import Callable

from tdlab import limits
from tdlab.display import Display
from tdlab.frames.earlier_runs import Shelf
from tdlab.frames.exact_answer import ExactAnswer
from tdlab.frames.frame import Focus, Frame
from tdlab.frames.memo import Memo
from tdlab.frames.moment import Moment
from tdlab.frames.picture import Picture
from tdlab.frames.subjects import SUBJECTS, Surroundings
from tdlab.playback.activities import Activity

CHART_SECONDS = 0.4  # the plots cost the browser more than the grid, so they are drawn less often


class Presenter:
    """`ready` is called, from any thread, when there is more of the exact answer to show."""

    def __init__(
        self,
        activity: Activity,
        shelf: Shelf,
        ready: Callable[[], None],
        watched: Callable[[], bool],
    ) -> None:
        self.remark = ""  # about how this activity came to start
        self._activity = activity
        self._subject = SUBJECTS[type(activity)](activity, Surroundings(shelf, ready, watched))
        self._exact, self._picture = ExactAnswer(ready), Picture(self._subject.titles())
        self._identity = object()  # for the page to keep, which must not keep the run
        self._memo, self._charts_due = Memo(), 0.0

    def shelve(self, branch: bool) -> None:
        """Keep the run's curve, as far as it ever got."""
        self._subject.shelve(branch)

    def close(self) -> None:
        self._exact.close()
        self._subject.close()

    def frame(self, display: Display, state: str, focus: Focus, chart_seconds: float) -> Frame:
        activity, subject = self._activity, self._subject
        lanes, optimal = activity.lanes(), subject.always_optimal or display.truth == "optimal"
        solver = self._exact.solver(lanes[0], activity.experiment.agent, optimal)
        moment = Moment(lanes, display, focus, solver, moving=state == "Playing")
        picture = {
            "state": state,
            "status": f"{state} · {subject.progress()}",
            "notes": self._notes(moment),
            "idle": self._idle_buttons(),
        }
        frame = Frame(picture)
        if display.policy_maps and state == "Finished":
            frame.closing = self._identity, activity.count
        if not moment.moving or time.monotonic() >= self._charts_due:
            subject.add_charts(frame, moment)
            if frame.charts or frame.cell_chart:
                self._charts_due = time.monotonic() + chart_seconds
        self._picture.add_to(frame, moment)
        subject.add_hands_on(frame, moment)
        return frame

    def _notes(self, moment: Moment) -> list[str]:
        world, answer = self._activity.experiment.world, moment.solver.answer
        if self._memo.changed("world", world):
            self._world_notes = world.notes()
        problems = answer.problems if answer else []
        notes = [self.remark, *self._world_notes, *problems, *self._subject.notes(problems)]
        return list(filter(None, notes))

    def _idle_buttons(self) -> list[str]:
        """Those that would do nothing, by their classes in assets/js/toolbar.js."""
        activity = self._activity
        if self._memo.changed("length", activity.experiment):
            self._can_be_longer = limits.extended(activity.experiment) is not None
        works = {
            "back": self._subject.can_go_back(),
            "extend": self._can_be_longer and not activity.diverged,
        }
        return [name for name, useful in works.items() if not useful]
