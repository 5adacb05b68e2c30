"""A world is a table of dynamics and, apart from that, a way to draw it."""

import functools
from typing import Any, ClassVar

from tdcore.settings import Settings
from tdcore.worlds.grid import Grid
from tdcore.worlds.table import Table


class World(Settings):
    main_settings: ClassVar[tuple[str, ...]] = ()  # those worth a place on the first screen

    @functools.cached_property
    def table(self) -> Table:
        raise NotImplementedError

    @functools.cached_property
    def grid(self) -> Grid | None:
        """How to draw the world, if it can be drawn."""
        return None

    @property
    def time_limit(self) -> int | None:
        """The horizon that the world suggests."""
        return None

    def notes(self) -> list[str]:
        """Sentences about anything in these settings that would surprise a viewer."""
        return []

    def formulas(self) -> list[str]:
        """The world's definition with its current numbers, in TeX."""
        return []


class TabularWorld(World):
    """Any world that is given as a table."""

    title = "Tabular world"

    def __init__(
        self, table: Table, grid: Grid | None = None, time_limit: int | None = None
    ) -> None:
        super().__init__()
        self.table, self.grid, self._time_limit = table, grid, time_limit

    @property
    def time_limit(self) -> int | None:
        return self._time_limit

    def __eq__(self, other: Any) -> bool:
        return self is other

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<TabularWorld: {self.table.states} states, {self.table.actions} actions>"
