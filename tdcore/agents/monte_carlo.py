"""Monte Carlo methods (Sutton & Barto, chapter 5): wait for the end, and learn from the return.

They never bootstrap, so an episode that is cut off teaches only the rewards that it saw.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.agents.base import Agent, ControlAgent, step_size
from tdcore.agents.prediction import PredictionAgent
from tdcore.backend.marks import compilable
from tdcore.backend.records import records
from tdcore.exact.model import Model
from tdcore.learner import ON_POLICY, Learner, Q, Step, V, backup, note, update_table
from tdcore.policies import draw_action, random_action
from tdcore.schedules import Constant, InverseCount
from tdcore.settings import Switch
from tdcore.worlds import World

# `chance` is b(A|S), which only off-policy methods fill in.
VISIT = [("state", int), ("action", int), ("reward", float), ("chance", float), ("is_first", bool)]


class Diary(NamedTuple):
    visits: Any  # this episode's, in order
    last_seen: NDArray[np.int64]  # the latest episode in which each pair was visited
    starts: Any = None  # with exploring starts, the states to begin in
    weights: Any = None  # with importance sampling, each value's sum or mean of ratios


class WholeEpisodes(Agent):
    chapter = 5
    target_formula = v_target_formula = r"R_{t+1} + \gamma\, G_{t+1}"
    why_no_update = "it waits until the episode stops"

    first_visit = Switch(
        True,
        label="First visit only",
        doc="Learn only from the first visit in each episode, rather than from every visit.",
    )

    def new_memory(self, world: World, horizon: int) -> Diary:
        return Diary(records(VISIT, horizon), np.full((world.states, world.actions), -1))


@compilable
def note_visit(learner: Learner, step: Step, column: int) -> Any:
    """`column` is the action for Q, and 0 for V."""
    visit, last_seen = learner.memory.visits[learner.clock.length], learner.memory.last_seen
    visit.state, visit.action, visit.reward = step.state, step.action, step.reward
    visit.is_first = last_seen[step.state, column] != step.episode
    last_seen[step.state, column] = step.episode
    return visit


@compilable
def is_used(learner: Learner, visit: Any) -> bool:
    return bool(visit.is_first or not learner.settings.first_visit)


@compilable
def learn_from_returns(learner: Learner, table: int, step: Step) -> None:
    """For t = T−1 … 0: G ← γ G + Rₜ₊₁, and value ← value + α [G − value]"""
    note_visit(learner, step, step.action if table == Q else 0)
    if step.terminated or step.truncated:
        total = 0.0
        for t in range(learner.clock.length, -1, -1):
            visit = learner.memory.visits[t]
            note(learner, "later_return", t, total)
            total = backup(learner, visit.reward, total)
            if is_used(learner, visit):
                column = visit.action if table == Q else 0
                update_table(learner, table, visit.state, column, total, 1.0)


class MonteCarlo(WholeEpisodes, ControlAgent):
    """On-policy control for ε-soft policies (section 5.4). By default it averages the returns."""

    title = "Monte Carlo"
    alpha = step_size(InverseCount())

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        learn_from_returns(learner, Q, step)


def exploring_starts(world: World) -> NDArray[np.bool_]:
    """Every state in which an agent could come to act."""
    if not world.dynamics.solvable:
        raise ValueError(
            "exploring starts need a world that can be put in any state, and this one has no table"
        )
    reachable = Model.of(world.table).reachable(world.offered)
    acting = reachable & world.acting
    return acting if acting.any() else reachable


class MonteCarloES(MonteCarlo):
    """Begins each episode with a random state and action, and is greedy after it (section 5.3).

    Test episodes begin at the world's own start.
    """

    title = "Monte Carlo with exploring starts"
    epsilon = ControlAgent.declared()["epsilon"].with_default(Constant(0))

    def new_memory(self, world: World, horizon: int) -> Diary:
        starts = np.flatnonzero(exploring_starts(world))
        return super().new_memory(world, horizon)._replace(starts=starts)

    @staticmethod
    def first_state(learner: Learner) -> int:
        starts = learner.memory.starts
        return int(starts[int(learner.random.random() * len(starts))])

    @staticmethod
    def choose(learner: Learner, state: int) -> int:
        if learner.clock.length == 0:
            note(learner, "exploring_start")
            return random_action(learner, state)
        return draw_action(learner, state, ON_POLICY)


class MonteCarloPrediction(WholeEpisodes, PredictionAgent):
    """Learns a fixed policy's V from whole returns (section 5.1). By default it averages them."""

    title = "Monte Carlo prediction"
    alpha = step_size(InverseCount())

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        learn_from_returns(learner, V, step)
