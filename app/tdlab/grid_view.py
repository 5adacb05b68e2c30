"""The grid: Bokeh draws the surface, axes and colour bar, and assets/grid.js draws the marks.

The marks have a canvas of their own, so a frame costs the browser no Bokeh repaint.
"""

import json
from typing import Any

import numpy as np
import panel as pn
from bokeh.core import properties
from bokeh.model import DataModel
from bokeh.models import (
    BasicTicker,
    ColorBar,
    ColumnDataSource,
    LinearColorMapper,
    PrintfTickFormatter,
    Range1d,
    WheelZoomTool,
)
from bokeh.plotting import figure
from panel.custom import Child, Children, JSComponent

from tdcore.worlds import Cell, Grid
from tdlab import frames, palette, resources


class Channel(DataModel):
    """Messages to and from the canvas.

    They bypass Panel's parameters, which would delay each one and mark every tab as busy.
    """

    scene = properties.String("")
    picture = properties.String("")
    dark = properties.Bool(False)
    painted = properties.Int(0)
    hovered = properties.Int(-1)
    arrows_fit = properties.Bool(True)
    key = properties.String("")  # a count and the key, so that a repeat is a change


class Canvas(JSComponent):
    plot = Child()
    buttons = Children()

    _esm = "\n".join(resources.text(name) for name in ("marks.js", "shortcuts.js", "grid.js"))
    _stylesheets = [resources.text("grid.css")]  # noqa: RUF012


class GridView:
    def __init__(self, buttons: list[Any]) -> None:
        self.channel = Channel()
        self.grid: Grid | None = None
        self._colours = LinearColorMapper(low=-1, high=1)
        self._surface = ColumnDataSource({"image": [], "width": [], "height": []})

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
            tags=[self.channel],
        )
        plot.image(
            "image", x=-0.5, y=-0.5, dw="width", dh="height",
            source=self._surface, color_mapper=self._colours,
        )  # fmt: skip
        plot.grid.visible = False
        plot.axis.ticker = BasicTicker(min_interval=1, num_minor_ticks=0, desired_num_ticks=8)
        colour_bar = ColorBar(
            color_mapper=self._colours,
            title="Reward for a step",
            formatter=PrintfTickFormatter(format="%.2g"),
            ticker=BasicTicker(desired_num_ticks=4),
            width=10,
            padding=6,
            margin=0,
        )
        plot.add_layout(colour_bar, "right")
        self.panel = Canvas(
            buttons=buttons,
            plot=pn.pane.Bokeh(plot, sizing_mode="stretch_both", margin=0),
            sizing_mode="stretch_both",
            margin=0,
        )

    def set_dark(self, dark: bool) -> None:
        self._colours.update(palette=palette.diverging(dark), nan_color=palette.wall(dark))
        self.channel.dark = dark

    def show(self, grid: Grid, picture: dict[str, Any]) -> None:
        if grid is not self.grid:
            self._set_grid(grid)
        self.channel.picture = json.dumps(picture)

    def _set_grid(self, grid: Grid) -> None:
        self.grid = grid
        surface = np.where(grid.cells == Cell.WALL, np.nan, grid.surface).astype(np.float32)
        reach = float(np.nanmax(np.abs(surface))) or 1.0
        self._colours.update(low=-reach, high=reach)
        self._surface.data = {"image": [surface], "width": [grid.width], "height": [grid.height]}
        self.channel.scene = json.dumps(frames.describe_scene(grid))
