"""An agent of your own. Try it with `tdlab serve --agents my_agent.py`."""

from tdcore.agents import ControlAgent
from tdcore.learner import backup, update
from tdcore.policies import best_value
from tdcore.settings import Number


class Hopeful(ControlAgent):
    """Between SARSA, at hope = 0, and Q-learning, at hope = 1."""

    title = "Hopeful SARSA"
    chooses_before_update = True
    target_formula = r"R + \gamma [(1 - h)\, Q(S', A') + h \max_a Q(S', a)]"
    hope = Number(0.0, bounds=(0, 1), step=0.05, label="Hope h", doc="The best action's share.")

    @staticmethod
    def learn(learner, step):
        future = 0.0
        if not step.terminated:
            hope, sampled = learner.settings.hope, learner.q[step.next_state, step.next_action]
            future = (1 - hope) * sampled + hope * best_value(learner, step.next_state)
        update(learner, step.state, step.action, backup(learner, step.reward, future))
