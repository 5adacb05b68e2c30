"""The colours of the grid's cells, and the numbers in them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tdcore import Solution, Truth
from tdcore.exact.model import Values
from tdcore.policies import best_values
from tdcore.worlds import Cell
from tdlab.frames import scales
from tdlab.frames.marks import encoded
from tdlab.frames.scales import Scale
from tdlab.playback.lanes import Lane

MOST_NUMBERS = 625  # with more cells than this, there is no room to print in them
STILL = ("reward", "true", "true_q")  # the layers that learning does not change
EXACT = ("true", "true_q", "error")  # and those that come from the exact answer


class Layer(NamedTuple):
    scale: Scale
    shadings: list[dict[str, Any]]  # one for each lane, read by assets/js/scenery.js


class Field(NamedTuple):
    """What one lane shows."""

    cells: Values
    wedges: Values | None = None  # (cells, actions)


def shade(
    lanes: Sequence[Lane],
    name: str,
    truth: Truth,
    solution: Solution | None,
    before: Scale | None = None,
) -> Layer:
    """The lanes share one scale, which keeps to the one `before` as far as it can."""
    if name == "reward":
        scale, fields = _rewards(lanes)
    elif name == "visits":
        scale, fields = _visits(lanes)
    else:
        scale, fields = _values(lanes, name, truth, solution, before)
    return Layer(scale, [_shading(each, scale, printed=name != "reward") for each in fields])


def _rewards(lanes: Sequence[Lane]) -> tuple[Scale, list[Field]]:
    world, grid = lanes[0].world, lanes[0].grid
    if grid.surface is None:
        best = best_values(world.table.expected_reward, world.offered)
        scale = scales.of_rewards("Best reward from here", (best.min(), best.max()), 1)
        return scale, [Field(best[lane.shown_states]) for lane in lanes]
    values = np.where(grid.cells == Cell.WALL, 0, grid.surface).ravel()
    strength = 1 if np.ptp(grid.surface) else 0.2  # where all pay the same, colour only shouts
    scale = scales.of_rewards("Reward for a step", (values.min(), values.max()), strength)
    return scale, [Field(values)] * len(lanes)


def _visits(lanes: Sequence[Lane]) -> tuple[Scale, list[Field]]:
    counts = [
        np.zeros(lane.world.states) if lane.visits is None else lane.visits.sum(axis=1)
        for lane in lanes
    ]
    return scales.of_visits(np.max(counts)), [
        Field(np.where(each > 0, each, np.nan)[lane.shown_states])
        for lane, each in zip(lanes, counts, strict=True)
    ]


def _values(
    lanes: Sequence[Lane], name: str, truth: Truth, solution: Solution | None, before: Scale | None
) -> tuple[Scale, list[Field]]:
    acts_here, offered = lanes[0].acts_here, lanes[0].world.offered
    true = np.where(acts_here, solution.v if solution else np.nan, np.nan)
    fields, everything = [], []
    for lane in lanes:
        v, q = true, solution.q if solution and name == "true_q" else None
        if name not in STILL:
            v, q = np.where(acts_here, lane.values(truth), np.nan), lane.q if name == "q" else None
        if name == "error":
            v = np.where(lane.comparable, v - true, np.nan)
        if q is not None:
            q = np.where(acts_here[:, None] & offered, q, np.nan)
        everything += [v] if q is None else [v, q]
        fields.append(Field(v[lane.shown_states], None if q is None else q[lane.shown_states]))
    spans = scales.extent(true), scales.extent(*everything)
    if name == "error":
        return scales.of_errors("Learned − true", *spans, before), fields
    whose = "True" if name in STILL else "Learned"
    what = "value" if fields[0].wedges is None else "Q"
    return scales.of_values(f"{whose} {what}", *spans, before), fields


def _shading(field: Field, scale: Scale, printed: bool) -> dict[str, Any]:
    shading: dict[str, Any] = {"codes": encoded(scale.codes(field.cells), "u1")}
    if field.wedges is not None:
        shading["wedges"] = encoded(scale.codes(field.wedges), "u1")
    if printed and len(field.cells) <= MOST_NUMBERS:
        values = field.cells if field.wedges is None else field.wedges.ravel()
        decimals = 0 if scale.decades else max(3 - math.floor(math.log10(scale.reach)), 1)
        shading["numbers"] = [
            "" if math.isnan(value) else scales.brief(round(value, decimals), 3)
            for value in values.tolist()
        ]
    return shading
