"""What an exact answer promises, and how one is refused.

A value is right to within PRECISION of itself. Where rewards of both signs can cancel, it may be
off by a further PRECISION of the largest reward or, with a horizon, of the largest value.
"""

PRECISION = 1e-9
ROUNDING = 1e-15  # what a few operations can lose, as a share of their terms
TINY = 1e-290  # below this, floating point begins to lose digits


class NoExactAnswer(ValueError):
    """The message gives the reason."""


class UnboundedValues(NoExactAnswer):
    """At γ = 1 with no horizon, an episode can go on for ever and its return has no limit."""

    def __init__(self, message: str, loitering_pays: bool = False) -> None:
        super().__init__(message)
        self.loitering_pays = loitering_pays

    @classmethod
    def because(cls, reason: str, loitering_pays: bool = False) -> "UnboundedValues":
        message = f"at γ = 1 the values are unbounded: {reason}. Use a γ below 1."
        return cls(message, loitering_pays)


class ImpreciseValues(NoExactAnswer):
    """The values exist, but could not be found to within PRECISION."""

    @classmethod
    def because(cls, reason: str) -> "ImpreciseValues":
        return cls(f"the values cannot be found to nine digits: {reason}. Use a lower γ.")


def endless_reward() -> UnboundedValues:
    reason = "an episode that never terminates can collect reward for ever"
    return UnboundedValues.because(reason, loitering_pays=True)


def cancelling_rewards() -> ImpreciseValues:
    return ImpreciseValues.because("episodes are very long, and their gains and losses cancel")
