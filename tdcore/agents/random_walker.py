"""The baseline that every learner should beat."""

from tdcore.agents.base import Agent
from tdcore.learner import Learner, Step
from tdcore.schedules import Constant, Schedule


class RandomWalker(Agent):
    """Takes every action with equal chance and learns nothing: α = 0 and ε = 1."""

    title = "Random walker"
    chapter = 0
    why_no_update = "it learns nothing"

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        pass

    def schedules(self) -> dict[str, Schedule]:
        return {"alpha": Constant(0), "epsilon": Constant(1)}

    def relevant(self) -> list[str]:
        return []
