"""Everything that decides a run's result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from tdcore.agents import AGENTS, Agent
from tdcore.machine import RunSettings
from tdcore.planning import PLANNERS, Planner
from tdcore.run import Run
from tdcore.schedules import SCHEDULES
from tdcore.settings import Settings
from tdcore.worlds import WORLDS, World

METHODS: dict[str, Any] = {**AGENTS, **PLANNERS}
Kind = TypeVar("Kind", bound=Settings)


@dataclass(frozen=True)
class Experiment:
    world: World
    agent: Agent | Planner
    settings: RunSettings

    @classmethod
    def from_dict(cls, description: Mapping[str, Any]) -> Self:
        """From `world`, `agent` and `run` tables. A `kind` names a registered class."""
        return cls(
            _build(WORLDS, description["world"]),
            _build(METHODS, description["agent"]),
            RunSettings(**description.get("run", {})),
        )

    def start(self) -> Run:
        if isinstance(self.agent, Planner):
            raise ValueError(f"{self.agent.title} plans in sweeps; it has no run of episodes")
        return Run(self.world, self.agent, **self.settings.values())


def _build(registry: Mapping[str, type[Kind]], description: Mapping[str, Any]) -> Kind:
    values = dict(description)
    kind = values.pop("kind", None)
    if kind not in registry:
        raise ValueError(f"kind must be one of {', '.join(registry)}, not {kind!r}")
    for name, value in values.items():
        if isinstance(value, Mapping):
            values[name] = _build(SCHEDULES, value)
    return registry[kind](**values)
