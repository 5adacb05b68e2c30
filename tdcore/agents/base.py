"""An agent is its settings and a few plain functions, which the run loop compiles into itself."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdcore.learner import Learner, Step
from tdcore.policies import epsilon_greedy
from tdcore.schedules import Harmonic, Rate
from tdcore.settings import Number, Settings


class Agent(Settings):
    # True if A′ is chosen before the update and then taken, as in SARSA.
    chooses_before_update: ClassVar[bool] = False

    initial_q = Number(
        0.0,
        bounds=(-1e9, 1e9),
        softbounds=(-10, 20),
        step=0.5,
        label="Initial Q",
        doc="What every value starts at. A high start makes untried actions look attractive.",
    )
    initial_noise = Number(
        0.0,
        bounds=(0, 1e9),
        softbounds=(0, 1),
        step=0.01,
        label="Initial noise",
        doc="Each starting value is moved by a uniform draw of at most this much, up or down.",
    )

    @staticmethod
    def choose(learner: Learner, state: int) -> int:
        """The behaviour policy."""
        return epsilon_greedy(learner, state)

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """The update rule, called once after every step."""
        raise NotImplementedError

    def rates(self, episodes: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
        """α and ε in the given episodes."""
        raise NotImplementedError

    def initial_values(
        self, shape: tuple[int, ...], random: np.random.Generator
    ) -> NDArray[np.float64]:
        values = np.full(shape, self.initial_q)
        if self.initial_noise:
            values += random.uniform(-self.initial_noise, self.initial_noise, shape)
        return values


class ControlAgent(Agent):
    """An agent that learns Q and acts ε-greedily on it."""

    alpha = Rate(
        Harmonic(10),
        label="Step size α",
        doc="How far each update moves a value toward its target.",
    )
    epsilon = Rate(
        Harmonic(10),
        label="Exploration ε",
        doc="The chance of taking a random action instead of a best one.",
    )

    def rates(self, episodes: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.alpha(episodes), self.epsilon(episodes)
