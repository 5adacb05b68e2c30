"""Forest management, with the numbers of the MDP toolbox's example."""

import numpy as np

from tdcore.backend.caching import cached_property
from tdcore.settings import Integer, Number
from tdcore.worlds.base import Outline, Problem, TabularWorld, World
from tdcore.worlds.maps import reward_setting
from tdcore.worlds.scenes import GRAPH_STATES, Axes, Axis
from tdcore.worlds.table import Table

WAIT, CUT = range(2)


class Forest(Problem):
    """The state is the forest's age. Action 0 waits and 1 cuts."""

    title = "Forest management"
    chapter = 4
    time_limit = 100
    usual_gamma = 0.9

    ages = Integer(
        3,
        bounds=(2, 1_000_000),
        softbounds=(2, 100),
        step=1,
        page_limit=100_000,
        label="Ages",
        doc="The number of states. The oldest forest grows no older.",
    )
    fire = Number(
        0.1, bounds=(0, 1), step=0.01, label="Fire", doc="The chance that a waiting forest burns."
    )
    wait_reward = reward_setting(4.0, "wait", doc="Paid for leaving the oldest forest standing.")
    cut_reward = reward_setting(2.0, "cut", doc="Paid for cutting the oldest forest.")

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.ages, 2, None)

    @property
    def outcome_count(self) -> int:
        return self.ages * (3 if 0 < self.fire < 1 else 2)

    def build(self) -> World:
        age = np.arange(self.ages)
        # Each age has three outcomes: it burns, it grows, or it is cut.
        next_age, reward = np.zeros((self.ages, 3), int), np.zeros((self.ages, 3))
        next_age[:, 1] = np.minimum(age + 1, age[-1])
        reward[1:, 2] = 1
        reward[-1] = self.wait_reward, self.wait_reward, self.cut_reward
        table = Table.listed(
            (self.ages, 2),
            age.repeat(3),
            np.tile([WAIT, WAIT, CUT], self.ages),
            np.tile([self.fire, 1 - self.fire, 1], self.ages),
            next_age.ravel(),
            reward.ravel(),
            terminated=False,
            start=np.full(self.ages, 1 / self.ages),
        )
        ticks = tuple(map(str, range(self.ages)))
        return TabularWorld(
            table,
            state_names=[f"age {tick}" for tick in ticks],
            action_names=["wait", "cut"],
            scene=Axes(age[:, None], (Axis("Age", ticks),)) if self.ages > GRAPH_STATES else None,
        )

    def rules(self) -> str:
        return (
            "A fire or a cut leads back to age 0. Cutting pays 1, but nothing at age 0; the oldest "
            f"forest pays {self.cut_reward:g} if cut and {self.wait_reward:g} if left. Episodes "
            "start at any age and stop only at the horizon."
        ).replace("-", "−")
