"""One study's results as they come in. They belong to its plan, and can show under no other."""

from collections.abc import Callable
from typing import Any

from bokeh.models import ColumnDataSource

from tdcore import Experiment, Study, StudyResult
from tdlab import limits
from tdlab.page.tabs.base import Desk
from tdlab.page.tabs.study.choices import LEAVE_OUT
from tdlab.page.widgets.form import sentence
from tdlab.playback.study_job import StudyJob
from tdlab.plots import study_table

STARTING = "Starting…"
CLICK = "Click a mark or a row of the table to watch one of that setting's runs."
CHANGED = (
    "the run has mid-run changes or actions taken by hand, which a study cannot repeat. "
    f"Switch on “{LEAVE_OUT}” to study the sidebar's settings from the first step"
)


class Outcome:
    """`changed` is called on the page's thread."""

    def __init__(self, desk: Desk, plan: Study, title: str, changed: Callable[[], None]) -> None:
        self.plan, self.title, self._desk, self._changed = plan, title, desk, changed
        self.result: StudyResult | None = None
        self.figures: list[Any] = []
        self.rows: list[list[str]] = []
        self.status, self.percent, self.running = STARTING, 0, False
        self._early: StudyResult | None = None  # from which the time that is left is reckoned
        self._job: StudyJob | None = None
        self._wanted = True
        try:
            if plan.experiment.events:
                raise ValueError(CHANGED)
            plan.check_runnable()
            fitted = limits.fit_study(plan)
        except ValueError as error:
            self.status = sentence(error)
            return
        post, self.running = desk.mailbox.post, True
        watched = desk.session.player.is_watched
        self._job = StudyJob(fitted, watched, self._draw, lambda *news: post(self._report, *news))

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def discard(self) -> None:
        self._wanted = False
        self.cancel()

    def watch(self, cell: int) -> None:
        if self.result and 0 <= cell < len(cells := self.result.plan.cells):
            row: Experiment = cells[cell].experiment
            self._desk.session.watch(row)

    def _draw(self, result: StudyResult) -> None:
        """On the study's thread, as HoloViews is slow."""
        if not self._wanted:
            return
        from tdlab import study_plots
        from tdlab.plots import rendering

        figures = rendering.render(lambda: study_plots.plots(result, title=self.title))
        for figure in figures:
            for source in figure.select({"type": ColumnDataSource}):
                if "cell" in source.data:
                    self._make_clickable(source)
        frame = study_table.table_frame(result).astype(str)
        rows = [list(frame.columns), *frame.to_numpy().tolist()]
        self._desk.mailbox.post(self._reveal, figures, rows)

    def _make_clickable(self, source: Any) -> None:
        def watch(attr: str, old: Any, rows: list[int]) -> None:
            if rows:
                source.selected.indices = []
                self.watch(int(source.data["cell"][rows[0]]))

        source.selected.on_change("indices", watch)

    def _reveal(self, figures: list[Any], rows: list[list[str]]) -> None:
        self.figures, self.rows = figures, rows
        self._changed()

    def _report(self, result: StudyResult | None, running: bool, failure: str) -> None:
        self.result, self.running, sentences = result, running, [failure]
        if result:
            if self._early is None or self._early.seconds < 2:
                self._early = result
            done, planned = result.progress
            self.percent = round(100 * done / planned)
            sentences += [study_table.progress(result, running, self._early), CLICK if done else ""]
        self.status = " ".join(filter(None, sentences)) or "Cancelled before any run was done."
        self._changed()
