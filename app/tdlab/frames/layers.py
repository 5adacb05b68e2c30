"""The colours of the grid's cells."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tdcore import Solution, Truth
from tdcore.exact.model import Values
from tdcore.explaining.calculation import number
from tdcore.policies import best_values
from tdcore.worlds import Cell
from tdlab.frames.marks import encoded
from tdlab.playback.lanes import Lane

SHADES = 255  # the byte after the last shade leaves a cell blank
MOST_NUMBERS = 200  # with more cells than this, there is no room to print in them


class Scale(NamedTuple):
    title: str
    reach: float  # the colours run from −reach to reach
    decades: bool = False  # or instead, from 1 to 10 to the power `reach`


class Layer(NamedTuple):
    scale: Scale
    shadings: list[dict[str, Any]]  # one for each lane, read by assets/js/scenery.js


def _round_reach(*tables: Values) -> float:
    """A round number seldom changes, and each change has the colour bar drawn again."""
    largest = max(np.abs(each[np.isfinite(each)]).max(initial=0) for each in tables)
    if largest < 1e-30:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(largest))
    return next(unit * rung for rung in (1, 1.5, 2, 3, 5, 7, 10) if unit * rung * 1.001 >= largest)


def _reward(lane: Lane) -> tuple[Values, Scale]:
    world, grid = lane.world, lane.grid
    if grid.surface is None:
        values = best_values(world.table.expected_reward, world.offered)
        return values, Scale("Best reward from here", float(np.abs(values).max()) or 1.0)
    values = np.where(grid.cells == Cell.WALL, 0, grid.surface).ravel()
    # Where every step pays the same, full colour would only shout.
    reach = float(np.abs(values).max()) * (1 if np.ptp(grid.surface) else 5)
    return values, Scale("Reward for a step", reach or 1.0)


def _visits(lane: Lane) -> tuple[Values, Scale]:
    visits = np.zeros(lane.world.states)
    if lane.visits is not None:
        visits += lane.visits.sum(axis=1)
    decades = math.ceil(math.log10(max(visits.max(), 10)))
    return np.where(visits > 0, visits, np.nan), Scale("Visits", decades, decades=True)


def _value(lane: Lane, name: str, truth: Truth, true: Values) -> tuple[Values, Scale]:
    grid, start = lane.grid, lane.world.table.start
    acts_here = (grid.cells.ravel() == Cell.FREE).repeat(grid.sheets) | (start > 0)
    learned, true = (np.where(acts_here, each, np.nan) for each in (lane.values(truth), true))
    title, values = {
        "learned": ("Learned value", learned),
        "true": ("True value", true),
        "error": ("Learned − true", np.where(lane.comparable, learned - true, np.nan)),
    }[name]
    return values, Scale(title, _round_reach(learned, true))


def _measure(
    lane: Lane, name: str, truth: Truth, solution: Solution | None
) -> tuple[Values, Scale]:
    if name == "reward":
        return _reward(lane)
    if name == "visits":
        return _visits(lane)
    return _value(lane, name, truth, solution.v if solution else np.full(lane.world.states, np.nan))


def shade(lanes: Sequence[Lane], name: str, truth: Truth, solution: Solution | None) -> Layer:
    """The lanes share one scale."""
    measured = [_measure(lane, name, truth, solution) for lane in lanes]
    scale, shadings = max(scale for _, scale in measured), []
    for lane, (everywhere, _) in zip(lanes, measured, strict=True):
        values = everywhere[lane.shown_states]
        share = np.log10(values) / scale.reach if scale.decades else (values / scale.reach + 1) / 2
        codes = np.nan_to_num(np.rint(share.clip(0, 1) * (SHADES - 1)), nan=SHADES)
        shading: dict[str, Any] = {"codes": encoded(codes, "u1")}
        if name != "reward" and len(values) <= MOST_NUMBERS:
            shading["numbers"] = [_short(value, scale) for value in values.tolist()]
        shadings.append(shading)
    return Layer(scale, shadings)


def _short(value: float, scale: Scale) -> str:
    if math.isnan(value):
        return ""
    if scale.decades and value >= 1e4:
        return f"{value / 1e6:.3g}M" if value >= 999_500 else f"{value / 1e3:.3g}k"
    return number(round(value, 3 - math.floor(math.log10(scale.reach))), 3)
