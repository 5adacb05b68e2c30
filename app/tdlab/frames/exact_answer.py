"""Keeps the exact answer in step with the world and the agent."""

from collections.abc import Callable

from tdlab.frames.memo import Memo
from tdlab.playback.background_solver import BackgroundSolver
from tdlab.playback.lanes import Lane


class ExactAnswer:
    def __init__(self, ready: Callable[[], None]) -> None:
        self._ready, self._memo = ready, Memo()
        self._solver: BackgroundSolver | None = None

    def solver(self, lane: Lane, agent: object, optimal: bool) -> BackgroundSolver:
        if self._memo.changed("truth", lane.world, agent, optimal) or not self._solver:
            self.close()
            self._solver = BackgroundSolver(
                lane.truth(optimal), self._ready, lane.steady_world.drifts
            )
        return self._solver

    def close(self) -> None:
        if self._solver:
            self._solver.close()
