"""The one owner of a tab's work. Users' actions are its commands, and all else reads it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tdcore import Action, Change, Document, Experiment
from tdcore.agents import PredictionAgent
from tdcore.planning import Planner
from tdcore.settings import Settings
from tdcore.worlds import World
from tdlab import limits, materials
from tdlab.display import Display
from tdlab.playback import adjusting, edited_files
from tdlab.playback.drafts import Drafts, is_users_own
from tdlab.playback.history import History
from tdlab.playback.player import Player, Progress, Stage
from tdlab.playback.work import INSPECT_TAB, SHARE_TAB, STUDY_TAB, StudyChoices, Work

RACE_STARTED_AGAIN = "It started again, as a race cannot be changed on the way. Undo goes back."
CHANGES_DROPPED = "The run started again, without its changes and actions. Undo brings them back."


class Session:
    """Only one thread may use it, and `post` has a call made on that thread.

    A command changes the work at once, and gives the player a new revision. The player reports
    exactly where the run has got to, and a report on an older revision is dropped. A command that
    is refused raises ValueError, and changes nothing.
    """

    def __init__(
        self,
        stage: Stage,
        post: Callable[..., None],
        show_work: Callable[[Work], None],
        show_frame: Callable[[Any], None],
    ) -> None:
        """`show_work` hears of every change, but for the run's moving on."""
        self._post, self._show_work, self._show_frame = post, show_work, show_frame
        self.history, self.drafts = History(Work(materials.first_experiment())), Drafts()
        self.revision = self.reported = 0
        self.player = Player(stage, lambda *news: post(self._hear, *news))
        self._order(self.player.load, self.work)

    @property
    def work(self) -> Work:
        return self.history.present

    def _order(self, command: Callable[..., None], *arguments: Any) -> None:
        self.revision += 1
        command(*arguments)
        self.player.stamp(self.revision)

    def _amend(self, **changes: Any) -> None:
        """A change that is not worth undoing."""
        self.history.amend(replace(self.work, **changes))
        self._show_work(self.work)

    def _add(self, work: Work) -> None:
        """A change that can be undone."""
        self.drafts.note_leaving(self.work)
        self.history.add(work)

    def _load(self, old: Work, remark: str = "", branch: bool = False) -> None:
        if not branch and type(old.experiment.world) is not type(self.work.experiment.world):
            self.player.forget_branches()  # whose rewards have another scale
        self._order(self.player.load, self.work, remark, branch)
        self._show_work(self.work)

    def _hear(self, frame: Any, progress: Progress | None) -> None:
        if progress and progress.revision == self.revision:
            self.reported = progress.revision
            self._follow(progress)
        self._show_frame(frame)

    def _follow(self, progress: Progress) -> None:
        old = self.work
        new = replace(
            old,
            experiment=progress.experiment,
            position=progress.position,
            furthest=progress.furthest,
            playing=progress.playing,
        )
        if new.experiment is old.experiment:
            self.history.amend(new)
            if new.current != old.current:  # it has passed a change
                self._show_work(new)
            return
        if _begins_to_drive(old, new):
            self._add(_edited(new))
        else:
            self.history.amend(new)
        self._show_work(self.work)

    # Replacing the work

    def open(self, document: Document) -> None:
        """A preset, a lesson's experiment or a file."""
        old, new = self.work, Work.of(document)
        new = replace(new, display=self.drafts.display_for(document), lesson=old.lesson)
        if not document.study:
            study = old.study and replace(old.study.unframed(), leave_out_changes=False)
            new = _shown_in(replace(new, study=study and study.suited_to(new.current)), old.tab)
        self.take_up(new)

    def take_up(self, work: Work, forget_present: bool = False) -> None:
        """Whole work, as from an address. It has been checked against the limits."""
        old = self.work
        if forget_present:
            self.history = History(work)
        else:
            self._add(replace(work, presenting=old.presenting))
        if is_users_own(work):
            self.drafts.note_world(work.current.world)
        self.player.forget_branches()
        self._load(old)

    def return_to(self, key: str | None) -> None:
        """To an entry of the history, if there is one."""
        if key is not None and key != self.history.key:
            old, self.history.key = self.work, key
            self.history.amend(replace(self.work, presenting=old.presenting))
            self._load(old)

    def undo(self) -> None:
        self.return_to(self.history.beside(-1))

    def redo(self) -> None:
        self.return_to(self.history.beside(1))

    # Changing the experiment

    def adjust(self, experiment: Experiment, **also: Any) -> None:
        """Take up new settings, without a fresh start if that is possible and wanted."""
        work, old = self.work, self.work.current
        if experiment == old:
            return
        adjusting.check(experiment)
        if work.tab != STUDY_TAB and adjusting.is_only_longer(old, experiment):
            longer = replace(work.experiment, settings=experiment.settings)
            self._add(_edited(replace(work, experiment=longer, playing=True, **also)))
            self._order(self.player.lengthen, self.work)
            self._show_work(self.work)
        elif not self._goes_on:
            self._start(experiment, **also)
        elif reason := adjusting.why_not_midway(old, experiment):
            self._start(experiment, reason, **also)
        else:
            self._change_midway(experiment)
        if experiment.world is not old.world:
            self.drafts.note_world(experiment.world)

    @property
    def _goes_on(self) -> bool:
        """Whether the user expects a change to apply to the run as it stands."""
        work = self.work
        wanted = work.display.keep_learning or work.at_a_fork
        return wanted and work.tab != STUDY_TAB and adjusting.is_one_learner(work.experiment)

    def _change_midway(self, experiment: Experiment) -> None:
        work = self.work
        changed = work.experiment.with_event(
            Change(work.step, experiment.world, *experiment.agents)
        )
        limits.check_room(changed)
        self._add(_edited(replace(work, experiment=changed, furthest=0)))
        self._order(self.player.change, self.work)
        self._show_work(self.work)

    def _start(self, experiment: Experiment, reason: str = "", **also: Any) -> None:
        old = self.work
        remark = CHANGES_DROPPED if old.experiment.events else ""
        if reason and self._goes_on:
            remark = f"The run started again, as {reason}. Undo goes back."
        elif old.experiment.rivals and old.furthest:
            remark = RACE_STARTED_AGAIN
        new = replace(old, experiment=experiment, position=0, furthest=0, **also)
        self._add(_edited(replace(new, playing=old.tab != STUDY_TAB)))
        self._load(old, remark, branch=old.at_a_fork)

    def choose_world(self, kind: type[World]) -> None:
        adjusting.check(experiment := self.drafts.in_world(self.work.current, kind))
        display = self.work.display
        if not experiment.world.outline.shape:
            display = _showing_values(display)
        reason = "a run cannot move to another kind of world"
        self._start(experiment, reason, display=display, row_of=None)

    def choose_agent(self, kind: type[Settings]) -> None:
        work, display = self.work, self.work.display
        agents = work.current.agents
        agents[work.racer] = self.drafts.agent_after(agents[work.racer], kind, work.current.world)
        if issubclass(kind, Planner | PredictionAgent):
            display = _showing_values(display)
        self.adjust(adjusting.with_agents(work.current, agents), display=display, row_of=None)

    def set_agents(self, agents: list[Any], racer: int) -> None:
        self.adjust(adjusting.with_agents(self.work.current, agents), racer=racer)

    def extend(self) -> None:
        if longer := limits.extended(self.work.current):
            self.adjust(longer)

    def restart(self) -> None:
        """From the first step, with the settings that hold now and any edits to agents' files."""
        if edited_files.all_loaded():
            self._restart()
        else:
            edited_files.load_again(lambda: self._post(self._restart), self.player.fail)

    def _restart(self) -> None:
        old = self.work
        experiment, remark = edited_files.brought_up_to_date(old.current)
        new = replace(old, experiment=experiment, position=0, furthest=0)
        if experiment == old.experiment:
            self.history.amend(new)
        else:
            self._add(_edited(new))
        self.player.forget_branches()
        self._load(old, remark)

    # Moving the run

    def _move(self, command: Callable[..., None], *arguments: Any, **foreseen: Any) -> None:
        self._order(command, *arguments)
        self._amend(**{"playing": False} | foreseen)

    def play(self) -> None:
        self._move(self.player.play, playing=True)

    def pause(self) -> None:
        self._move(self.player.pause)

    def toggle(self) -> None:
        self._move(self.player.toggle, playing=not self.work.playing)

    def step(self) -> None:
        self._move(self.player.step)

    def next_episode(self) -> None:
        self._move(self.player.next_episode)

    def act(self, action: int) -> None:
        if adjusting.is_one_learner(self.work.experiment):
            self._move(self.player.act, action)

    def seek(self, step: int) -> None:
        self._wind(step, self.player.seek, step)

    def step_back(self) -> None:
        self._wind(self.work.step - 1, self.player.step_back)

    def seek_episode(self, episodes: int) -> None:
        self._wind(self.work.step, self.player.seek_episode, episodes)

    def _wind(self, step: int, command: Callable[..., None], *arguments: Any) -> None:
        experiment = self.work.experiment
        if experiment.planner:
            return
        if experiment.rivals and not experiment.same_experience:
            self._move(command, *arguments)  # only the player knows where the rivals will stand
        else:
            furthest = max(self.work.furthest, self.work.step)
            step = min(max(step, 0), furthest)
            furthest = furthest if furthest > step else 0
            self._move(command, *arguments, position=step, furthest=furthest)

    # Looking

    def set_display(self, display: Display) -> None:
        self.drafts.note_display(self.work.display, display)
        self.player.set_display(display)
        self._amend(display=display)

    def choose_racer(self, racer: int) -> None:
        self._amend(racer=racer)

    def present(self, on: bool) -> None:
        self._amend(presenting=on)

    def open_lesson(self, title: str) -> None:
        self._amend(lesson=title)

    def open_tab(self, tab: str) -> None:
        work = self.work
        if tab == STUDY_TAB and work.row_of:
            whole = replace(Work.of(work.row_of), display=work.display, lesson=work.lesson)
            self.take_up(replace(whole, study=work.study))
            return
        too_fast = work.display.pace != "step"
        if work.playing and (tab == STUDY_TAB or (tab == INSPECT_TAB and too_fast)):
            self._order(self.player.rest)
            work = replace(work, playing=False)
        self.history.amend(_shown_in(work, tab))
        self._show_work(self.work)

    # Studying

    def set_study(self, choices: StudyChoices) -> None:
        self._add(replace(self.work, study=choices, title="", about=""))
        self._show_work(self.work)

    def conduct(self) -> None:
        """Ask for the results of the study as it is now described."""
        self._amend(study=replace(self.work.study or StudyChoices(), conducted=self.work.plan()))

    def watch(self, row: Experiment) -> None:
        """One of the study's runs. The whole study returns with its tab."""
        old = self.work
        assert old.study is not None
        whole = replace(old.run_document(), study=old.study.conducted)
        watched = Work(row, display=old.display, lesson=old.lesson, study=old.study, row_of=whole)
        self.take_up(watched)


def _showing_values(display: Display) -> Display:
    """For where rewards would leave little to watch."""
    return display.replace(layer="learned") if display.layer == "reward" else display


def _shown_in(work: Work, tab: str) -> Work:
    if tab == STUDY_TAB:
        study = work.study or StudyChoices()
        return replace(work, tab=tab, studying=True, playing=False, study=study)
    # Share shares whichever was looked at last.
    return replace(work, tab=tab, studying=work.studying and tab == SHARE_TAB)


def _edited(work: Work) -> Work:
    """What came with the experiment may not suit it once it has been changed."""
    study = work.study
    if study and not work.row_of:
        study = study.unframed().suited_to(work.current)
    racer = min(work.racer, len(work.experiment.rivals))
    return replace(work, title="", about="", study=study, racer=racer)


def _begins_to_drive(old: Work, new: Work) -> bool:
    """Only the player knows if an action can be taken. Those in a row are undone together."""
    before, after = (each.experiment.events[-1:] for each in (old, new))
    driven = any(isinstance(each, Action) for each in after) and after != before
    was_driving = any(isinstance(each, Action) and each.step + 1 == old.step for each in before)
    return driven and not (was_driving and new.step > old.step)
