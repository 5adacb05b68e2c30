"""Keeps one learner's charts up to date, with the twin runs that some of them need."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tdcore import Experiment
from tdlab.frames import charts
from tdlab.frames.charts import Charts, Scores
from tdlab.frames.earlier_runs import Shelf
from tdlab.frames.memo import Memo
from tdlab.frames.moment import Moment
from tdlab.playback.activities import Learning
from tdlab.playback.twin_run import ExactReader, Reader, Tracker, state_values
from tdlab.plots import palette


class LearningCharts:
    """A chart is None where it has not changed."""

    def __init__(
        self,
        learning: Learning,
        shelf: Shelf,
        ready: Callable[[], None],
        watched: Callable[[], bool],
    ) -> None:
        self._learning, self._shelf, self._ready, self._watched = learning, shelf, ready, watched
        self._memo = Memo()
        self._trackers: dict[str, Tracker] = {}
        self._colour = palette.RUNS[0]

    def _own_colour(self) -> str:
        """The same as before, unless an earlier run has it, as one does when the run branches."""
        used = [each.colour for each in self._shelf.beside(self._learning.replayable, True)]
        self._colour = min([self._colour, *palette.RUNS], key=used.count)
        return self._colour

    def shelve(self, branch: bool) -> None:
        run, here = self._learning.run, self._learning.run.step_count
        if run.furthest_episode:
            record = Scores(run.seek(run.furthest_step)).record(self._own_colour())
            run.seek(here)
            self._shelf.keep(record._replace(branch=branch))

    def close(self) -> None:
        for tracker in self._trackers.values():
            tracker.close()

    def curves(self, moment: Moment, *inputs: Any) -> Charts | None:
        learning, run, display, reader = self._learning, self._learning.run, moment.display, None
        if display.exact_curves or run.fixed_policy is not None:
            reader = ExactReader(display.truth == "optimal", discounted=display.measure != "return")
        points = self._track("episodes", reader, display.truth, display.measure)
        if self._memo.changed("scores", learning.windings, learning.branches):
            self._scores = Scores(run)
        kept = self._shelf.beside(Experiment.of(run), display.keep_runs)
        if not self._memo.changed("curves", *inputs, points, len(kept), self._scores):
            return None
        return charts.learning_charts(
            learning, self._scores, self._own_colour(), display, moment.solver, points, kept
        )

    def cell(self, moment: Moment) -> Charts | None:
        run, state, solution = self._learning.run, moment.selected_state, moment.solver.solution
        reader = None if state is None else partial(state_values, state=state)
        points = self._track("steps", reader, state)
        if (
            self._memo.changed("cell", state, points, solution, run.step_count)
            and state is not None
        ):
            return charts.cell_chart(run, state, points, solution)
        return None

    def _track(self, unit: str, read: Reader | None, *inputs: Any) -> Any:
        """The points of one tracker, which starts afresh if the future or its inputs change."""
        run = self._learning.run
        if self._memo.changed(unit, self._learning.branches, run.settings, read is None, *inputs):
            if old := self._trackers.pop(unit, None):
                old.close()
            if read:
                self._trackers[unit] = Tracker(
                    Experiment.of(run), unit, read, self._ready, self._watched
                )
        if unit not in self._trackers:
            return None
        self._trackers[unit].follow(run)
        return self._trackers[unit].points
