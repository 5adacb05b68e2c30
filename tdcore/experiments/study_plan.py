"""What a study is to run."""

import contextlib
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.agents import Agent
from tdcore.backend.caching import cached_property
from tdcore.experiments.experiment import Experiment
from tdcore.measures import MEASURES
from tdcore.naming import agent_names, describe
from tdcore.settings import Choice, Integer, Number, Setting, Settings, Text
from tdcore.worlds.base import UNKNOWN_SUCCESS

MOST_CELLS = 10_000
MOST_NUMBERS = 10**8  # settings × points × measures
PROBED_POINTS = 200


class StudySettings(Settings):
    title = "Study"

    runs = Integer(
        100,
        bounds=(1, 10**7),
        softbounds=(2, 100_000),
        page_limit=100_000,
        label="Runs",
        doc="Of each setting. Run r has the seed plus r.",
    )
    measure = Choice(
        None,
        options={name: each.title for name, each in MEASURES.items()},
        label="Measure",
        doc="What is plotted. Unless given, total reward, or under a step limit cumulative reward.",
    )
    points = Integer(
        None,
        bounds=(1, 10**7),
        softbounds=(10, 500),
        label="Points on a curve",
        doc="Episodes are averaged in this many bins. Unless given, each episode is a point.",
    )
    plot_from = Number(None, bounds=(-1e12, 1e12), label="Plot from", doc="The y axis starts here.")
    plot_to = Number(None, bounds=(-1e12, 1e12), label="Plot to", doc="The y axis ends here.")


class Cell(NamedTuple):
    """One agent at one value of each swept setting."""

    name: str  # the agent's
    values: dict[str, Any]
    experiment: Experiment


def _as_kept(setting: Setting | None, value: Any) -> Any:
    """Text may be given as rows or a mapping, but a file and a label need the text itself."""
    if isinstance(setting, Text):
        with contextlib.suppress(TypeError, ValueError):  # the cells say what is wrong
            return setting.clean(value)
    return value


@dataclass(frozen=True)
class Study:
    """The experiment's agent and rivals, at each value of up to two swept settings."""

    experiment: Experiment
    settings: StudySettings = field(default_factory=StudySettings)
    sweep: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not all(isinstance(each, Agent) for each in self.experiment.agents):
            raise ValueError("a study needs agents that learn, such as Sarsa(), and no planner")
        if len(self.sweep) > 2:
            raise ValueError(f"a study sweeps at most two settings, not {len(self.sweep)}")
        declared = self.experiment.setting_names()
        for name, values in self.sweep.items():
            if name in declared and not declared[name].sweepable:
                raise ValueError(f"{name} is the same throughout a study, so it cannot be swept")
            if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
                raise ValueError(f"the sweep of {name} must be a list of values, not {values!r}")
        if math.prod(self.shape) > MOST_CELLS:
            raise ValueError(f"a study can have at most {MOST_CELLS:,} settings")
        kept = {n: [_as_kept(declared.get(n), v) for v in each] for n, each in self.sweep.items()}
        object.__setattr__(self, "sweep", kept)
        if math.prod(self.shape) * self.points * len(self.measures) > MOST_NUMBERS:
            raise ValueError("the study's curves would not fit in memory: give fewer `points`")

        run, measure = self.experiment.settings, MEASURES[self.measure]
        if measure.column and run.step_limit:
            raise ValueError(
                f"under a step limit, runs differ in their episodes, so {self.measure} cannot be "
                "averaged: measure cumulative_reward, episodes or value_error"
            )
        if self.measure.startswith("test_") and not run.test_episodes:
            raise ValueError(f"measuring {self.measure} needs test_episodes")
        if self.measure == "success" and not self.experiment.world.knows_success:
            raise ValueError(UNKNOWN_SUCCESS)
        run.replace(seed=run.seed + self.settings.runs - 1)

    def check_runnable(self) -> None:
        """Files hold studies that fail this, and they must still open."""
        if self.experiment.same_experience and self.experiment.rivals:
            raise ValueError(
                "each agent in a study acts for itself, so switch off Same experience "
                "(same_experience), or watch a race instead"
            )
        if self.experiment.events:
            raise ValueError(
                "a study cannot repeat mid-run changes or actions taken by hand, "
                "so leave them out of its experiment"
            )

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.experiment.agents), *map(len, self.sweep.values())

    @cached_property
    def cells(self) -> list[Cell]:
        agents, base = self.experiment.agents, replace(self.experiment, events=())
        cells = []
        for index, name in enumerate(agent_names(agents, apart_from=self.sweep)):
            for point in itertools.product(*self.sweep.values()):
                values = dict(zip(self.sweep, point, strict=True))
                varied = base.with_settings(values)
                alone = Experiment(varied.world, varied.agents[index], varied.settings)
                cells.append(Cell(name, values, alone))
        return cells

    def describe(self, index: int) -> str:
        """A cell's agent and swept values."""
        cell, declared = self.cells[index], self.experiment.setting_names()
        return ", ".join([cell.name, *(describe(declared[n], v) for n, v in cell.values.items())])

    @property
    def by_steps(self) -> bool:
        return self.experiment.settings.step_limit is not None

    @property
    def measure(self) -> str:
        return str(self.settings.measure or ("cumulative_reward" if self.by_steps else "return"))

    @property
    def measures(self) -> list[str]:
        """The chosen one, and those that cost next to nothing."""
        usual = ["return", "discounted_return", "length"]
        if self.experiment.world.knows_success:
            usual.append("success")
        if self.by_steps:
            usual = ["cumulative_reward", "episodes"]
        elif self.experiment.settings.test_episodes:
            usual += ["test_return", "test_discounted_return"]
        return list(dict.fromkeys([self.measure, *usual]))

    @property
    def length(self) -> int:
        run = self.experiment.settings
        return int(run.step_limit or run.episodes)

    @property
    def points(self) -> int:
        return int(
            min(
                self.settings.points or (PROBED_POINTS if self.by_steps else self.length),
                self.length,
            )
        )

    @cached_property
    def ends(self) -> NDArray[np.int64]:
        """The count of episodes, or of steps, at the end of each point's bin."""
        return np.arange(1, self.points + 1) * self.length // self.points
