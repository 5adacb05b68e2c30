"""The worlds. A line in `WORLDS` puts one in the page and in the contract tests."""

from tdcore.worlds.base import TabularWorld, World
from tdcore.worlds.gaussian import GaussianGrid
from tdcore.worlds.grid import Cell, Grid
from tdcore.worlds.gym import from_gymnasium
from tdcore.worlds.table import Table

WORLDS: dict[str, type[World]] = {"gaussian-grid": GaussianGrid}

__all__ = [
    "WORLDS",
    "Cell",
    "GaussianGrid",
    "Grid",
    "Table",
    "TabularWorld",
    "World",
    "from_gymnasium",
]
