"""An environment's observations as state numbers, and its masks as each state's actions."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

MOST_PAIRS = 10**8
MASK_MODES = ("auto", "renumber", "ignore")
IF_ADVICE = 'If masked actions may be taken, give action_mask="ignore"'


class Numbering:
    def __init__(self, env: Any) -> None:
        self._space = observed = env.observation_space
        parts: Any = observed.spaces if isinstance(observed, spaces.Tuple) else (observed,)
        if not all(isinstance(part, spaces.Discrete) for part in parts):
            raise ValueError(f"observations must be Discrete or a Tuple of those, not {observed}")
        if not isinstance(env.action_space, spaces.Discrete):
            raise ValueError(f"actions must be Discrete, not {env.action_space}")
        self.shape = tuple(int(part.n) for part in parts)
        self.states, self.actions = math.prod(self.shape), int(env.action_space.n)
        if self.states * self.actions > MOST_PAIRS:
            raise ValueError(f"the environment must have at most {MOST_PAIRS:,} state-action pairs")
        self._firsts = [int(part.start) for part in parts]
        self.first_action = int(env.action_space.start)
        self.unchanged = parts == (observed,) and self._firsts[0] == self.first_action == 0
        self._seen: dict[Any, int] = {}

    def state_of(self, observation: Any) -> int:
        try:
            return self._seen[observation]
        except KeyError:
            return self._seen.setdefault(observation, self._work_out(observation))
        except TypeError:  # a list or an array is no key
            return self._work_out(observation)

    def _work_out(self, observation: Any) -> int:
        state = 0
        values = observation if isinstance(observation, tuple | list) else (observation,)
        for value, first, size in zip(values, self._firsts, self.shape, strict=True):
            if not 0 <= value - first < size:
                raise ValueError(f"{observation!r} is outside {self._space}")
            state = state * size + int(value) - first
        return state


class Masks:
    """Each state's legal actions, learned when it is first met, so before any agent needs them.

    The engine numbers a state's actions from 0 without gaps: its action k is `legal(state)[k]`.
    """

    def __init__(self, numbering: Numbering, mode: str) -> None:
        self._mode, self._all = mode, range(numbering.actions)
        self._legal: dict[int, list[int]] = {}
        self.offered = np.ones((numbering.states, numbering.actions), bool)
        self.counts = np.full(numbering.states, numbering.actions, np.int64)
        self.bar_any = self.renumber_any = False

    def legal(self, state: int) -> Sequence[int]:
        return self._legal.get(state, self._all)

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
        gaps = legal[-1] >= len(legal)
        if gaps and self._mode != "renumber":
            raise ValueError(
                f"state {state}: action_mask allows {legal}, but a state's actions must be "
                'numbered from 0 without gaps. Give from_gymnasium action_mask="renumber", and '
                f"action k will be each state's k-th legal one. {IF_ADVICE}"
            )
        self.offered[state, len(legal) :], self.counts[state] = False, len(legal)
        self._legal[state] = legal
        self.bar_any |= len(legal) < len(self._all)
        self.renumber_any |= gaps
