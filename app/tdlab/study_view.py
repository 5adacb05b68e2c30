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
from tdcore.own_agents import describe_error
from tdcore.studies import conduct
from tdlab import exports, limits, materials, resources, study_table
from tdlab.crowding import CROWD
from tdlab.fields import Field, button, menu, remark
from tdlab.shared_pool import POOL
from tdlab.study_form import StudyForm

READABLE_RUNS = 100  # shared evenly among the settings; with fewer, a picture is mostly noise
PATIENCE = 1.0  # seconds that a picture waits to become readable
SLOWEST_PICTURES = 5.0
YOURS = "What the sidebar describes"
HELP = "The sidebar sets the world and the agents; add rivals under Race to compare several."
CLICK = "Click a mark or a row of the table to watch one of that setting's runs."


def _readable(result: StudyResult) -> bool:
    fewest = min(sum(each.done for each in strands) for strands in result.strands)
    return fewest * len(result.strands) >= READABLE_RUNS


def _next_picture(result: StudyResult) -> float:
    return time.monotonic() + min(1 + result.seconds / 2, SLOWEST_PICTURES)


class ChoiceTable(JSComponent):
    rows = param.List()
    chosen = param.List([0, 0])  # a count, so that a repeat is a change, and the row

    _esm = "\n".join(resources.text(name) for name in ("dom.js", "table.js"))
    _stylesheets = [resources.text("table.css")]  # noqa: RUF012


class StudyView:
    def __init__(
        self,
        experiment: Callable[[], Experiment],
        open_document: Callable[[Document], None],
        soon: Callable[..., None],
        download: Callable[[str, str], None],
        changed: Callable[[], None],
        watched: Callable[[], bool],
    ) -> None:
        self._watched = watched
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
        self._progress = pmui.LinearProgress(value=0, sizing_mode="stretch_width", margin=(6, 10))
        self._status = remark()
        self._status.css_classes = ["study-status"]

        def export() -> None:
            if self._result:
                download("study.csv", exports.as_csv(self._result.curves_frame()))
            else:
                self._say("There is nothing to download until a study has run.")

        buttons = [
            button("Run the study", self.start, variant="contained"),
            button("Cancel", self.cancel),
            button("Download CSV", export),
        ]
        self._figures, self._table = resources.region("gallery"), ChoiceTable(margin=8)
        self._table.param.watch(lambda event: self._watch(event.new[1]), "chosen")
        controls = (self._book.view, self._about, self._form.view, pn.FlexBox(*buttons))
        self.panel = resources.region(
            "workspace",
            resources.region("study-controls", *controls),
            resources.region(
                "study-results", self._progress, self._status, self._figures, self._table
            ),
        )
        threading.Thread(target=POOL.warm_up, daemon=True).start()

    def show(self, experiment: Experiment) -> None:
        self._form.offer(experiment)
        book = self._books.get(self._title)
        self._book.show(self._title if book and book.experiment == experiment else YOURS)

    def experiment_to_return_to(self) -> Experiment | None:
        """The whole study's, if the sidebar still shows the one setting that was clicked."""
        clicked, self._clicked = self._clicked, None
        if not self._result or clicked != self._experiment():
            return None
        return self._result.plan.experiment

    def open(self, study: Study, about: str) -> None:
        self._clicked = None
        self._form.adopt(study)
        self.start(about)

    def plan(self) -> Study:
        return self._form.plan(self._experiment())

    def _say(self, text: str) -> None:
        self._status.object = html.escape(text[:1].upper() + text[1:])

    def start(self, about: str = "") -> None:
        try:
            plan = self.plan()
            title = next((name for name, each in self._books.items() if each.study == plan), YOURS)
            plan = limits.fit_study(plan)
        except ValueError as error:
            self._say(f"{error}.")
            return
        self.cancel()
        self._cancelled = threading.Event()
        self._title, self._result = title, None
        self._book.show(title)
        self._figures.objects, self._table.rows, self._progress.value = [], [], 0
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

        def show(result: StudyResult, running: bool) -> None:
            if result.progress[0]:
                send(self._reveal, *self._draw(result))
            send(self._report, result, running)

        result, drawn = None, False
        draw_at = report_at = time.monotonic() + PATIENCE
        try:
            with contextlib.closing(conduct(plan, POOL.workers())) as results:  # type: ignore[type-var]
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
            if result:
                show(result, False)
        except Exception as error:
            if not isinstance(error, ValueError):
                logging.getLogger(__name__).exception("The study stopped")
            send(
                self._say,
                f"The study stopped. {describe_error(error).removeprefix('ValueError: ')}",
            )

    def _draw(self, result: StudyResult) -> tuple[list[Any], list[list[str]]]:
        """The plots and the table's rows, on the study's thread, as HoloViews is slow."""
        from tdlab import rendering, study_plots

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

    def _report(self, result: StudyResult, running: bool) -> None:
        self._result, (done, planned) = result, result.progress
        if self._first is None or self._first.plan is not result.plan or self._first.seconds < 2:
            self._first = result
        self._progress.value = round(100 * done / planned)
        self._say(f"{study_table.progress(result, running, self._first)} {CLICK}")
