"""Jack's car rental."""

import math

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.caching import cached_property
from tdcore.settings import Switch
from tdcore.worlds.base import Outline, Problem, TabularWorld, World
from tdcore.worlds.scenes import Axes, Axis
from tdcore.worlds.table import Table

MOST_CARS, MOST_MOVED = 20, 5
RENT, MOVING_COST = 10, 2
REQUESTS, RETURNS = (3, 4), (3, 2)  # the means at the first location and the second
FREE_PARKING, PARKING_COST = 10, 4
CARS = np.arange(MOST_CARS + 1)
MOVES = np.arange(-MOST_MOVED, MOST_MOVED + 1)
FIRST, SECOND = np.divmod(np.arange(len(CARS) ** 2), len(CARS))  # the cars in each state
OFFERED = (FIRST[:, None] >= MOVES) & (SECOND[:, None] >= -MOVES)


def _poisson_up_to(mean: float, most: int) -> NDArray[np.float64]:
    """The chances of 0 … `most`, where `most` stands for every larger number too."""
    chances = [math.exp(-mean) * mean**count / math.factorial(count) for count in range(most)]
    return np.array([*chances, 1 - math.fsum(chances)])


def _day(requests: float, returns: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """By a location's cars at dawn: the chances of its cars at night, and its mean rentals."""
    renting, returning = np.zeros((2, len(CARS), len(CARS)))
    for cars in range(len(CARS)):
        renting[cars, cars::-1] = _poisson_up_to(requests, cars)
        returning[cars, cars:] = _poisson_up_to(returns, MOST_CARS - cars)
    return renting @ returning, CARS - renting @ CARS


class CarRental(Problem):
    """Example 4.2. The state is first · 21 + second. Action a moves a − 5 cars to the second."""

    title = "Jack's car rental"
    chapter = 4
    time_limit = 100
    usual_gamma = 0.9

    exercise = Switch(
        False,
        label="Exercise 4.7",
        doc="One car goes to the second location for nothing, and a location that keeps more than "
        "10 cars overnight pays 4.",
    )

    @cached_property
    def outline(self) -> Outline:
        return Outline(len(FIRST), len(MOVES), None, OFFERED.tobytes())

    @property
    def outcome_count(self) -> int:
        return int(OFFERED.sum()) * len(FIRST)

    @property
    def example_policy(self) -> NDArray[np.int64]:
        """Never move a car."""
        return np.full(len(FIRST), MOST_MOVED)

    def _costs(self, moved: NDArray[np.int64], *kept: NDArray[np.int64]) -> NDArray[np.int64]:
        if not self.exercise:
            return MOVING_COST * np.abs(moved)
        car_parks = (np.array(kept) > FREE_PARKING).sum(axis=0)
        return MOVING_COST * (np.abs(moved) - (moved > 0)) + PARKING_COST * car_parks

    def build(self) -> World:
        states, (state, action) = len(FIRST), np.nonzero(OFFERED)
        moved = MOVES[action]
        first = np.minimum(FIRST[state] - moved, MOST_CARS)
        second = np.minimum(SECOND[state] + moved, MOST_CARS)
        (at_first, rented_first), (at_second, rented_second) = map(_day, REQUESTS, RETURNS)
        income = RENT * (rented_first[first] + rented_second[second])
        table = Table.listed(
            OFFERED.shape,
            state.repeat(states),
            action.repeat(states),
            np.kron(at_first, at_second)[first * len(CARS) + second].ravel(),
            np.tile(np.arange(states), len(state)),
            reward=(income - self._costs(moved, first, second)).repeat(states),
            terminated=False,
            start=np.full(states, 1 / states),
        )
        ticks = tuple(map(str, CARS))
        scene = Axes(
            np.column_stack([SECOND, FIRST]),
            (Axis("Cars at the second location", ticks), Axis("Cars at the first", ticks)),
            action_values=tuple(MOVES.tolist()),
            action_label="Cars moved to the second",
        )
        return TabularWorld(
            table,
            state_names=[f"({one}, {other})" for one, other in zip(FIRST, SECOND, strict=True)],
            action_names=[f"move {n:+}".replace("-", "−") if n else "move none" for n in MOVES],
            scene=scene,
        )

    def rules(self) -> str:
        extra = " One car goes to the second for nothing, and keeping over 10 at either costs 4."
        return (
            "A state is the cars at the first location and the second. Up to 5 are moved "
            f"overnight, at 2 each, and + is toward the second.{extra if self.exercise else ''} "
            "A rental earns 10, and a step pays the day's expected income, not that of the "
            "customers who came. Episodes start anywhere and stop only at the horizon."
        )
