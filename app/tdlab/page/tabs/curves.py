"""The Curves tab."""

from typing import Any

from tdlab.page.tabs.base import Tab
from tdlab.playback.work import FIRST_TAB


class CurvesTab(Tab):
    title = FIRST_TAB
    shows_cell = True

    def panels(self) -> list[Any]:
        return [self.desk.curves.panel]
