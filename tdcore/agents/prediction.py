"""What the prediction agents share: a fixed policy. Their rules are beside their control twins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.agents.base import Agent, step_size
from tdcore.backend.marks import compilable, row_of
from tdcore.exact.solver import Question, answer, policy_table
from tdcore.learner import Learner
from tdcore.schedules import Harmonic, Schedule
from tdcore.settings import Choice, Switch
from tdcore.worlds import World

NAMED_POLICIES = {"random": "Random: all actions alike", "optimal": "An optimal policy"}


class Policy(Choice):
    """A named policy, or a table."""

    __slots__ = ()

    def allowed(self) -> str:
        return f"{super().allowed()}, an action for each state, or a table of probabilities"

    def clean(self, value: Any) -> Any:
        if isinstance(value, str):
            return super().clean(value)
        table = np.array(value, float)
        if table.ndim not in (1, 2):
            raise ValueError
        return tuple(map(tuple, table.tolist()) if table.ndim == 2 else table.tolist())


def policy_of(
    world: World, gamma: float, policy: Any, check_ties: bool = True
) -> NDArray[np.float64]:
    """π(a|s), from the value of a `Policy` setting."""
    if policy == "optimal":
        return answer(world, Question(gamma=gamma), check_ties).probabilities
    return policy_table(world, np.zeros(world.states) if policy == "first-action" else policy)


@compilable
def drop_barred_actions(chances: NDArray[np.float64], count: int) -> None:
    """An environment's mask may be met only after the policy was made."""
    legal = barred = 0.0
    for action in range(len(chances)):
        legal += chances[action] * (action < count)
        barred += chances[action] * (action >= count)
    if barred and not legal:
        raise ValueError("the policy gives a state only actions that it does not have")
    for action in range(len(chances) if barred else 0):
        chances[action] = chances[action] / legal if action < count else 0.0


@compilable
def follow_policy(learner: Learner, state: int) -> int:
    count = learner.action_counts[state]
    if count < learner.policy.shape[1]:
        drop_barred_actions(learner.policy[state], count)
    luck, chances, action = learner.random.random(), row_of(learner.policy, state), 0
    for earlier in range(count - 1):
        luck -= chances[earlier]
        action += luck >= 0
    return action


class PredictionAgent(Agent):
    """Follows a fixed policy and learns its V. `initial_q` is where V starts."""

    policy = Policy(
        "random",
        options=NAMED_POLICIES,
        label="Policy to evaluate",
        doc="The agent follows this policy throughout, and learns what it is worth.",
    )
    check_ties = Switch(
        True,
        formerly=False,
        label="Check near-ties",
        doc="Near γ = 1, make sure that the optimal policy's near-ties do not add up to a loss.",
    )
    alpha = step_size(Harmonic(10))

    choose = choose_in_test = staticmethod(follow_policy)

    @property
    def learns_v(self) -> bool:
        return True

    def relevant(self) -> list[str]:
        unchecked = self.policy == "optimal" and not self.check_ties
        return [name for name in super().relevant() if name != "check_ties" or unchecked]

    def schedules(self) -> dict[str, Schedule]:
        return {"alpha": self.alpha}

    def fixed_policy(self, world: World, gamma: float) -> NDArray[np.float64]:
        return policy_of(world, gamma, self.policy, self.check_ties)
