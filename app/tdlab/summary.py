"""A HoloViews summary of a run, for the page or a notebook."""

import holoviews as hv
import numpy as np

from tdcore import Run
from tdcore.policies import greedy_mask
from tdcore.worlds import Cell, Grid
from tdlab import palette
from tdlab.curves import Binner


def summarise(run: Run, *, dark: bool = False) -> hv.Layout:
    """The learning curve and, for a grid, the value map with the greedy policy, as they stand."""
    if "bokeh" not in hv.Store.loaded_backends():
        hv.extension("bokeh", logo=False)
    views = [learning_curve(run)]
    if run.world.grid is not None:
        views.append(value_map(run, run.world.grid, dark))
    return hv.Layout(views).opts(shared_axes=False, toolbar="right")


def learning_curve(run: Run) -> hv.Overlay:
    name = "discounted_return"
    curves = Binner((name,), bins=100).reduce(run.history, run.settings.episodes)
    episode, mean, low, high = curves.columns.values()
    band = hv.Area((episode, low, high), "Episode", ["Discounted return", "highest"])
    line = hv.Curve((episode, mean), "Episode", "Discounted return")
    return (
        band.opts(color=palette.BLUE, alpha=0.2, line_width=0)
        * line.opts(color=palette.BLUE, tools=["hover"])
    ).opts(
        title=f"{run.agent.title}, {run.episode:,} episodes: mean and range",
        frame_width=340,
        frame_height=320,
        show_grid=True,
    )


def value_map(run: Run, grid: Grid, dark: bool) -> hv.Overlay:
    offered, visited = run.world.table.offered, run.visits.any(axis=1)
    values = np.where(visited, np.where(offered, run.q, -np.inf).max(axis=1), np.nan)
    reach = float(np.abs(values[visited]).max(initial=0)) or 1.0
    axes = [hv.Dimension("x", label="x (column)"), hv.Dimension("y", label="y (row)")]
    centres = (np.arange(grid.width), np.arange(grid.height))
    image = hv.Image((*centres, values.reshape(grid.cells.shape)), axes, "max Q").opts(
        cmap=palette.diverging(dark), clim=(-reach, reach), colorbar=True, tools=["hover"]
    )
    y, x = np.nonzero(grid.cells == Cell.WALL)
    walls = hv.Rectangles((x - 0.5, y - 0.5, x + 0.5, y + 0.5))
    y, x = np.nonzero(grid.cells == Cell.GOAL)
    goals = hv.Points((x, y), axes)

    states, actions = np.nonzero(greedy_mask(run.q, offered) & np.reshape(visited, (-1, 1)))
    y, x = np.divmod(states, grid.width)
    dx, dy = np.array([(move.dx, move.dy) for move in grid.moves])[actions].T
    # Markers turn on the screen, where y points up; the grid's y points down.
    arrows = hv.Points(
        (x + dx / 5, y + dy / 5, np.degrees(np.arctan2(-dy, dx)) - 90), axes, "angle"
    )

    cell = min(440 / grid.width, 320 / grid.height)
    ink = "white" if dark else "black"
    return (
        image
        * walls.opts(color=palette.wall(dark), line_color=palette.wall(dark))
        * goals.opts(marker="star", size=max(0.8 * cell, 8), color="gold", line_color=ink)
        * arrows.opts(marker="triangle", angle="angle", size=0.4 * cell, color=ink, line_width=0)
    ).opts(
        title="max Q and greedy actions where visited",
        invert_yaxis=True,
        frame_width=max(int(cell * grid.width), 120),
        frame_height=max(int(cell * grid.height), 120),
        xlim=(-0.5, grid.width - 0.5),
        ylim=(-0.5, grid.height - 0.5),
    )
