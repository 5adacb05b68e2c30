"""The colours of a scene's cells, and the numbers in them."""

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
OF_Q = ("q", "true_q")


class Layer(NamedTuple):
    scale: Scale
    shadings: list[dict[str, Any]]  # one for each lane, read by the scene's painter


class Field(NamedTuple):
    """What one lane shows."""

    cells: Values
    wedges: Values | None = None  # (cells, actions)

    def part(self, states: Any) -> "Field":
        return Field(self.cells[states], None if self.wedges is None else self.wedges[states])


def shade(
    lanes: Sequence[Lane],
    name: str,
    truth: Truth,
    solution: Solution | None,
    before: Scale | None = None,
) -> Layer:
    """A grid's layer."""
    grid = lanes[0].grid
    if name == "reward" and grid.surface is not None:
        values = np.where(grid.cells == Cell.WALL, 0, grid.surface).ravel()
        strength = 1 if np.ptp(grid.surface) else 0.2  # where all pay the same, colour only shouts
        scale = scales.of_rewards("Reward for a step", (values.min(), values.max()), strength)
        fields = [Field(values)] * len(lanes)
    else:
        scale, fields = measure(lanes, name, truth, solution, before)
        fields = [each.part(lane.shown_states) for lane, each in zip(lanes, fields, strict=True)]
    return Layer(scale, [shading(each, scale, printed=name != "reward") for each in fields])


def measure(
    lanes: Sequence[Lane],
    name: str,
    truth: Truth,
    solution: Solution | None,
    before: Scale | None,
    by_action: bool = False,
) -> tuple[Scale, list[Field]]:
    """By state. The lanes share one scale, which keeps to the one `before` as far as it can.

    Only the layers of Q have a number for each action, unless all are asked to.
    """
    if name == "reward":
        return _rewards(lanes, by_action, before)
    if name == "visits":
        return _visits(lanes, by_action)
    return _values(lanes, name, truth, solution, before, by_action or name in OF_Q)


def where_acting(lane: Lane, table: Values) -> Values:
    """Of states or of pairs, with NaN for those from which no step is taken."""
    acts = lane.acts_here
    return np.where(acts if table.ndim == 1 else acts[:, None] & lane.world.offered, table, np.nan)


def _rewards(
    lanes: Sequence[Lane], by_action: bool, before: Scale | None
) -> tuple[Scale, list[Field]]:
    fields = []
    for lane in lanes:
        offered = lane.world.offered
        paid = (
            lane.world.table.expected_reward if lane.has_table else np.full(offered.shape, np.nan)
        )
        best = best_values(paid, offered)
        best = best if lane.world.grid else where_acting(lane, best)
        fields.append(Field(best, where_acting(lane, paid) if by_action else None))
    ends = np.array(before.values if before else [])
    span = scales.extent(ends, *(part for each in fields for part in each if part is not None))
    title = "Expected reward" if by_action else "Best reward from here"
    return scales.of_rewards(title, span or (0, 0), 1), fields


def _visits(lanes: Sequence[Lane], by_action: bool) -> tuple[Scale, list[Field]]:
    def blanked(counts: Any) -> Values:
        return np.where(counts > 0, counts, np.nan)

    tried = [np.zeros(e.world.offered.shape) if e.visits is None else e.visits for e in lanes]
    totals = [each.sum(axis=1) for each in tried]
    return scales.of_visits(np.max(totals)), [
        Field(blanked(total), blanked(each) if by_action else None)
        for total, each in zip(totals, tried, strict=True)
    ]


def _values(
    lanes: Sequence[Lane],
    name: str,
    truth: Truth,
    shared: Solution | None,
    before: Scale | None,
    by_action: bool,
) -> tuple[Scale, list[Field]]:
    fields, truths = [], []
    for lane in lanes:
        solution = lane.own_solution(truth, shared)
        true = solution.v if solution else np.full(lane.world.states, np.nan)
        true_q = where_acting(lane, solution.q) if solution and by_action else None
        truths.append(true := where_acting(lane, true))
        v, q = true, true_q
        if name not in STILL:
            v, q = where_acting(lane, lane.values(truth)), lane.estimates if by_action else None
            q = None if q is None else where_acting(lane, q)
        if name == "error":
            v = np.where(lane.comparable, v - true, np.nan)
            q = q - true_q if q is not None and true_q is not None and lane.comparable else None
        fields.append(Field(v, q))
    shown = (part for each in fields for part in each if part is not None)
    spans = scales.extent(*truths), scales.extent(*shown)
    if name == "error":
        return scales.of_errors("Learned − true", *spans, before), fields
    whose = "True" if name in STILL else "Learned"
    what = "Q" if name in OF_Q and fields[0].wedges is not None else "value"
    return scales.of_values(f"{whose} {what}", *spans, before), fields


def shading(field: Field, scale: Scale, printed: bool) -> dict[str, Any]:
    shaded: dict[str, Any] = {"codes": encoded(scale.codes(field.cells), "u1")}
    if field.wedges is not None:
        shaded["wedges"] = encoded(scale.codes(field.wedges), "u1")
    if printed and len(field.cells) <= MOST_NUMBERS:
        shaded["numbers"] = texts(field.cells if field.wedges is None else field.wedges, scale)
    return shaded


def texts(values: Values, scale: Scale) -> list[str]:
    """Short, and blank for NaN."""
    decimals = 0 if scale.decades else max(3 - math.floor(math.log10(scale.reach)), 1)
    return [
        "" if math.isnan(value) else scales.brief(round(value, decimals), 3)
        for value in values.ravel().tolist()
    ]
