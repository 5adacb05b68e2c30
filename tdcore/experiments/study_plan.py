"""What a study is to run."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.agents import Agent
from tdcore.backend.caching import cached_property
from tdcore.experiments.experiment import Experiment
from tdcore.experiments.sweeping import (
    checked_values,
    is_joint,
    name_for,
    names_in,
    setting_for,
    values_for,
)
from tdcore.experiments.user_measures import MeasureChoice, measures, name_of
from tdcore.measures import JUDGED, MEASURES, Measure, own_measure
from tdcore.naming import agent_names, describe, differences, told_apart
from tdcore.planning import Planner
from tdcore.settings import Integer, Number, Setting, Settings, Switch, look_up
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
    measure = MeasureChoice(
        None,
        options={name: each.title for name, each in MEASURES.items()},
        label="Measure",
        doc="What is plotted. Unless given, total reward; under a step limit, cumulative reward; "
        "with a planner, the final error.",
    )
    points = Integer(
        None,
        bounds=(1, 10**7),
        softbounds=(10, 500),
        label="Points on a curve",
        doc="Episodes are averaged in this many bins. Unless given, each episode is a point.",
    )
    log_points = Switch(
        False,
        label="Logarithmic points",
        doc="Space the points evenly on a logarithmic axis, and plot them on one.",
    )
    plot_from = Number(None, bounds=(-1e12, 1e12), label="Plot from", doc="The y axis starts here.")
    plot_to = Number(None, bounds=(-1e12, 1e12), label="Plot to", doc="The y axis ends here.")


class Cell(NamedTuple):
    """One agent at one value of each swept setting."""

    name: str  # the agent's
    values: dict[str, Any]
    experiment: Experiment
    agent: int  # its place among the study's
    runs: int


def default_measure(experiment: Experiment) -> str:
    if experiment.planner:
        return "final_error"
    return "cumulative_reward" if experiment.settings.step_limit else "return"


def has_learner(experiment: Experiment) -> bool:
    return any(isinstance(each, Agent) for each in experiment.agents)


def why_not_measured(experiment: Experiment, name: str, measure: Measure) -> str:
    """Empty if a study of this experiment can take the measure."""
    run, world = experiment.settings, experiment.world
    if not has_learner(experiment) and not measure.planned:
        return f"a planner has no episodes, so no {name}: measure final_error, sweeps or backups"
    if not (experiment.planner or measure.column or measure.probe):
        return f"only a planner can be measured by {name}"
    if measure.column and run.step_limit:
        return (
            f"under a step limit, runs differ in their episodes, so {name} cannot be "
            "averaged: measure cumulative_reward, episodes or value_error"
        )
    if measure.column.startswith("test_") and not run.test_episodes:
        return f"measuring {name} needs test_episodes"
    if measure.needs_table and not world.dynamics.solvable:
        return f"measuring {name} needs a world with a table, and this one has none"
    return UNKNOWN_SUCCESS if name == "success" and not world.knows_success else ""


@dataclass(frozen=True)
class Study:
    """The experiment's agent and rivals, at each value of up to two swept settings."""

    experiment: Experiment
    settings: StudySettings = field(default_factory=StudySettings)
    sweep: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        experiment = self.experiment
        if not all(isinstance(each, Agent | Planner) for each in experiment.agents):
            raise ValueError("a study needs agents, such as Sarsa() or ValueIteration()")
        if experiment.planner and not experiment.world.dynamics.solvable:
            raise ValueError("a planner needs a world with a table, and this one has none")
        if len(self.sweep) > 2:
            raise ValueError(f"a study sweeps at most two settings, not {len(self.sweep)}")
        kept = {key: checked_values(experiment, key, each) for key, each in self.sweep.items()}
        object.__setattr__(self, "sweep", kept)
        for agent in range(len(experiment.agents)):
            if len(names := {name_for(key, agent) for key in kept}) < len(kept):
                raise ValueError(f"{names.pop()} is in both sweeps")
        if math.prod(self.shape) > MOST_CELLS:
            raise ValueError(f"a study can have at most {MOST_CELLS:,} settings")
        if math.prod(self.shape) * self.points * len(self.measures) > MOST_NUMBERS:
            raise ValueError("the study's curves would not fit in memory: give fewer `points`")
        if reason := why_not_measured(experiment, self.measure, self.kind()):
            raise ValueError(reason)
        seeded = any("seed" in names_in(key) for key in kept)
        for each in [cell.experiment for cell in self.cells] if seeded else [experiment]:
            each.settings.replace(seed=each.settings.seed + self.settings.runs - 1)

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

    def swept(self, key: str, agent: int) -> tuple[Setting, list[Any]]:
        """The setting that a key of the sweep varies for this agent, and its values."""
        return setting_for(self.experiment, key, agent), values_for(key, self.sweep[key], agent)

    def _agent_names(self) -> list[str]:
        agents, joint = self.experiment.agents, list(filter(is_joint, self.sweep))
        if not joint:
            return agent_names(agents, apart_from=self.sweep)
        names = []
        for index, agent in enumerate(agents):
            # What a rival's sweep varies is said only where this agent departs from its default.
            varied = {name for key in self.sweep for name in names_in(key)}
            own = {name_for(key, index) for key in self.sweep}
            unsaid = own | (varied - agent.chosen().keys())
            labels = ", ".join(str(self.swept(key, index)[0].label) for key in joint)
            names.append(
                ", ".join([f"{agent.title} ({labels})", *differences(agent, agents, unsaid)])
            )
        return told_apart(names)

    @cached_property
    def cells(self) -> list[Cell]:
        cells = []
        for index, name in enumerate(self._agent_names()):
            base = self.experiment.alone(index)
            declared = base.setting_names()
            for point in itertools.product(*(self.swept(key, index)[1] for key in self.sweep)):
                values = dict(zip(self.sweep, point, strict=True))
                named = {name_for(key, index): value for key, value in values.items()}
                alone = base.with_settings({n: v for n, v in named.items() if n in declared})
                # A planner does the same from every seed, unless the seed draws the world.
                once = alone.planner and not base.world.dynamics.drawn
                cells.append(Cell(name, values, alone, index, 1 if once else self.settings.runs))
        return cells

    @cached_property
    def total_runs(self) -> int:
        return sum(cell.runs for cell in self.cells)

    def describe(self, index: int) -> str:
        """A cell's agent and swept values."""
        cell = self.cells[index]
        values = (describe(self.swept(key, cell.agent)[0], v) for key, v in cell.values.items())
        return ", ".join([cell.name, *values])

    @property
    def by_steps(self) -> bool:
        return self.experiment.settings.step_limit is not None

    @property
    def unit(self) -> str:
        """What its length counts."""
        if not has_learner(self.experiment):
            return "sweep"
        if self.experiment.world.dynamics.drawn:
            return "pull"
        return "step" if self.by_steps else "episode"

    @property
    def measure(self) -> str:
        chosen = self.settings.measure or default_measure(self.experiment)
        return name_of(chosen) if callable(chosen) else str(chosen)

    @property
    def measures(self) -> list[str]:
        """The chosen one, and those that cost next to nothing."""
        experiment = self.experiment
        usual = ["return", "discounted_return", "length", "success"]
        if self.by_steps:
            usual = ["cumulative_reward", "episodes"]
        elif experiment.world.dynamics.drawn:
            usual = ["return", *JUDGED]
        usual += ["test_return", "test_discounted_return"]
        if experiment.planner:
            usual = ["sweeps", "backups", "final_error", "settled", *usual]
        usual = [name for name in usual if not why_not_measured(experiment, name, MEASURES[name])]
        return list(dict.fromkeys([self.measure, *usual]))

    def kind(self, measure: str | None = None) -> Measure:
        """The study's own measure, unless another is named."""
        name, chosen = measure or self.measure, self.settings.measure
        if callable(chosen) and name == self.measure:
            return own_measure(chosen, name)
        return look_up(measures(), name, "measure")

    @property
    def length(self) -> int:
        run = self.experiment.settings
        return int(run.step_limit or run.episodes)

    @property
    def points(self) -> int:
        usual = PROBED_POINTS if self.by_steps or self.settings.log_points else self.length
        return int(min(self.settings.points or usual, self.length))

    @cached_property
    def ends(self) -> NDArray[np.int64]:
        """The count of episodes, or of steps, at the end of each point's bin."""
        counts = np.arange(1, self.points + 1)
        if not self.settings.log_points or self.points == 1:
            return counts * self.length // self.points
        ends = np.rint(np.geomspace(1, self.length, self.points)).astype(np.int64)
        return np.maximum.accumulate(ends - counts) + counts  # no bin may be empty
