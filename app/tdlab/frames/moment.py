"""What all the parts of one frame are made from."""

from collections.abc import Sequence
from typing import NamedTuple

from tdlab.display import Display
from tdlab.frames.frame import Focus
from tdlab.playback.background_solver import BackgroundSolver
from tdlab.playback.lanes import Lane


class Moment(NamedTuple):
    lanes: Sequence[Lane]
    display: Display
    focus: Focus
    solver: BackgroundSolver
    moving: bool

    @property
    def selected_state(self) -> int | None:
        lane, cell = self.lanes[0], self.focus.selected
        return lane.meaning_of(cell)[0] if 0 <= cell < lane.cell_count else None
