"""Problems that are small enough to be written out: state, action, next state, chance, reward."""

import numpy as np
from numpy.typing import NDArray

from tdcore.settings import Number
from tdcore.worlds.base import Problem, World
from tdcore.worlds.maps import reward_setting
from tdcore.worlds.transitions import from_transitions


def _chance(default: float, label: str, doc: str) -> Number:
    return Number(default, bounds=(0, 1), step=0.05, label=label, doc=doc)


class RecyclingRobot(Problem):
    """Example 3.3. The book calls `stays_high` α and `stays_low` β."""

    title = "Recycling robot"
    chapter = 3
    time_limit = 100
    usual_gamma = 0.9

    stays_high = _chance(0.8, "Stays high", "The chance that a search leaves a full battery high.")
    stays_low = _chance(0.4, "Stays low", "The chance that a low battery lasts through a search.")
    search_reward = reward_setting(5.0, "search", doc="Paid for a search that is finished.")
    wait_reward = reward_setting(2.0, "wait", doc="Paid for waiting for cans to be brought.")
    rescue_reward = reward_setting(-3.0, "rescue", doc="Paid when the battery runs flat.")

    def build(self) -> World:
        return from_transitions(
            [
                ("high", "search", "high", self.stays_high, self.search_reward),
                ("high", "search", "low", 1 - self.stays_high, self.search_reward),
                ("high", "wait", "high", 1, self.wait_reward),
                ("low", "search", "low", self.stays_low, self.search_reward),
                ("low", "search", "high", 1 - self.stays_low, self.rescue_reward),
                ("low", "wait", "low", 1, self.wait_reward),
                ("low", "recharge", "high", 1, 0),
            ],
            start="high",
        )

    def rules(self) -> str:
        return (
            "The state is the battery's charge. A robot that runs flat while searching is rescued "
            "and recharged. Episodes stop only at the horizon."
        )


class StudentMDP(Problem):
    """From the second of David Silver's lectures on reinforcement learning."""

    title = "Student MDP"
    chapter = 3
    time_limit = 1000
    usual_gamma = 1.0

    def build(self) -> World:
        return from_transitions(
            [
                ("Class 1", "study", "Class 2", 1, -2),
                ("Class 2", "study", "Class 3", 1, -2),
                ("Class 1", "browse", "Facebook", 1, -1),
                ("Facebook", "browse", "Facebook", 1, -1),
                ("Facebook", "quit", "Class 1", 1, 0),
                ("Class 2", "sleep", "Asleep", 1, 0),
                ("Class 3", "study", "Asleep", 1, 10),
                ("Class 3", "pub", "Class 1", 0.2, 1),
                ("Class 3", "pub", "Class 2", 0.4, 1),
                ("Class 3", "pub", "Class 3", 0.4, 1),
            ],
            start="Class 1",
        )

    def rules(self) -> str:
        return "Studying costs 2, until it pays 10 in the last class. Sleep ends the episode."


class InfiniteVariance(Problem):
    """Example 5.5. Action 0 is left and 1 is right."""

    title = "Infinite variance (Example 5.5)"
    chapter = 5
    time_limit = 20_000
    usual_gamma = 1.0

    def build(self) -> World:
        rows = [("s", "left", "s", 0.9, 0), ("s", "left", "end", 0.1, 1)]
        return from_transitions([*rows, ("s", "right", "end", 1, 0)])

    @property
    def example_policy(self) -> NDArray[np.int64]:
        return np.zeros(self.states, np.int64)

    def rules(self) -> str:
        return "The example's policy always goes left, so each of its episodes pays 1 in the end."
