"""Where a run's steps come from. Only a race with the same experience has roles other than this."""

from tdcore.runs.loop import Machine, Routine, Rule, build_loop
from tdcore.worlds.base import Dynamics


class Role:
    """A run that acts for itself."""

    follows = False  # another run's steps
    has_limits = False  # `limit` must be asked before every move

    @staticmethod
    def routine(rule: Rule, dynamics: Dynamics) -> Routine:
        return build_loop(rule, dynamics).advance

    def fitted(self, machine: Machine, seed: int) -> Machine:
        """A new machine, with whatever else the routine needs."""
        return machine

    def limit(self, machine: Machine, step_limit: int) -> int:
        """How far toward that limit the routine can now go, which is a step at least."""
        return step_limit


ALONE = Role()
