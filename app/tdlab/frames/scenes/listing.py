"""Any world, as a table of its states. Only the page in view is sent."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.exact.model import Mask, Values
from tdcore.explaining.calculation import number
from tdlab.frames import layers
from tdlab.frames.frame import ListPage
from tdlab.frames.moment import Moment
from tdlab.frames.scales import Scale
from tdlab.frames.scenes.encoder import (
    Data,
    Encoder,
    best_actions,
    chosen,
    judging_legend,
    learned_and_true,
    measure,
    mistaken,
)
from tdlab.playback.lanes import Lane

MOST_ROWS, MOST_NAMED = 100, 3
HEADINGS = {
    "state": "State",
    "learned": "Value",
    "true": "True value",
    "error": "Error",
    "visits": "Visits",
    "reward": "Best reward",
    "action": "Action",
    "best": "Truly best",
    "latest": "Latest visited",  # an order, but no column
}
COLUMN_OF_LAYER = {"q": "learned", "true_q": "true"}


def read_page(text: str) -> ListPage:
    """From the browser."""
    match json.loads(text):
        case [str(order), bool(descending), int(first), int(rows)] if order in HEADINGS:
            return ListPage(order, descending, max(first, 0), min(max(rows, 1), MOST_ROWS))
    raise ValueError("a list has no such page")


class ListEncoder(Encoder):
    keeps_still, shows_true_values = False, True

    def scene(self, moment: Moment) -> Data:
        columns, learns = _columns(moment), moment.lanes[0].visits is not None
        legend = {"agent": learns} | judging_legend(moment, "bestAction") | {"bestAction": False}
        orders = [*columns, "latest"] if learns else columns
        return {
            "columns": [(name, HEADINGS[name]) for name in columns],
            "orders": [(name, HEADINGS[name]) for name in orders],
            "mostRows": MOST_ROWS,
            "shaded": COLUMN_OF_LAYER.get(moment.display.layer, moment.display.layer),
            "legend": chosen(legend),
        }

    def marks(self, lane: Lane, moment: Moment) -> Data:
        return {"agent": lane.last_step.next_state} if lane.last_step else {}

    def overlays(self, lane: Lane, moment: Moment) -> Data:
        """They are in the rows."""
        return {}

    def caption(self, lane: Lane) -> str:
        step = lane.last_step
        return f"now in {lane.world.state_name(step.next_state)}" if step else ""

    def layer(self, moment: Moment, before: Scale | None) -> layers.Layer:
        """All lanes have the first one's order, so that they can be read across."""
        (scale, fields), page = measure(moment, before, by_action=False), moment.focus.list_page
        tables = [
            _Table(lane, moment, field.cells)
            for lane, field in zip(moment.lanes, fields, strict=True)
        ]
        columns, count = _columns(moment), moment.lanes[0].world.states
        order = page.order if page.order in (*columns, "latest") else "state"
        first = min(page.first, (count - 1) // page.rows * page.rows)
        keys = tables[0].keys(order)
        ranked = np.argsort(-keys if page.descending else keys, kind="stable")  # NaN comes last
        states = ranked[first : first + page.rows]
        shadings = []
        for table, field in zip(tables, fields, strict=True):
            wrong = mistaken(table.lane, moment)
            shadings.append(
                layers.shading(field.part(states), scale, printed=False)
                | {
                    "page": [order, page.descending, first],
                    "states": states.tolist(),
                    "texts": {name: table.texts(name, states) for name in columns},
                    "mistakes": [] if wrong is None else states[wrong[states]].tolist(),
                }
            )
        return layers.Layer(scale, shadings)


def _columns(moment: Moment) -> list[str]:
    lane, layer = moment.lanes[0], moment.display.layer
    choices = lane.world.actions > 1
    shown = {
        "true": lane.has_table,
        "error": layer == "error" and lane.has_table,
        "visits": lane.visits is not None,
        "reward": layer == "reward" and lane.has_table,
        "action": choices and lane.knows_policy,
        "best": choices and judging_legend(moment, "best")["best"],
        "latest": False,
    }
    return [name for name in HEADINGS if shown.get(name, True)]


class _Table:
    """One lane's columns. `shaded` has the layer's number for each state."""

    def __init__(self, lane: Lane, moment: Moment, shaded: Values) -> None:
        self.lane, self._best = lane, best_actions(lane, moment)
        learned, true = learned_and_true(lane, moment)
        self._numbers = {"learned": learned, "true": true, "error": shaded, "reward": shaded}
        if lane.visits is not None:
            self._numbers["visits"] = layers.where_acting(lane, lane.visits.sum(axis=1))

    def _actions(self, column: str, states: NDArray[np.int64]) -> Mask:
        lane, offered = self.lane, self.lane.world.offered[states]
        if column == "best" and self._best is not None:
            return self._best[states]
        if column == "best" or not lane.knows_policy:
            return np.zeros_like(offered)
        taken = lane.policy(states) > 0 if lane.q is None else lane.favoured(states)
        only = offered.sum(axis=1, keepdims=True) == 1
        return (taken | (offered & only)) & lane.acts_here[states, None]

    def keys(self, column: str) -> Any:
        states = np.arange(self.lane.world.states)
        if column == "latest":
            visited, keys = np.concatenate([states[:0], *self.lane.paths(20)]), states * np.nan
            seen, ages = np.unique(visited[::-1], return_index=True)
            keys[seen] = ages
            return keys
        if column in ("action", "best"):
            actions = self._actions(column, states)
            return np.where(actions.any(axis=1), actions.argmax(axis=1), np.nan)
        return self._numbers.get(column, states)

    def texts(self, column: str, states: NDArray[np.int64]) -> list[str]:
        world = self.lane.world
        if column == "state":
            return list(map(world.state_name, states.tolist()))
        if column in self._numbers:
            say = "{:,.0f}".format if column == "visits" else number
            return ["" if np.isnan(each) else say(each) for each in self._numbers[column][states]]
        texts = []
        for state, row in zip(states.tolist(), self._actions(column, states), strict=True):
            actions = np.flatnonzero(row).tolist()
            names = (world.action_name(state, action) for action in actions)
            texts.append(
                ", ".join(names) if len(actions) <= MOST_NAMED else f"{len(actions)} actions"
            )
        return texts
