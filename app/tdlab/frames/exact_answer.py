"""Keeps the exact answer in step with the world and the agent."""

from collections.abc import Callable

from tdlab.frames.memo import Memo
from tdlab.playback.background_solver import Examiner
from tdlab.playback.lanes import Lane


class ExactAnswer:
    def __init__(self, ready: Callable[[], None]) -> None:
        self._ready, self._memo = ready, Memo()
        self._examiner: Examiner | None = None

    def examiner(self, lane: Lane, agent: object, optimal: bool) -> Examiner:
        if self._memo.changed("truth", lane.world, agent, optimal) or not self._examiner:
            self.close()
            self._examiner = Examiner(lane.truth(optimal), self._ready)
        return self._examiner

    def close(self) -> None:
        if self._examiner:
            self._examiner.close()
