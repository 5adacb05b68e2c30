"""The grid's end of the line to assets/js/grid.js, which draws it."""

import functools
import json
from collections.abc import Callable
from typing import Any

from bokeh.core import properties
from bokeh.model import DataModel
from panel.custom import JSComponent

from tdlab import asset_files
from tdlab.frames.frame import Frame
from tdlab.frames.scales import Scale
from tdlab.plots import palette

PALETTES = {
    "diverging": functools.cache(palette.diverging),
    "signed": functools.cache(palette.signed),
    "sequential": functools.cache(palette.sequential),
}


class Channel(DataModel):
    """Messages to and from the canvas.

    They bypass Panel's parameters, which would delay each one and mark every tab as busy.
    """

    scene = properties.String("null")
    shading = properties.String("null")
    scale = properties.String("null")
    picture = properties.String("{}")
    dark = properties.Bool(False)
    eager = properties.Bool(False)  # for the first experiment, as the address names no other
    painted = properties.Int(0)
    hovered = properties.Int(-1)
    arrows_fit = properties.Bool(True)
    list_page = properties.String("")  # the order, whether it descends, the first row and how many
    selected = properties.Int(-1)
    brush = properties.Bool(False)  # a drag paints, instead of panning
    stroke = properties.String("")  # a count and the cells, as JSON
    wound_to = properties.String("")  # a count and a step, as JSON
    driving = properties.Bool(False)  # the arrow keys are forwarded too
    address = properties.String("")  # what the address bar should have, as JSON
    opened = properties.String("")  # a count and what the browser found there, as JSON
    drafts = properties.String("")  # typed worlds that are not in the address, as links' fragments
    found_drafts = properties.String("")  # those from before a reload
    errand = properties.String("")  # a count, a function in assets/js/errands.js and its arguments
    key = properties.String("")  # a count and the key, so that a repeat is a change
    pressed = properties.String("")  # a count and the name of a button above the grid


class Canvas(JSComponent):
    """Its one tag is the channel."""

    _esm, _importmap = asset_files.module("grid.js")
    _stylesheets = [asset_files.text("grid.css")]  # noqa: RUF012


class GridView:
    def __init__(self, soon: Callable[..., None]) -> None:
        self._soon = soon
        self.channel, self._errands = Channel(), 0
        self._scale: Scale | None = None
        self.panel = Canvas(tags=[self.channel], sizing_mode="stretch_both", margin=0)

    def ask(self, errand: str, *arguments: Any) -> None:
        self._errands += 1
        self.tell(errand=json.dumps([self._errands, errand, *arguments]))

    def tell(self, **values: Any) -> None:
        """A widget's callback may not hold the document's lock, which a Bokeh model needs."""
        self._soon(lambda: self.channel.update(**values))

    def set_dark(self, dark: bool) -> None:
        self.channel.dark = dark
        if self._scale:
            self._set_scale(self._scale)

    def show(self, frame: Frame) -> None:
        if frame.scene:
            self.channel.scene = json.dumps(frame.scene)
        if frame.layer:
            if frame.layer.scale != self._scale:
                self._set_scale(frame.layer.scale)
            self.channel.shading = json.dumps(frame.layer.shadings)
        # The timeline ignores the pictures that were sent before its latest move had arrived.
        self.channel.picture = json.dumps(frame.picture | {"heard": self.channel.wound_to})

    def _set_scale(self, scale: Scale) -> None:
        self._scale, colours = scale, PALETTES[scale.palette](self.channel.dark)
        self.channel.scale = json.dumps(scale.bar() | {"palette": colours})
