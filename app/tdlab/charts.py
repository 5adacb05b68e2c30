"""What the plots beside the grid show."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tdlab import earlier, palette
from tdlab.activities import Learning, Planning
from tdlab.captions import number
from tdlab.curves import Binner, Curves, coarse_binner, phases
from tdlab.display import Display
from tdlab.earlier import Record
from tdlab.examiner import Examiner, Point

RATES = {"epsilon": "Exploration ε", "temperature": "Temperature τ"}
MEASURES = Display.declared()["measure"].options


class Line(NamedTuple):
    x: Any
    y: Any
    colour: str
    dash: str = "solid"
    sets_range: bool = True


class Chart(NamedTuple):
    title: str
    lines: list[Line]
    band: tuple[Any, Any, Any] = ((), (), ())  # x, lowest, highest


class Key(NamedTuple):
    """An entry in the return plot's legend."""

    colour: str
    dash: str
    text: str
    details: Sequence[tuple[str, str]] = ()  # each a dash and its text


class Charts(NamedTuple):
    counted: str  # what the x axis counts
    span: int
    charts: list[Chart]  # the second has the legend
    keys: list[Key]
    comparing: bool = False  # the return plot needs more room
    clearable: bool = False


def _binned(title: str, curves: Curves, name: str, colour: str) -> Chart:
    x, mean, low, high = (
        curves.columns[each] for each in ("episode", name, f"{name}_low", f"{name}_high")
    )
    chart = Chart(title, [Line(x, mean, colour)])
    return chart._replace(band=(x, low, high)) if curves.width > 1 else chart


def _add_level(chart: Chart, span: int, level: float, examiner: Examiner) -> Key:
    chart.lines.append(Line([0, span], [level, level], palette.GREY, "dotted"))
    return Key(palette.GREY, "dotted", f"exact for {examiner.truth.label}: {number(level)}")


def _error_chart(x: Any, errors: Any) -> Chart:
    return Chart("Value error (RMS)", [Line(x, errors, palette.GREEN)])


class LearningCharts:
    def __init__(self, learning: Learning, colour: str) -> None:
        self._learning, self._colour = learning, colour
        run = learning.run
        self._rate = next((name for name in RATES if name in run.rates), None)
        self._fine = Binner(("length", *MEASURES, *filter(None, [self._rate])))
        self._rewards = tuple(name for name in run.history if name.endswith("return"))
        self._coarse = coarse_binner(run, self._rewards)

    def record(self) -> Record:
        run = self._learning.run
        curves = self._coarse.reduce(run.history, run.settings.episodes)
        remark = f"diverged in episode {run.episode + 1:,}" if run.diverged else ""
        if not run.finished:
            remark = f"{run.episode:,} episodes"
        totals = self._coarse.totals()
        return Record(self._learning.experiment, self._colour, curves.columns, totals, remark)

    def draw(
        self, display: Display, examiner: Examiner, points: list[Point] | None, kept: list[Record]
    ) -> Charts:
        run, measure = self._learning.run, display.measure
        curves = self._fine.reduce(run.history, run.settings.episodes)
        span = curves.span
        keys: list[Key] = []
        returns = _binned(MEASURES[measure], curves, measure, palette.BLUE)
        comparing = display.keep_runs or run.settings.test_episodes
        if comparing:
            records = [*kept, self.record()]
            returns, keys = _compare(records, measure)
            span = max([span, *(math.ceil(each.columns["episode"][-1]) for each in kept)])

        charts = [_binned("Episode length", curves, "length", palette.PURPLE), returns]
        if self._rate:
            charts.append(_binned(RATES[self._rate], curves, self._rate, palette.ORANGE))
        if points is not None:
            episodes, errors, values = np.reshape(points, (-1, 3)).T
            charts.append(_error_chart(episodes, errors))
            if not self._learning.predicts:
                # A greedy policy that loops can lose far more than any episode does.
                returns.lines.append(Line(episodes, values, palette.GREEN, sets_range=False))
                latest = f": {number(values[-1])}" if points else ""
                keys.append(Key(palette.GREEN, "solid", f"exact for the greedy policy{latest}"))
        if examiner.answer and examiner.answer.levels:
            keys.append(_add_level(returns, span, examiner.answer.levels[measure], examiner))
        return Charts("Episode", span, charts, keys, comparing, bool(kept))


def _compare(records: list[Record], measure: str) -> tuple[Chart, list[Key]]:
    """Training is solid and test dashed, with the sum over all episodes as the area."""
    lines, keys = [], []
    for experiment, colour, columns, totals, remark in records:
        details = []
        for name, word, dash in phases(measure):
            if name in totals:
                lines.append(Line(columns["episode"], columns[name], colour, dash))
                details.append((dash, f"{word} AUC {number(totals[name])}"))
        text = earlier.name(experiment, [each.experiment for each in records])
        keys.append(Key(colour, "", f"{text} ({remark})" if remark else text, details))
    return Chart(MEASURES[measure], lines), keys


class PlanningCharts:
    def __init__(self, planning: Planning) -> None:
        self._planning, self._binner = planning, Binner(("change", "start"))

    def draw(self, examiner: Examiner) -> Charts:
        planning, keys = self._planning, []
        history = {"change": np.array(planning.changes), "start": np.array(planning.start_values)}
        span = 10 * 2 ** (planning.count // 10).bit_length()
        curves = self._binner.reduce(history, span)
        start = _binned("Value of the start", curves, "start", palette.BLUE)
        if examiner.answer and examiner.answer.solution:
            keys.append(_add_level(start, span, examiner.answer.solution.start_value, examiner))
        change = _binned("Largest change", curves, "change", palette.PURPLE)
        return Charts("Sweep", span, [change, start], keys)
