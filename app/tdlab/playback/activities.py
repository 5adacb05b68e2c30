"""What a tab can play: an agent learning, several in a race, or a planner sweeping."""

import bisect
import contextlib
import math
import time
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from tdcore import Race, Run, RunSettings
from tdcore.experiments.experiment import Experiment
from tdcore.experiments.files import Position
from tdcore.planning import Planner
from tdcore.runs.events import STEP_OF
from tdlab.playback.lanes import Lane, RunLane, SweepLane
from tdlab.plots.milestones import Milestones

LONGEST_ADVANCE = 0.08  # seconds of learning for one picture, however long its episodes are
Reached = Callable[[], bool]


class Activity(ABC):
    experiment: Experiment  # with the settings that hold now, and no events
    replayable: Experiment  # what would play it again from the start
    resumable = False  # whether it can be left in mid-move, and go on later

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
    def position(self) -> Position:
        return self.count

    @property
    def furthest(self) -> int:
        """The step from which it was wound back; otherwise 0."""
        return 0

    @abstractmethod
    def head_for(self, position: Position, seconds: float) -> bool:
        """Whether it is now there, or can go no further."""

    def lengthen(self, settings: RunSettings) -> None:
        raise NotImplementedError

    def recover(self) -> bool:
        """After an error in mid-move, return to where it can be shown, if that is possible."""
        return False


def _steps_after(run: Run, episodes: int) -> int:
    """Or the furthest step, if the run has never done so many."""
    known = episodes <= run.furthest_episode
    return run.steps_after(max(episodes, 0)) if known else run.furthest_step


class Episodes(Activity):
    runs: list[Run]
    _mover: Run | Race
    resumable = True
    windings = 0  # how often the present has jumped
    branches = 0  # how often the future has changed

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
    def position(self) -> Position:
        return self.runs[0].step_count

    @property
    def furthest(self) -> int:
        first = self.runs[0]
        return first.furthest_step if first.furthest_step > first.step_count else 0

    def seek(self, place: Position) -> None:
        """To each run's own step, or the first run's. No run goes where it has not been."""
        steps = place if isinstance(place, tuple) else self._level_with(place)
        for run, step in zip(self.runs, steps, strict=True):
            run.seek(min(max(step, 0), run.furthest_step))
        self.windings += 1

    def _level_with(self, step: int) -> Sequence[int]:
        return [step] * len(self.runs)

    def a_step_back(self) -> Position:
        return self.runs[0].step_count - 1

    def steps_after(self, episodes: int) -> int:
        return _steps_after(self.runs[0], episodes)

    def regain(self, furthest: int, seconds: float) -> bool:
        """Play on to where a run that was wound back had been. Gives whether it is there."""
        return self.head_for(furthest, seconds)

    def _episodes_done(self) -> list[int]:
        return [run.episode for run in self.runs if not run.finished] or [self.count]

    def head_for(self, position: Position, seconds: float) -> bool:
        assert isinstance(position, int)
        self._mover.advance(steps=position - self.runs[0].step_count, seconds=seconds)
        return self.finished or self.runs[0].step_count >= position

    def hurry(self, seconds: float) -> None:
        self._mover.advance(seconds=seconds)

    def next_goal(self) -> Reached:
        goal = min(self._episodes_done()) + 1
        return lambda: self.finished or min(self._episodes_done()) >= goal

    def toward(self, reached: Reached, seconds: float) -> None:
        if not reached():
            self._mover.advance(episodes=1, seconds=seconds)

    def lengthen(self, settings: RunSettings) -> None:
        old = self.experiment.settings
        steps = (settings.step_limit or 0) - (old.step_limit or 0)
        self._mover.extend(settings.episodes - old.episodes, steps=steps)
        self.experiment = replace(self.experiment, settings=settings)
        self.replayable = replace(self.replayable, settings=settings)


class Learning(Episodes):
    """One agent, which can be wound back, changed and driven."""

    def __init__(self, experiment: Experiment) -> None:
        self._mover = self.run = experiment.start()
        self.runs, self.experiment = [self.run], replace(experiment, events=())
        self.replayable = experiment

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
    def events_so_far(self) -> int:
        return bisect.bisect_right(self.replayable.events, self.run.step_count, key=STEP_OF)

    def seek(self, place: Position) -> None:
        super().seek(place)
        self._follow_run()

    def change(self, settings: Experiment) -> None:
        with self._branching():
            self.run.change(world=settings.world, agent=settings.agents[0])

    def act(self, action: int) -> None:
        with self._branching():
            self.run.act(action)

    @contextlib.contextmanager
    def _branching(self) -> Iterator[None]:
        try:
            yield
        finally:  # a step that fails or is broken into has branched the run all the same
            self.replayable, self.branches = Experiment.of(self.run), self.branches + 1
            self._follow_run()

    def recover(self) -> bool:
        failed_after = self.run.step_count
        try:
            self.seek(failed_after)
        except Exception:  # the fault was in the test episode that closes that step
            self.seek(failed_after - 1)
        return True


class Racing(Episodes):
    """With the same experience, the racers are always at one step."""

    def __init__(self, experiment: Experiment) -> None:
        self._mover = race = experiment.race()
        self.runs = race.runs
        self.experiment = self.replayable = experiment


class RacingApart(Racing):
    """Each racer takes its own steps, and they keep level in episodes."""

    @property
    def position(self) -> Position:
        steps = tuple(run.step_count for run in self.runs)
        return steps if any(steps) else 0

    def _level_with(self, step: int) -> Sequence[int]:
        """In the first racer's episode, and as far into it."""
        first = self.runs[0]
        if step >= first.furthest_step:
            return [run.furthest_step for run in self.runs]
        episodes = range(1, first.furthest_episode + 1)
        episode = bisect.bisect_right(episodes, step, key=first.steps_after)
        into = step - first.steps_after(episode)
        return [
            min(_steps_after(run, episode) + into, _steps_after(run, episode + 1))
            for run in self.runs
        ]

    def a_step_back(self) -> Position:
        return tuple(run.step_count - 1 for run in self.runs)

    def regain(self, furthest: int, seconds: float) -> bool:
        first, *others = self.runs
        first.advance(steps=furthest - first.step_count, seconds=seconds / len(self.runs))
        for run in others:
            run.advance(episodes=first.episode - run.episode, seconds=seconds / len(self.runs))
        level = all(run.finished or run.episode >= first.episode for run in others)
        return level and (first.finished or first.step_count >= furthest)

    def head_for(self, position: Position, seconds: float) -> bool:
        if isinstance(position, int):
            self._mover.advance(episodes=position - min(self._episodes_done()), seconds=seconds)
            return self.finished or min(self._episodes_done()) >= position
        pairs = list(zip(self.runs, position, strict=True))
        for run, steps in pairs:
            run.advance(steps=steps - run.step_count, seconds=seconds / len(pairs))
        return all(run.finished or run.step_count >= steps for run, steps in pairs)


class Planning(Activity):
    """A step is a sweep, and an episode lasts until the policy is improved."""

    def __init__(self, experiment: Experiment, planner: Planner) -> None:
        self.experiment = self.replayable = experiment
        self.world, self.planner = experiment.world.for_seed(experiment.settings.seed), planner
        self._sweeps = planner.sweeps(self.world, experiment.settings.gamma)
        self.sweep = next(self._sweeps)
        self._coming = next(self._sweeps, None)
        self.changes, self.start_values = array("d"), array("d")
        self.milestones = Milestones(self.world)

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
            self.milestones.note(self.sweep, self._coming)
            self.sweep, self._coming = self._coming, next(self._sweeps, None)
            self.changes.append(self.sweep.change)
            self.start_values.append(self.world.table.start @ self.sweep.v)
            if time.monotonic() >= deadline:
                return

    def advance(self, pace: str) -> None:
        sweeps = math.ceil(self.planner.most_sweeps / 100) if pace == "hundredth" else 1
        self.head_for(self.count + sweeps, LONGEST_ADVANCE)

    def head_for(self, position: Position, seconds: float) -> bool:
        assert isinstance(position, int)
        self.toward(lambda: self.count >= position, seconds)
        return self.finished or self.count >= position

    def hurry(self, seconds: float) -> None:
        self.toward(lambda: self.finished, seconds)

    def lanes(self) -> list[SweepLane]:
        return [SweepLane(self.world, self.experiment.settings.gamma, self.sweep)]


def start(experiment: Experiment) -> Activity:
    if experiment.planner:
        return Planning(experiment, experiment.planner)
    if not experiment.rivals:
        return Learning(experiment)
    return Racing(experiment) if experiment.same_experience else RacingApart(experiment)
