"""Everything that decides a run's result, and the agents that an experiment can name."""

import bisect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from tdcore.agents import AGENTS, Agent
from tdcore.backend.caching import cached_property
from tdcore.experiments.agent_files import agents_in
from tdcore.experiments.user_files import UserFile, defined_in, load_file
from tdcore.planning import PLANNERS, Planner
from tdcore.runs.events import STEP_OF, Action, Change, Event, Script
from tdcore.runs.machine import RunSettings
from tdcore.runs.race import Race, check_sharing
from tdcore.runs.run import Run, check_change
from tdcore.settings import look_up
from tdcore.worlds import World

METHODS: dict[str, Any] = {**AGENTS, **PLANNERS}
AGENT_FILES: list[UserFile] = []


def methods() -> dict[str, Any]:
    """The built-in agents and planners, and then the user's own as they were last loaded."""
    return METHODS | defined_in(AGENT_FILES)


def load_agents(path: str | Path) -> dict[str, type[Agent]]:
    """Run a file of the user's own, and let experiments name the agents in it."""
    return load_file(path, agents_in, AGENT_FILES, METHODS)


@dataclass(frozen=True)
class Experiment:
    world: World
    agent: Agent | Planner
    settings: RunSettings
    events: tuple[Event, ...] = ()
    rivals: tuple[Agent | Planner, ...] = ()  # who race against `agent`, or join it in a study
    same_experience: bool = False

    def __post_init__(self) -> None:
        if self.planner and self.events:
            raise ValueError("a planner has no episodes, so it cannot be changed midway")
        if self.rivals and self.events:
            raise ValueError("a race cannot have changes or given actions")
        if self.same_experience and not self.planner:
            check_sharing(self.agents)

    @classmethod
    def of(cls, run: Run) -> Self:
        """What would play this run again from its first step."""
        return cls(*run.origin, run.settings, run.events)

    @property
    def agents(self) -> list[Any]:
        return [self.agent, *self.rivals]

    @property
    def planner(self) -> Planner | None:
        """The first of its agents that is one."""
        return next((each for each in self.agents if isinstance(each, Planner)), None)

    def alone(self, index: int) -> "Experiment":
        """One of its agents, with no rivals and no events."""
        return Experiment(self.world, self.agents[index], self.settings)

    @cached_property
    def changes(self) -> list[Change]:
        return Script(each for each in self.events if isinstance(each, Change)).changes

    def at(self, step: int) -> Self:
        """The settings that hold after this many steps, with no events."""
        made = bisect.bisect_right(self.changes, step, key=STEP_OF)
        _, world, agent = self.changes[made - 1] if made else (0, self.world, self.agent)
        return replace(self, world=world, agent=agent, events=())

    def with_event(self, event: Event) -> Self:
        """Branched at the event's step, as a run is: whatever came later is forgotten."""
        script = Script(self.events)
        script.forget_after(event.step)
        script.add(event)
        return replace(self, events=script.events)

    def check_events(self) -> None:
        for event in self.events:
            if isinstance(event, Change):
                check_change(self.world, self.agents[0], event.world, event.agent)
            elif isinstance(event, Action) and event.action >= self.world.outline.actions:
                raise ValueError(
                    f"the action at step {event.step:,} is {event.action:,}, but this world's "
                    f"actions are 0 to {self.world.outline.actions - 1}"
                )

    def setting_names(self) -> dict[str, Any]:
        """The declarations of the agents', the world's and the run's settings."""
        parts = (*self.agents, self.world, self.settings)
        return {name: each for part in parts for name, each in part.declared().items()}

    def with_settings(self, values: Mapping[str, Any]) -> Self:
        """A copy, with each value given to whichever parts have a setting of its name."""
        for name in values:
            look_up(self.setting_names(), name, "setting in this experiment called")

        def changed(part: Any) -> Any:
            own = {name: value for name, value in values.items() if name in part.declared()}
            return part.replace(**own) if own else part

        agent, *rivals = map(changed, self.agents)
        world, settings = changed(self.world), changed(self.settings)
        return replace(self, world=world, agent=agent, rivals=tuple(rivals), settings=settings)

    def start(self, **options: Any) -> Run:
        """The run of `agent` alone. `options` are those of `Run`."""
        if isinstance(self.agent, Planner):
            raise ValueError(f"{self.agent.title} plans in sweeps; it has no run of episodes")
        return Run(self.world, self.agent, events=self.events, **self.settings.values() | options)

    def race(self, **options: Any) -> Race:
        if self.planner:
            raise ValueError(
                f"{self.planner.title} has no episodes, so it cannot race. A study compares them"
            )
        options = self.settings.values() | {"same_experience": self.same_experience} | options
        return Race(self.world, self.agents, **options)
