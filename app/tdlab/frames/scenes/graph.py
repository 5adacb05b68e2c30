"""A few states, with their actions and outcomes."""

import numpy as np

from tdcore.explaining.calculation import number
from tdlab.frames import layers
from tdlab.frames.exits import describe_reward
from tdlab.frames.moment import Moment
from tdlab.frames.scales import Scale
from tdlab.frames.scenes.encoder import Data, Encoder, chosen, judging_legend, measure, policy_marks
from tdlab.playback.lanes import Lane
from tdlab.plots.graph_layout import graph_layout, has_action_nodes


class GraphEncoder(Encoder):
    def scene(self, moment: Moment) -> Data:
        lane = moment.lanes[0]
        world, (state_places, action_places) = lane.world, graph_layout(lane.world)
        nodes = [
            {"cell": state, "at": at, "name": world.state_name(state), "ends": not acts}
            for state, (at, acts) in enumerate(
                zip(state_places.tolist(), lane.acts_here.tolist(), strict=True)
            )
        ]
        if has_action_nodes(world):
            nodes += [
                {
                    "cell": lane.pair_cell(state, action),
                    "at": action_places[state, action].tolist(),
                    "name": world.action_name(state, action),
                    "owner": state,
                }
                for state, action in np.argwhere(world.offered & lane.acts_here[:, None]).tolist()
            ]
        starts = lane.starts.tolist()
        starts = [] if len(starts) == lane.acts_here.sum() > 1 else starts
        return {
            "nodes": nodes,
            "edges": _edges(lane),
            "starts": starts,
            "legend": _legend(moment, bool(starts)),
        }

    def marks(self, lane: Lane, moment: Moment) -> Data:
        found = policy_marks(lane) if moment.display.arrows else {}
        if step := lane.last_step:
            outcomes = lane.world.table.outcomes
            fitting = np.flatnonzero(
                (outcomes.state == step.state)
                & (outcomes.action == step.action)
                & (outcomes.next_state == step.next_state)
                & (outcomes.terminated == step.terminated)
            )
            found["agent"] = step.next_state
            if len(fitting):  # the world may have been changed since
                nearest = np.abs(outcomes.reward[fitting] - step.reward).argmin()
                found["taken"] = int(fitting[nearest])
        return found

    def layer(self, moment: Moment, before: Scale | None) -> layers.Layer:
        scale, fields = measure(moment, before, has_action_nodes(moment.lanes[0].world))
        shadings = []
        for field in fields:
            values = field.cells if field.wedges is None else np.append(field.cells, field.wedges)
            shadings.append(layers.shading(layers.Field(values), scale, printed=False))
            shadings[-1]["numbers"] = layers.texts(values, scale)
        return layers.Layer(scale, shadings)


def _edges(lane: Lane) -> list[Data]:
    """Each is known by its place among the table's outcomes."""
    world, outcomes, edges = lane.world, lane.world.table.outcomes, []
    for index in np.flatnonzero(lane.acts_here[outcomes.state]).tolist():
        state, action = int(outcomes.state[index]), int(outcomes.action[index])
        reached, chance = int(outcomes.next_state[index]), outcomes.probability[index]
        words = [
            f"p {number(chance, 3)}" if chance < 1 else "",
            f"r {describe_reward(outcomes.reward[index], outcomes.noise[index] != 0)}",
            "ends" if outcomes.terminated[index] and lane.acts_here[reached] else "",
        ]
        edges.append(
            {
                "outcome": index,
                "from": lane.pair_cell(state, action) if has_action_nodes(world) else state,
                "to": reached,
                "label": ", ".join(filter(None, words)),
            }
        )
    return edges


def _legend(moment: Moment, has_starts: bool) -> list[str]:
    lane = moment.lanes[0]
    learns, choices = lane.visits is not None, has_action_nodes(lane.world)
    links = choices and moment.display.arrows and lane.knows_policy
    legend = {
        "start": has_starts,
        "agent": learns,
        "lastStep": learns,
        "ending": not lane.acts_here.all(),
        "actionNode": choices,
        "outcome": True,
        "greedyLink": links and learns and lane.q is not None,
        "plannedLink": links and not learns,
        "policyLink": links and lane.q is None,
    }
    judging = judging_legend(moment, "bestAction")
    return chosen(legend | judging | ({} if choices else {"bestAction": False, "mistake": False}))
