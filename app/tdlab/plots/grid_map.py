"""A grid's values and policy, as a still picture."""

from typing import Any

import holoviews as hv
import numpy as np

from tdcore.exact.model import Values
from tdcore.explaining.calculation import number
from tdcore.worlds import Cell, Grid
from tdlab.plots import palette
from tdlab.plots.fitting import LETTER, MOST_PRINTED, ROOM_TO_PRINT
from tdlab.plots.map_parts import AXES, Size, ink_of, map_frame, marks, value_colours

MARKERS = {Cell.HOLE: "circle", Cell.CLIFF: "triangle", Cell.EXIT: "square_x"}
NO_VALUE: dict[int, str] = {
    Cell.FREE: "none yet",
    Cell.WALL: "none: a wall",
    Cell.GOAL: "none: the goal",
    Cell.HOLE: "none: a hole",
    Cell.CLIFF: "none: the cliff",
    Cell.EXIT: "none: an exit",
}


def grid_map(
    grid: Grid, values: Values, policy: Values | None, state: int, dark: bool, size: Size
) -> hv.Overlay:
    """States whose value is NaN stay blank. Of a world with sheets, that of `state` is shown."""
    sheet = state % grid.sheets
    shown = grid.sheet_states(sheet)
    values = values[shown]
    known = np.flatnonzero(np.isfinite(values))
    reach = float(np.abs(values[known]).max(initial=0)) or 1.0
    pixels, ink = min(size[0] / grid.width, size[1] / grid.height), ink_of(dark)

    bounds = (-0.5, -0.5, grid.width - 0.5, grid.height - 0.5)
    image = hv.Image(values.reshape(grid.cells.shape)[::-1], AXES, "value", bounds=bounds).opts(
        **value_colours(values, dark)
    )
    printed = grid.cells.size <= MOST_PRINTED
    layers = [image, *_scenery(grid, sheet, pixels, dark)]
    if policy is not None:
        layers += _arrows(grid, known, policy[shown], pixels, ink, 0.28 if printed else 0.44)
    if printed:
        layers.append(_numbers(grid, known, values, reach, pixels, ink))

    return hv.Overlay([*layers, _tooltips(grid, values)]).opts(
        **map_frame(grid.width, grid.height, pixels)
    )


def _tooltips(grid: Grid, values: Values) -> hv.Rectangles:
    """An image's own tooltip gives fractions of a cell, and NaN for a blank."""
    y, x = np.divmod(np.arange(grid.cells.size), grid.width)
    texts = [
        NO_VALUE[kind] if np.isnan(value) else number(value)
        for kind, value in zip(grid.cells.ravel().tolist(), values.tolist(), strict=True)
    ]
    columns = (x - 0.5, y - 0.5, x + 0.5, y + 0.5, x, y, texts)
    return hv.Rectangles(columns, vdims=["column", "row", "reading"]).opts(
        alpha=0, hover_tooltips=[("cell", "(@column, @row)"), ("value", "@reading")]
    )


def _numbers(
    grid: Grid, cells: Any, values: Values, reach: float, pixels: float, ink: str
) -> hv.Labels:
    def name(plot: Any, _element: Any) -> None:
        plot.handles["glyph_renderer"].name = "numbers"

    y, x = np.divmod(cells, grid.width)
    texts = [_brief(value, reach) for value in values[cells]]
    return hv.Labels((x - 0.46, y - 0.48, texts), AXES, "text").opts(
        hooks=[name],
        visible=pixels >= ROOM_TO_PRINT,
        text_color=ink,
        text_align="left",
        text_baseline="top",
        text_font_size=f"{min(LETTER * pixels, 12):.0f}px",
    )


def _brief(value: float, reach: float) -> str:
    if reach > 1.005:
        return number(round(value, 2), 3)
    return f"{round(value, 2) + 0.0:.2f}".replace("0.", ".").replace("-", "−")


def _scenery(grid: Grid, sheet: int, pixels: float, dark: bool) -> list[Any]:
    y, x = np.nonzero(grid.cells == Cell.WALL)
    wall = palette.wall(dark)
    layers = [hv.Rectangles((x - 0.5, y - 0.5, x + 0.5, y + 0.5)).opts(color=wall, line_color=wall)]
    for kind, marker in MARKERS.items():
        if kind in grid.cells:
            y, x = np.nonzero(grid.cells == kind)
            layers.append(marks(x, y, 0.7, pixels).opts(marker=marker, color=wall, fill_alpha=0.6))
    y, x = np.divmod(np.array(grid.goal_cells(sheet), int), grid.width)
    goals = marks(x, y, max(0.7, 8 / pixels), pixels)
    return [*layers, goals.opts(marker="star", color="gold", line_color="black")]


def _arrows(
    grid: Grid, cells: Any, policy: Values, pixels: float, ink: str, longest: float
) -> list[Any]:
    rows = [
        (cell % grid.width, cell // grid.width, move.dx, move.dy, chance)
        for cell in cells.tolist()
        for move, chance in zip(grid.moves_in(cell), policy[cell].tolist(), strict=False)
        if chance * pixels >= 1
    ]
    x, y, dx, dy, chance = np.reshape(rows, (-1, 5)).T
    still = (dx == 0) & (dy == 0)
    dots = marks(x[still], y[still], 0.7 * longest * chance[still] ** 0.7, pixels)
    x, y, dx, dy, chance = (each[~still] for each in (x, y, dx, dy, chance))
    length = longest * chance / np.hypot(dx, dy)
    shafts = hv.Segments((x, y, x + length * dx, y + length * dy))
    # Markers turn on the screen, where y points up; the grid's y points down.
    angle, head = np.degrees(np.arctan2(-dy, dx)) - 90, 0.7 * longest * chance**0.7
    heads = marks(x + 0.7 * length * dx, y + 0.7 * length * dy, head, pixels, angle)
    return [
        shafts.opts(color=ink, line_width=1.2),
        heads.opts(marker="triangle", color=ink, line_width=0),
        *([dots.opts(color=ink, line_width=0)] if still.any() else []),
    ]
