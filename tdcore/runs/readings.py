"""What can be read off a run."""

import copy
import weakref
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.agents import Agent
from tdcore.backend.caching import cached_property
from tdcore.backend.watchdog import watched
from tdcore.learner import ON_POLICY, Step, V, detached
from tdcore.policies import epsilon_greedy_probabilities, softmax_probabilities
from tdcore.runs.live_arrays import live
from tdcore.runs.loop import Machine
from tdcore.runs.machine import RunSettings
from tdcore.worlds import World
from tdcore.worlds.base import UNKNOWN_SUCCESS


class UnknownColumn(KeyError, ValueError):
    __str__ = ValueError.__str__


class Columns(dict[str, NDArray[Any]]):
    def __missing__(self, name: str) -> NDArray[Any]:
        raise UnknownColumn(UNKNOWN_SUCCESS) if name == "success" else KeyError(name)


class Readings:
    world: World
    current_world: World  # differs once a changing world has changed
    agent: Agent
    settings: RunSettings
    last_step: Step | None
    step_count: int
    episode: int  # the number finished, which is also the index of the next to finish
    diverged: bool  # a value passed the limit that DIVERGENCE sets, and the run stopped
    _machine: Machine

    def _note_write(self, array: str) -> None:
        """The user is about to write to this one of the learner's arrays."""
        raise NotImplementedError

    @cached_property
    def _live(self) -> dict[str, NDArray[Any]]:
        owner = weakref.ref(self)  # without a cycle, a run's memory goes as soon as it does

        def before_write(array: str) -> None:
            if run := owner():
                run._note_write(array)

        learner = self._machine.learner
        parts = {"q": (learner.q, "tables"), "visits": (learner.visits, "visits")}
        if self.agent.learns_v:
            parts["v"] = learner.tables[V, :, 0], "tables"
        return {name: live(part, partial(before_write, of)) for name, (part, of) in parts.items()}

    @property
    def episode_length(self) -> int:
        """The number of steps so far in the latest step's episode."""
        log = self._machine.log
        if log.cursor.length or not self.episode:
            return int(log.cursor.length)
        return int(log.history.length[self.episode - 1])

    @property
    def q(self) -> NDArray[np.float64]:
        """The action values, (states, actions). This is the live array: copy it to keep it."""
        return self._live["q"]

    @property
    def v(self) -> NDArray[np.float64] | None:
        """The live state values, or None if the agent learns none."""
        return self._live.get("v")

    @property
    def memory(self) -> Any:
        """A copy of what the agent keeps in `learner.memory`."""
        return copy.deepcopy(self._machine.learner.memory)

    @property
    def fixed_policy(self) -> NDArray[np.float64] | None:
        """The π(a|s) that a prediction agent follows."""
        policy = self._machine.learner.policy
        return np.broadcast_to(policy, policy.shape) if len(policy) else None  # read-only

    @property
    def successes(self) -> int:
        """How many episodes have ended at a goal."""
        if not self.world.knows_success:
            raise ValueError(UNKNOWN_SUCCESS)
        return int(self._machine.log.cursor.successes)

    @property
    def total_reward(self) -> float:
        """Of every step so far."""
        cursor, history, *_ = self._machine.log
        return float(history.total[: self.episode].sum() + cursor.total * (cursor.length > 0))

    @property
    def visits(self) -> NDArray[np.int64]:
        """How often each action has been taken in each state."""
        return self._live["visits"]

    @property
    def history(self) -> dict[str, NDArray[Any]]:
        """One entry for each finished episode."""
        history = self._machine.log.history
        names = ["length", "return", "discounted_return", "terminated", "success"]
        columns = dict(zip(names, history, strict=False))
        if self.settings.test_episodes:
            columns["test_return"] = history.test_total
            columns["test_discounted_return"] = history.test_discounted_total
        columns |= zip(self.agent.schedules(), (history.alpha, history.exploration), strict=False)
        if not self.world.knows_success:
            del columns["success"]
        return Columns({name: column[: self.episode] for name, column in columns.items()})

    @property
    def rates(self) -> dict[str, float]:
        """`alpha`, and `epsilon` or `temperature`, in the latest step's episode."""
        episode = self.last_step.episode if self.last_step else 0
        return {name: float(each(episode)) for name, each in self.agent.schedules().items()}

    def action_probabilities(
        self, states: Any = slice(None), *, target: bool = False
    ) -> NDArray[np.float64]:
        """π(a|s) as it stands, for one state or all, under the behaviour or the target policy."""
        learner, rates = self._machine.learner, self.rates
        q, offered = learner.q[states], self.world.offered[states]
        if target and learner.target_epsilon != ON_POLICY:
            return epsilon_greedy_probabilities(q, offered, learner.target_epsilon)
        if self.agent.has_own_policy:
            raise ValueError(
                f"{self.agent.title} has a `choose` of its own, whose probabilities are not known: "
                "sample_actions draws from it"
            )
        if len(learner.policy):
            return learner.policy[states].copy()
        if learner.softmax:
            return softmax_probabilities(q, offered, rates["temperature"])
        return epsilon_greedy_probabilities(q, offered, rates["epsilon"])

    def sample_actions(self, state: int, count: int, seed: Any = 0) -> list[int]:
        """What the agent would choose in this state, `count` times over. The run is untouched."""
        learner = detached(self._machine.learner)._replace(random=np.random.default_rng(seed))
        episode = self.last_step.episode if self.last_step else 0
        learner.now.alpha, learner.now.exploration = self.agent.rates(episode)
        choose = type(self.agent).choose
        return [int(watched(lambda: choose(learner, state))) for _ in range(count)]

    def paths(self, count: int) -> list[NDArray[np.int64]]:
        """The states of the last `count` episodes, oldest first, the one under way included.

        The latest 50 are kept, up to 65,536 states in all.
        """
        cursor, history, trail, *_ = self._machine.log
        under_way = int(cursor.length)
        lengths = history.length[max(self.episode - count, 0) : self.episode].tolist()
        end = self.step_count + self.episode
        if under_way:
            lengths.append(under_way)
            end += 1

        oldest = end - len(trail)
        paths: list[NDArray[np.int64]] = []
        for length in lengths[::-1][:count]:
            if end <= oldest:
                break
            marks = np.arange(max(end - length - 1, oldest), end)
            paths.insert(0, trail[marks % len(trail)].astype(np.int64))
            end -= length + 1
        return paths

    @property
    def state(self) -> int | None:
        """Where the agent stands, or None between episodes."""
        cursor = self._machine.log.cursor
        return int(cursor.state) if cursor.length else None

    @property
    def action_count(self) -> int:
        """How many actions the agent is sure to have for its next step."""
        offered, state = self.world.offered, self.state
        if state is not None:
            offered = offered[[state]]
        elif self.world.dynamics.tabulated:
            offered = offered[self.current_world.table.start > 0]
        return int(offered.sum(axis=1).min())

    def steps_after(self, episodes: int) -> int:
        """The step count at which this many episodes were done. The run must have been there."""
        return int(self._machine.log.history.length[:episodes].sum())
