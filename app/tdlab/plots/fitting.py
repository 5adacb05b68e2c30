"""Makes a figure that was drawn at one size take whatever room the page gives it."""

import math
from typing import Any, NamedTuple

from bokeh.models import CustomJS, Title

from tdlab import asset_files

LINE = 17  # pixels for a line of a title or a legend
ROOM_TO_PRINT = 26  # pixels in a cell
MOST_PRINTED = 600  # cells; a larger map is read by zooming and hovering
LETTER = 0.24  # of a cell's side


class Shape(NamedTuple):
    aspect: float  # a map's width over its height, and 0 for any other plot
    words: int  # the height that the title and the legend take


class MapSize(NamedTuple):
    """The tag by which a map is known."""

    columns: int
    rows: int


def stretch(figure: Any) -> Shape:
    figure.update(frame_width=None, frame_height=None, width=None, height=None)
    figure.sizing_mode = "stretch_width"  # the height comes from a stylesheet
    figure.toolbar.update(active_drag=None, active_scroll=None, logo=None)  # a finger must scroll
    lines = len(figure.title.text.splitlines()) if isinstance(figure.title, Title) else 0
    for legend in figure.legend:
        lines += math.ceil(len(legend.items) / (1 if legend.ncols == "auto" else legend.ncols))
    size = next((tag for tag in figure.tags if isinstance(tag, MapSize)), None)
    if size:
        _keep_cells_square(figure, size)
    return Shape(size.columns / size.rows if size else 0, LINE * lines)


def _keep_cells_square(figure: Any, size: MapSize) -> None:
    marks = [each.data_source for each in figure.renderers if "share" in each.data_source.data]
    numbers = list(figure.select(name="numbers"))
    for model in (figure.x_range, figure.y_range, *marks, *numbers, *(n.glyph for n in numbers)):
        model.syncable = False  # the browser fits these
    known = {"marks": marks, "numbers": numbers, "room": ROOM_TO_PRINT, "letter": LETTER}
    fit = CustomJS(args=known | size._asdict(), code=asset_files.text("map_fit.js"))
    for side in ("inner_width", "inner_height"):
        figure.js_on_change(side, fit)
    figure.update(outline_line_alpha=0, background_fill_alpha=0, min_border=4)
    figure.title.align = "center"
    if size.columns * size.rows <= MOST_PRINTED:
        figure.toolbar_location = None
