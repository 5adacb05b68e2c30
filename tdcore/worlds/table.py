"""A world's dynamics, as a list of the outcomes that can happen."""

import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdcore.backend.caching import cached_property
from tdcore.worlds.sampling import Sampler, sampler_of

TOLERANCE = 1e-6  # wide enough for probabilities that were stored in single precision
MOST_PAIRS = 10**8
NOT_A_DISTRIBUTION = "probabilities must be at least 0 and sum to 1"
Names = tuple[Sequence[Any] | None, Sequence[Any] | None]  # of the states, and of the actions


class Outcomes(NamedTuple):
    """An entry for each outcome."""

    state: NDArray[Any]
    action: NDArray[Any]
    probability: NDArray[np.float64]
    next_state: NDArray[Any]
    reward: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    noise: NDArray[np.float64]  # the standard deviation of normal noise added to the reward

    def only(self, chosen: Any) -> "Outcomes":
        return Outcomes._make(column[chosen] for column in self)


class Table:
    """For each (state, action), its possible outcomes. `Table.listed` takes them as a list.

    `probability`, `next_state`, `reward` and `terminated` are (states, actions, outcomes), or
    (states, actions), or (outcomes,), or one value; an axis of length 1 is repeated.
    Unused outcomes have probability 0, and are not kept. `start` is each state's chance of
    beginning an episode. A state has the actions that `offered` marks, or its first
    `action_counts`. `reward_noise` is the standard deviation of normal noise added to a reward.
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
        offered: ArrayLike = True,
        reward_noise: ArrayLike = 0.0,
    ) -> None:
        shape, parts = _aligned(
            probability=probability,
            next_state=next_state,
            reward=reward,
            terminated=terminated,
            reward_noise=reward_noise,
        )
        parts = [np.broadcast_to(part, shape) for part in parts]
        allowed = np.asarray(offered, bool) & _first_actions(shape[:2], action_counts)
        used = (parts[0] != 0) & allowed[..., None]
        state, action = np.divmod(np.flatnonzero(used) // shape[2], shape[1])
        given = Outcomes(state, action, *(part[used] for part in parts))
        self._take(shape[:2], given, allowed, start, (None, None))
        self.draws = shape[2] > 1  # even for a sure outcome, which saved runs depend on

    @classmethod
    def listed(
        cls,
        shape: tuple[int, int],
        state: ArrayLike,
        action: ArrayLike,
        probability: ArrayLike,
        next_state: ArrayLike,
        reward: ArrayLike,
        terminated: ArrayLike,
        start: ArrayLike,
        noise: ArrayLike = 0.0,
        names: Names = (None, None),
    ) -> Self:
        """From an entry for each outcome, in any order. `shape` is (states, actions).

        An action that is not listed for a state is barred there. `names` are for error messages.
        """
        if shape[0] * shape[1] > MOST_PAIRS:
            raise ValueError(
                f"a world can have at most {MOST_PAIRS:,} state-action pairs, not "
                f"{shape[0]:,} states × {shape[1]:,} actions"
            )
        columns = state, action, probability, next_state, reward, terminated, noise
        given = Outcomes._make(np.broadcast_arrays(*map(np.atleast_1d, columns)))
        for noun, numbers, count in zip(("state", "action"), given, shape, strict=False):
            if not _is_index(numbers, count).all():
                raise ValueError(f"each {noun} must be a whole number from 0 to {count - 1}")
        given = given._replace(state=_as(given.state, np.int32), action=_as(given.action, np.int32))
        offered = np.zeros(shape, bool)
        offered[given.state, given.action] = True
        table = cls.__new__(cls)
        possible = given if given.probability.all() else given.only(given.probability != 0)
        table._take(shape, possible, offered, start, names)
        table.draws = len(table.outcomes.state) > int(table.offered.sum())
        return table

    def _take(
        self, shape: Sequence[int], given: Outcomes, offered: Any, start: ArrayLike, names: Names
    ) -> None:
        self.states, self.actions = map(int, shape)
        if np.shape(start) != (self.states,):
            raise ValueError(f"start must give one probability for each of {self.states} states")
        self.start = _as(np.array(start), float)
        if not is_distribution(self.start):
            raise ValueError(f"start {NOT_A_DISTRIBUTION}, but they sum to {self.start.sum():.8g}")
        _check_outcomes(given, self.states, names)

        if len(stuck := np.flatnonzero(~offered.any(axis=1))):
            offered[stuck, 0] = True
            waits = np.broadcast_arrays(stuck, 0, 1.0, stuck, 0.0, True, 0.0)
            given = Outcomes._make(map(np.append, given, waits))
        pairs = given.state * self.actions + given.action
        if (pairs[1:] < pairs[:-1]).any():
            given, pairs = given.only(np.argsort(pairs, kind="stable")), np.sort(pairs)
        if not given.noise.any():
            given = given._replace(noise=np.broadcast_to(0.0, len(pairs)))
        kinds = np.int32, np.int32, float, np.int32, float, bool, float
        self.outcomes, self.offered = Outcomes._make(map(_as, given, kinds)), offered
        self.firsts = np.searchsorted(pairs, np.arange(offered.size + 1))  # of each pair's outcomes

        self.totals = self.by_pair(self.outcomes.probability)
        for state, action in np.argwhere(offered & ~(np.abs(self.totals - 1) <= TOLERANCE))[:1]:
            found = f"they sum to {self.totals[state, action]:.8g}"
            raise ValueError(f"{_place(state, action, names)}: {NOT_A_DISTRIBUTION}, but {found}")

    def outcomes_of(self, state: int, action: int) -> Outcomes:
        pair = state * self.actions + action
        return self.outcomes.only(slice(*self.firsts[pair : pair + 2]))

    def by_pair(self, numbers: NDArray[Any]) -> NDArray[np.float64]:
        """The sums of a number for each outcome, (states, actions)."""
        sums, some = np.zeros(self.offered.size), np.diff(self.firsts) > 0
        sums[some] = np.add.reduceat(numbers, self.firsts[:-1][some], dtype=float)
        return sums.reshape(self.offered.shape)

    @cached_property
    def largest_reward(self) -> float:
        return float((np.abs(self.outcomes.reward) + self.outcomes.noise).max())

    @cached_property
    def expected_reward(self) -> NDArray[np.float64]:
        return self.by_pair(self.outcomes.probability * self.outcomes.reward)

    @cached_property
    def idle(self) -> NDArray[np.bool_]:
        """The states that only end the episode where they are, for nothing."""
        ends = self.outcomes.only(self.outcomes.terminated)
        waits = ends.state[(ends.next_state == ends.state) & (ends.reward == 0) & (ends.noise == 0)]
        return np.bincount(waits, minlength=self.states) == np.diff(self.firsts[:: self.actions])

    @cached_property
    def sampler(self) -> Sampler:
        return sampler_of(self)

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


def _first_actions(shape: tuple[int, ...], counts: ArrayLike | None) -> NDArray[np.bool_]:
    states, actions = shape
    counts = np.asarray(actions if counts is None else counts)
    if counts.shape not in ((), (states,)):
        raise ValueError(f"action_counts must be one number, or one for each of {states} states")
    counts = np.broadcast_to(counts, states)
    for state in np.flatnonzero(~_is_index(counts - 1, actions))[:1]:
        raise ValueError(f"state {state}: an action count is out of range")
    return np.arange(actions) < counts[:, None]


def _as(values: NDArray[Any], kind: type) -> NDArray[Any]:
    """Read-only."""
    return np.broadcast_to(values.astype(kind, copy=False), values.shape)


def _is_index(numbers: NDArray[Any], count: int) -> NDArray[np.bool_]:
    within = (numbers >= 0) & (numbers < count)
    return within if numbers.dtype.kind in "iub" else within & (numbers == np.floor(numbers))


def is_distribution(probability: NDArray[np.float64]) -> NDArray[np.bool_]:
    return (probability >= 0).all(axis=-1) & (np.abs(probability.sum(axis=-1) - 1) <= TOLERANCE)


def _place(state: int, action: int, names: Names) -> str:
    """The only action of a reward process goes unsaid."""
    state_name, action_name = (
        str(number) if known is None else reprlib.repr(known[number])
        for number, known in zip((state, action), names, strict=True)
    )
    unsaid = names[1] is not None and len(names[1]) == 1
    return f"state {state_name}" if unsaid else f"state {state_name}, action {action_name}"


def _check_outcomes(given: Outcomes, states: int, names: Names) -> None:
    def require(column: NDArray[Any], valid: NDArray[np.bool_], rule: str) -> None:
        if not valid.all():
            at = valid.argmin()
            place = _place(given.state[at], given.action[at], names)
            raise ValueError(f"{place}: {rule}, but one is {column[at]:g}")

    _, _, chance, following, reward, ends, noise = given
    require(ends, _is_index(ends, 2), "terminated must be true or false, and not a list of states")
    rule = f"the next state must be a whole number from 0 to {states - 1}"
    require(following, _is_index(following, states), rule)
    require(reward, np.isfinite(reward), "rewards must be finite")
    require(noise, np.isfinite(noise), "the rewards' noise must be finite")
    require(chance, chance > 0, NOT_A_DISTRIBUTION)
