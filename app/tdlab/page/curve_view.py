"""The live plots. Their Bokeh models are built once and updated in place."""

import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import panel as pn
import param
from bokeh.core import properties
from bokeh.events import Tap
from bokeh.model import DataModel
from bokeh.models import BasicTicker, ColumnDataSource, CustomJSTickFormatter, Range1d
from bokeh.plotting import figure
from panel.custom import JSComponent

from tdlab import asset_files
from tdlab.frames.charts import Chart, Charts, Line
from tdlab.page.layout import region
from tdlab.plots import palette
from tdlab.plots.binning import lowest_worth_showing

FIRST_TITLES = ("Episode length", "Discounted return", "Exploration ε")


def round_range(low: float, high: float) -> tuple[float, float]:
    """Round limits that take in zero. They seldom change, and each change costs a layout."""
    low, high = min(low, 0.0), max(high, 0.0)
    if high - low < 1e-30:
        high = low + 1
    unit = 10 ** math.floor(math.log10(high - low)) / 2
    low, high = unit * math.floor(low / unit + 1e-6), unit * math.ceil(high / unit - 1e-6)
    margin = (high - low) / 25
    return low - margin, high + margin


def chart_range(chart: Chart) -> tuple[float, float]:
    lines = np.concatenate([[0.0], *(line.y for line in chart.lines if line.sets_range)])
    lines = lines[np.isfinite(lines)]
    everything = np.concatenate([lines, *chart.band[1:]])
    high = float(everything.max())
    return round_range(max(float(everything.min()), lowest_worth_showing(lines, high)), high)


class Keys(DataModel):
    """Messages to and from the legend, which bypass Panel as the grid's do."""

    entries = properties.String("[]")
    clearable = properties.Bool(False)
    cleared = properties.Int(0)


class KeyList(JSComponent):
    keys_id = param.String()

    _esm, _importmap = asset_files.module("plot_keys.js")
    _stylesheets = [asset_files.text("plot_keys.css")]  # noqa: RUF012


class Plot:
    def __init__(self, title: str, x_range: Range1d) -> None:
        self._band = ColumnDataSource({"x": [], "low": [], "high": []})
        self._lines = ColumnDataSource({"x": [], "y": [], "colour": [], "dash": [], "width": []})
        self.figure = plot = figure(
            x_range=x_range,
            y_range=Range1d(0, 1),
            x_axis_label="Episode",
            y_axis_label=title,
            tools=[],
            toolbar_location=None,
            sizing_mode="stretch_both",
            min_border_left=68,
            min_border_right=20,
        )
        self._area = plot.varea("x", "low", "high", source=self._band, alpha=0.22).glyph
        plot.multi_line(
            "x", "y", color="colour", line_dash="dash", line_width="width", source=self._lines
        )
        plot.axis.ticker = BasicTicker(desired_num_ticks=4, num_minor_ticks=0)
        plot.axis.formatter = CustomJSTickFormatter(code=asset_files.text("ticks.js"))
        plot.xgrid.visible = False
        self.pane: Any = pn.pane.Bokeh(plot, sizing_mode="stretch_both", margin=0)

    def show(self, chart: Chart, whole: Charts) -> None:
        start, end = chart_range(chart)
        # One line with gaps, as each line is slow to send.
        places = np.unique(whole.marks)
        gapped = places.repeat(3), np.tile([start, end, np.nan], len(places))
        marks = [Line(*gapped, palette.MARK, "dashed")] if len(places) else []
        x, y, colours, dashes, _ = zip(*chart.lines, *marks, strict=True)
        self._lines.data = {
            "x": [np.asarray(each, np.float32) for each in x],
            "y": [np.asarray(each, np.float32) for each in y],
            "colour": list(colours),
            "dash": list(dashes),
            # Wide lines are slow to draw, and smudge where there are many points.
            "width": [2 if len(each) <= 130 else 1 for each in x],
        }
        if len(chart.band[0]) or len(self._band.data["x"]):
            self._band.data = dict(zip(("x", "low", "high"), chart.band, strict=True))
        self._area.fill_color = colours[0]
        self.figure.y_range.update(start=start, end=end)
        self.figure.xaxis.axis_label, self.figure.yaxis.axis_label = whole.counted, chart.title


class PlotWithKeys(Plot):
    def __init__(self, title: str, x_range: Range1d) -> None:
        super().__init__(title, x_range)
        self.keys = Keys()
        self.figure.tags = [self.keys]
        legend = KeyList(keys_id=self.keys.id, sizing_mode="stretch_width", margin=0)
        self.pane = pn.Column(self.pane, legend, sizing_mode="stretch_both", margin=0)

    def show(self, chart: Chart, whole: Charts) -> None:
        super().show(chart, whole)
        self.keys.update(entries=json.dumps(whole.keys), clearable=whole.clearable)


class CellView:
    """The selected cell's values."""

    def __init__(self, on_step: Callable[[int], None]) -> None:
        self._plot = PlotWithKeys("", Range1d(0, 1))
        self._plot.figure.on_event(Tap, lambda event: on_step(round(event.x)))
        self.panel = self._plot.pane
        self.panel.styles = {"flex": "0 0 200px"}

    def show(self, charts: Charts) -> None:
        self._plot.show(charts.charts[0], charts)
        self._plot.figure.x_range.end = charts.span


class CurveView:
    def __init__(self, on_clear: Callable[[], None], on_episode: Callable[[int], None]) -> None:
        self._x_range, self._on_episode = Range1d(0, 1), on_episode
        self._plots: list[Plot] = []
        for title in FIRST_TITLES:
            self._add_plot(title)
        self._plots[1].figure.tags[0].on_change("cleared", lambda attr, old, new: on_clear())
        self.panel = region("curves", *(plot.pane for plot in self._plots))

    def _add_plot(self, title: str) -> None:
        plot = (PlotWithKeys if len(self._plots) == 1 else Plot)(title, self._x_range)
        plot.figure.on_event(Tap, lambda event: self._on_episode(round(event.x)))
        self._plots.append(plot)

    def figure_ids(self) -> list[str]:
        return [plot.figure.id for plot in self._plots[: len(self.panel)]]

    def show(self, charts: Charts) -> None:
        for chart in charts.charts[len(self._plots) :]:
            self._add_plot(chart.title)
        for plot, chart in zip(self._plots, charts.charts, strict=False):
            plot.show(chart, charts)
        self._x_range.end = charts.span
        self._plots[1].pane.styles = {"flex-grow": "3" if charts.comparing else "1.3"}
        if len(self.panel) != len(charts.charts):
            self.panel.objects = [plot.pane for plot in self._plots[: len(charts.charts)]]
