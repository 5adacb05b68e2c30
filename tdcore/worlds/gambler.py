"""The gambler's problem."""

import numpy as np

from tdcore.settings import Integer, Number
from tdcore.worlds.base import Problem, TabularWorld, World
from tdcore.worlds.scenes import Axes, Axis
from tdcore.worlds.table import Table


class Gambler(Problem):
    """Example 4.3. The state is the capital and the action is the stake.

    A stake of 0 is barred: at γ = 1 it would tie with the best stake everywhere, and never end.
    """

    title = "Gambler"
    chapter = 4
    time_limit = 20_000
    usual_gamma = 1.0

    heads = Number(
        0.4, bounds=(0, 1), step=0.01, label="Heads", doc="The chance that a stake is won."
    )
    goal = Integer(
        100,
        bounds=(2, 2000),
        softbounds=(4, 200),
        step=1,
        page_limit=398,
        label="Goal",
        doc="The capital at which the gambler has won.",
    )

    def build(self) -> World:
        capitals, stakes = np.arange(self.goal + 1), np.arange(self.goal // 2 + 1)
        most = np.minimum(capitals, self.goal - capitals)
        capital, stake = np.nonzero((stakes > 0) & (stakes <= most[:, None]))
        after = np.column_stack([capital + stake, capital - stake]).ravel()
        table = Table.listed(
            (len(capitals), len(stakes)),
            capital.repeat(2),
            stake.repeat(2),
            np.tile([self.heads, 1 - self.heads], len(stake)),
            after,
            reward=1.0 * (after == self.goal),
            terminated=most[after] == 0,
            start=(most > 0) / (self.goal - 1),
        )
        scene = Axes(
            np.where(most > 0, capitals, -1)[:, None],
            (Axis("Capital", tuple(map(str, capitals))),),
            action_values=tuple(stakes.tolist()),
            action_label="Stake",
        )
        return TabularWorld(
            table,
            goals=[self.goal],
            state_names=[f"capital {each}" for each in capitals],
            action_names=[f"stake {each}" for each in stakes],
            scene=scene,
        )

    def rules(self) -> str:
        return (
            f"Heads wins the stake and tails loses it. Reaching {self.goal} pays 1 and ruin "
            "nothing, so at γ = 1 a value is the chance of winning. Episodes start anywhere."
        )
