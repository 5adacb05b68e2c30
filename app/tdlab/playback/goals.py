"""Stretches of a run that a player hurries through, a slice at a time."""

from typing import Protocol, Self

from tdcore.experiments.files import Position
from tdlab.playback.activities import Activity, Episodes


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
        self.furthest = furthest if isinstance(activity, Episodes) else 0
        self._regaining = bool(self.furthest)

    def work(self, seconds: float) -> bool:
        activity = self._activity
        if self._regaining and isinstance(activity, Episodes):
            if not activity.regain(self.furthest, seconds):
                return False
            self.abandon()
        return activity.head_for(self.position, seconds)

    def abandon(self) -> None:
        if self._regaining and isinstance(self._activity, Episodes):
            self._activity.seek(self.position)
        self._regaining = False
