"""The sweeps that a planner's summary shows beside its latest, as in Figures 4.2 and 4.3."""

from typing import NamedTuple

from tdcore.exact.model import Values
from tdcore.planning import Sweep
from tdcore.worlds import World

SWEEPS = (1, 2, 3, 32)
MOST_POLICIES = 7
MOST_PAIRS = 250_000  # with more, the policies would take too much memory


class Earlier(NamedTuple):
    number: int  # of the sweep, or of the improvements before the policy
    table: Values


class Milestones:
    """Only axes have room for them, so nothing is kept in other scenes."""

    def __init__(self, world: World) -> None:
        self._wanted = world.scene.kind == "axes" and world.offered.size <= MOST_PAIRS
        self.values: list[Earlier] = []
        self.policies: list[Earlier] = []

    def note(self, left: Sweep, coming: Sweep) -> None:
        """Called as each sweep gives way to the next."""
        if not self._wanted:
            return
        if coming.followed is None:
            if left.number in SWEEPS:
                self.values.append(Earlier(left.number, left.v))
        elif coming.improvements > left.improvements and len(self.policies) < MOST_POLICIES:
            self.policies.append(Earlier(left.improvements, left.policy))
