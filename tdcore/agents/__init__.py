"""The agents. A line in `AGENTS` puts one in the page and in the contract tests."""

from tdcore.agents.base import Agent, ControlAgent
from tdcore.agents.one_step import QLearning, Sarsa
from tdcore.agents.random_walker import RandomWalker

AGENTS: dict[str, type[Agent]] = {
    "sarsa": Sarsa,
    "q-learning": QLearning,
    "random-walker": RandomWalker,
}

__all__ = ["AGENTS", "Agent", "ControlAgent", "QLearning", "RandomWalker", "Sarsa"]
