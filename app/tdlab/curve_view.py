"""The three live plots. Their Bokeh models are built once and updated in place."""

import math

import panel as pn
from bokeh.models import (
    BasicTicker,
    ColumnDataSource,
    CustomJSTickFormatter,
    GlyphRenderer,
    Range1d,
)
from bokeh.plotting import figure

from tdlab import palette, resources
from tdlab.curves import Curves

PLOTS = {
    "length": ("Episode length", palette.PURPLE),
    "discounted_return": ("Discounted return", palette.BLUE),
    "epsilon": ("Exploration ε", palette.ORANGE),
}


def round_range(low: float, high: float) -> tuple[float, float]:
    """Round limits that take in zero. They seldom change, and each change costs a layout."""
    low, high = min(low, 0.0), max(high, 0.0)
    if high - low < 1e-30:
        high = low + 1
    unit = 10 ** math.floor(math.log10(high - low)) / 2
    low, high = unit * math.floor(low / unit + 1e-6), unit * math.ceil(high / unit - 1e-6)
    margin = (high - low) / 25
    return low - margin, high + margin


class CurveView:
    def __init__(self) -> None:
        columns = [name + suffix for name in PLOTS for suffix in ("", "_low", "_high")]
        self._source = ColumnDataSource({name: [] for name in ["episode", *columns]})
        self._episodes = Range1d(0, 1)
        self._ranges = {name: Range1d(0, 1) for name in PLOTS}
        self._bands: list[GlyphRenderer] = []
        self.panels = [self._plot(name) for name in PLOTS]

    def _plot(self, name: str) -> pn.pane.Bokeh:
        label, colour = PLOTS[name]
        plot = figure(
            x_range=self._episodes,
            y_range=self._ranges[name],
            x_axis_label="Episode",
            y_axis_label=label,
            tools=[],
            toolbar_location=None,
            sizing_mode="stretch_both",
            min_border_left=68,
            min_border_right=20,
        )
        band = plot.varea(
            "episode", f"{name}_low", f"{name}_high", source=self._source, color=colour, alpha=0.22
        )
        self._bands.append(band)
        plot.line("episode", name, source=self._source, color=colour)
        plot.axis.ticker = BasicTicker(desired_num_ticks=4, num_minor_ticks=0)
        plot.axis.formatter = CustomJSTickFormatter(code=resources.text("ticks.js"))
        plot.xgrid.visible = False
        return pn.pane.Bokeh(plot, sizing_mode="stretch_both", margin=0)

    def show(self, curves: Curves) -> None:
        self._source.data = dict(curves.columns)
        for band in self._bands:
            band.visible = curves.width > 1
        self._episodes.end = curves.span
        for name, axis in self._ranges.items():
            low, high = curves.columns[f"{name}_low"], curves.columns[f"{name}_high"]
            start, end = round_range(float(low.min(initial=0)), float(high.max(initial=0)))
            axis.update(start=start, end=end)
