"""The live plots. Their Bokeh models are built once and updated in place."""

import json
import math
from collections.abc import Callable, Iterable, Sized
from functools import partial
from typing import NamedTuple

import numpy as np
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
from tdlab.page.widgets.plot_box import plot_box
from tdlab.plots import palette
from tdlab.plots.binning import as_line, lowest_worth_showing


class Look(NamedTuple):
    """Sizes in pixels."""

    text: int
    line: int  # twice as wide where there are few points
    margin: int  # for the y axis's numbers
    height: int  # the least that can be read


PLAIN, EMPHATIC = Look(12, 1, 48, 116), Look(18, 2, 68, 150)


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
    """The y axis's title lies above it, where it fits however short the plot is."""

    def __init__(self, title: str, x_range: Range1d, with_keys: bool) -> None:
        self._band = ColumnDataSource({"x": [], "low": [], "high": []})
        self._lines = ColumnDataSource({"x": [], "y": [], "colour": [], "dash": [], "width": []})
        self.figure = plot = figure(
            title=title,
            x_range=x_range,
            y_range=Range1d(0, 1),
            x_axis_label="Episode",
            tools=[],
            toolbar_location=None,
            sizing_mode="stretch_both",
            min_border_right=20,
        )
        plot.title.update(standoff=2, text_font_style="normal")
        plot.xaxis.update(axis_label_standoff=0, major_label_standoff=3, major_tick_out=0)
        self._area = plot.varea("x", "low", "high", source=self._band, alpha=0.22).glyph
        plot.multi_line(
            "x", "y", color="colour", line_dash="dash", line_width="width", source=self._lines
        )
        plot.xaxis.ticker = BasicTicker(desired_num_ticks=4, num_minor_ticks=0)
        plot.yaxis.ticker = BasicTicker(desired_num_ticks=3, num_minor_ticks=0)
        plot.axis.formatter = CustomJSTickFormatter(code=asset_files.text("ticks.js"))
        plot.xgrid.visible = False
        self.keys, legend = Keys(), []
        if with_keys:
            plot.tags = [self.keys]
            legend = [KeyList(keys_id=self.keys.id, sizing_mode="stretch_width", margin=0)]
        self.pane, self._with_keys = plot_box(plot, *legend, kind="live"), with_keys
        self._look, self._share = PLAIN, 1.0
        self.dress(PLAIN)

    def dress(self, look: Look) -> None:
        self._look, size = look, f"{look.text}px"
        self.figure.min_border_left = look.margin
        self.figure.title.text_font_size = f"{look.text + 1}px"
        for axis in self.figure.axis:
            axis.update(major_label_text_font_size=size, axis_label_text_font_size=size)
        if len(self._lines.data["x"]):
            self._lines.data["width"] = self._widths(self._lines.data["x"])
        self.take_share(self._share)

    def take_share(self, share: float) -> None:
        """Of the height that the plots have between them."""
        self._share, look = share, self._look
        self.pane.styles = {
            "--share": f"{share:g}",
            "--least": f"{look.height * min(share, 2.2):.0f}px",
            "--key-size": "calc(12px * var(--emphasis, 1))",
            "--key-line": f"{2 * look.line}px",
        }

    def make_room_to_compare(self, on: bool) -> None:
        self.take_share(3 if on else 1.3)
        self.pane.css_classes = ["plot-box", "live", *(["comparing"] if on else [])]

    def _widths(self, lines: Iterable[Sized]) -> list[int]:
        """Wide lines are slow to draw, and smudge where there are many points."""
        return [self._look.line * (2 if len(each) <= 130 else 1) for each in lines]

    def show(self, chart: Chart, whole: Charts) -> None:
        start, end = chart_range(chart)
        # One line with gaps, as each line is slow to send.
        places = np.unique(whole.marks)
        gapped = places.repeat(3), np.tile([start, end, np.nan], len(places))
        marks = [Line(*gapped, palette.MARK, "dashed")] if len(places) else []
        x, y, colours, dashes, _ = zip(*chart.lines, *marks, strict=True)
        x, y = zip(*map(partial(as_line, width=whole.span / 40), x, y), strict=True)
        self._lines.data = {
            "x": [np.asarray(each, np.float32) for each in x],
            "y": [np.asarray(each, np.float32) for each in y],
            "colour": list(colours),
            "dash": list(dashes),
            "width": self._widths(x),
        }
        if len(chart.band[0]) or len(self._band.data["x"]):
            self._band.data = dict(zip(("x", "low", "high"), chart.band, strict=True))
        self._area.fill_color = colours[0]
        self.figure.y_range.update(start=start, end=end)
        self.figure.xaxis.axis_label, self.figure.title.text = whole.counted, chart.title
        if self._with_keys:
            self.keys.update(entries=json.dumps(whole.keys), clearable=whole.clearable)


class CellView:
    """The selected cell's values."""

    def __init__(self, on_step: Callable[[int], None]) -> None:
        self._plot = Plot("", Range1d(0, 1), with_keys=True)
        self._plot.figure.on_event(Tap, lambda event: on_step(round(event.x)))
        self._plot.take_share(1.3)
        self.panel = self._plot.pane
        self.panel.css_classes = [*self.panel.css_classes, "cell"]

    def show(self, charts: Charts) -> None:
        self._plot.show(charts.charts[0], charts)
        self._plot.figure.x_range.end = charts.span

    def emphasise(self, on: bool) -> None:
        self._plot.dress(EMPHATIC if on else PLAIN)


class CurveView:
    """Its methods change Bokeh models, so they need the document's lock."""

    def __init__(self, on_clear: Callable[[], None], on_episode: Callable[[int], None]) -> None:
        self._x_range, self._on_episode, self._look = Range1d(0, 1), on_episode, PLAIN
        self._latest: Charts | None = None
        self._on_clear, self._revealed = on_clear, False
        self._wanted: tuple[str, ...] | None = None
        self._plots: list[Plot] = []
        self._shown: list[Plot] = []
        self.panel = region("curves")
        self.panel.stylesheets = [*self.panel.stylesheets, asset_files.text("plot_box.css")]

    def _add_plot(self, title: str) -> None:
        plot = Plot(title, self._x_range, with_keys=len(self._plots) == 1)
        plot.figure.on_event(Tap, lambda event: self._on_episode(round(event.x)))
        plot.keys.on_change("cleared", lambda attr, old, new: self._on_clear())
        plot.dress(self._look)
        self._plots.append(plot)

    def reveal(self) -> None:
        """The plots take longer to make than the rest of the page, so they come after it."""
        self._revealed = True
        if self._latest:
            self.show(self._latest)

    def figure_ids(self) -> list[str]:
        return [plot.figure.id for plot in self._shown]

    def emphasise(self, on: bool) -> None:
        """Large type and thick lines, to be read from the back of a hall."""
        self._look = EMPHATIC if on else PLAIN
        for plot in self._plots:
            plot.dress(self._look)

    def show_only(self, names: Iterable[str] | None) -> None:
        """Keep just these of `materials.CURVES`, in less room; or with None, all of them."""
        self._wanted = None if names is None else tuple(names)
        if self._latest:
            self.show(self._latest)

    def _chosen(self, charts: list[Chart]) -> list[int]:
        """The return plot stands in for curves that this run does not have."""
        if self._wanted is None:
            return list(range(len(charts)))
        found = [index for index, chart in enumerate(charts) if chart.name in self._wanted]
        return found or ([1] if self._wanted else [])

    def show(self, charts: Charts) -> None:
        self._latest, chosen = charts, self._chosen(charts.charts)
        if not self._revealed:
            return
        for chart in charts.charts[len(self._plots) :]:
            self._add_plot(chart.title)
        for index in chosen:
            self._plots[index].show(charts.charts[index], charts)
        self._x_range.end = charts.span
        few = self._wanted is not None
        self._plots[1].make_room_to_compare(charts.comparing and not few)
        if (shown := [self._plots[index] for index in chosen]) != self._shown:
            self._shown, self.panel.objects = shown, [plot.pane for plot in shown]
        self.panel.css_classes = ["curves", "few"] if few else ["curves"]
