"""One agent learning in one world."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.agents import Agent
from tdcore.compiling import compile_loop
from tdcore.learner import NO_ACTION, ON_POLICY, Step, Update, V
from tdcore.loop import Machine, build_loop
from tdcore.machine import RunSettings, blank_history, new_machine
from tdcore.policies import epsilon_greedy_probabilities, softmax_probabilities
from tdcore.worlds import World

BURST_SECONDS = 0.02  # compiled code cannot be interrupted, so it runs in bursts about this long
NEVER = 2**62


class Episode(NamedTuple):
    episode: int
    length: int
    total_reward: float
    discounted_return: float
    terminated: bool


class Run:
    """A resumable run. `settings` are those of `RunSettings`.

    With `compiled=False` the same functions run as plain Python, for a debugger, and give the same
    numbers. With `record_updates=True`, `updates` lists the writes to values.
    """

    def __init__(
        self,
        world: World,
        agent: Agent,
        *,
        compiled: bool = True,
        record_updates: bool = False,
        **settings: Any,
    ) -> None:
        if not isinstance(world, World):
            raise ValueError(f"world must be a world, such as from_gymnasium(env), not {world!r}")
        if not isinstance(agent, Agent):
            raise ValueError(f"agent must be an agent, such as Sarsa(), not {agent!r}")
        if settings.get("horizon") is None:
            settings["horizon"] = world.time_limit or RunSettings.horizon
        self.world, self.agent, self.settings = world, agent, RunSettings(**settings)
        self.last_step: Step | None = None
        self.step_count = 0
        self.episode = 0  # the number finished, which is also the index of the next to finish
        self.diverged = False  # a value passed the limit that DIVERGENCE sets, and the run stopped
        self.current_world = world  # differs once a changing world has changed
        self._compiled, self._recording = compiled and world.dynamics.tabulated, record_updates
        self._loop = build_loop(type(agent), world.dynamics)
        self._install(new_machine(world, agent, self.settings, record_updates))

    def _install(self, machine: Machine) -> None:
        self._machine = machine
        self._episode_limit = self.settings.episodes
        self._step_limit = self.settings.step_limit or NEVER
        self._change_at, self._next_world = self.current_world.change or (NEVER, self.world)
        self._advance: Callable[[int, int], tuple[Any, ...]]
        if self._compiled:
            self._advance = compile_loop(self._loop.advance, type(self.agent), machine)
        else:
            self._advance = partial(self._loop.advance, machine)

    def _change_world(self) -> None:
        self.current_world = world = self._next_world
        self._install(self._machine._replace(world=world.instance(), test_world=world.instance()))

    # Moving on

    def _note(self, progress: tuple[Any, ...]) -> Step:
        self.step_count, self.episode, self.diverged, fields = progress
        if fields[5] == NO_ACTION:
            fields = (*fields[:5], None, *fields[6:])
        self.last_step = step = Step._make(fields)
        if self.step_count == self._change_at:
            self._change_world()
        return step

    def _clear_journal(self) -> None:
        if self._recording:
            self._machine.learner.now.recorded = 0

    def steps(self) -> Iterator[Step]:
        """Yields each step after its update. Leaving the loop leaves the run exactly there."""
        while not self.finished:
            self._clear_journal()
            yield self._note(self._advance(0, 0))

    def episodes(self) -> Iterator[Episode]:
        """Yields each episode when it ends, beginning with the one under way."""
        while not self.finished:
            index = self.episode
            self.advance(episodes=1)
            if self.episode > index:
                yield Episode(
                    index, *(column[index].item() for column in self._machine.log.history[:4])
                )

    def advance(
        self, *, steps: int | None = None, episodes: int | None = None, seconds: float = math.inf
    ) -> None:
        """Go on at full speed until the first of the given limits, or the end of the run."""
        step_limit, episode_limit = self._step_limit, self._episode_limit
        if steps is not None:
            step_limit = min(step_limit, self.step_count + steps)
        if episodes is not None:
            episode_limit = min(episode_limit, self.episode + episodes)

        self._clear_journal()
        now = time.perf_counter()
        deadline, burst = now + seconds, 100
        while self.step_count < step_limit and self.episode < episode_limit and not self.diverged:
            stop = min(step_limit, self._change_at, self.step_count + burst)
            self._note(self._advance(stop, episode_limit))
            before, now = now, time.perf_counter()
            if now >= deadline:
                break
            burst = 1 + int(burst * min(BURST_SECONDS, deadline - now) / max(now - before, 1e-6))

    def finish(self) -> "Run":
        """The rest of the run, at full speed."""
        self.advance()
        return self

    def extend(self, episodes: int = 0, *, steps: int = 0) -> None:
        """Add episodes, or raise the step limit. The run goes on as if it had been this long."""
        if min(episodes, steps) < 0 or episodes == steps == 0:
            raise ValueError(f"episodes or steps must be from 1 up, not {episodes!r} and {steps!r}")
        limit = self.settings.step_limit
        self.settings = self.settings.replace(
            episodes=self.settings.episodes + episodes, step_limit=limit and limit + steps
        )
        history = blank_history(self.agent, self.settings)
        for new, old in zip(history, self._machine.log.history, strict=True):
            new[: self.episode] = old[: self.episode]
        self._install(self._machine._replace(log=self._machine.log._replace(history=history)))

    # Looking

    @property
    def finished(self) -> bool:
        at_limit = self.episode >= self._episode_limit or self.step_count >= self._step_limit
        return at_limit or self.diverged

    @property
    def episode_length(self) -> int:
        """The number of steps so far in the latest step's episode."""
        log = self._machine.log
        return int(log.cursor.length or log.history.length[self.episode - 1])

    @property
    def q(self) -> NDArray[np.float64]:
        """The action values, (states, actions). This is the live array: copy it to keep it."""
        return self._machine.learner.q

    @property
    def v(self) -> NDArray[np.float64] | None:
        """The live state values, or None if the agent learns none."""
        return self._machine.learner.tables[V, :, 0] if self.agent.learns_v else None

    @property
    def fixed_policy(self) -> NDArray[np.float64] | None:
        """The π(a|s) that a prediction agent follows."""
        policy = self._machine.learner.policy
        return policy if len(policy) else None

    @property
    def successes(self) -> int:
        """How many episodes have ended at a goal."""
        return int(self._machine.log.cursor.successes)

    @property
    def visits(self) -> NDArray[np.int64]:
        """How often each action has been taken in each state."""
        return self._machine.learner.visits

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
        return {name: column[: self.episode] for name, column in columns.items()}

    @property
    def rates(self) -> dict[str, float]:
        """`alpha`, and `epsilon` or `temperature`, in the latest step's episode."""
        episode = self.last_step.episode if self.last_step else 0
        return {name: float(each(episode)) for name, each in self.agent.schedules().items()}

    @property
    def updates(self) -> list[Update]:
        """The writes made since the run was last told to move, if `record_updates` is on."""
        learner = self._machine.learner
        return [Update(*entry) for entry in learner.journal[: learner.now.recorded].tolist()]

    def action_probabilities(
        self, states: Any = slice(None), *, target: bool = False
    ) -> NDArray[np.float64]:
        """π(a|s) as it stands, for one state or all, under the behaviour or the target policy."""
        learner, rates = self._machine.learner, self.rates
        if len(learner.policy):
            return learner.policy[states].copy()
        q, offered = learner.q[states], self.world.offered[states]
        if target and learner.target_epsilon != ON_POLICY:
            return epsilon_greedy_probabilities(q, offered, learner.target_epsilon)
        if learner.softmax:
            return softmax_probabilities(q, offered, rates["temperature"])
        return epsilon_greedy_probabilities(q, offered, rates["epsilon"])

    def paths(self, count: int) -> list[NDArray[np.int64]]:
        """The states of the last `count` episodes, oldest first, the one under way included.

        The latest 50 are kept, up to two million states in all.
        """
        cursor, history, trail, _ = self._machine.log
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
            paths.insert(0, trail[marks % len(trail)])
            end -= length + 1
        return paths

    def feed(self, step: Step) -> None:
        """Learn from a step that was taken elsewhere, as if it had been this run's own."""
        machine, offered = self._machine, self.world.offered
        if self.finished:
            raise ValueError("the run has finished; extend it first")
        pairs = [(step.state, step.action), (step.next_state, step.next_action or 0)]
        if not all(0 <= s < len(offered) and 0 <= a < offered[s].sum() for s, a in pairs):
            raise ValueError(f"this world has no such state or action: {step}")
        if machine.log.cursor.length and step.state != machine.log.cursor.state:
            raise ValueError(f"the step must begin at state {machine.log.cursor.state}: {step}")
        if step.next_action is None and self.agent.chooses_before_update and not step.terminated:
            raise ValueError(f"{self.agent.title} needs the step's next_action: {step}")

        self._clear_journal()
        cut_off = step.truncated or bool(machine.log.cursor.length + 1 >= machine.horizon)
        step = step._replace(
            episode=self.episode,
            next_action=NO_ACTION if step.next_action is None else step.next_action,
            truncated=cut_off and not step.terminated,
        )
        self._note(self._loop.feed(machine, step))
