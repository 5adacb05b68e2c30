"""Presents whatever a tab's player plays, and keeps the curves of what it has played."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tdlab.display import Display
from tdlab.frames.earlier_runs import Shelf
from tdlab.frames.frame import Focus, Frame
from tdlab.frames.presenter import CHART_SECONDS, Presenter
from tdlab.playback.activities import Activity
from tdlab.playback.crowding import CROWD

FRAMES_TO_A_CHART = 20  # on a crowded server


class TabStage:
    _presenter: Presenter

    def __init__(self) -> None:
        self._shelf, self._focus = Shelf(), Focus()

    def begin(
        self, activity: Activity, ready: Callable[[], None], watched: Callable[[], bool]
    ) -> None:
        self._presenter = Presenter(activity, self._shelf, ready, watched)

    def end(self) -> None:
        self._presenter.close()
        del self._presenter

    def keep_curve(self, branch: bool) -> None:
        self._presenter.shelve(branch)

    def forget_branches(self, keep_runs: bool) -> None:
        self._shelf.drop_branches(keep_runs)

    def clear_earlier(self) -> None:
        self._shelf.clear()

    def look(self, **focus: Any) -> None:
        self._focus = replace(self._focus, **focus)

    def frame(self, display: Display, state: str, remark: str, sequence: int) -> Frame:
        self._presenter.remark = remark
        chart_seconds = max(CHART_SECONDS, FRAMES_TO_A_CHART * CROWD.interval)
        frame = self._presenter.frame(display, state, self._focus, chart_seconds)
        frame.picture["sequence"] = sequence
        return frame

    def notice(self, status: str, remark: str, sequence: int) -> Frame:
        return Frame({"status": status, "notes": [remark] if remark else [], "sequence": sequence})
