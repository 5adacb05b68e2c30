"""States with one or two coordinates: their values, the policy and the latest paths."""

import numpy as np

from tdcore.explaining.calculation import number
from tdcore.worlds.scenes import Axes
from tdlab.frames import layers, marks
from tdlab.frames.moment import Moment
from tdlab.frames.scales import Scale
from tdlab.frames.scenes.encoder import (
    Data,
    Encoder,
    ValueAxis,
    chosen,
    judging_legend,
    learned_and_true,
    measure,
    policy_marks,
)
from tdlab.playback.lanes import Lane
from tdlab.plots import palette

LONGEST_PATH = 60  # steps drawn of each episode, the latest ones
MOST_KEYS = 12


class AxesEncoder(Encoder):
    def __init__(self) -> None:
        self._axis = ValueAxis()

    def scene(self, moment: Moment) -> Data:
        lane = moment.lanes[0]
        axes = lane.world.scene
        assert isinstance(axes, Axes)
        on_a_line = self.shows_true_values = len(axes.axes) == 1
        self.keeps_still = not on_a_line
        learns, names = lane.visits is not None, _action_names(lane, axes)
        colours, judging = (
            palette.of_actions(len(names), axes.action_values),
            judging_legend(moment, "bestSquare"),
        )
        keyed = np.unique(np.linspace(0, len(names) - 1, MOST_KEYS).round().astype(int)).tolist()
        has_policy = lane.world.actions > 1 and any(each.knows_policy for each in moment.lanes)
        with_best = judging.pop("bestSquare") and lane.world.actions > 1
        legend = {
            "agent": learns,
            "latestPath": learns and moment.display.paths > 0,
            "bestSquare": on_a_line and with_best,
            "learnedLine": on_a_line,
            "trueLine": on_a_line and lane.has_table and lane.comparable,
        }
        return {
            "painter": "line" if on_a_line else "heat",
            "axes": [{"label": axis.label, "ticks": list(axis.ticks)} for axis in axes.axes],
            "coordinates": marks.encoded(axes.coordinates, "<i4"),
            "facet": "" if axes.facet is None else marks.encoded(axes.facet, "<i4"),
            "facets": list(axes.facets),
            "actionNames": names,
            "actionColours": colours,
            "actionLabel": axes.action_label,
            "policyTitle": _policy_title(lane) if has_policy else "",
            "withBest": with_best,
            "withPaths": legend["latestPath"],
            "legend": chosen(legend | judging),
            "keys": [(colours[a], names[a]) for a in keyed if has_policy and not on_a_line],
        }

    def marks(self, lane: Lane, moment: Moment) -> Data:
        count, step = moment.display.paths, lane.last_step
        paths = lane.paths(count) if count else []
        return {
            **policy_marks(lane),
            "paths": [path[-LONGEST_PATH - 1 :].tolist() for path in paths],
            "step": [step.state, step.next_state] if step else [],
        }

    def layer(self, moment: Moment, before: Scale | None) -> layers.Layer:
        scale, fields = measure(moment, before, by_action=False)
        printed = not self.shows_true_values
        shadings = [layers.shading(each, scale, printed and each.wedges is None) for each in fields]
        if self.shows_true_values:
            lines = [learned_and_true(lane, moment) for lane in moment.lanes]
            self._axis.take_in(*(line for pair in lines for line in pair))
            for shading, pair in zip(shadings, lines, strict=True):
                learned, true = map(self._axis.heights, pair)
                shading |= {"learned": learned, "true": true, "ticks": self._axis.ticks()}
        return layers.Layer(scale, shadings)


def _policy_title(lane: Lane) -> str:
    return "Greedy action" if lane.q is not None and lane.visits is not None else "Policy"


def _action_names(lane: Lane, axes: Axes) -> list[str]:
    world = lane.world
    if axes.action_values is not None:
        return list(map(number, axes.action_values))
    offering = world.offered.argmax(axis=0).tolist()
    return [world.action_name(state, action) for action, state in enumerate(offering)]
