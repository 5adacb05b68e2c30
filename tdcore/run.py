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
from tdcore.learner import NO_ACTION, STATUS_FIELDS, UPDATE_FIELDS, Learner, Step, Update, record
from tdcore.loop import CURSOR_FIELDS, History, Machine, build_loop, open_episode, report
from tdcore.policies import epsilon_greedy_probabilities
from tdcore.settings import Integer, Number, Settings
from tdcore.worlds import World

DIVERGENCE = 1e6  # times the largest reward or initial value
JOURNAL_LENGTH = 2**21
PATHS_KEPT = 50
LONGEST_TRAIL = 2**21
BURST_SECONDS = 0.02  # compiled code cannot be interrupted, so it runs in bursts about this long


class RunSettings(Settings):
    title = "Run"

    episodes = Integer(
        500,
        bounds=(1, 10**8),
        softbounds=(10, 10**6),
        label="Episodes",
        doc="How many episodes the run lasts.",
    )
    horizon = Integer(
        200,
        bounds=(1, 10**9),
        softbounds=(10, 20_000),
        label="Horizon",
        doc="An episode is cut off after this many steps. Its last update still bootstraps.",
    )
    gamma = Number(
        0.99,
        bounds=(0, 1),
        step=0.001,
        label="Discount γ",
        doc="A reward that is t steps away counts γᵗ times as much as one now.",
    )
    seed = Integer(
        0,
        bounds=(0, 2**32 - 1),
        step=1,
        label="Seed",
        doc="The same settings and seed give the same run, at any speed.",
    )
    step_limit = Integer(
        None,
        bounds=(1, 10**15),
        label="Step limit",
        doc="If given, the run also ends after this many steps in all.",
    )


class Episode(NamedTuple):
    episode: int
    length: int
    total_reward: float
    discounted_return: float
    terminated: bool


class Run:
    """A resumable run. `settings` are those of `RunSettings`.

    With `compiled=False` the same functions run as plain Python, for a debugger, and give the same
    numbers. With `record_updates=True`, `updates` lists the writes to Q.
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
        self._compiled, self._recording = compiled, record_updates
        self._loop = build_loop(type(agent))

        table = world.table
        random = np.random.default_rng(self.settings.seed)
        q = agent.initial_values((table.states, table.actions), random)
        learner = Learner(
            q=q,
            visits=np.zeros(q.shape, np.int64),
            action_counts=table.action_counts.copy(),
            gamma=self.settings.gamma,
            now=record(STATUS_FIELDS),
            random=random,
            value_limit=DIVERGENCE * max(table.largest_reward, float(np.abs(q).max())),
            journal=np.zeros(JOURNAL_LENGTH if record_updates else 0, UPDATE_FIELDS),
        )
        marks = min(PATHS_KEPT * (self.settings.horizon + 1), LONGEST_TRAIL)
        trail = np.zeros(2 ** math.ceil(math.log2(marks)), np.int64)
        cursor, history = record(CURSOR_FIELDS), self._blank_history()
        self._install(
            Machine(table.sampler, learner, self.settings.horizon, cursor, history, trail)
        )

    def _blank_history(self) -> History:
        episodes = self.settings.episodes
        scores = [np.zeros(episodes, dtype) for dtype in (np.int64, float, float, bool)]
        return History._make([*scores, *self.agent.rates(np.arange(episodes))])

    def _install(self, machine: Machine) -> None:
        self._machine = machine
        self._episode_limit = self.settings.episodes
        self._step_limit = self.settings.step_limit or 2**62
        self._advance: Callable[[int, int], tuple[Any, ...]]
        if self._compiled:
            self._advance = compile_loop(self._loop.advance, type(self.agent), machine)
        else:
            self._advance = partial(self._loop.advance, machine)

    # Moving on

    def _note(self, progress: tuple[Any, ...]) -> Step:
        self.step_count, self.episode, self.diverged, fields = progress
        if fields[5] == NO_ACTION:
            fields = (*fields[:5], None, *fields[6:])
        self.last_step = Step._make(fields)
        return self.last_step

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
                    index, *(column[index].item() for column in self._machine.history[:4])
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
        deadline, burst = now + seconds, 1000
        while self.step_count < step_limit and self.episode < episode_limit and not self.diverged:
            self._note(self._advance(min(step_limit, self.step_count + burst), episode_limit))
            before, now = now, time.perf_counter()
            if now >= deadline:
                break
            burst = 1 + int(burst * min(BURST_SECONDS, deadline - now) / max(now - before, 1e-6))

    def finish(self) -> "Run":
        """The rest of the run, at full speed."""
        self.advance()
        return self

    def extend(self, episodes: int) -> None:
        """Add episodes. The run goes on as if it had been this long from the start."""
        if episodes < 1:
            raise ValueError(f"episodes must be a whole number from 1 up, not {episodes!r}")
        self.settings = self.settings.replace(episodes=self.settings.episodes + episodes)
        history = self._blank_history()
        for new, old in zip(history, self._machine.history, strict=True):
            new[: self.episode] = old[: self.episode]
        self._install(self._machine._replace(history=history))

    # Looking

    @property
    def finished(self) -> bool:
        at_limit = self.episode >= self._episode_limit or self.step_count >= self._step_limit
        return at_limit or self.diverged

    @property
    def episode_length(self) -> int:
        """The number of steps so far in the latest step's episode."""
        return int(self._machine.cursor.length or self._machine.history.length[self.episode - 1])

    @property
    def q(self) -> NDArray[np.float64]:
        """The action values, (states, actions). This is the live array: copy it to keep it."""
        return self._machine.learner.q

    @property
    def visits(self) -> NDArray[np.int64]:
        """How often each action has been taken in each state."""
        return self._machine.learner.visits

    @property
    def history(self) -> dict[str, NDArray[Any]]:
        """One entry for each finished episode."""
        names = ("length", "return", "discounted_return", "terminated", "alpha", "epsilon")
        columns = (column[: self.episode] for column in self._machine.history)
        return dict(zip(names, columns, strict=True))

    @property
    def rates(self) -> tuple[float, float]:
        """α and ε in the latest step's episode."""
        history, episode = self._machine.history, self.last_step.episode if self.last_step else 0
        return float(history.alpha[episode]), float(history.epsilon[episode])

    @property
    def updates(self) -> list[Update]:
        """The writes made since the run was last told to move, if `record_updates` is on."""
        learner = self._machine.learner
        return [Update(*entry) for entry in learner.journal[: learner.now.recorded].tolist()]

    def action_probabilities(self, states: Any = slice(None)) -> NDArray[np.float64]:
        """π(a|s) under the behaviour policy as it stands, for one state or for all."""
        offered = self.world.table.offered[states]
        return epsilon_greedy_probabilities(self.q[states], offered, self.rates[1])

    def paths(self, count: int) -> list[NDArray[np.int64]]:
        """The states of the last `count` episodes, oldest first, the one under way included.

        The latest 50 are kept, up to two million states in all.
        """
        trail, under_way = self._machine.trail, int(self._machine.cursor["length"])
        lengths = self._machine.history.length[max(self.episode - count, 0) : self.episode].tolist()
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
        machine, table = self._machine, self.world.table
        if self.finished:
            raise ValueError("the run has finished; extend it first")
        pairs = [(step.state, step.action), (step.next_state, step.next_action or 0)]
        if not all(0 <= s < table.states and 0 <= a < table.action_counts[s] for s, a in pairs):
            raise ValueError(f"this world has no such state or action: {step}")
        if machine.cursor.length and step.state != machine.cursor.state:
            raise ValueError(f"the step must begin at state {machine.cursor.state}: {step}")
        if step.next_action is None and self.agent.chooses_before_update and not step.terminated:
            raise ValueError(f"{self.agent.title} needs the step's next_action: {step}")

        self._clear_journal()
        if machine.cursor.length == 0:
            open_episode(machine, step.state)
        cut_off = step.truncated or bool(machine.cursor.length + 1 >= machine.horizon)
        step = step._replace(
            episode=self.episode,
            next_action=NO_ACTION if step.next_action is None else step.next_action,
            truncated=cut_off and not step.terminated,
        )
        self._loop.absorb(machine, step)
        self._note(report(machine, step))
