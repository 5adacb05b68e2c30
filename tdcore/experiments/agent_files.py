"""Agents from a user's own Python file."""

from pathlib import Path
from types import ModuleType

from tdcore.agents import Agent
from tdcore.experiments.user_files import UserFileError, classes_in


def agents_in(module: ModuleType) -> list[type[Agent]]:
    kinds = [x for x in classes_in(module) if issubclass(x, Agent) and x.learn is not Agent.learn]
    if not kinds:
        raise UserFileError(
            f"{Path(str(module.__file__)).name} defines no agent: it needs a subclass of "
            "tdcore.agents.ControlAgent or PredictionAgent with a `learn` function"
        )
    for kind in kinds:
        kind().schedules()
    return kinds
