"""Everything that a user has made or chosen in a tab, as one unchangeable value."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tdcore import Action, Document, Experiment, Study, StudySettings
from tdcore.backend.caching import cached_property
from tdcore.experiments.files import Position
from tdcore.experiments.study_plan import why_not_measured
from tdcore.experiments.sweeping import can_sweep
from tdcore.experiments.user_measures import measures
from tdlab import limits
from tdlab.display import Display

FIRST_TAB, INSPECT_TAB, STUDY_TAB, SHARE_TAB = "Curves", "Inspect", "Study", "Share"


def measures_of(experiment: Experiment) -> list[str]:
    """Those that a study of it can take."""
    return [n for n, each in measures().items() if not why_not_measured(experiment, n, each)]


@dataclass(frozen=True)
class StudyChoices:
    """What turns the experiment into a study."""

    settings: StudySettings = field(default_factory=lambda: StudySettings(runs=30))
    sweep: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    leave_out_changes: bool = False
    conducted: Study | None = None  # whose results were last asked for

    @classmethod
    def of(cls, document: Document) -> Self:
        study = document.study
        assert study is not None
        left_out = bool(document.experiment.events) and not study.experiment.events
        return cls(study.settings, study.sweep, left_out, study)

    def unframed(self) -> Self:
        """A figure's axes and bins have no controls, and would not suit other results."""
        settings = self.settings.replace(
            plot_from=None, plot_to=None, points=None, log_points=False
        )
        return replace(self, settings=settings)

    def suited_to(self, experiment: Experiment) -> Self:
        """Without a sweep or measure that this experiment lacks."""
        settings = self.settings
        if settings.measure not in (None, *measures_of(experiment)):
            settings = settings.replace(measure=None)
        sweep = {key: values for key, values in self.sweep.items() if can_sweep(experiment, key)}
        return replace(self, settings=settings, sweep=sweep)


@dataclass(frozen=True)
class Work:
    experiment: Experiment  # from its first step, with its events
    position: Position = 0
    furthest: int = 0  # the step from which a run was wound back; otherwise 0
    playing: bool = True
    display: Display = field(default_factory=Display)
    title: str = ""  # and `about`: of what was opened, until it is changed
    about: str = ""
    study: StudyChoices | None = None  # until Study is first opened
    studying: bool = False  # the study was looked at more lately than the run
    row_of: Document | None = None  # the study from which this run was picked to be watched
    tab: str = FIRST_TAB
    lesson: str = ""
    racer: int = 0  # whose settings the sidebar shows
    presenting: bool = False  # it outlasts whatever replaces the work, and is in no link

    @classmethod
    def of(cls, document: Document) -> Self:
        """A study opens under its tab, and a saved run paused."""
        study = StudyChoices.of(document) if document.study else None
        return cls(
            document.experiment,
            document.position or 0,
            playing=not (document.position or study),
            display=Display(**document.display),
            title=document.title,
            about=document.about,
            study=study,
            studying=bool(study),
            tab=STUDY_TAB if study else FIRST_TAB,
        )

    @property
    def step(self) -> int:
        """The position of the run, or of the first in a race."""
        return self.position if isinstance(self.position, int) else self.position[0]

    @cached_property
    def current(self) -> Experiment:
        """The settings that hold at the position."""
        return self.experiment.at(self.step)

    @property
    def at_a_fork(self) -> bool:
        """Whether it was wound back to here, or has not moved on since it was changed or driven."""
        if self.furthest > self.step:
            return not self.experiment.rivals  # a race cannot branch
        last = self.experiment.events[-1] if self.experiment.events else None
        return last is not None and last.step + isinstance(last, Action) >= self.step

    def plan(self) -> Study:
        """Raises ValueError if the choices make no study."""
        if self.row_of and self.row_of.study:
            return self.row_of.study
        choices = self.study or StudyChoices()
        experiment = self.current if choices.leave_out_changes else self.experiment
        return Study(experiment, choices.settings, choices.sweep)

    def run_document(self) -> Document:
        display = self.display.chosen()
        return Document(self.experiment, self.position, None, display, self.title, self.about)

    def document(self) -> Document:
        """What is shared: the run, with its study if that was looked at last and would open."""
        if self.studying:
            with contextlib.suppress(ValueError):
                limits.fit_study(plan := self.plan())
                return replace(self.run_document(), study=plan)
        return self.run_document()
