"""Schedules give α, ε or a temperature a value for each episode k = 0, 1, …"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdcore.settings import Integer, Number, Setting, Settings

LARGEST = 1e6  # for a temperature; α and ε go up to 1


def _level(default: float, label: str, doc: str) -> Number:
    return Number(default, bounds=(0, LARGEST), softbounds=(0, 1), step=0.01, label=label, doc=doc)


class Schedule(Settings):
    def __call__(self, episode: ArrayLike) -> NDArray[np.float64]:
        """The value in an episode, or in each of an array of episodes."""
        raise NotImplementedError

    @property
    def limit(self) -> float:
        """Where the value ends up. Schedules are monotonic."""
        return float(self(np.inf))


class Constant(Schedule):
    """The same value in every episode. A plain number means this."""

    title = "Constant"
    value = _level(0.1, "value", "The value throughout.")

    def __init__(self, value: float = value.default, **others: Any) -> None:
        super().__init__(value=value, **others)

    def __call__(self, episode: ArrayLike) -> NDArray[np.float64]:
        return np.full(np.shape(episode), self.value)[()]


class Harmonic(Schedule):
    """start · c / (c + k) in episode k."""

    title = "Harmonic: start · c / (c + k)"
    start = _level(1.0, "start", "The first episode's value.")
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


class Linear(Schedule):
    """A straight line from `start` in episode 0 to `end` in episode `episodes`, then level."""

    title = "Linear"
    start = _level(1.0, "start", "The first episode's value.")
    end = _level(0.05, "end", "The value once the line has ended.")
    episodes = Integer(
        300,
        bounds=(1, 10**9),
        softbounds=(10, 10**6),
        label="episodes to the end",
        doc="The episode in which the line reaches its end value.",
    )

    def __init__(
        self,
        start: float = start.default,
        end: float = end.default,
        episodes: int = episodes.default,
        **others: Any,
    ) -> None:
        super().__init__(start=start, end=end, episodes=episodes, **others)

    def __call__(self, episode: ArrayLike) -> NDArray[np.float64]:
        return np.interp(np.asarray(episode), (0, self.episodes), (self.start, self.end))


class Exponential(Schedule):
    """start · decayᵏ in episode k, but never below `floor`."""

    title = "Exponential: start · decayᵏ"
    start = _level(1.0, "start", "The first episode's value.")
    decay = Number(
        0.99,
        bounds=(0, 1),
        softbounds=(0.9, 1),
        step=0.0005,
        label="decay",
        doc="Each episode multiplies the value by this.",
    )
    floor = _level(0.0, "floor", "The value never falls below this.")

    def __init__(
        self,
        start: float = start.default,
        decay: float = decay.default,
        floor: float = floor.default,
        **others: Any,
    ) -> None:
        super().__init__(start=start, decay=decay, floor=floor, **others)

    def __call__(self, episode: ArrayLike) -> NDArray[np.float64]:
        return np.maximum(self.start * self.decay ** np.asarray(episode), self.floor)


class Counted(Schedule):
    """It falls with a count of visits, and not with the episodes."""

    def __call__(self, episode: ArrayLike) -> NDArray[np.float64]:
        """NaN, since an episode has no single value."""
        return np.full(np.shape(episode), np.nan)[()]


class InverseCount(Counted):
    """α = 1/N(s, a), which makes each value the plain average of its targets."""

    title = "1/N(s, a): a sample average"


class StateCount(Counted):
    """ε = N₀ / (N₀ + N(s)), where N(s) counts the actions taken in that state so far."""

    title = "By state: N₀ / (N₀ + N(s))"
    n0 = Number(
        100.0,
        bounds=(1e-6, 1e9),
        softbounds=(1, 100_000),
        label="half-way visits N₀",
        doc="After N₀ visits to a state, ε has fallen to a half there.",
    )

    def __init__(self, n0: float = n0.default, **others: Any) -> None:
        super().__init__(n0=n0, **others)

    @property
    def limit(self) -> float:
        return 0.0


SCHEDULES: dict[str, type[Schedule]] = {
    "constant": Constant,
    "harmonic": Harmonic,
    "linear": Linear,
    "exponential": Exponential,
    "inverse-count": InverseCount,
    "state-count": StateCount,
}


class Rate(Setting):
    """A setting that follows a schedule, and stays between 0 and `most`."""

    __slots__ = ("counted", "most")

    def __init__(
        self, default: Any, *, most: float = 1, counted: type[Counted] | None = None, **others: Any
    ) -> None:
        self.most, self.counted = most, counted
        others.setdefault("tunable", True)
        super().__init__(default, **others)

    def accepts(self, kind: type[Schedule]) -> bool:
        return kind is self.counted or not issubclass(kind, Counted)

    def allowed(self) -> str:
        counted = f", or {self.counted.__name__}" if self.counted else ""
        return (
            f"a number from 0 to {self.most:,.0f}, or a per-episode schedule in that range{counted}"
        )

    def clean(self, value: Any) -> Schedule:
        schedule = value if isinstance(value, Schedule) else Constant(value)
        highest = max(float(schedule(0)), schedule.limit)
        if not self.accepts(type(schedule)) or highest > self.most:
            raise ValueError
        return schedule
