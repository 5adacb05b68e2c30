"""HoloViews pictures of a run as it stands, for the page or a notebook."""

from typing import Any

import holoviews as hv
import numpy as np

from tdcore import Run
from tdcore.explaining.calculation import number
from tdcore.explaining.truth import leaves_q_unused
from tdcore.planning import Sweep
from tdcore.policies import best_values
from tdcore.worlds import Grid, World
from tdcore.worlds.scenes import Axes
from tdlab.plots import axes_plots, bar_plots, palette
from tdlab.plots.binning import Binner, as_line, coarse_binner, phases
from tdlab.plots.graph_map import graph_map
from tdlab.plots.grid_map import grid_map
from tdlab.plots.map_parts import Sheet, Size
from tdlab.plots.milestones import Milestones
from tdlab.plots.words import counted, heading

LARGE, SMALL = (440, 320), (280, 280)


def summarise(run: Run, *, dark: bool = False) -> hv.Layout:
    """The learning curve and the policy maps."""
    load_bokeh()
    return hv.Layout([learning_curve(run), *policy_maps(run, dark=dark)]).opts(
        shared_axes=False, toolbar="right"
    )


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

    They suit the world's scene. Arrows are as long as π(a|s). `size` is the most pixels that a
    map's frame may take, and `title` heads each map.
    """
    load_bokeh()
    world, step, sheets = run.current_world, run.last_step, _sheets(run)
    size = size or (LARGE if len(sheets) == 1 else SMALL)
    if world.scene.kind == "bars":
        views = bar_plots.arms(run, SMALL, title)
    else:
        state = step.state if step else 0
        views = [view for each in sheets for view in _views(world, each, state, dark, size, title)]
    return hv.Layout(views).opts(shared_axes=False, toolbar=None)


def _sheets(run: Run) -> list[Sheet]:
    world, behaviour, learned = run.current_world, None, None
    if not run.agent.has_own_policy:
        behaviour, learned = run.action_probabilities(), run.action_probabilities(target=True)
    highest = "max Q" if run.agent.learns_q else "max H, a preference"
    sheets = [Sheet(highest, best_values(run.q, world.offered), "learned policy", learned)]
    if leaves_q_unused(run):
        sheets = [Sheet("This agent has not used Q", np.full(world.states, np.nan))]
    if run.v is not None:
        whose = "learned" if run.agent.v_follows_target else "behaviour"
        sheets.insert(0, Sheet(f"V of the {whose} policy", run.v, "behaviour policy", behaviour))
    if run.v is not None and run.fixed_policy is not None:
        sheets = [
            Sheet("V", run.v, "evaluated policy", None if learned is None else run.fixed_policy)
        ]
    visited = run.visits.any(axis=1)
    return [each._replace(values=np.where(visited, each.values, np.nan)) for each in sheets]


def _views(
    world: World, sheet: Sheet, state: int, dark: bool, size: Size, title: str = ""
) -> list[Any]:
    """Of a grid with several states in a cell, those like `state` are shown."""
    scene, about = world.scene, ""
    if isinstance(scene, Axes):
        canvas = axes_plots.Canvas(world, scene, dark, SMALL, title)
        return [*canvas.values(sheet), *canvas.policy(sheet)]
    if isinstance(scene, Grid):
        view = grid_map(scene, sheet.values, sheet.policy, state, dark, size)
        about, key = scene.describe_sheet(state % scene.sheets), f"Arrows: the {sheet.policy_name}"
    elif scene.kind == "graph":
        view, key = graph_map(world, sheet, dark, size), f"Thick lines: the {sheet.policy_name}"
    else:
        view, key = bar_plots.states(world, sheet, size), ""
    chooses = sheet.policy is not None and world.actions > 1
    return [view.opts(title=heading(title, sheet.value_name, about, key if chooses else ""))]


def sweep_maps(
    world: World, sweep: Sweep, earlier: Milestones | None = None, *, dark: bool = False
) -> hv.Layout:
    """A planner's values and policy. Axes show the `earlier` ones too."""
    load_bokeh()
    scene, values = world.scene, np.where(world.acting, sweep.v, np.nan)
    sheet = Sheet(f"V after sweep {sweep.number}", values, "current policy", sweep.policy)
    if isinstance(scene, Axes) and earlier:
        views = axes_plots.Canvas(world, scene, dark, SMALL).progress(sheet, earlier)
    elif scene.kind == "bars":
        views = [bar_plots.planned_arms(world, sweep.q, LARGE)]
    else:
        views = _views(world, sheet, int(world.table.start.argmax()), dark, LARGE)
    return hv.Layout(views).opts(shared_axes=False, toolbar=None)
