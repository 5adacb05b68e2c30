"""A small world's states, actions and outcomes, as a still picture."""

from typing import Any

import holoviews as hv
import numpy as np

from tdcore.exact.model import Values
from tdcore.explaining.calculation import number
from tdcore.worlds import World
from tdlab.plots import palette
from tdlab.plots.graph_layout import graph_layout, has_action_nodes
from tdlab.plots.map_parts import (
    AXES,
    Sheet,
    Size,
    ink_of,
    map_frame,
    marks,
    readings,
    tooltips,
    value_colours,
)
from tdlab.plots.words import shortened

COLUMNS, ROWS, MARGIN = 15, 10, 1.1  # it is drawn on unseen cells, which the page keeps square
BEND = 0.18  # of an edge's length, which parts it from the one that comes back
ALONG = np.linspace(0, 1, 21)


def _edge(start: complex, end: complex, radius: float) -> Any:
    """Points of the plane are complex numbers here."""
    if start == end:
        return start + radius * (1 - 1j) * (1 - np.exp(2j * np.pi * ALONG)) / 1.5
    return start + (end - start) * (ALONG + 4j * BEND * ALONG * (1 - ALONG))


def _outcomes(world: World, states: Any, actions: Any, radius: float, pixels: float) -> list[Any]:
    outcomes = world.table.outcomes
    ends = np.unique([outcomes.state, outcomes.action, outcomes.next_state], axis=1)
    edges = np.array(
        [_edge(actions[s, a], states[to], radius) for s, a, to in ends.T if world.acting[s]]
    )
    line = np.pad(edges, ((0, 0), (0, 1)), constant_values=complex(np.nan, np.nan)).ravel()
    tips, heading = edges[:, 12], edges[:, 13] - edges[:, 11]
    # Markers turn on the screen, where y points up.
    heads = marks(tips.real, tips.imag, 0.25, pixels, -np.angle(heading, deg=True) - 90)
    return [
        hv.Curve((line.real, line.imag), AXES[0], AXES[1]).opts(color=palette.GREY, line_width=1),
        heads.opts(marker="triangle", color=palette.GREY, line_width=0),
    ]


def _labels(places: Any, texts: list[str], ink: str, **options: Any) -> hv.Labels:
    labels = hv.Labels((places.real, places.imag, list(map(shortened, texts))), AXES, "text")
    return labels.opts(text_color=ink, **{"text_font_size": "11px"} | options)


def _choices(
    world: World, sheet: Sheet, states: Any, actions: Any, pixels: float, ink: str
) -> list[Any]:
    """A line to each action node, as thick as its chance."""
    taken = world.offered & world.acting[:, None]
    owners, nodes = states[np.nonzero(taken)[0]], actions[taken]
    chances: Values = np.zeros(taken.shape)
    if sheet.policy is not None:
        chances = sheet.policy * np.isfinite(sheet.values)[:, None]
    columns = owners.real, owners.imag, nodes.real, nodes.imag, 0.6 + 4 * chances[taken]
    names = [world.action_name(s, a) for s, a in np.argwhere(taken).tolist()]
    return [
        hv.Segments(columns, vdims="width").opts(color=palette.ORANGE, line_width="width"),
        marks(nodes.real, nodes.imag, 0.22, pixels).opts(color=ink),
        _labels(nodes + 0.35j * np.where(nodes.imag < owners.imag, -1, 1), names, ink),
    ]


def graph_map(world: World, sheet: Sheet, dark: bool, size: Size) -> hv.Overlay:
    pixels, ink = min(size[0] / COLUMNS, size[1] / ROWS), ink_of(dark)
    room = np.array([COLUMNS, ROWS]) - 2 * MARGIN
    states, actions = ((each * room + MARGIN - 0.5) @ [1, 1j] for each in graph_layout(world))
    radius = 0.6 if world.states <= 12 else 0.45
    layers = _outcomes(world, states, actions, radius, pixels)
    if has_action_nodes(world):
        layers += _choices(world, sheet, states, actions, pixels, ink)

    live, ended = np.flatnonzero(world.acting), states[~world.acting]
    words = readings(world, sheet, live)
    columns = words | {"value": np.nan_to_num(sheet.values[live])}
    circles = marks(states[live].real, states[live].imag, 2 * radius, pixels, **columns)
    look = value_colours(sheet.values, dark) | {"colorbar": False, "line_color": ink}
    known = np.flatnonzero(np.isfinite(sheet.values))
    layers += [
        marks(ended.real, ended.imag, 1.2 * radius, pixels).opts(
            marker="square", color=palette.GREY
        ),
        circles.opts(color="value", hover_tooltips=tooltips(words), **look),
        _labels(states[known], [number(each, 3) for each in sheet.values[known]], ink),
        _labels(
            states - radius * 1j,
            [world.state_name(each) for each in range(world.states)],
            ink,
            text_baseline="bottom",
            text_font_style="bold",
        ),
    ]
    return hv.Overlay(layers).opts(**map_frame(COLUMNS, ROWS, pixels))
