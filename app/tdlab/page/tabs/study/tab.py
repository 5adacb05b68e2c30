"""The Study tab's controls and results, kept in step with the work."""

import threading
from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent

from tdcore import Study, StudyResult
from tdlab import asset_files, materials
from tdlab.page.layout import region
from tdlab.page.tabs.base import Desk, Tab
from tdlab.page.tabs.study.choices import study_controls
from tdlab.page.tabs.study.outcome import Outcome
from tdlab.page.widgets.controls import Control, button, menu, remark, row
from tdlab.page.widgets.form import Form
from tdlab.page.widgets.gallery import FigureGallery
from tdlab.page.widgets.plot_box import FittedPlots
from tdlab.playback.study_pool import POOL
from tdlab.playback.work import STUDY_TAB, Work
from tdlab.plots import csv_files

OUTCOMES_KEPT = 3  # so that Undo need not run a study again
YOURS = "What the sidebar describes"
HELP = "The sidebar sets the world and the agents; add rivals under Race to compare several."
INVITATION = "Run a study of your own, or choose one of these."
OUTDATED = "These results are from before your last change here. Run the study again for new ones."


class ChoiceTable(JSComponent):
    rows = param.List()
    chosen = param.List([0, 0])  # a count, so that a repeat is a change, and the row

    _esm, _importmap = asset_files.module("table.js")
    _stylesheets = [asset_files.text("table.css")]  # noqa: RUF012


def _plan_of(work: Work) -> Study | None:
    try:
        return work.plan()
    except ValueError:
        return None


class StudyTab(Tab):
    title = STUDY_TAB
    fills_page = True

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._books = {title: each for title, each in materials.presets().items() if each.study}
        self._outcomes: list[Outcome] = []
        self._shown: Outcome | None = None
        self._form, self._news = (
            Form(desk.mailbox, "study-form"),
            Form(desk.mailbox, "study-status"),
        )
        self._gallery, self._plots = FigureGallery(self._open_book), FittedPlots()
        self._table = ChoiceTable(margin=8)
        self._table.param.watch(lambda event: self._watch(event.new[1]), "chosen")
        results = self._news.panel, self._gallery.panel, self._plots.panel, self._table
        self._panel = region(
            "workspace",
            region("study-controls", self._form.panel),
            region("study-results", *results),
        )
        threading.Thread(target=POOL.warm_up, daemon=True).start()

    def panels(self) -> list[Any]:
        return [self._panel]

    def close(self) -> None:
        for outcome in self._outcomes:
            outcome.discard()

    def show_work(self, work: Work) -> None:
        """Results show only while the sidebar describes their experiment."""
        plan, asked = _plan_of(work), work.study and work.study.conducted
        if not (plan and asked and asked.experiment == plan.experiment):
            asked = None
        shown = next((each for each in self._outcomes if each.plan == asked), None)
        for outcome in self._outcomes:
            if outcome is not shown:
                outcome.cancel()
        if work.tab == self.title:
            self._shown = shown or (self._conduct(asked, work) if asked else None)
            self._show_results()

    def _book_of(self, plan: Study | None) -> str | None:
        return next((title for title, each in self._books.items() if each.study == plan), None)

    def _conduct(self, plan: Study, work: Work) -> Outcome:
        title = self._book_of(plan) or work.title
        self._outcomes.append(Outcome(self.desk, plan, title, self._show_results))
        if len(self._outcomes) > OUTCOMES_KEPT:
            self._outcomes.pop(0).discard()
        return self._outcomes[-1]

    def _run(self) -> None:
        plan = self.session.work.plan()
        for outcome in [each for each in self._outcomes if each.plan == plan]:
            outcome.discard()
            self._outcomes.remove(outcome)
        self.session.conduct()

    def _open_book(self, title: str) -> None:
        if title in self._books:
            self.session.open(self._books[title])

    def _watch(self, cell: int) -> None:
        if self._shown and self.session.work.tab == self.title:
            self._shown.watch(cell)

    def _controls(self, work: Work, plan: Study | None) -> list[Control]:
        book, outcome = self._book_of(plan), self._shown
        titles = {title: title for title in [*([] if book else [YOURS]), *self._books]}
        about = "The book's experiments, which you can then change."
        result = outcome and outcome.result

        def saving(label: str, name: str, write: Callable[[StudyResult], str]) -> Control:
            def save() -> None:
                if result:
                    self.desk.sharing.save(name, lambda: write(result))

            return button(label, save, disabled=not result)

        return [
            menu("book", "Study", about, titles, book or YOURS, self._open_book),
            remark("about", work.about or (self._books[book].about if book else HELP)),
            *study_controls(work, self.session.set_study),
            row(
                "running",
                button("Run the study", self._run, main=True),
                button(
                    "Cancel",
                    lambda: outcome.cancel() if outcome else None,
                    disabled=not (outcome and outcome.running),
                ),
            ),
            row(
                "saving",
                saving("Table (CSV)", "study-summary.csv", csv_files.summary_csv),
                saving("Curves (CSV)", "study-curves.csv", csv_files.curves_csv),
            ),
        ]

    def _show_results(self) -> None:
        work, outcome = self.session.work, self._shown
        if work.tab != self.title:
            return
        plan = _plan_of(work)
        self._form.show(self._controls(work, plan))
        news = [remark("invitation", INVITATION)]
        if outcome:
            news = [
                Control("heading", "title", value=outcome.title),
                Control("progress", "progress", "Runs done", value=outcome.percent),
                remark("status", outcome.status),
                Control("warning", "outdated", value=OUTDATED if outcome.plan != plan else ""),
            ]
        self._news.show(news)
        self._gallery.panel.visible = not outcome
        figures, self._table.rows = (outcome.figures, outcome.rows) if outcome else ([], [])
        self._plots.show(figures)
