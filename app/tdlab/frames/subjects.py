"""What differs between the frames of a learner, a race and a planner."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from tdcore import Change, Run
from tdcore.explaining import diagnosis
from tdcore.naming import agent_names
from tdlab.frames import captions, charts
from tdlab.frames.charts import Scores
from tdlab.frames.earlier_runs import Shelf
from tdlab.frames.frame import Frame
from tdlab.frames.inspector import BackupInspector, Inspector
from tdlab.frames.learning_charts import LearningCharts
from tdlab.frames.memo import Memo
from tdlab.frames.moment import Moment
from tdlab.playback.activities import Activity, Learning, Planning, Racing, RacingApart
from tdlab.plots.words import uncompiled_notes

Kind = TypeVar("Kind", bound=Activity)


class Surroundings(NamedTuple):
    shelf: Shelf
    ready: Callable[[], None]
    watched: Callable[[], bool]


class Subject(ABC, Generic[Kind]):
    """An activity, as the presenter needs to know it."""

    always_optimal = False  # it is compared with the optimal policy, whatever the display says

    def __init__(self, activity: Kind, surroundings: Surroundings) -> None:
        self.activity, self._memo = activity, Memo()

    @abstractmethod
    def progress(self) -> str: ...

    @abstractmethod
    def add_charts(self, frame: Frame, moment: Moment) -> None: ...

    def titles(self) -> list[str]:
        return []

    def notes(self, about_world: list[str]) -> list[str]:
        return []

    def can_go_back(self) -> bool:
        return False

    @abstractmethod
    def add_hands_on(self, frame: Frame, moment: Moment) -> None:
        """Inspect, the selected cell and the timeline."""

    def shelve(self, branch: bool) -> None:
        return

    def close(self) -> None:
        return

    def _chart_inputs(self, moment: Moment) -> tuple[Any, ...]:
        activity, answer = self.activity, moment.solver.answer
        return moment.display, answer, activity.experiment, activity.count, activity.finished


def _notes_on(run: Run, about_world: list[str], who: str = "") -> list[str]:
    notes = [who + each for each in diagnosis.combine(about_world, run)[len(about_world) :]]
    return notes + uncompiled_notes(run.agent.title, run.why_uncompiled)


class LearningSubject(Subject[Learning]):
    def __init__(self, activity: Learning, surroundings: Surroundings) -> None:
        super().__init__(activity, surroundings)
        self._charts, self._inspector = LearningCharts(activity, *surroundings), Inspector(activity)
        self._change_steps: list[int] = []

    def progress(self) -> str:
        return captions.describe_run(self.activity.run)

    def add_charts(self, frame: Frame, moment: Moment) -> None:
        frame.charts = self._charts.curves(moment, *self._chart_inputs(moment))
        frame.cell_chart = self._charts.cell(moment)

    def notes(self, about_world: list[str]) -> list[str]:
        return _notes_on(self.activity.run, about_world)

    def can_go_back(self) -> bool:
        return self.activity.run.step_count > 0

    def add_hands_on(self, frame: Frame, moment: Moment) -> None:
        run = self.activity.run
        if self._memo.changed("changes", self.activity.branches):
            self._change_steps = [each.step for each in run.events if isinstance(each, Change)]
        reached = [step for step in self._change_steps if step <= run.furthest_step]
        frame.picture["timeline"] = [run.step_count, run.furthest_step, reached]
        frame.picture["selected"] = moment.focus.selected
        self._inspector.add_to(frame, moment)

    def shelve(self, branch: bool) -> None:
        self._charts.shelve(branch)

    def close(self) -> None:
        self._charts.close()


class RaceSubject(Subject[Racing]):
    always_optimal = True  # racers can be heading for different things

    def __init__(self, activity: Racing, surroundings: Surroundings) -> None:
        super().__init__(activity, surroundings)
        self._inspector = Inspector(activity, self.titles())

    def progress(self) -> str:
        return captions.describe_race(self.activity.runs, self.activity.experiment.same_experience)

    def add_charts(self, frame: Frame, moment: Moment) -> None:
        if self._memo.changed("scores", self.activity.windings):
            self._scores = [Scores(run) for run in self.activity.runs]
        if self._memo.changed("charts", *self._chart_inputs(moment), self._scores):
            frame.charts = charts.race_charts(
                self.activity, self._scores, moment.display, moment.solver
            )

    def can_go_back(self) -> bool:
        return any(run.step_count for run in self.activity.runs)

    def add_hands_on(self, frame: Frame, moment: Moment) -> None:
        first = self.activity.runs[0]
        frame.picture |= {"timeline": [first.step_count, first.furthest_step, []], "selected": -1}
        self._inspector.add_to(frame, moment)

    def titles(self) -> list[str]:
        return agent_names([run.agent for run in self.activity.runs])

    def notes(self, about_world: list[str]) -> list[str]:
        runs = self.activity.runs
        return [
            note for run in runs for note in _notes_on(run, about_world, f"{run.agent.title}: ")
        ]


class PlanningSubject(Subject[Planning]):
    def __init__(self, activity: Planning, surroundings: Surroundings) -> None:
        super().__init__(activity, surroundings)
        self._inspector = BackupInspector(activity)

    def notes(self, about_world: list[str]) -> list[str]:
        if not self.activity.experiment.rivals:
            return []
        return [f"{self.activity.planner.title} plays alone here. Study compares it with the rest."]

    def add_hands_on(self, frame: Frame, moment: Moment) -> None:
        frame.picture["selected"] = moment.focus.selected
        self._inspector.add_to(frame, moment)

    def progress(self) -> str:
        planning = self.activity
        return captions.describe_sweep(planning.planner, planning.sweep, planning.finished)

    def add_charts(self, frame: Frame, moment: Moment) -> None:
        if self._memo.changed("charts", *self._chart_inputs(moment)):
            frame.charts = charts.planning_charts(self.activity, moment.solver)


SUBJECTS: dict[type[Activity], type[Subject[Any]]] = {
    Learning: LearningSubject,
    Racing: RaceSubject,
    RacingApart: RaceSubject,
    Planning: PlanningSubject,
}
