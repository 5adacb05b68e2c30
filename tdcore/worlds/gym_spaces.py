"""An environment's observations and actions as numbers, and its masks as each state's actions."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from tdcore.worlds.scenes import Axes, Axis, Listing
from tdcore.worlds.table import MOST_PAIRS

MASK_MODES = ("auto", "obey", "renumber", "ignore")
IF_ADVICE = 'If masked actions may be taken, give action_mask="ignore"'
FINITE = "Discrete, MultiDiscrete, MultiBinary, a Box of integers, or a Tuple or Dict of those"
MOST_TICKS, MOST_FACETS = 200, 4


class Part(NamedTuple):
    """One whole number within a space's values."""

    label: str
    first: int
    size: int


def _children(space: Any) -> list[tuple[Any, Any]]:
    is_dict = isinstance(space, spaces.Dict)
    return list(space.spaces.items() if is_dict else enumerate(space.spaces))


def _parts(space: Any, label: str = "") -> list[Part]:
    """Raises TypeError for a space that is not finite."""

    def within(key: Any) -> str:
        return f"{label}.{key}".lstrip(".") if isinstance(key, str) else f"{label}[{key}]"

    match space:
        case spaces.Discrete():
            return [Part(label, int(space.start), int(space.n))]
        case spaces.Tuple() | spaces.Dict():
            return [part for key, each in _children(space) for part in _parts(each, within(key))]
        case spaces.MultiDiscrete():
            low, high = space.start, space.start + space.nvec - 1
        case spaces.MultiBinary():
            low, high = np.zeros(space.shape, int), np.ones(space.shape, int)
        case spaces.Box() if space.dtype is not None and space.dtype.kind in "iub":
            low, high = space.low, space.high
        case _:
            raise TypeError
    ends = enumerate(zip(low.ravel().tolist(), high.ravel().tolist(), strict=True))
    return [Part(within(place), int(first), last - first + 1) for place, (first, last) in ends]


def _taken_apart(space: Any, value: Any) -> list[Any]:
    if isinstance(space, spaces.Discrete):
        return [value]
    if not isinstance(space, spaces.Tuple | spaces.Dict):
        return np.ravel(value).tolist()
    if len(value) != len(space.spaces):
        raise ValueError
    return [x for key, each in _children(space) for x in _taken_apart(each, value[key])]


def _put_together(space: Any, numbers: Iterator[int]) -> Any:
    if isinstance(space, spaces.Discrete):
        return next(numbers)
    if not isinstance(space, spaces.Tuple | spaces.Dict):
        own = list(itertools.islice(numbers, math.prod(space.shape)))
        return np.array(own, space.dtype).reshape(space.shape)
    values = {key: _put_together(each, numbers) for key, each in _children(space)}
    return values if isinstance(space, spaces.Dict) else tuple(values.values())


class Values(Sequence[str]):
    """A finite space's values, numbered with the last part changing fastest. Items are names."""

    def __init__(self, space: Any, noun: str) -> None:
        try:
            self.space, self.parts = space, _parts(space)
        except TypeError:
            raise ValueError(f"{noun} must be {FINITE}, not {space}") from None
        self.shape = tuple(part.size for part in self.parts)
        self.size = math.prod(self.shape)
        self.single = isinstance(space, spaces.Discrete)
        self.plain = self.single and self.parts[0].first == 0

    def number_of(self, value: Any) -> int:
        number = 0
        try:
            for each, part in zip(_taken_apart(self.space, value), self.parts, strict=True):
                if not 0 <= each - part.first < part.size or each % 1:
                    raise ValueError
                number = number * part.size + int(each) - part.first
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"{value!r} is outside {self.space}") from None
        return number

    def _numbers(self, number: int) -> list[int]:
        places = zip(np.unravel_index(number, self.shape), self.parts, strict=True)
        return [int(place) + part.first for place, part in places]

    def value_of(self, number: int) -> Any:
        if self.single:
            return self.parts[0].first + number
        return _put_together(self.space, iter(self._numbers(number)))

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        if isinstance(chosen := range(self.size)[index], range):
            return [self[each] for each in chosen]
        named = isinstance(self.space, spaces.Dict)
        pairs = zip(self.parts, self._numbers(chosen), strict=True)
        text = ", ".join(f"{part.label}={x}" if named else str(x) for part, x in pairs)
        return text if self.single else f"({text})"

    def scene(self) -> Axes | Listing:
        """Two parts are axes, and a small third one gives facets."""
        order = list(range(len(self.parts)))
        if len(order) == 3:
            order.append(order.pop(min(order[::-1], key=self.shape.__getitem__)))
        parts = [self.parts[place] for place in order]
        limits = (MOST_TICKS, MOST_TICKS, MOST_FACETS)
        if len(parts) not in (2, 3) or any(x.size > n for x, n in zip(parts, limits, strict=False)):
            return Listing()
        places = np.indices(self.shape).reshape(len(parts), -1)[order]
        x, y, *rest = (
            Axis(
                f"Observation{label}" if label.startswith("[") else label,
                tuple(map(str, range(first, first + size))),
            )
            for label, first, size in parts
        )
        facets = tuple(f"{each.label} = {tick}" for each in rest for tick in each.ticks)
        return Axes(places[:2].T, (x, y), places[2] if rest else None, facets)


class Numbering:
    def __init__(self, env: Any) -> None:
        self.observed = Values(env.observation_space, "observations")
        self.acted = Values(env.action_space, "actions")
        self.states, self.actions = self.observed.size, self.acted.size
        if self.states * self.actions > MOST_PAIRS:
            raise ValueError(f"the environment must have at most {MOST_PAIRS:,} state-action pairs")
        self.shape = self.observed.shape
        self.unchanged = self.observed.plain and self.acted.plain
        self._seen: dict[Any, int] = {}

    def state_of(self, observation: Any) -> int:
        try:
            return self._seen[observation]
        except KeyError:
            return self._seen.setdefault(observation, self.observed.number_of(observation))
        except TypeError:  # an array or a dict is no key
            return self.observed.number_of(observation)


class Masks:
    """Each state's legal actions, learned when it is first met, so before any agent needs them.

    `offered`, `counts` and `menus` are the world's, and a run reads them as they change.
    """

    def __init__(self, numbering: Numbering, mode: str) -> None:
        self._mode, self._all = mode, range(numbering.actions)
        self._legal: dict[int, list[int]] = {}
        self.offered = np.ones((numbering.states, numbering.actions), bool)
        self.counts = np.full(numbering.states, numbering.actions, np.int64)
        self.menus = np.tile(np.arange(numbering.actions), (numbering.states + 1, 1))
        self.renumbers = mode == "renumber"
        self.bar_any = self.renumber_any = False

    def legal(self, state: int) -> Sequence[int]:
        """As the environment numbers them, from 0."""
        return self._legal.get(state, self._all)

    def as_ours(self, legal: Sequence[int]) -> Sequence[int]:
        """The world's numbers for one state's legal actions."""
        return range(len(legal)) if self.renumbers else legal

    def as_theirs(self, state: int, action: int) -> int:
        if not self.offered[state, action]:
            raise ValueError(f"state {state} has no action {action}")
        return self.legal(state)[action] if self.renumbers else action

    def note(self, state: int, info: dict[str, Any], cut_off: bool = False) -> None:
        """For every state that an agent may act in or bootstrap from."""
        if self._mode == "ignore" or (mask := info.get("action_mask")) is None:
            return
        if np.shape(mask) != (len(self._all),):
            raise ValueError(f"action_mask must have {len(self._all)} entries, not be {mask!r}")
        legal = np.flatnonzero(mask).tolist()
        if legal == self._legal.get(state) or (cut_off and not legal):
            return
        if not legal:
            raise ValueError(f"state {state}: action_mask allows nothing, but the episode goes on")
        if state in self._legal:
            raise ValueError(
                f"state {state}: action_mask allowed {self._legal[state]} and now {legal}, so the "
                f"observation must also tell which actions are legal. {IF_ADVICE}"
            )
        ours = list(self.as_ours(legal))
        self.menus[state, : len(ours)], self.counts[state] = ours, len(ours)
        self.offered[state] = np.bincount(ours, minlength=len(self._all)) > 0
        self._legal[state] = legal
        self.bar_any |= len(legal) < len(self._all)
        self.renumber_any |= ours != legal
