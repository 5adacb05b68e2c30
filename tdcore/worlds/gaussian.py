"""The Gaussian grid: a hill of reward inside a shallow moat, behind a wall."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from param.parameterized import edit_constant

from tdcore.backend.caching import cached_property
from tdcore.settings import Integer, Number, Pair, Span
from tdcore.worlds.base import Outline, World
from tdcore.worlds.grid import FOUR_MOVES, PAGE_SIDE, Cell, Grid
from tdcore.worlds.table import Table

WALL_COLUMN = 3
WALL_GAP = 2
START = 0
ROUNDING = 1e-9  # distances such as |10 − 10.3| + |4 − 4.2| must count as exactly 0.5


class GaussianGrid(World):
    """Each step pays R(x, y) = N((x, y); μ, Σ) − m · N((x, y); μ, k·Σ) for the cell it ends in."""

    title = "Gaussian grid"
    chapter = 0

    width = Integer(
        15,
        bounds=(2, 1000),
        softbounds=(5, 100),
        step=1,
        page_limit=PAGE_SIDE,
        label="Width",
        doc="Columns of cells.",
    )
    height = Integer(
        10,
        bounds=(2, 1000),
        softbounds=(5, 100),
        step=1,
        page_limit=PAGE_SIDE,
        label="Height",
        doc="Rows of cells.",
    )
    mu = Pair(
        (10.0, 4.0),
        bounds=(0, 999),
        step=0.1,
        label="Centre μ",
        doc="The centre of the reward surface, and so of the goal. It lies inside the grid.",
    )
    sigma = Pair(
        (2.0, 2.0),
        bounds=(0.01, 1000),
        softbounds=(0.5, 20),
        step=0.1,
        label="Spread σ",
        doc="The standard deviation of the positive Gaussian, in cells.",
    )
    rho = Number(
        0.0,
        bounds=(-0.999, 0.999),
        softbounds=(-0.95, 0.95),
        step=0.05,
        label="Correlation ρ",
        doc="Stretches the surface along a diagonal.",
    )
    sigma_ratio = Number(
        4.0,
        bounds=(0.01, 1000),
        softbounds=(0.5, 10),
        step=0.1,
        label="Sigma ratio k",
        doc="The negative Gaussian's covariance is k times the positive one's.",
    )
    magnitude_ratio = Number(
        2.0,
        bounds=(0, 1000),
        softbounds=(0, 5),
        step=0.1,
        label="Magnitude ratio m",
        doc="The negative Gaussian weighs m times as much as the positive one.",
    )
    goal_bonus = Number(
        10.0,
        bounds=(-1e6, 1e6),
        softbounds=(0, 50),
        step=0.5,
        group="Rewards",
        label="Goal bonus",
        doc="Paid on top of the surface for the step that reaches a goal.",
    )
    goal_radius = Number(
        0.5,
        bounds=(0, 2000),
        softbounds=(0, 5),
        step=0.1,
        group="Rewards",
        label="Goal radius",
        doc="Free cells within this Manhattan distance of μ are goals; if none is, the nearest.",
    )

    def __init__(self, **values: Any) -> None:
        """On a grid too small for the default μ, the nearest point of the grid stands in."""
        super().__init__(**values)
        right, bottom = self.width - 1, self.height - 1
        inside = (float(min(self.mu[0], right)), float(min(self.mu[1], bottom)))
        if "mu" in values and inside != self.mu:
            raise ValueError(
                f"mu must be inside the grid, with x from 0 to {right} and y from 0 to {bottom}, "
                f"not {values['mu']!r}"
            )
        with edit_constant(self):
            self.mu = inside

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed. Shrinking the grid keeps μ inside it."""
        if "mu" in changes:
            return super().replace(**changes)
        resized = super().replace(**changes, mu=(0, 0))
        return resized.replace(mu=np.minimum(self.mu, (resized.width - 1, resized.height - 1)))

    def spans(self) -> dict[str, tuple[Span, Span]]:
        return {"mu": ((0, self.width - 1), (0, self.height - 1))}

    @property
    def covariance(self) -> NDArray[np.float64]:
        sigma_x, sigma_y = self.sigma
        shared = self.rho * sigma_x * sigma_y
        return np.array([[sigma_x**2, shared], [shared, sigma_y**2]])

    @cached_property
    def _offsets(self) -> NDArray[np.float64]:
        """(x, y) − μ for each cell, as (height, width, 2)."""
        return np.dstack(np.meshgrid(range(self.width), range(self.height))) - self.mu

    def _density(self, covariance: NDArray[np.float64]) -> NDArray[np.float64]:
        squared = ((self._offsets @ np.linalg.inv(covariance)) * self._offsets).sum(axis=-1)
        return np.exp(-squared / 2) / (2 * np.pi * np.sqrt(np.linalg.det(covariance)))

    @cached_property
    def grid(self) -> Grid:
        cells = np.full((self.height, self.width), Cell.FREE, np.uint8)
        cells[: self.height - WALL_GAP, WALL_COLUMN : WALL_COLUMN + 1] = Cell.WALL

        distance = np.where(cells == Cell.WALL, np.inf, np.abs(self._offsets).sum(axis=-1))
        cells[distance <= self.goal_radius + ROUNDING] = Cell.GOAL
        cells.flat[np.argmax(distance <= distance.min() + ROUNDING)] = Cell.GOAL

        moat = self._density(self.sigma_ratio * self.covariance)
        surface = self._density(self.covariance) - self.magnitude_ratio * moat
        return Grid(cells, surface, goal_bonus=self.goal_bonus)

    @cached_property
    def outline(self) -> Outline:
        return Outline.of_grid(self.height, self.width, len(FOUR_MOVES))

    @cached_property
    def table(self) -> Table:
        start = np.arange(self.grid.cells.size) == START
        return self.grid.table(1.0, self.grid.destinations()[..., None], start)

    def notes(self) -> list[str]:
        notes = []
        goals = self.grid.cells == Cell.GOAL
        if np.abs(self._offsets[goals]).sum(axis=-1).min() > self.goal_radius + ROUNDING:
            y, x = np.argwhere(goals)[0]
            notes.append(
                f"No free cell is within the goal radius of μ, so the nearest, ({x}, {y}), "
                "is the goal."
            )
        if goals.flat[START]:
            notes.append(
                "The start is also a goal, so bumping into the edge ends the episode in one step. "
                "Move μ away from (0, 0) or shrink the goal radius to give the agent a journey."
            )
        return notes

    def formulas(self) -> list[str]:
        def matrix(values: NDArray[np.float64]) -> str:
            rows = (" & ".join(f"{value + 0.0:.5g}" for value in row) for row in values)
            return r"\begin{pmatrix}" + r" \\ ".join(rows) + r"\end{pmatrix}"

        return [
            r"R(x, y) = \mathcal{N}(x, y;\, \mu, \Sigma_+)"
            rf" - {self.magnitude_ratio:g}\, \mathcal{{N}}(x, y;\, \mu, \Sigma_-)",
            rf"\mu = ({self.mu[0]:g},\, {self.mu[1]:g})",
            rf"\Sigma_+ = {matrix(self.covariance)}",
            rf"\Sigma_- = {matrix(self.sigma_ratio * self.covariance)}",
        ]
