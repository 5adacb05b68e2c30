"""What a tab can play: an agent learning, several in a race, or a planner sweeping."""

import math
import time
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Sequence
from dataclasses import replace

from tdcore import Race, Run
from tdcore.experiments.experiment import Experiment
from tdcore.planning import Planner
from tdcore.runs.run import check_change
from tdlab.playback.lanes import Lane, RunLane, SweepLane

LONGEST_ADVANCE = 0.08  # seconds of learning for one picture, however long its episodes are
Reached = Callable[[], bool]


class Activity(ABC):
    experiment: Experiment  # with the settings that hold now, and no events

    @abstractmethod
    def lanes(self) -> Sequence[Lane]:
        """One for each grid, as things stand."""

    @property
    @abstractmethod
    def finished(self) -> bool: ...

    @property
    def diverged(self) -> bool:
        return False

    @property
    @abstractmethod
    def count(self) -> int:
        """How many episodes or sweeps are done."""

    @abstractmethod
    def advance(self, pace: str) -> None:
        """Go on to the next picture."""

    @abstractmethod
    def hurry(self, seconds: float) -> None: ...

    @abstractmethod
    def next_goal(self) -> Reached:
        """Tells whether what is now the next episode is done, or nothing is left to do."""

    @abstractmethod
    def toward(self, reached: Reached, seconds: float) -> None:
        """Work for about this long at most, and stop exactly at that goal."""

    @property
    def position(self) -> int:
        """How far it has got, for a link: in steps where that is well defined."""
        return self.count

    @abstractmethod
    def head_for(self, position: int, seconds: float) -> None: ...

    @property
    def replayable(self) -> Experiment:
        """What would play it again from the start."""
        return self.experiment

    def lengthen(self, experiment: Experiment) -> bool:
        """Become that experiment, if it is only longer."""
        return False


class Episodes(Activity):
    runs: list[Run]
    _mover: Run | Race

    def lanes(self) -> list[RunLane]:
        return [RunLane(run) for run in self.runs]

    @property
    def finished(self) -> bool:
        return self._mover.finished

    @property
    def diverged(self) -> bool:
        return all(run.diverged for run in self.runs)

    @property
    def count(self) -> int:
        return max(run.episode for run in self.runs)

    def advance(self, pace: str) -> None:
        settings = self.experiment.settings
        limits: dict[str, dict[str, int | None]] = {
            "step": {"steps": 1},
            "episode": {"episodes": 1},
            "hundredth": {
                "episodes": math.ceil(settings.episodes / 100),
                "steps": settings.step_limit and math.ceil(settings.step_limit / 100),
            },
        }
        self._mover.advance(**limits[pace], seconds=LONGEST_ADVANCE)

    @property
    def _stepwise(self) -> bool:
        return len(self.runs) == 1 or self.experiment.same_experience

    @property
    def position(self) -> int:
        return self.runs[0].step_count if self._stepwise else min(self._episodes_done())

    def _episodes_done(self) -> list[int]:
        return [run.episode for run in self.runs if not run.finished] or [self.count]

    def head_for(self, position: int, seconds: float) -> None:
        unit = "steps" if self._stepwise else "episodes"
        self._mover.advance(**{unit: position - self.position}, seconds=seconds)

    def hurry(self, seconds: float) -> None:
        self._mover.advance(seconds=seconds)

    def next_goal(self) -> Reached:
        goal = min(self._episodes_done()) + 1
        return lambda: self.finished or min(self._episodes_done()) >= goal

    def toward(self, reached: Reached, seconds: float) -> None:
        if not reached():
            self._mover.advance(episodes=1, seconds=seconds)

    def lengthen(self, experiment: Experiment) -> bool:
        old, new = self.experiment.settings, experiment.settings
        episodes, steps = new.episodes - old.episodes, (new.step_limit or 0) - (old.step_limit or 0)
        as_long = new.replace(episodes=old.episodes, step_limit=new.step_limit and old.step_limit)
        longer = min(episodes, steps) >= 0 and episodes + steps > 0
        alike = replace(experiment, settings=as_long) == self.experiment
        if not (longer and alike and (old.step_limit is None) == (new.step_limit is None)):
            return False
        self._mover.extend(episodes, steps=steps)
        self.experiment = experiment
        return True


class Learning(Episodes):
    """One agent, which can be wound back, changed and driven."""

    def __init__(self, experiment: Experiment) -> None:
        self._mover = self.run = experiment.start()
        self.runs, self.experiment = [self.run], replace(experiment, events=())
        self.windings = self.branches = (
            0  # how often the present has jumped, and the future changed
        )

    def lanes(self) -> list[RunLane]:
        self._follow_run()
        return super().lanes()

    def _follow_run(self) -> None:
        run, old = self.run, self.experiment
        if run.world is not old.world:
            # The run has let go of those that it left, but a solver may have built them again.
            for world in (run.origin[0], *(change.world for _, change in run.changes)):
                if world is not run.world:
                    world.release()
        if run.world is not old.world or run.agent is not old.agent:
            self.experiment = replace(old, world=run.world, agent=run.agent)

    @property
    def replayable(self) -> Experiment:
        return Experiment.of(self.run)

    @property
    def rewound(self) -> bool:
        return self.run.step_count < self.run.furthest_step

    def seek(self, step: int) -> None:
        self.run.seek(min(max(step, 0), self.run.furthest_step))
        self.windings += 1
        self._follow_run()

    def seek_episode(self, episodes: int) -> None:
        self.seek(self.run.steps_after(min(max(episodes, 0), self.run.furthest_episode)))

    def why_not_change(self, experiment: Experiment) -> str:
        if experiment.settings != self.run.settings or experiment.rivals:
            return "a run cannot change γ, its horizon, seed or length once it has begun"
        try:
            check_change(self.run.world, self.run.agent, experiment.world, experiment.agent)  # type: ignore[arg-type]
        except ValueError as error:
            return str(error)
        return ""

    def change(self, experiment: Experiment) -> None:
        self.run.change(world=experiment.world, agent=experiment.agent)  # type: ignore[arg-type]
        self.experiment, self.branches = experiment, self.branches + 1

    def act(self, action: int) -> None:
        self.branches += 1
        self.run.act(action)


class Racing(Episodes):
    def __init__(self, experiment: Experiment) -> None:
        self._mover = self._race = experiment.race()
        self.runs, self.experiment = self._race.runs, experiment


class Planning(Activity):
    """A step is a sweep, and an episode lasts until the policy is improved."""

    def __init__(self, experiment: Experiment, planner: Planner) -> None:
        self.experiment, self.world, self.planner = experiment, experiment.world, planner
        self._sweeps = planner.sweeps(self.world, experiment.settings.gamma)
        self.sweep = next(self._sweeps)
        self._coming = next(self._sweeps, None)
        self.changes, self.start_values = array("d"), array("d")

    @property
    def finished(self) -> bool:
        return self._coming is None

    @property
    def count(self) -> int:
        return self.sweep.number

    def next_goal(self) -> Reached:
        improvements = self.sweep.improvements
        return lambda: self.finished or self.sweep.improvements > improvements

    def toward(self, reached: Reached, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._coming is not None and not reached():
            self.sweep, self._coming = self._coming, next(self._sweeps, None)
            self.changes.append(self.sweep.change)
            self.start_values.append(self.world.table.start @ self.sweep.v)
            if time.monotonic() >= deadline:
                return

    def advance(self, pace: str) -> None:
        sweeps = math.ceil(self.planner.most_sweeps / 100) if pace == "hundredth" else 1
        self.head_for(self.count + sweeps, LONGEST_ADVANCE)

    def head_for(self, position: int, seconds: float) -> None:
        self.toward(lambda: self.count >= position, seconds)

    def hurry(self, seconds: float) -> None:
        self.toward(lambda: self.finished, seconds)

    def lanes(self) -> list[SweepLane]:
        return [SweepLane(self.world, self.experiment.settings.gamma, self.sweep)]


def start(experiment: Experiment) -> Activity:
    if isinstance(experiment.agent, Planner):
        return Planning(experiment, experiment.agent)
    return Racing(experiment) if experiment.rivals else Learning(experiment)
