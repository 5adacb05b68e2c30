"""The mazes of Sutton & Barto's chapter 8. The goal pays 1 and every other step nothing."""

from typing import ClassVar

from tdcore.backend.caching import cached_property
from tdcore.settings import Integer
from tdcore.worlds.base import TabularWorld, World
from tdcore.worlds.maps import Layout, MapWorld


class Maze(MapWorld):
    chapter = 8
    time_limit = 20_000
    usual_gamma = 0.95


class DynaMaze(Maze):
    """Figure 8.2."""

    title = "Dyna maze"

    @cached_property
    def layout(self) -> Layout:
        return Layout([".......#G", "..#....#.", "S.#....#.", "..#......", ".....#...", "." * 9])


def _change_step(default: int) -> Integer:
    return Integer(
        default,
        bounds=(1, 10**15),
        softbounds=(100, 100_000),
        label="The wall changes at step",
        doc="Counted from the start of the run, not of an episode.",
    )


class ChangingMaze(Maze):
    walls: ClassVar[tuple[str, str]]  # the middle row, before and after
    change_step = _change_step(1000)

    def _with_wall(self, wall: str) -> Layout:
        return Layout(["........G", "." * 9, "." * 9, wall, "." * 9, "...S....."])

    @cached_property
    def layout(self) -> Layout:
        return self._with_wall(self.walls[0])

    @cached_property
    def change(self) -> tuple[int, World]:
        after = self._with_wall(self.walls[1])
        return self.change_step, TabularWorld(after.table(), after.grid())

    def rules(self) -> str:
        return f"{super().rules()} The wall changes after {self.change_step:,} steps of the run."


class BlockingMaze(ChangingMaze):
    """Figure 8.4: the short way closes and a longer one opens."""

    title = "Blocking maze"
    walls = ("########.", ".########")


class ShortcutMaze(ChangingMaze):
    """Figure 8.5: a shorter way opens, and nothing forces the agent to notice."""

    title = "Shortcut maze"
    walls = (".########", ".#######.")
    change_step = _change_step(3000)
