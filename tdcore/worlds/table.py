"""A world's dynamics as arrays, and how the run loop samples them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdcore.backend.caching import cached_property
from tdcore.backend.marks import compilable, non_negative
from tdcore.backend.records import as_array, records

TOLERANCE = 1e-6  # wide enough for probabilities that were stored in single precision


class Table:
    """For each (state, action), its possible outcomes.

    `probability`, `next_state`, `reward` and `terminated` are (states, actions, outcomes), or
    (states, actions), or (outcomes,), or one value; an axis of length 1 is repeated.
    Unused outcomes have probability 0. `start` is each state's chance of beginning an episode.
    State s offers only its first `action_counts[s]` actions. `reward_noise` is the standard
    deviation of normal noise added to an outcome's reward.
    """

    def __init__(
        self,
        probability: ArrayLike,
        next_state: ArrayLike,
        reward: ArrayLike,
        terminated: ArrayLike,
        start: ArrayLike,
        *,
        action_counts: ArrayLike | None = None,
        reward_noise: ArrayLike = 0.0,
    ) -> None:
        shape, (probability, next_state, reward, terminated, reward_noise) = _aligned(
            probability=probability,
            next_state=next_state,
            reward=reward,
            terminated=terminated,
            reward_noise=reward_noise,
        )
        self.states, self.actions, _ = shape
        if np.shape(start) != (self.states,):
            raise ValueError(f"start must give one probability for each of {self.states} states")

        counts = self.actions if action_counts is None else action_counts
        if np.shape(counts) not in ((), (self.states,)):
            raise ValueError(
                f"action_counts must be one number, or one for each of {self.states} states"
            )
        _require(
            np.isin(np.broadcast_to(terminated, shape), (0, 1)),
            "terminated must be true or false for each outcome, and not a list of states",
        )
        _require(np.isin(counts, range(1, self.actions + 1)), "an action count is out of range")
        _require(
            np.isin(np.broadcast_to(next_state, shape), np.arange(self.states)),
            f"the next state must be a whole number from 0 to {self.states - 1}",
        )
        self.action_counts = _frozen(counts, (self.states,), np.int64)
        self.offered = np.arange(self.actions) < self.action_counts[:, None]
        self.probability = _frozen(probability, shape, float)
        self.next_state = _frozen(next_state, shape, np.int64)
        self.reward = _frozen(reward, shape, float)
        self.terminated = _frozen(terminated, shape, bool)
        self.reward_noise = _frozen(reward_noise, shape, float)
        self.start = _frozen(start, (self.states,), float)

        _require(np.isfinite(self.reward + self.reward_noise), "rewards must be finite")
        _require(
            is_distribution(self.probability) | ~self.offered,
            "probabilities must be at least 0 and sum to 1",
        )
        _require(is_distribution(self.start), "start probabilities must be at least 0 and sum to 1")

    @cached_property
    def largest_reward(self) -> float:
        return float(((np.abs(self.reward) + self.reward_noise) * (self.probability > 0)).max())

    @cached_property
    def expected_reward(self) -> NDArray[np.float64]:
        return (self.probability * self.reward).sum(axis=-1)

    @cached_property
    def sampler(self) -> "Sampler":
        columns = as_array(outcomes := records(OUTCOME, *self.probability.shape))
        columns["cumulative"] = _cumulative(self.probability)
        for name in ("reward", "next_state", "terminated"):
            columns[name] = getattr(self, name)
        columns["noisy"] = self.reward_noise != 0
        starts = np.flatnonzero(self.start)
        noise = np.array(self.reward_noise) if self.reward_noise.any() else np.zeros((0, 0, 0))
        return Sampler(outcomes, noise, starts, _cumulative(self.start[starts]))

    def __getstate__(self) -> dict[str, Any]:
        """Records cannot be sent to a worker."""
        return {name: value for name, value in vars(self).items() if name != "sampler"}


def _aligned(**given: ArrayLike) -> tuple[tuple[int, ...], list[NDArray[Any]]]:
    """The table's shape, and its parts. NumPy alone would take two axes for the last two."""
    parts = {name: np.asarray(part) for name, part in given.items()}
    arrays = [part[..., None] if part.ndim == 2 else part for part in parts.values()]
    try:
        shape = np.broadcast_shapes(*(each.shape for each in arrays))
    except ValueError:
        shape = ()
    if len(shape) != 3 or 0 in shape:
        shapes = ", ".join(f"{name} {part.shape}" for name, part in parts.items() if part.ndim)
        raise ValueError(
            "a table's shape must be (states, actions, outcomes), where a two-dimensional part is "
            f"(states, actions) and a one-dimensional one (outcomes,), but it was given {shapes}"
        )

    # Courses write R(s) both for leaving a state and for reaching it.
    by_state = np.array_equal(parts["next_state"], np.arange(shape[0]))
    for name in ("reward", "reward_noise"):
        if by_state and parts[name].ndim == 1 and len(np.unique(parts[name])) > 1:
            raise ValueError(
                f"{name} has one number for each state, which can mean two things: write "
                f"{name}[:, None] for the state that is left, or {name}[None, None] for the one "
                "that is reached"
            )
    return shape, arrays


def _frozen(values: ArrayLike, shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
    return np.broadcast_to(np.array(values, dtype), shape)


def is_distribution(probability: NDArray[np.float64]) -> NDArray[np.bool_]:
    return (probability >= 0).all(axis=-1) & (np.abs(probability.sum(axis=-1) - 1) <= TOLERANCE)


def _require(valid: NDArray[np.bool_], message: str) -> None:
    if not np.all(valid):
        place = zip(("state", "action"), np.argwhere(~valid)[0], strict=False)
        where = ", ".join(f"{axis} {index}" for axis, index in place)
        raise ValueError(f"{where}: {message}" if where else message)


def _cumulative(probability: NDArray[np.float64]) -> NDArray[np.float64]:
    """Running totals that end at exactly 1, so that rounding never picks an unused outcome."""
    totals = probability.cumsum(axis=-1)
    return totals / np.where(totals[..., -1:] > 0, totals[..., -1:], 1)


OUTCOME = [
    ("cumulative", float),
    ("reward", float),
    ("next_state", np.uint32),
    ("terminated", bool),
    ("noisy", bool),
]


class Sampler(NamedTuple):
    """A table laid out so that one step reads one stretch of memory."""

    outcomes: Any  # records, by state and action
    reward_noise: NDArray[np.float64]
    starts: NDArray[np.int64]
    start_cumulative: NDArray[np.float64]


@compilable
def begin(world: Sampler, random: np.random.Generator) -> int:
    """The first state of an episode."""
    if len(world.starts) == 1:
        return int(world.starts[0])
    return int(world.starts[np.searchsorted(world.start_cumulative, random.random(), "right")])


@compilable
def move(
    world: Sampler, random: np.random.Generator, state: int, action: int
) -> tuple[float, int, bool, bool]:
    """The reward, the next state, and whether the world terminated or cut off the episode."""
    outcomes, drawn = world.outcomes[state][action], 0
    if len(outcomes) > 1:
        luck = random.random()
        for index in range(len(outcomes) - 1):
            drawn += luck >= outcomes[index].cumulative
    outcome = outcomes[drawn]
    reward = outcome.reward
    if outcome.noisy:
        reward += float(world.reward_noise[state, action, drawn]) * random.standard_normal()
    return reward, non_negative(outcome.next_state), outcome.terminated, False
