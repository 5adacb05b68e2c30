"""What the prediction agents share: a fixed policy. Their rules are beside their control twins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.agents.base import Agent, step_size
from tdcore.backend.marks import compilable, row_of
from tdcore.exact.solver import policy_of
from tdcore.learner import Learner
from tdcore.policies import actions_of, nth_action
from tdcore.schedules import Harmonic, Schedule
from tdcore.settings import Choice, Switch
from tdcore.worlds import World

NAMED_POLICIES = {
    "random": "Random: all actions alike",
    "optimal": "An optimal policy",
    "example": "The world's example, or else random",
}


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


@compilable
def drop_barred_actions(chances: NDArray[np.float64], actions: NDArray[np.int64]) -> None:
    """An environment's mask may be met only after the policy was made."""
    legal = everything = 0.0
    for action in actions:
        legal += chances[action]
    for chance in chances:
        everything += chance
    if legal == everything:
        return
    if not legal:
        raise ValueError("the policy gives a state only actions that it does not have")
    place = 0
    for action in range(len(chances)):
        is_legal = place < len(actions) and actions[place] == action
        chances[action] = chances[action] / legal if is_legal else 0.0
        place += is_legal


@compilable
def chances_in(learner: Learner, state: int) -> Any:
    """π(·|state), to be read only."""
    if learner.action_counts[state] < learner.policy.shape[1]:
        drop_barred_actions(learner.policy[state], actions_of(learner, state))
    return row_of(learner.policy, state)


@compilable
def follow_policy(learner: Learner, state: int) -> int:
    chances, luck, place = chances_in(learner, state), learner.random.random(), 0
    for earlier in range(learner.action_counts[state] - 1):
        luck -= chances[nth_action(learner, state, earlier)]
        place += luck >= 0
    return nth_action(learner, state, place)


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

    @property
    def fixed_behaviour(self) -> Any:
        return None if self.has_own_policy else self.policy

    def fixed_policy(self, world: World, gamma: float) -> NDArray[np.float64]:
        return policy_of(world, gamma, self.policy, self.check_ties)
