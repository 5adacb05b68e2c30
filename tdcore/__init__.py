"""Tabular reinforcement learning, one step at a time or tens of millions a second."""

from tdcore import agents, schedules, worlds
from tdcore.learner import Step, Update
from tdcore.run import Episode, Run, RunSettings

__all__ = ["Episode", "Run", "RunSettings", "Step", "Update", "agents", "schedules", "worlds"]
