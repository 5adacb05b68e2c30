"""The k-armed testbed (Sutton & Barto, chapter 2)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.caching import cached_property
from tdcore.backend.marks import compilable, row_of
from tdcore.backend.seeding import DRAWING, restart, seeded_random
from tdcore.settings import Integer, Number
from tdcore.worlds.base import Dynamics, Outline, TabularWorld, World
from tdcore.worlds.scenes import Bars, Scene
from tdcore.worlds.table import Table


class Arms(NamedTuple):
    means: NDArray[np.float64]  # (1, arms)
    drift: float
    random: np.random.Generator  # its own, so that all agents meet the same arms for one seed


@compilable
def _begin(_arms: Arms, _random: Any) -> int:
    return 0


@compilable
def _pull(arms: Arms, random: Any, _state: int, action: int) -> tuple[float, int, bool, bool]:
    return float(arms.means[0, action]) + random.standard_normal(), 0, True, False


@compilable
def _drift(arms: Arms) -> None:
    if arms.drift:
        for arm in range(arms.means.shape[1]):
            arms.means[0, arm] += arms.drift * arms.random.standard_normal()


@compilable
def _regret(arms: Arms, _regrets: Any, _state: int, action: int) -> float:
    means = row_of(arms.means, 0)
    best = means[0]
    for mean in means:
        best = max(best, mean)
    return float(best - means[action])


class DrawnArms(TabularWorld):
    """A testbed as it stands for one seed, at one moment."""

    title = "Bandit"

    def __init__(self, bandit: "Bandit", means: NDArray[np.float64]) -> None:
        self.means, self._drifts = means.copy(), bandit.drifts
        table = Table(1.0, 0, self.means, True, [1.0], reward_noise=1.0)
        super().__init__(table, time_limit=1, scene=Bars())
        self.state_names, self.action_names = bandit.state_names, bandit.action_names

    @property
    def drifts(self) -> bool:
        return self._drifts


class Bandit(World):
    """Each pull is an episode of one step, and pays its arm's value plus normal noise.

    The arms are drawn afresh for each seed: `for_seed` gives them, and so does a run's
    `current_world`. Its own `table` is that of seed 0, the default.
    """

    title = "Bandit: the k-armed testbed"
    chapter, time_limit, usual_gamma = 2, 1, 1.0
    dynamics = Dynamics(_begin, _pull, drawn=True, drift=_drift, regret=_regret)
    state_names = ("the bandit",)

    arms = Integer(
        10,
        bounds=(1, 100_000),
        softbounds=(2, 50),
        step=1,
        page_limit=200,
        label="Arms",
        doc="How many actions there are.",
    )
    mean = Number(
        0.0,
        bounds=(-1e6, 1e6),
        softbounds=(-5, 5),
        step=0.5,
        label="Mean of the arms",
        doc="Each arm's true value is a normal draw about this.",
    )
    spread = Number(
        1.0,
        bounds=(0, 1e6),
        softbounds=(0, 3),
        step=0.1,
        label="Spread of the arms",
        doc="The standard deviation of that draw. At 0, all the arms begin equal.",
    )
    drift = Number(
        0.0,
        bounds=(0, 1e3),
        softbounds=(0, 0.1),
        step=0.005,
        label="Drift",
        doc="After each pull, every true value takes a normal step with this standard deviation.",
    )

    @cached_property
    def action_names(self) -> list[str]:  # type: ignore[override]
        return [f"arm {number}" for number in range(1, self.arms + 1)]

    @cached_property
    def table(self) -> Table:
        return self.for_seed(0).table

    @cached_property
    def scene(self) -> Scene:
        return Bars()

    @cached_property
    def outline(self) -> Outline:
        return Outline(1, self.arms, None)

    @property
    def drifts(self) -> bool:
        return bool(self.drift)

    def instance(self) -> Arms:
        return Arms(np.zeros((1, self.arms)), self.drift, seeded_random(0))

    def draw(self, instance: Arms, seed: int) -> None:
        restart(instance.random, seed, DRAWING)
        instance.means[...] = instance.random.normal(self.mean, self.spread, instance.means.shape)

    def as_drawn(self, instance: Arms, before: World | None = None) -> World:
        if isinstance(before, DrawnArms) and np.array_equal(before.means, instance.means):
            return before
        return DrawnArms(self, instance.means)

    def rules(self) -> str:
        return (
            "Each seed draws new true values for the arms. A pull pays its arm's value plus normal "
            "noise of variance 1, and counts as one episode."
            + (" After each pull, all the values drift." if self.drift else "")
        )
