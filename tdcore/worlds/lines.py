"""Worlds whose states lie in a row, with an ending at each side."""

import math
from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from tdcore.backend.caching import cached_property
from tdcore.settings import Integer, Number
from tdcore.worlds.base import World
from tdcore.worlds.grid import LEFT, PAGE_SIDE, RIGHT, Grid, Move
from tdcore.worlds.maps import Layout, MapWorld
from tdcore.worlds.table import Table


class RandomWalk(MapWorld):
    """Example 6.2. States 1 … `length` lie between the endings; action 0 is left and 1 right.

    It is the book's walk when the policy is random.
    """

    title = "5-state walk"
    chapter = 6
    time_limit = 20_000
    usual_gamma = 1.0

    length = Integer(
        5,
        bounds=(1, 998),
        softbounds=(3, 49),
        step=1,
        page_limit=PAGE_SIDE - 2,
        label="States",
        doc="Between the two ends.",
    )
    left_reward = Number(
        0.0,
        bounds=(-1e9, 1e9),
        softbounds=(-1, 1),
        step=0.1,
        label="Left reward",
        doc="Paid for leaving on the left. Leaving on the right pays 1.",
    )

    @cached_property
    def layout(self) -> Layout:
        row = "X" + "F" * (self.length // 2) + "S" + "F" * ((self.length - 1) // 2) + "G"
        return Layout([row], rewards={"X": self.left_reward, "G": 1}, moves=(LEFT, RIGHT))

    @cached_property
    def grid(self) -> Grid:
        letters = ascii_uppercase[: self.length] if self.length < 10 else ""
        return replace(self.layout.grid(), labels=dict(enumerate(letters, start=1)))


class LongRandomWalk(RandomWalk):
    """Example 7.1: the same with 19 states, and −1 on the left."""

    title = "19-state walk"
    chapter = 7

    length = RandomWalk.declared()["length"].with_default(19)
    left_reward = RandomWalk.declared()["left_reward"].with_default(-1.0)


class MaximizationBias(World):
    """Example 6.7. The states are the left ending, B, A and the right ending.

    In A, action 0 is left and 1 is right.
    """

    title = "Maximisation bias"
    chapter = 6
    usual_gamma = 1.0
    B, A = 1, 2

    gambles = Integer(
        10,
        bounds=(2, 1000),
        softbounds=(2, 16),
        step=1,
        page_limit=16,
        label="Actions in B",
        doc="The more there are, the luckier the luckiest one looks.",
    )

    @cached_property
    def grid(self) -> Grid:
        angles = np.linspace(-1.25, 1.25, self.gambles)
        fan = tuple(
            Move(f"gamble {number}", -math.cos(angle), math.sin(angle))
            for number, angle in enumerate(angles, start=1)
        )
        plain = Layout(["XFSG"], moves=(LEFT, RIGHT)).grid()
        labels = {self.B: "B", self.A: "A"}
        return replace(plain, surface=None, own_moves={self.B: fan}, labels=labels)

    @cached_property
    def table(self) -> Table:
        next_state = np.array([0, 0, 3, 3]).repeat(self.gambles).reshape(4, -1, 1)
        next_state[self.A, 0] = self.B
        in_b = (np.arange(4) == self.B).reshape(4, 1, 1)
        return Table(
            1.0,
            next_state,
            np.where(in_b, -0.1, 0.0),
            terminated=next_state != self.B,
            start=np.arange(4) == self.A,
            action_counts=[1, self.gambles, 2, 1],
            reward_noise=in_b * 1.0,
        )

    def rules(self) -> str:
        return (
            "From A, right ends with 0 and left leads to B. Each action in B ends with a normal "
            "reward of mean −0.1 and variance 1, so left is a mistake that often looks good."
        )
