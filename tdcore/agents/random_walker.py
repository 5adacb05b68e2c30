"""The baseline that every learner should beat."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdcore.agents.base import Agent
from tdcore.learner import Learner, Step


class RandomWalker(Agent):
    """Takes every action with equal chance and learns nothing: α = 0 and ε = 1."""

    title = "Random walker"

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        pass

    def rates(self, episodes: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
        return np.zeros(np.shape(episodes)), np.ones(np.shape(episodes))
