"""Schedules give α or ε a value for each episode k = 0, 1, …"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdcore.settings import Number, Setting, Settings


class Schedule(Settings):
    def __call__(self, episode: ArrayLike) -> NDArray[np.float64]:
        """The value in an episode, or in each of an array of episodes."""
        raise NotImplementedError


class Constant(Schedule):
    """The same value in every episode. A plain number means this."""

    title = "Constant"
    value = Number(0.1, bounds=(0, 1), step=0.01, label="value", doc="The value throughout.")

    def __init__(self, value: float = value.default, **others: Any) -> None:
        super().__init__(value=value, **others)

    def __call__(self, episode: ArrayLike) -> NDArray[np.float64]:
        return np.full(np.shape(episode), self.value)[()]


class Harmonic(Schedule):
    """start · c / (c + k) in episode k."""

    title = "Harmonic: start · c / (c + k)"
    start = Number(1.0, bounds=(0, 1), step=0.01, label="start", doc="The first episode's value.")
    c = Number(
        10.0,
        bounds=(1e-6, 1e9),
        softbounds=(1, 100_000),
        label="half-way episode c",
        doc="After c episodes the value has fallen to a half, after 9c to a tenth.",
    )

    def __init__(self, c: float = c.default, **others: Any) -> None:
        super().__init__(c=c, **others)

    def __call__(self, episode: ArrayLike) -> NDArray[np.float64]:
        return self.start * self.c / (self.c + np.asarray(episode))


SCHEDULES: dict[str, type[Schedule]] = {"constant": Constant, "harmonic": Harmonic}


class Rate(Setting):
    """A setting that follows a schedule."""

    __slots__ = ()

    def allowed(self) -> str:
        return "a number from 0 to 1, or a schedule"

    def clean(self, value: Any) -> Schedule:
        return value if isinstance(value, Schedule) else Constant(value)
