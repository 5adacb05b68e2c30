"""The grid: Bokeh gives the axes, zoom and colour bar, and assets/js/grid.js fills the frame.

The cells and marks have canvases of their own, so a frame costs the browser no Bokeh repaint.
"""

import json
from collections.abc import Callable
from typing import Any

import panel as pn
from bokeh.core import properties
from bokeh.model import DataModel
from bokeh.models import (
    BasicTicker,
    ColorBar,
    CustomJSTickFormatter,
    LinearColorMapper,
    Range1d,
    Title,
    WheelZoomTool,
)
from bokeh.plotting import figure
from panel.custom import Child, Children, JSComponent

from tdlab import asset_files
from tdlab.frames.frame import Frame
from tdlab.frames.layers import Scale
from tdlab.plots import palette

DECADES = {power: f"{10 ** (power % 3)}{' kMGT'[power // 3]}" for power in range(15)}


class Channel(DataModel):
    """Messages to and from the canvas.

    They bypass Panel's parameters, which would delay each one and mark every tab as busy.
    """

    scene = properties.String("null")
    shading = properties.String("null")
    picture = properties.String("{}")
    dark = properties.Bool(False)
    painted = properties.Int(0)
    hovered = properties.Int(-1)
    arrows_fit = properties.Bool(True)
    selected = properties.Int(-1)
    brush = properties.Bool(False)  # a drag paints, instead of panning
    stroke = properties.String("")  # a count and the cells, as JSON
    wound_to = properties.String("")  # a count and a step, as JSON
    driving = properties.Bool(False)  # the arrow keys are forwarded too
    address = properties.String("")  # what the address bar should have, as JSON
    opened = properties.String("")  # a count and what the browser found there, as JSON
    errand = properties.String("")  # a count, a function in assets/js/errands.js and its arguments
    key = properties.String("")  # a count and the key, so that a repeat is a change


class Canvas(JSComponent):
    plot = Child()
    buttons = Children()

    _esm, _importmap = asset_files.module("grid.js")
    _stylesheets = [asset_files.text("grid.css")]  # noqa: RUF012


class GridView:
    def __init__(self, buttons: list[Any], soon: Callable[..., None]) -> None:
        self._soon = soon
        self.channel, self._errands = Channel(), 0
        self._scale = Scale("", 1)
        self._colours = LinearColorMapper(low=-1, high=1)

        zoom = WheelZoomTool(zoom_on_axis=False, maintain_focus=False)
        plot = figure(
            x_range=Range1d(0, 1, syncable=False),  # the browser fits these to the grid
            y_range=Range1d(1, 0, syncable=False),
            x_axis_label="x (column)",
            y_axis_label="y (row)",
            tools=["pan", zoom],
            active_scroll=zoom,
            toolbar_location=None,
            sizing_mode="stretch_both",
            # Wider than the axes need, so that the canvas knows where the frame is.
            min_border_left=58,
            min_border_top=8,
            min_border_right=96,
            min_border_bottom=54,
            tags=[self.channel, self._colours],
        )
        plot.scatter([], [])  # Bokeh warns of a plot that has no glyph
        plot.grid.visible, self._axes = False, plot.axis
        plot.axis.ticker = BasicTicker(min_interval=1, num_minor_ticks=0, desired_num_ticks=8)
        self._bar = ColorBar(
            color_mapper=self._colours,
            formatter=CustomJSTickFormatter(code=asset_files.text("ticks.js")),
            ticker=BasicTicker(desired_num_ticks=4),
            width=10,
            padding=6,
            margin=0,
        )
        plot.add_layout(self._bar, "right")
        # The bar's own title is not drawn again when it changes.
        self._title = Title(align="center", text_font_style="normal", standoff=2)
        plot.add_layout(self._title, "right")
        self.panel = Canvas(
            buttons=buttons,
            plot=pn.pane.Bokeh(plot, sizing_mode="stretch_both", margin=0),
            sizing_mode="stretch_both",
            margin=0,
        )

    def ask(self, errand: str, *arguments: Any) -> None:
        self._errands += 1
        self.tell(errand=json.dumps([self._errands, errand, *arguments]))

    def tell(self, **values: Any) -> None:
        """A widget's callback may not hold the document's lock, which a Bokeh model needs."""
        self._soon(lambda: self.channel.update(**values))

    def set_dark(self, dark: bool) -> None:
        self.channel.dark = dark
        self._set_scale(self._scale)

    def show(self, frame: Frame) -> None:
        if frame.scene:
            self.channel.scene = json.dumps(frame.scene)
            self._axes.visible = not frame.scene["titles"]
        if frame.layer:
            if frame.layer.scale != self._scale:
                self._set_scale(frame.layer.scale)
            self.channel.shading = json.dumps(frame.layer.shadings)
        self.channel.picture = json.dumps(frame.picture)

    def _set_scale(self, scale: Scale) -> None:
        self._scale, (title, reach, decades) = scale, scale
        colours = palette.sequential if decades else palette.diverging
        low = 0 if decades else -reach
        self._title.text = title
        self._bar.major_label_overrides = DECADES if decades else {}
        self._bar.ticker.min_interval = int(decades)
        self._colours.update(palette=colours(self.channel.dark), low=low, high=reach)
