"""What the encoders of all scenes do."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from tdcore.exact.model import Mask, Values
from tdlab.frames import layers, marks, scales
from tdlab.frames.layers import Field, Layer
from tdlab.frames.moment import Moment
from tdlab.frames.scales import Scale
from tdlab.playback.lanes import Lane

Data = dict[str, Any]


class Encoder(ABC):
    """One is made for each world that is shown."""

    keeps_still = True  # its shadings change only when the layer's numbers do
    shows_true_values = False  # whatever the layer

    @abstractmethod
    def scene(self, moment: Moment) -> Data:
        """What stays the same from one picture to the next."""

    @abstractmethod
    def marks(self, lane: Lane, moment: Moment) -> Data:
        """What is sent in every frame, so must be quick."""

    @abstractmethod
    def layer(self, moment: Moment, before: Scale | None) -> Layer:
        """This and the overlays are made less often if they are slow."""

    def overlays(self, lane: Lane, moment: Moment) -> Data:
        """The marks that set the learner beside the exact answer."""
        best, wrong = best_actions(lane, moment), mistaken(lane, moment)
        return {
            "best": "" if best is None else marks.encoded(best, "u1"),
            "mistakes": [] if wrong is None else np.flatnonzero(wrong).tolist(),
        }

    def caption(self, lane: Lane) -> str:
        return ""


def measure(moment: Moment, before: Scale | None, by_action: bool) -> tuple[Scale, list[Field]]:
    solver, name = moment.solver, moment.display.layer
    return layers.measure(moment.lanes, name, solver.truth, solver.solution, before, by_action)


def policy_marks(lane: Lane) -> Data:
    """A byte for each pair, as for a grid's arrows. With no Q, a length is a chance."""
    if not lane.knows_policy:
        return {}
    return {"arrows": marks.encoded(marks.arrow_codes(lane), "u1"), "byChance": lane.q is None}


def best_actions(lane: Lane, moment: Moment) -> Mask | None:
    """If they are wanted and known."""
    if not moment.display.routes or lane.q is None:
        return None
    solution = lane.own_solution(moment.solver.truth, moment.solver.solution)
    return solution.best & lane.acts_here[:, None] if solution else None


def mistaken(lane: Lane, moment: Moment) -> Mask | None:
    solver = moment.solver
    return marks.mistaken(lane, solver.truth, solver.solution) if moment.display.mistakes else None


def learned_and_true(lane: Lane, moment: Moment) -> tuple[Values, Values]:
    """NaN where there is no such value."""
    truth, unknown = moment.solver.truth, np.full(lane.world.states, np.nan)
    solution = lane.own_solution(truth, moment.solver.solution) if lane.comparable else None
    true = layers.where_acting(lane, solution.v) if solution else unknown
    return layers.where_acting(lane, lane.values(truth)), true


def judging_legend(moment: Moment, best: str) -> dict[str, bool]:
    """The marks of the exact answer and of Inspect, by their names in assets/js/legend.js."""
    lane, display, inspecting = moment.lanes[0], moment.display, moment.focus.inspecting
    judged, learns = lane.q is not None and lane.has_table, lane.visits is not None
    return {
        best: display.routes and judged,
        "mistake": display.mistakes and judged and lane.knows_policy,
        "changed": inspecting and learns,
        "read": inspecting and not learns,
    }


def chosen(legend: dict[str, bool]) -> list[str]:
    return [name for name, on in legend.items() if on]


class ValueAxis:
    """The upright axis of a plot, which all lanes share."""

    def __init__(self) -> None:
        self._span: scales.Span | None = None

    def take_in(self, *values: Values) -> None:
        span = scales.extent(*values)
        if self._span or (span and any(span)):  # or values that begin at 0 would fix it at ±1
            self._span = scales.axis(span, self._span)

    def ticks(self) -> list[tuple[float, str]]:
        return scales.axis_ticks(*self._span or (-1, 1))

    def heights(self, values: Any) -> list[float | None]:
        """As shares of the axis, and None for NaN. What is off the axis is just beyond its end."""
        low, high = self._span or (-1, 1)
        beyond = (high - low) / 100
        shares = (np.clip(values, low - beyond, high + beyond) - low) / (high - low)
        return [None if math.isnan(each) else each for each in np.round(shares, 4).tolist()]
