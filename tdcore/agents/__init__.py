"""The agents. A line in `AGENTS` puts one in the page and in the contract tests."""

from tdcore.agents.bandits import ActionValues, GradientBandit
from tdcore.agents.base import Agent, ControlAgent
from tdcore.agents.batch import BatchMonteCarlo, BatchTD
from tdcore.agents.dyna import DynaQ, DynaQPlus
from tdcore.agents.monte_carlo import MonteCarlo, MonteCarloES, MonteCarloPrediction
from tdcore.agents.n_step import NStepSarsa, NStepTD, QSigma, TreeBackup
from tdcore.agents.off_policy import OffPolicyMonteCarlo, OffPolicyMonteCarloPrediction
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
    "monte-carlo-es": MonteCarloES,
    "off-policy-monte-carlo": OffPolicyMonteCarlo,
    "double-q-learning": DoubleQLearning,
    "n-step-sarsa": NStepSarsa,
    "tree-backup": TreeBackup,
    "q-sigma": QSigma,
    "sarsa-lambda": SarsaLambda,
    "watkins-q-lambda": WatkinsQLambda,
    "dyna-q": DynaQ,
    "dyna-q-plus": DynaQPlus,
    "prioritized-sweeping": PrioritizedSweeping,
    "monte-carlo-prediction": MonteCarloPrediction,
    "off-policy-monte-carlo-prediction": OffPolicyMonteCarloPrediction,
    "td-prediction": TDPrediction,
    "batch-td": BatchTD,
    "batch-monte-carlo": BatchMonteCarlo,
    "n-step-td": NStepTD,
    "td-lambda": TDLambda,
    "action-values": ActionValues,
    "gradient-bandit": GradientBandit,
    "random-walker": RandomWalker,
}
