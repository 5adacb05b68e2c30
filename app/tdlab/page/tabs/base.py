"""What a tab is given, and what the page asks of it."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from tdlab.frames.frame import Frame
from tdlab.page.curve_view import CurveView
from tdlab.page.grid_view import GridView
from tdlab.page.mailbox import Mailbox
from tdlab.page.sharing import Sharing
from tdlab.playback.session import Session
from tdlab.playback.work import Work


class Desk(NamedTuple):
    """What all the tabs of one page share."""

    session: Session
    mailbox: Mailbox
    grid: GridView
    curves: CurveView
    sharing: Sharing


class Tab:
    """It is made when it is first opened."""

    title: ClassVar[str]
    fills_page: ClassVar[bool] = False  # or else it stands beside the grid
    shows_cell: ClassVar[bool] = False  # the plot of the selected cell goes below it
    paints: ClassVar[bool] = False  # a drag on the grid is a stroke
    inspects: ClassVar[bool] = False  # frames explain their step, and the arrow keys drive

    def __init__(self, desk: Desk) -> None:
        self.desk, self.session = desk, desk.session

    def panels(self) -> list[Any]:
        raise NotImplementedError

    def curves(self) -> Sequence[str] | None:
        """Which of `materials.CURVES` it wants, if not all."""
        return None

    def show_work(self, work: Work) -> None:
        """Whether or not the tab is open."""

    def show_frame(self, frame: Frame) -> None:
        """This and the user's input come only while the tab is open."""

    def press(self, key: str) -> None:
        pass

    def stroke(self, cells: list[int]) -> None:
        pass

    def close(self) -> None:
        """The page has gone."""
