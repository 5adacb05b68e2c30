"""The two things that a tab can play: an agent learning, or a planner sweeping."""

import itertools
import math
import time
from abc import ABC, abstractmethod
from array import array
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore import Step, Truth, diagnosis
from tdcore.experiment import Experiment
from tdcore.model import Mask, Values
from tdcore.planning import Planner
from tdcore.policies import greedy_mask
from tdcore.worlds import Grid, World
from tdlab.captions import describe_run, describe_sweep

LONGEST_ADVANCE = 0.08  # seconds of learning for one picture, however long its episodes are


class Activity(ABC):
    experiment: Experiment
    world: World  # as it is now
    q: Values | None  # None if only V is learned
    visits: NDArray[np.int64] | None = None
    last_step: Step | None = None

    @property
    def grid(self) -> Grid:
        assert self.world.grid is not None
        return self.world.grid

    @property
    def shown_states(self) -> slice:
        """The state that each cell stands for."""
        return self.grid.sheet_states(self.sheet)

    @property
    def sheet(self) -> int:
        step, state = self.last_step, int(self.world.table.start.argmax())
        if step:
            state = step.state if step.terminated else step.next_state
        return state % self.grid.sheets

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
    def next_episode(self) -> None: ...

    @abstractmethod
    def go_on_as(self, experiment: Experiment) -> bool:
        """Become that experiment, if it needs no fresh start."""

    @abstractmethod
    def truth(self, optimal: bool) -> Truth: ...

    @abstractmethod
    def values(self, truth: Truth) -> Values:
        """The estimate of that truth's v."""

    @abstractmethod
    def policy(self, states: Any) -> Values: ...

    @abstractmethod
    def favoured(self, states: Any) -> Mask:
        """The actions whose arrows stand out."""

    @abstractmethod
    def progress(self) -> str: ...

    def problems(self, about_world: list[str]) -> list[str]:
        return about_world

    def paths(self, count: int) -> list[NDArray[np.int64]]:
        return []


class Learning(Activity):
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.run = experiment, experiment.start()
        self.predicts = self.run.fixed_policy is not None
        self.q, self.visits = None if self.predicts else self.run.q, self.run.visits
        self.world = experiment.world

    def _advance(self, **limits: Any) -> None:
        self.run.advance(**limits)
        self.world, self.last_step = self.run.current_world, self.run.last_step

    @property
    def finished(self) -> bool:
        return self.run.finished

    @property
    def diverged(self) -> bool:
        return self.run.diverged

    @property
    def count(self) -> int:
        return self.run.episode

    def advance(self, pace: str) -> None:
        settings = self.run.settings
        limits: dict[str, dict[str, int | None]] = {
            "step": {"steps": 1},
            "episode": {"episodes": 1},
            "hundredth": {
                "episodes": math.ceil(settings.episodes / 100),
                "steps": settings.step_limit and math.ceil(settings.step_limit / 100),
            },
        }
        self._advance(**limits[pace], seconds=LONGEST_ADVANCE)

    def hurry(self, seconds: float) -> None:
        self._advance(seconds=seconds)

    def next_episode(self) -> None:
        self._advance(episodes=1)

    def go_on_as(self, experiment: Experiment) -> bool:
        old, new = self.experiment.settings, experiment.settings
        episodes, steps = new.episodes - old.episodes, (new.step_limit or 0) - (old.step_limit or 0)
        as_long = new.replace(episodes=old.episodes, step_limit=new.step_limit and old.step_limit)
        longer = min(episodes, steps) >= 0 and episodes + steps > 0
        alike = replace(experiment, settings=as_long) == self.experiment
        if not (longer and alike and (old.step_limit is None) == (new.step_limit is None)):
            return False
        self.run.extend(episodes, steps=steps)
        self.experiment = experiment
        return True

    def truth(self, optimal: bool) -> Truth:
        return Truth.of(self.run, optimal=optimal and not self.predicts)

    def values(self, truth: Truth) -> Values:
        return truth.learned_values(self.run)

    def policy(self, states: Any) -> Values:
        return self.run.action_probabilities(states)

    def favoured(self, states: Any) -> Mask:
        # Where nothing has been tried, no action deserves to stand out.
        acted = self.run.visits[states].any(axis=1, keepdims=True) & (not self.predicts)
        return greedy_mask(self.run.q[states], self.world.offered[states]) & acted

    def progress(self) -> str:
        return describe_run(self.run)

    def problems(self, about_world: list[str]) -> list[str]:
        return diagnosis.combine(about_world, self.run)

    def paths(self, count: int) -> list[NDArray[np.int64]]:
        return self.run.paths(count)


class Planning(Activity):
    """A step is a sweep, and an episode lasts until the policy is improved."""

    def __init__(self, experiment: Experiment, planner: Planner) -> None:
        self.experiment, self.world, self.planner = experiment, experiment.world, planner
        self._sweeps = planner.sweeps(self.world, experiment.settings.gamma)
        self.sweep = next(self._sweeps)
        self.q, self._coming = self.sweep.q, next(self._sweeps, None)
        self.changes, self.start_values = array("d"), array("d")

    @property
    def finished(self) -> bool:
        return self._coming is None

    @property
    def count(self) -> int:
        return self.sweep.number

    def _sweep(self, most: int | None = None, seconds: float = math.inf) -> None:
        deadline = time.monotonic() + seconds
        for _ in itertools.islice(itertools.count(), most):
            if self._coming is None or time.monotonic() > deadline:
                return
            self.sweep, self._coming = self._coming, next(self._sweeps, None)
            self.q = self.sweep.q
            self.changes.append(self.sweep.change)
            self.start_values.append(self.world.table.start @ self.sweep.v)

    def advance(self, pace: str) -> None:
        if pace == "hundredth":
            self._sweep(math.ceil(self.planner.most_sweeps / 100), LONGEST_ADVANCE)
        else:
            self._sweep(1)

    def hurry(self, seconds: float) -> None:
        self._sweep(seconds=seconds)

    def next_episode(self) -> None:
        improvements = self.sweep.improvements
        while not self.finished and self.sweep.improvements == improvements:
            self._sweep(1)

    def go_on_as(self, experiment: Experiment) -> bool:
        return False

    def truth(self, optimal: bool) -> Truth:
        return Truth(self.world, gamma=self.experiment.settings.gamma)

    def values(self, truth: Truth) -> Values:
        return self.sweep.v

    def policy(self, states: Any) -> Values:
        return self.sweep.policy[states]

    def favoured(self, states: Any) -> Mask:
        return self.policy(states) > 0

    def progress(self) -> str:
        return describe_sweep(self.sweep, self.finished)


def start(experiment: Experiment) -> Activity:
    if isinstance(experiment.agent, Planner):
        return Planning(experiment, experiment.agent)
    return Learning(experiment)
