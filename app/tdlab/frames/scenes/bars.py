"""A bandit: each arm's estimate, true value, count and bound."""

import numpy as np

from tdcore.explaining.calculation import number
from tdlab.frames import layers, scales
from tdlab.frames.moment import Moment
from tdlab.frames.scales import Scale
from tdlab.frames.scenes.encoder import (
    Data,
    Encoder,
    ValueAxis,
    best_actions,
    chosen,
    judging_legend,
    measure,
    mistaken,
)
from tdlab.playback.lanes import Lane


class BarsEncoder(Encoder):
    def __init__(self) -> None:
        self._axis = ValueAxis()

    def scene(self, moment: Moment) -> Data:
        lanes, lane = moment.lanes, moment.lanes[0]
        state, arms = _arms(lane)
        learns = lane.visits is not None
        legend = {
            "estimate": any(each.estimates is not None for each in lanes),
            "trueMean": lane.has_table,
            "bound": any(each.upper_bounds(state) is not None for each in lanes),
            "lastPull": learns,
        }
        return {
            "arms": [
                {"cell": lane.pair_cell(state, arm), "name": lane.world.action_name(state, arm)}
                for arm in arms
            ],
            "withCounts": learns,
            "withChances": any(map(_shows_chances, lanes)),
            "legend": chosen(legend | judging_legend(moment, "bestAction")),
        }

    def marks(self, lane: Lane, moment: Moment) -> Data:
        (state, arms), axis = _arms(lane), self._axis
        if lane is moment.lanes[0]:
            rows = [row for each in moment.lanes for row in _plotted(each).values()]
            axis.take_in(np.zeros(1), *rows)
        found: Data = {name: axis.heights(row) for name, row in _plotted(lane).items()}
        found |= {"ticks": axis.ticks(), "zero": axis.heights([0])[0]}
        if lane.estimates is not None:
            estimates = lane.estimates[state, arms].tolist()
            found["estimateTexts"] = [scales.brief(each, 3) for each in estimates]
        if lane.visits is not None:
            counts = lane.visits[state, arms]
            found["counts"] = (counts / max(counts.max(), 1)).round(3).tolist()
            found["countTexts"] = [scales.brief(each, 3) for each in counts.tolist()]
        if lane.knows_policy and any(map(_shows_chances, moment.lanes)):
            found["chances"] = lane.policy(state)[arms].round(3).tolist()
        if (step := lane.last_step) and step.action in arms:
            height = axis.heights([step.reward])[0]
            found["pull"] = [arms.index(step.action), height, number(step.reward, 3)]
        return found

    def overlays(self, lane: Lane, moment: Moment) -> Data:
        (state, arms), found = _arms(lane), {}
        if (best := best_actions(lane, moment)) is not None:
            found["best"] = np.flatnonzero(best[state, arms]).tolist()
        if (wrong := mistaken(lane, moment)) is not None and wrong[state] and lane.q is not None:
            solution = lane.own_solution(moment.solver.truth, moment.solver.solution)
            assert solution
            greedy = lane.q[state, arms] == lane.q[state, arms].max()
            found["mistakes"] = np.flatnonzero(greedy & ~solution.best[state, arms]).tolist()
        return found

    def layer(self, moment: Moment, before: Scale | None) -> layers.Layer:
        (state, arms), (scale, fields) = _arms(moment.lanes[0]), measure(moment, before, True)
        blank = np.full(len(arms), np.nan)
        rows = [blank if each.wedges is None else each.wedges[state, arms] for each in fields]
        return layers.Layer(
            scale, [layers.shading(layers.Field(row), scale, False) for row in rows]
        )


def _arms(lane: Lane) -> tuple[int, list[int]]:
    """The one state that acts, and its actions."""
    state = int(lane.acts_here.argmax())
    return state, np.flatnonzero(lane.world.offered[state]).tolist()


def _shows_chances(lane: Lane) -> bool:
    return lane.estimates is None and lane.knows_policy


def _plotted(lane: Lane) -> Data:
    """Every pull ends its episode, so an arm's true value is its mean reward under any policy."""
    state, arms = _arms(lane)
    rows = {
        "estimates": None if lane.estimates is None else lane.estimates[state],
        "true": lane.world.table.expected_reward[state] if lane.has_table else None,
        "bounds": lane.upper_bounds(state),
    }
    return {name: row[arms] for name, row in rows.items() if row is not None}
