"""HoloViews pictures of a run as it stands, for the page or a notebook."""

from typing import Any

import holoviews as hv
import numpy as np

from tdcore import Run
from tdcore.exact.model import Values
from tdcore.explaining.calculation import number
from tdcore.explaining.truth import leaves_q_unused
from tdcore.planning import Sweep
from tdcore.policies import best_values
from tdcore.worlds import Cell, Grid, World
from tdlab.plots import palette
from tdlab.plots.binning import Binner, as_line, coarse_binner, phases
from tdlab.plots.fitting import LETTER, MOST_PRINTED, ROOM_TO_PRINT, MapSize
from tdlab.plots.words import counted, heading

Size = tuple[int, int]
AXES = [hv.Dimension("x", label="x (column)"), hv.Dimension("y", label="y (row)")]
MARKERS = {Cell.HOLE: "circle", Cell.CLIFF: "triangle", Cell.EXIT: "square_x"}
NO_VALUE: dict[int, str] = {
    Cell.FREE: "none yet",
    Cell.WALL: "none: a wall",
    Cell.GOAL: "none: the goal",
    Cell.HOLE: "none: a hole",
    Cell.CLIFF: "none: the cliff",
    Cell.EXIT: "none: an exit",
}


def summarise(run: Run, *, dark: bool = False) -> hv.Layout:
    """The learning curve and, for a grid, the policy maps."""
    load_bokeh()
    maps = list(policy_maps(run, dark=dark)) if run.world.grid else []
    return hv.Layout([learning_curve(run), *maps]).opts(shared_axes=False, toolbar="right")


def load_bokeh() -> None:
    if "bokeh" not in hv.Store.loaded_backends():
        hv.extension("bokeh", logo=False)


def learning_curve(run: Run) -> hv.Overlay:
    """The discounted return; with test episodes, the total reward in training and in test."""
    load_bokeh()
    if run.settings.test_episodes:
        binner = coarse_binner(run, ("return", "test_return"))
        columns = binner.reduce(run.history, run.settings.episodes).columns
        layers = [
            hv.Curve(as_line(columns["episode"], columns[name]), "Episode", "Total reward")
            .relabel(f"{word}, AUC {number(binner.totals()[name])}")
            .opts(color=palette.BLUE, line_dash=dash, tools=["hover"])
            for name, word, dash in phases("return")
        ]
    else:
        curves = Binner(("discounted_return",), bins=100).reduce(run.history, run.settings.episodes)
        episode, mean, low, high = curves.columns.values()
        band = hv.Area((episode, low, high), "Episode", ["Discounted return", "highest"])
        line = hv.Curve(as_line(episode, mean), "Episode", "Discounted return")
        layers = [
            band.opts(color=palette.BLUE, alpha=0.2, line_width=0),
            line.opts(color=palette.BLUE, tools=["hover"]),
        ]
    return _framed(layers, f"{run.agent.title}, {counted(run.episode, 'episode')}")


def race_curves(runs: list[Run], names: list[str], same_experience: bool) -> hv.Overlay:
    """In the racers' colours. With the same experience, only the first has trained."""
    load_bokeh()
    tested, layers = bool(runs[0].settings.test_episodes), []
    measure, axis = (
        ("return", "Total reward") if tested else ("discounted_return", "Discounted return")
    )
    for run, racer, colour in zip(runs, names, palette.RUNS, strict=False):
        acts = run is runs[0] or not same_experience
        for name, word, dash in phases(measure)[0 if acts else 1 : 2 if tested else 1]:
            columns = coarse_binner(run, (name,)).reduce(run.history, run.settings.episodes).columns
            line = hv.Curve(as_line(columns["episode"], columns[name]), "Episode", axis)
            line = line.relabel(f"{racer}, {word}" if tested else racer)
            layers.append(line.opts(color=colour, line_dash=dash, tools=["hover"]))
    return _framed(layers, f"{names[0]} acts for all" if same_experience else "The race")


def _framed(layers: list[Any], title: str) -> hv.Overlay:
    return hv.Overlay(layers).opts(
        title=heading(title),
        frame_width=280,
        frame_height=280,
        show_grid=True,
        legend_position="bottom",
        legend_offset=(0, 0),
        legend_cols=1,
        legend_opts={"label_text_font_size": "11px"},
    )


def policy_maps(
    run: Run, *, dark: bool = False, size: Size | None = None, title: str = ""
) -> hv.Layout:
    """V with the behaviour policy, and max Q with the learned one, as far as the agent has them.

    Arrows are as long as π(a|s), where that is known. `size` is the most pixels that a map's frame
    may take, and `title` heads each map.
    """
    world, step = run.current_world, run.last_step
    behaviour = learned = None
    if not run.agent.has_own_policy:
        behaviour, learned = run.action_probabilities(), run.action_probabilities(target=True)
    maps = [("max Q", "learned policy", best_values(run.q, world.offered), learned)]
    if leaves_q_unused(run):
        maps = [("This agent has not used Q", "", np.full(world.states, np.nan), None)]
    if run.v is not None:
        whose = "learned" if run.agent.v_follows_target else "behaviour"
        maps.insert(0, (f"V of the {whose} policy", "behaviour policy", run.v, behaviour))
    if run.v is not None and run.fixed_policy is not None:
        maps = [("V", "evaluated policy", run.v, behaviour)]

    size = size or ((440, 320) if len(maps) == 1 else (280, 280))
    visited, state = run.visits.any(axis=1), step.state if step else 0
    views = [
        policy_map(world, np.where(visited, values, np.nan), policy, state, dark, size).opts(
            title=heading(title, value_name, "" if policy is None else f"Arrows: the {policy_name}")
        )
        for value_name, policy_name, values, policy in maps
    ]
    return hv.Layout(views).opts(shared_axes=False, toolbar=None)


def sweep_map(world: World, sweep: Sweep, dark: bool, size: Size | None = None) -> hv.Overlay:
    assert world.grid is not None
    free = (world.grid.cells.ravel() == Cell.FREE).repeat(world.grid.sheets)
    values, start = np.where(free, sweep.v, np.nan), int(world.table.start.argmax())
    view = policy_map(world, values, sweep.policy, start, dark, size or (440, 320))
    return view.opts(title=f"V after sweep {sweep.number}\nArrows: the current policy")


def policy_map(
    world: World, values: Values, policy: Values | None, state: int, dark: bool, size: Size
) -> hv.Overlay:
    """States whose value is NaN stay blank. Of a world with sheets, that of `state` is shown."""
    load_bokeh()
    grid = world.grid
    if grid is None:
        raise ValueError("this world has no grid to draw; td.worlds.FrozenLake, for one, has")
    sheet = state % grid.sheets
    shown = grid.sheet_states(sheet)
    values = values[shown]
    known = np.flatnonzero(np.isfinite(values))
    reach = float(np.abs(values[known]).max(initial=0)) or 1.0
    pixels, ink = min(size[0] / grid.width, size[1] / grid.height), "white" if dark else "black"

    colours, signs = palette.diverging(dark), np.sign(values[known])
    middle, low = len(colours) // 2, -reach if -1 in signs else 0
    high = reach if 1 in signs or not low else 0
    bounds = (-0.5, -0.5, grid.width - 0.5, grid.height - 0.5)
    image = hv.Image(values.reshape(grid.cells.shape)[::-1], AXES, "value", bounds=bounds).opts(
        cmap=colours[0 if low else middle : None if high else middle + 1],
        clim=(low, high),
        colorbar=True,
        clabel="",
        colorbar_opts={"width": 10, "padding": 6, "major_label_text_font_size": "11px"},
    )
    printed = grid.cells.size <= MOST_PRINTED
    layers = [image, *_scenery(grid, sheet, pixels, dark)]
    if policy is not None:
        layers += _arrows(grid, known, policy[shown], pixels, ink, 0.28 if printed else 0.44)
    if printed:
        layers.append(_numbers(grid, known, values, reach, pixels, ink))

    def tag(plot: Any, _element: Any) -> None:
        plot.state.tags = [*plot.state.tags, MapSize(grid.width, grid.height)]

    return hv.Overlay([*layers, _tooltips(grid, values)]).opts(
        hooks=[tag],
        invert_yaxis=True,
        frame_width=max(int(pixels * grid.width), 120),
        frame_height=max(int(pixels * grid.height), 40),
        xlim=bounds[::2],
        ylim=bounds[1::2],
        xaxis=None,
        yaxis=None,
        fontsize={"title": "12px"},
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


def _marks(x: Any, y: Any, share: Any, pixels: float, angle: Any = 0) -> hv.Points:
    """Each is a `share` of a cell wide, which the page keeps true as the map is resized."""
    share, angle = (np.broadcast_to(each, len(x)).astype(float) for each in (share, angle))

    def keep_share(plot: Any, _element: Any) -> None:
        plot.handles["source"].data.update(share=share, size=share * pixels)
        plot.handles["glyph"].size = "size"  # HoloViews would make equal sizes one number

    marks = hv.Points((x, y, angle), AXES, "angle")
    return marks.opts(angle="angle", hooks=[keep_share])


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
            layers.append(_marks(x, y, 0.7, pixels).opts(marker=marker, color=wall, fill_alpha=0.6))
    y, x = np.divmod(np.array(grid.goal_cells(sheet), int), grid.width)
    goals = _marks(x, y, max(0.7, 8 / pixels), pixels)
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
    length = longest * chance / np.hypot(dx, dy)
    shafts = hv.Segments((x, y, x + length * dx, y + length * dy))
    # Markers turn on the screen, where y points up; the grid's y points down.
    angle, head = np.degrees(np.arctan2(-dy, dx)) - 90, 0.7 * longest * chance**0.7
    heads = _marks(x + 0.7 * length * dx, y + 0.7 * length * dy, head, pixels, angle)
    return [
        shafts.opts(color=ink, line_width=1.2),
        heads.opts(marker="triangle", color=ink, line_width=0),
    ]
