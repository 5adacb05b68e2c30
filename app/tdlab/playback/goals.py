"""Stretches of a run that a player hurries through, a slice at a time."""

from typing import Protocol, Self

from tdcore.experiments.files import Position
from tdlab.playback.activities import Activity, Learning


class Goal(Protocol):
    def work(self, seconds: float) -> bool:
        """Whether it is now done."""

    def abandon(self) -> None: ...


class NextEpisodes:
    """The presses of Next episode that are still to be carried out."""

    def __init__(self, activity: Activity) -> None:
        self._activity, self._asked, self._reached = activity, 1, activity.next_goal()

    def and_another(self) -> Self:
        self._asked += 1
        return self

    def work(self, seconds: float) -> bool:
        self._activity.toward(self._reached, seconds)
        if self._reached():
            self._asked, self._reached = self._asked - 1, self._activity.next_goal()
        return not self._asked or self._activity.finished

    def abandon(self) -> None:
        pass


class Resuming:
    """Playing again up to a position. A run that was wound back first gets its future again."""

    def __init__(self, activity: Activity, position: Position, furthest: int) -> None:
        self._activity, self.position = activity, position
        self.furthest = furthest if isinstance(activity, Learning) else 0

    def work(self, seconds: float) -> bool:
        if arrived := self._activity.head_for(self.furthest or self.position, seconds):
            self.abandon()
        return arrived

    def abandon(self) -> None:
        activity, position = self._activity, self.position
        if isinstance(activity, Learning) and isinstance(position, int):
            activity.seek(min(position, activity.run.step_count))
