"""The Study tab: many seeds of whatever the sidebar describes."""

import contextlib
import html
import logging
import threading
import time
from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param
from bokeh.models import ColumnDataSource
from panel.custom import JSComponent

from tdcore import Document, Experiment, Study, StudyResult
from tdcore.experiments.agent_files import describe_error
from tdcore.studies import conduct
from tdcore.studies.failures import explain
from tdlab import asset_files, limits, materials
from tdlab.page.layout import region
from tdlab.page.tabs.study_form import StudyForm
from tdlab.page.widgets.fields import Field, button, menu, remark
from tdlab.playback.crowding import CROWD
from tdlab.playback.study_pool import POOL
from tdlab.plots import csv_files, study_table

READABLE_RUNS = 100  # shared evenly among the settings; with fewer, a picture is mostly noise
PATIENCE = 1.0  # seconds that a picture waits to become readable
SLOWEST_PICTURES = 5.0
YOURS = "What the sidebar describes"
HELP = "The sidebar sets the world and the agents; add rivals under Race to compare several."
CLICK = "Click a mark or a row of the table to watch one of that setting's runs."
LEAVE_OUT = "Leave out the run's changes"
CHANGED = (
    "the run has mid-run changes or actions taken by hand, which a study cannot repeat. "
    f"Switch on “{LEAVE_OUT}” to study the sidebar's settings from the first step"
)


def _readable(result: StudyResult) -> bool:
    fewest = min(sum(each.done for each in strands) for strands in result.strands)
    return fewest * len(result.strands) >= READABLE_RUNS


def _next_picture(result: StudyResult) -> float:
    return time.monotonic() + min(1 + result.seconds / 2, SLOWEST_PICTURES)


def _stopped_by(error: Exception) -> str:
    if (reason := explain(error)) is None:
        logging.getLogger(__name__).exception("The study stopped")
    return f"The study stopped: {(reason or describe_error(error)).rstrip('.')}."


class ChoiceTable(JSComponent):
    rows = param.List()
    chosen = param.List([0, 0])  # a count, so that a repeat is a change, and the row

    _esm, _importmap = asset_files.module("table.js")
    _stylesheets = [asset_files.text("table.css")]  # noqa: RUF012


class StudyView:
    def __init__(
        self,
        experiment: Callable[[], Experiment],
        played: Callable[[], Experiment],
        open_document: Callable[[Document], None],
        soon: Callable[..., None],
        download: Callable[[str, str], None],
        changed: Callable[[], None],
        watched: Callable[[], bool],
    ) -> None:
        """`experiment` is the sidebar's, and `played` the run's, with its changes and actions."""
        self._watched, self._played, self._changed = watched, played, changed
        self._left_out: Experiment | None = None
        self._experiment, self._open, self._soon = experiment, open_document, soon
        self._result: StudyResult | None = None
        self._first: StudyResult | None = None
        self._clicked: Experiment | None = None
        self._cancelled, self._title = threading.Event(), YOURS
        self._books = {title: each for title, each in materials.presets().items() if each.study}
        titles = {title: title for title in [YOURS, *self._books]}
        self._book = Field(
            lambda title: self._open(self._books[title]) if title in self._books else None,
            menu("Study", "The book's experiments, which you can then change.", titles, YOURS),
        )
        self._about, self._form = remark(HELP), StudyForm(changed)
        about = "The study, and its link, have the sidebar's settings from the first step."
        self._leave_out = Field(
            self._leave_changes_out,
            pmui.Switch(label=LEAVE_OUT, description=about, size="small", visible=False),
        )
        self._progress = pmui.LinearProgress(value=0, sizing_mode="stretch_width", margin=(6, 10))
        self._status = remark()
        self._status.css_classes = ["study-status"]

        def export() -> None:
            if result := self._result:
                download("study.csv", csv_files.study_csv(result, result.curves_frame()))
            else:
                self._say("There is nothing to download until a study has run.")

        buttons = [
            button("Run the study", self.start, variant="contained"),
            button("Cancel", self.cancel),
            button("Download CSV", export),
        ]
        self._figures, self._table = region("gallery"), ChoiceTable(margin=8)
        self._table.param.watch(lambda event: self._watch(event.new[1]), "chosen")
        controls = (self._book.view, self._about, self._form.view, self._leave_out.view)
        self.panel = region(
            "workspace",
            region("study-controls", *controls, pn.FlexBox(*buttons)),
            region("study-results", self._progress, self._status, self._figures, self._table),
        )
        threading.Thread(target=POOL.warm_up, daemon=True).start()

    def show(self, experiment: Experiment) -> None:
        self._form.offer(experiment)
        book = self._books.get(self._title)
        self._book.show(self._title if book and book.experiment == experiment else YOURS)
        self._offer_to_leave_out()

    def _offer_to_leave_out(self) -> None:
        self._leave_out.view.visible = bool(self._played().events)
        self._leave_out.show(self._left_out == self._played())

    def _leave_changes_out(self, on: bool) -> None:
        self._left_out = self._played() if on else None
        self._changed()

    def experiment_to_return_to(self) -> Experiment | None:
        """The whole study's, if the sidebar still shows the one setting that was clicked."""
        clicked, self._clicked = self._clicked, None
        if not self._result or clicked != self._experiment():
            return None
        return self._result.plan.experiment

    def open(self, study: Study, about: str) -> None:
        self._clicked = self._left_out = None
        self._clear()
        self._form.adopt(study)
        self.start(about)

    def plan(self) -> Study:
        played = self._played()
        whole = played.events and played != self._left_out
        return self._form.plan(played if whole else self._experiment())

    def _clear(self) -> None:
        self.cancel()
        self._cancelled, self._result = threading.Event(), None
        self._figures.objects, self._table.rows, self._progress.value = [], [], 0

    def _say(self, text: str) -> None:
        self._status.object = html.escape(text[:1].upper() + text[1:])

    def start(self, about: str = "") -> None:
        self._offer_to_leave_out()
        try:
            plan = self.plan()
            if plan.experiment.events:
                raise ValueError(CHANGED)
            plan.check_runnable()
            title = next((name for name, each in self._books.items() if each.study == plan), YOURS)
            plan = limits.fit_study(plan)
        except ValueError as error:
            self._say(f"{error}.")
            return
        self._clear()
        self._title = title
        self._book.show(title)
        self._about.object = html.escape(
            about or (self._books[title].about if title in self._books else HELP)
        )
        self._say("Starting… An agent's first use compiles it, which takes a few seconds.")
        threading.Thread(target=self._work, args=(plan, self._cancelled), daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _work(self, plan: Study, cancelled: threading.Event) -> None:
        def send(callback: Callable[..., None], *arguments: Any) -> None:
            if cancelled is self._cancelled:  # no newer study has begun
                self._soon(callback, *arguments)

        def show(result: StudyResult, running: bool, failure: str = "") -> None:
            if not running and not result.complete:  # at once, as drawing takes a while
                send(self._report, result, running, failure)
            if result.progress[0]:
                send(self._reveal, *self._draw(result))
            send(self._report, result, running, failure)

        result, drawn, failure = None, False, ""
        draw_at = report_at = time.monotonic() + PATIENCE
        try:
            with contextlib.closing(conduct(plan, POOL.workers(), cancelled)) as results:
                for result in results:
                    while not self._watched() and not cancelled.wait(0.5):
                        pass
                    if cancelled.is_set():
                        break
                    now = time.monotonic()
                    if not drawn and not result.progress[0]:
                        draw_at = report_at = now + PATIENCE
                    elif not drawn and (now >= draw_at or _readable(result)):
                        show(result.snapshot(), True)
                        drawn, draw_at = True, _next_picture(result)
                    elif now >= draw_at:
                        with CROWD.turn_to_redraw() as ours:
                            if ours:
                                show(result.snapshot(), True)
                                draw_at = _next_picture(result)
                    if now >= report_at:
                        send(self._report, result.snapshot(), True)
                        report_at = now + 1
        except Exception as error:
            failure = _stopped_by(error)
        try:
            if result and cancelled is self._cancelled:
                show(result, False, failure)
            else:
                send(self._say, failure)
        except Exception as error:
            send(self._say, failure or _stopped_by(error))

    def _draw(self, result: StudyResult) -> tuple[list[Any], list[list[str]]]:
        """The plots and the table's rows, on the study's thread, as HoloViews is slow."""
        from tdlab import study_plots
        from tdlab.plots import rendering

        figures = rendering.render(lambda: study_plots.plots(result))
        for figure in figures:
            for source in figure.select({"type": ColumnDataSource}):
                if "cell" in source.data:
                    self._make_clickable(source)
        frame = study_table.table_frame(result).astype(str)
        return figures, [list(frame.columns), *frame.to_numpy().tolist()]

    def _make_clickable(self, source: Any) -> None:
        def watch(attr: str, old: Any, rows: list[int]) -> None:
            if rows:
                source.selected.indices = []
                self._watch(int(source.data["cell"][rows[0]]))

        source.selected.on_change("indices", watch)

    def _watch(self, cell: int) -> None:
        if self._result and 0 <= cell < len(self._result.plan.cells):
            self._clicked = self._result.plan.cells[cell].experiment
            self._open(Document(self._clicked))

    def _reveal(self, figures: list[Any], rows: list[list[str]]) -> None:
        self._table.rows = rows
        self._figures.objects = [pn.pane.Bokeh(figure, margin=4) for figure in figures]

    def _report(self, result: StudyResult, running: bool, failure: str = "") -> None:
        self._result, (done, planned) = result, result.progress
        if self._first is None or self._first.plan is not result.plan or self._first.seconds < 2:
            self._first = result
        self._progress.value = round(100 * done / planned)
        sentences = (
            failure,
            study_table.progress(result, running, self._first),
            CLICK if done else "",
        )
        self._say(" ".join(filter(None, sentences)))
