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
from tdcore.learner import Learner, Q, Step, V, backup, note, update_table
from tdcore.schedules import InverseCount
from tdcore.settings import Switch
from tdcore.worlds import World

VISIT = [("state", int), ("action", int), ("reward", float), ("is_first", bool)]


class Diary(NamedTuple):
    visits: Any  # this episode's, in order
    last_seen: NDArray[np.int64]  # the latest episode in which each pair was visited


class WholeEpisodes(Agent):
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
def learn_from_returns(learner: Learner, table: int, step: Step, action: int) -> None:
    """For t = T−1 … 0: G ← γ G + Rₜ₊₁, and value ← value + α [G − value]"""
    visits, last_seen = learner.memory
    visit = visits[learner.clock.length]
    visit.state, visit.action, visit.reward = step.state, action, step.reward
    visit.is_first = last_seen[step.state, action] != step.episode
    last_seen[step.state, action] = step.episode

    if step.terminated or step.truncated:
        total = 0.0
        for t in range(learner.clock.length, -1, -1):
            visit = visits[t]
            note(learner, "later_return", t, total)
            total = backup(learner, visit.reward, total)
            if visit.is_first or not learner.settings.first_visit:
                update_table(learner, table, visit.state, visit.action, total, 1.0)


class MonteCarlo(WholeEpisodes, ControlAgent):
    """On-policy control for ε-soft policies (section 5.4). By default it averages the returns."""

    title = "Monte Carlo"
    alpha = step_size(InverseCount())

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        learn_from_returns(learner, Q, step, step.action)


class MonteCarloPrediction(WholeEpisodes, PredictionAgent):
    """Learns a fixed policy's V from whole returns (section 5.1). By default it averages them."""

    title = "Monte Carlo prediction"
    alpha = step_size(InverseCount())

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        learn_from_returns(learner, V, step, 0)
