"""Everything that decides a run's result."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from tdcore.agents import AGENTS, Agent
from tdcore.machine import RunSettings
from tdcore.own_agents import AgentFile
from tdcore.planning import PLANNERS, Planner
from tdcore.race import Race
from tdcore.run import Run
from tdcore.schedules import SCHEDULES
from tdcore.script import Event
from tdcore.settings import Settings
from tdcore.worlds import WORLDS, World

METHODS: dict[str, Any] = {**AGENTS, **PLANNERS}
AGENT_FILES: list[AgentFile] = []
Kind = TypeVar("Kind", bound=Settings)


def methods() -> dict[str, Any]:
    """The built-in agents and planners, and then the user's own as they were last loaded."""
    return METHODS | {name: kind for file in AGENT_FILES for name, kind in file.agents.items()}


def load_agents(path: str | Path) -> dict[str, type[Agent]]:
    """Run a file of the user's own, and let experiments name the agents in it."""
    file = next((each for each in AGENT_FILES if each.path == Path(path).resolve()), None)
    file = file or AgentFile(Path(path))
    taken = {*METHODS, *(name for each in AGENT_FILES if each is not file for name in each.agents)}
    agents = file.load(taken)
    if file not in AGENT_FILES:
        AGENT_FILES.append(file)
    return agents


@dataclass(frozen=True)
class Experiment:
    world: World
    agent: Agent | Planner
    settings: RunSettings
    events: tuple[Event, ...] = ()
    rivals: tuple[Agent, ...] = ()  # who race against `agent`
    same_experience: bool = False

    @classmethod
    def from_dict(cls, description: Mapping[str, Any]) -> Self:
        """From `world`, `agent` and `run` tables. A `kind` names a registered class."""
        return cls(
            _build(WORLDS, description["world"]),
            _build(methods(), description["agent"]),
            RunSettings(**description.get("run", {})),
            rivals=tuple(_build(methods(), each) for each in description.get("rivals", ())),
            same_experience=description.get("same_experience", False),
        )

    @classmethod
    def of(cls, run: Run) -> Self:
        """What would play this run again from its first step."""
        return cls(*run.origin, run.settings, run.events)

    def start(self, **options: Any) -> Run:
        """The run of `agent` alone. `options` are those of `Run`."""
        if isinstance(self.agent, Planner):
            raise ValueError(f"{self.agent.title} plans in sweeps; it has no run of episodes")
        return Run(self.world, self.agent, events=self.events, **self.settings.values() | options)

    def race(self) -> Race:
        agents = [self.agent, *self.rivals]
        if not all(isinstance(each, Agent) for each in agents):
            raise ValueError("a planner has no episodes, so it cannot race")
        options = self.settings.values() | {"same_experience": self.same_experience}
        return Race(self.world, cast("list[Agent]", agents), **options)


def _build(registry: Mapping[str, type[Kind]], description: Mapping[str, Any]) -> Kind:
    values = dict(description)
    kind = values.pop("kind", None)
    if kind not in registry:
        raise ValueError(f"kind must be one of {', '.join(registry)}, not {kind!r}")
    for name, value in values.items():
        if isinstance(value, Mapping):
            values[name] = _build(SCHEDULES, value)
    return registry[kind](**values)
