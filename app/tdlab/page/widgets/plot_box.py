"""Boxes that hold a Bokeh plot, fit the room there is, and can be enlarged to fill the window."""

from collections.abc import Sequence
from typing import Any

import panel as pn
from panel.custom import JSComponent

from tdlab import asset_files
from tdlab.plots import fitting


class EnlargeButton(JSComponent):
    """Enlarges whatever layout it is in. The server is not told, so no other plot is laid out."""

    _esm, _importmap = asset_files.module("enlarge.js")
    _stylesheets = [asset_files.text("enlarge.css")]  # noqa: RUF012


def plot_box(figure: Any, *below: Any, kind: str) -> pn.Column:
    """`kind` is a class in plot_box.css, which sets the height."""
    return pn.Column(
        pn.pane.Bokeh(figure, margin=0),
        *below,
        EnlargeButton(margin=0),
        css_classes=["plot-box", kind],
        stylesheets=[asset_files.text("plot_box.css")],
        sizing_mode=figure.sizing_mode,
        margin=0,
    )


class FittedPlots:
    """Figures from `rendering.render`, in as many rows as they need."""

    def __init__(self, name: str = "fitted-plots") -> None:
        self._figures: Sequence[Any] = []
        self.panel = pn.Column(
            css_classes=["plot-rows", name],
            stylesheets=[asset_files.text("plot_box.css")],
            sizing_mode="stretch_width",
            margin=0,
        )

    def show(self, figures: Sequence[Any]) -> None:
        """The boxes are used again, so an enlarged plot stays so when a newer one replaces it."""
        if figures == self._figures:
            return
        self._figures = figures
        boxes: list[Any] = self.panel.objects[: len(figures)]
        for index, figure in enumerate(figures):
            shape = fitting.stretch(figure)
            kind = "map" if shape.aspect else "chart"
            styles = {"--aspect": f"{shape.aspect:g}", "--words": f"{shape.words}px"}
            if index < len(boxes):
                boxes[index][0] = pn.pane.Bokeh(figure, margin=0)
            else:
                boxes.append(plot_box(figure, kind=kind))
            boxes[index].param.update(css_classes=["plot-box", kind], styles=styles)
        if len(boxes) != len(self.panel):
            self.panel.objects = boxes
