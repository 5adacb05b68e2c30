"""The agents. A line in `AGENTS` puts one in the page and in the contract tests."""

from tdcore.agents.base import Agent, ControlAgent
from tdcore.agents.dyna import DynaQ, DynaQPlus
from tdcore.agents.monte_carlo import MonteCarlo, MonteCarloPrediction
from tdcore.agents.n_step import NStepSarsa, NStepTD, TreeBackup
from tdcore.agents.one_step import DoubleQLearning, ExpectedSarsa, QLearning, Sarsa, TDPrediction
from tdcore.agents.prediction import PredictionAgent
from tdcore.agents.random_walker import RandomWalker
from tdcore.agents.sweeping import PrioritizedSweeping
from tdcore.agents.traces import SarsaLambda, TDLambda, WatkinsQLambda

AGENTS: dict[str, type[Agent]] = {
    "sarsa": Sarsa,
    "q-learning": QLearning,
    "expected-sarsa": ExpectedSarsa,
    "monte-carlo": MonteCarlo,
    "double-q-learning": DoubleQLearning,
    "n-step-sarsa": NStepSarsa,
    "tree-backup": TreeBackup,
    "sarsa-lambda": SarsaLambda,
    "watkins-q-lambda": WatkinsQLambda,
    "dyna-q": DynaQ,
    "dyna-q-plus": DynaQPlus,
    "prioritized-sweeping": PrioritizedSweeping,
    "monte-carlo-prediction": MonteCarloPrediction,
    "td-prediction": TDPrediction,
    "n-step-td": NStepTD,
    "td-lambda": TDLambda,
    "random-walker": RandomWalker,
}
