"""Finding out what an environment does, by playing a copy of it."""

import random
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from tdcore.worlds.gym_spaces import Masks, Numbering

GLANCE = 1000  # steps; enough to see what `info` holds
ROUND = (8000, 200_000)  # the fewest and most steps in a round of exploring
MOST_ROUNDS = 5


class Transition(NamedTuple):
    state: int
    action: int  # as the environment numbers them, from 0
    next_state: int
    reward: float
    terminated: bool
    success: bool = False


class _EnvironmentFault(Exception):
    pass


class Survey:
    """`watch` is called with the innermost environment and each state that is observed."""

    def __init__(
        self, env: Any, numbering: Numbering, masks: Masks, watch: Callable[[Any, int], None]
    ) -> None:
        self._env, self._numbering, self.masks, self._watch = env, numbering, masks, watch
        self._random = random.Random(0)
        self._costs: dict[int, list[int]] = {}  # least for an action that leads to something new
        self._endings: set[tuple[int, int]] = set()
        self._steps = self._longest_uncut = 0
        self._cut_off_at: set[int] = set()
        self.starts: Counter[int] = Counter()
        self.transitions: Counter[Transition] = Counter()
        self.reports_success = False
        self.fault = ""  # what the environment raised, which a run will meet for itself
        self._walk(GLANCE, self._novel_action)

    def explore(self) -> None:
        """Go on until a whole round tries no new action, then look for what long episodes bring."""
        pairs = self._numbering.states * self._numbering.actions
        steps = min(max(10 * pairs, ROUND[0]), ROUND[1])
        for _ in range(MOST_ROUNDS):
            before = self._pairs_tried()
            self._walk(steps, self._novel_action)
            if self._pairs_tried() == before:
                break
        self._walk(ROUND[0], self._lingering_action)

    def look_for_masks(self) -> None:
        """Briefly, as a run learns the rest when it meets them."""
        self._walk(
            min(10 * self._numbering.states * self._numbering.actions, ROUND[0]), self._novel_action
        )

    def watch_resets(self) -> None:
        """Long episodes alone show too few starts to tell that there is only one."""
        try:
            for _ in range(GLANCE):
                self.starts[self._move(None)[0]] += 1
        except _EnvironmentFault as fault:
            self.fault = str(fault)

    @property
    def own_time_limit(self) -> int | None:
        """The length at which the environment itself cuts every episode off, if there is one."""
        limit = self._longest_uncut + 1
        return limit if self._cut_off_at == {limit} else None

    @property
    def cuts_off_unevenly(self) -> bool:
        return bool(self._cut_off_at) and self.own_time_limit is None

    def _pairs_tried(self) -> int:
        return len({each[:2] for each in self.transitions})

    def _costs_in(self, state: int) -> list[int]:
        return self._costs.setdefault(state, [0] * self._numbering.actions)

    def _least_cost(self, state: int) -> int:
        return min(map(self._costs_in(state).__getitem__, self.masks.legal(state)))

    def _novel_action(self, state: int) -> int:
        costs, least = self._costs_in(state), self._least_cost(state)
        return self._random.choice([a for a in self.masks.legal(state) if costs[a] == least])

    def _lingering_action(self, state: int) -> int:
        legal = self.masks.legal(state)
        return self._random.choice([a for a in legal if (state, a) not in self._endings] or legal)

    def _walk(self, steps: int, choose: Callable[[int], int]) -> None:
        end, longest = self._steps + steps, max(2 * GLANCE, 4 * self._numbering.states)
        try:
            while self._steps < end and not self.fault:
                self._play_episode(min(end - self._steps, longest), choose)
        except _EnvironmentFault as fault:
            self.fault = str(fault)

    def _play_episode(self, steps: int, choose: Callable[[int], int]) -> None:
        start, *_, info = self._move(None)
        self.masks.note(start, info)
        self.starts[start] += 1
        state = start
        for length in range(1, steps + 1):
            action = choose(state)
            following, reward, terminated, cut_off, info = self._move(action)
            success = bool(info.get("is_success"))
            self.transitions[Transition(state, action, following, reward, terminated, success)] += 1
            self._steps += 1
            if not terminated:
                self.masks.note(following, info, cut_off)

            costs = self._costs_in(state)
            onward = self._least_cost(start if terminated else following)
            costs[action] = 1 + max(costs[action], onward)
            if terminated:
                self._endings.add((state, action))
                return
            if cut_off:
                self._cut_off_at.add(length)
                return
            state, self._longest_uncut = following, max(self._longest_uncut, length)

    def _move(self, action: int | None) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """A step, or for None a reset."""
        reward, terminated, cut_off = 0.0, False, False
        try:
            if action is None:
                observation, info = self._env.reset(seed=None if self.starts else 0)
            else:
                result = self._env.step(self._numbering.acted.value_of(action))
                observation, reward, terminated, cut_off, info = result
            state, reward = self._numbering.state_of(observation), float(reward)
        except Exception as error:
            raise _EnvironmentFault(repr(error)) from error
        info = info or {}
        self.reports_success |= "is_success" in info
        self._watch(self._env.unwrapped, state)
        return state, reward, bool(terminated), bool(cut_off), info
