"""Still pictures of a bandit's arms, and of states that have no places."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np

from tdcore import Run
from tdcore.exact.model import Values
from tdcore.explaining.calculation import number
from tdcore.explaining.truth import leaves_q_unused
from tdcore.worlds import World
from tdlab.plots import palette
from tdlab.plots.map_parts import Sheet, Size, chart_frame, readings, tooltips
from tdlab.plots.words import heading, literal, shortened

MOST_NAMED = 20  # along an axis
MOST_BARS = 2000


def _bars(heights: Values, words: dict[str, Any], colour: str) -> hv.Rectangles:
    x, heights = np.arange(len(heights)), np.nan_to_num(heights)
    corners = x - 0.4, np.minimum(heights, 0), x + 0.4, np.maximum(heights, 0)
    bars = hv.Rectangles((*corners, *words.values()), vdims=list(words))
    return bars.opts(color=colour, line_width=0, hover_tooltips=tooltips(words))


def _framed(layers: list[Any], names: Sequence[str], size: Size, **options: Any) -> hv.Overlay:
    every = list(enumerate(names))[:: -(-len(names) // MOST_NAMED)]
    ticks = [(at, literal(shortened(name))) for at, name in every]
    options |= {"xticks": ticks, "xrotation": 60, "xlabel": "", "padding": 0.05}
    return hv.Overlay(layers).opts(show_grid=True, **options, **chart_frame(size))


def states(world: World, sheet: Sheet, size: Size) -> hv.Overlay:
    """A bar for each state that has a value, or of very many a dot over its number."""
    known = np.flatnonzero(np.isfinite(sheet.values))
    if not 0 < len(known) <= MOST_BARS:
        dots = hv.Points((known, sheet.values[known])).opts(color=palette.BLUE, size=2)
        return hv.Overlay([dots]).opts(xlabel="State number", ylabel="Value", **chart_frame(size))
    words = readings(world, sheet, known)
    bars = _bars(sheet.values[known], words, palette.BLUE)
    return _framed([bars], words["state"], size, ylabel="Value")


def _by_arm(
    world: World, table: Values, size: Size, label: str, title: str, true: bool = False
) -> hv.Overlay:
    """`table` is by state and action. With `true`, each arm's expected reward is marked."""
    state = int(world.table.start.argmax())
    actions = np.flatnonzero(world.offered[state]).tolist()
    names, heights = [world.action_name(state, each) for each in actions], table[state, actions]
    words = {"action": names, "reading": list(map(number, heights.tolist()))}
    layers = [_bars(heights, words, palette.BLUE)]
    if true:
        x, y = np.arange(len(actions)), world.table.expected_reward[state, actions]
        layers.append(
            hv.Segments((x - 0.45, y, x + 0.45, y)).opts(color=palette.ORANGE, line_width=3)
        )
    return _framed(layers, names, size, ylabel=label, title=title)


def arms(run: Run, size: Size, title: str) -> list[Any]:
    """What the agent makes of each arm, as far as that is known, and how often it pulled it."""
    world, agent = run.current_world, run.agent
    pulls = _by_arm(world, run.visits.astype(float), size, "Count", heading(title, "Times taken"))
    if run.fixed_policy is not None or leaves_q_unused(run):
        return [pulls]
    if agent.learns_q:
        name = heading(title, "Bars: Q. Lines: the true values")
        return [_by_arm(world, run.q, size, "Value", name, true=True), pulls]
    name = heading(title, "The policy π")
    return [_by_arm(world, run.action_probabilities(), size, "Chance", name), pulls]


def planned_arms(world: World, q: Values, size: Size) -> hv.Overlay:
    return _by_arm(world, q, size, "Value", "Each action's value")
