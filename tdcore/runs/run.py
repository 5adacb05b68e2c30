"""One agent learning in one world. This is what users hold; the files beside it do the work."""

import copy
import math
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdcore.agents import Agent
from tdcore.backend.caching import cached_property
from tdcore.backend.records import with_numpy_records
from tdcore.learner import Step
from tdcore.runs import current_policy, logbook, stepping_in
from tdcore.runs.events import NEVER, Change, Event
from tdcore.runs.journal import Explanation, Update
from tdcore.runs.live_arrays import live_arrays
from tdcore.runs.machine import Keeping, RunSettings
from tdcore.runs.retaking import NotRepeatable as NotRepeatable
from tdcore.runs.retaking import explain_latest
from tdcore.runs.roles import ALONE, Role
from tdcore.runs.situation import Situation
from tdcore.runs.stepping_in import check_change
from tdcore.runs.timeline import FOLLOWS, FORGOTTEN, Timeline
from tdcore.worlds import World

STEPPED_STRETCH = 2**16  # steps of the generator that count, for checkpoints, as …
STEPPED_SECONDS = 0.002  # … this much work


class Episode(NamedTuple):
    episode: int
    length: int
    total_reward: float
    discounted_return: float
    terminated: bool


class Run:
    """A resumable run. `settings` are those of `RunSettings`.

    It begins as plain Python, and moves to compiled code if it is long enough, with the very same
    numbers. `compiled=True` waits for the compiler, and `compiled=False` stays in Python, for a
    debugger. So does `record_updates=True`, which keeps `updates`. `events` are those of another
    run, to be played again. With `rewindable=False`, nothing is kept for `seek`. `judged`
    adds each episode's regret and share of optimal actions to the history, as a bandit always does.
    `window` is for studies, which empty a history of that many episodes before it is full.
    """

    def __init__(
        self,
        world: World,
        agent: Agent,
        *,
        compiled: bool | None = None,
        record_updates: bool = False,
        rewindable: bool = True,
        events: Iterable[Event] = (),
        judged: bool = False,
        window: int | None = None,
        role: Role = ALONE,
        **settings: Any,
    ) -> None:
        if not isinstance(world, World):
            raise ValueError(f"world must be a world, such as from_gymnasium(env), not {world!r}")
        if not isinstance(agent, Agent):
            raise ValueError(f"agent must be an agent, such as Sarsa(), not {agent!r}")
        events = tuple(events)
        for event in events:
            if isinstance(event, Change):
                check_change(world, agent, event.world, event.agent)
        compiled = False if record_updates else compiled
        keeping = Keeping(judged or world.dynamics.drawn, window)
        chosen = RunSettings.of(world, **settings)
        self._now = Situation(world, agent, chosen, compiled, role, keeping)
        self.timeline = Timeline(self._now, events, rewindable, record_updates)

    # What is running

    @property
    def world(self) -> World:
        return self._now.world

    @property
    def current_world(self) -> World:
        """It differs from `world` once a changing world has changed, and is a bandit's draw."""
        return self._now.world_as_drawn

    @property
    def agent(self) -> Agent:
        return self._now.agent

    @property
    def origin(self) -> tuple[World, Agent]:
        """Before any change."""
        return self._now.origin

    @property
    def settings(self) -> RunSettings:
        return self._now.settings

    @property
    def compiled(self) -> bool:
        """Whether its next steps would be taken by compiled code."""
        return self._now.caller.compiled

    @property
    def why_uncompiled(self) -> str:
        """Empty unless it is known that the run cannot be compiled."""
        return self._now.caller.why_uncompiled

    @property
    def follows(self) -> bool:
        """Whether it learns from the steps of a race's leader."""
        return self._now.role.follows

    # Where it stands

    @property
    def step_count(self) -> int:
        return self._now.step_count

    @property
    def episode(self) -> int:
        """The number finished, which is also the index of the next to finish."""
        return self._now.episode

    @property
    def last_step(self) -> Step | None:
        return self._now.last_step

    @property
    def diverged(self) -> bool:
        """Whether a value passed the limit that DIVERGENCE sets, which stops the run."""
        return self._now.diverged

    @property
    def finished(self) -> bool:
        return self._now.finished

    @property
    def state(self) -> int | None:
        """Where the agent stands, or None between episodes."""
        return self._now.state

    @property
    def coming_state(self) -> int | None:
        """Where the next step will begin. In a stepped environment, None between episodes."""
        return self._now.coming_state

    @property
    def actions(self) -> list[int]:
        """Those that the agent is sure to have for its next step."""
        return self._now.actions

    # What it has learned

    @cached_property
    def _live(self) -> dict[str, NDArray[Any]]:
        return live_arrays(self._now.machine.learner, self.timeline.expect_write)

    @property
    def q(self) -> NDArray[np.float64]:
        """The action values, (states, actions). This is the live array: copy it to keep it."""
        return self._live["q"]

    @property
    def v(self) -> NDArray[np.float64] | None:
        """The live state values, or None if the agent learns none."""
        return self._live.get("v")

    @property
    def visits(self) -> NDArray[np.int64]:
        """How often each action has been taken in each state."""
        return self._live["visits"]

    @property
    def memory(self) -> Any:
        """A copy of what the agent keeps in `learner.memory`."""
        return copy.deepcopy(with_numpy_records(self._now.machine.learner.memory))

    @property
    def fixed_policy(self) -> NDArray[np.float64] | None:
        """The π(a|s) that a prediction agent follows."""
        policy = self._now.machine.learner.policy
        return np.broadcast_to(policy, policy.shape) if len(policy) else None  # read-only

    @property
    def rates(self) -> dict[str, float]:
        """`alpha`, and `epsilon`, `temperature` or `ucb`, in the latest step's episode."""
        return current_policy.rates(self._now)

    def action_probabilities(
        self, states: Any = slice(None), *, target: bool = False
    ) -> NDArray[np.float64]:
        """π(a|s) as it stands, for one state or all, under the behaviour or the target policy."""
        return current_policy.probabilities(self._now, states, target)

    def upper_bounds(self, states: Any = slice(None)) -> NDArray[np.float64] | None:
        """What UCB compares: inf for an untried action. None if the agent explores otherwise."""
        return current_policy.bounds(self._now, states) if "ucb" in self.rates else None

    def sample_actions(self, state: int, count: int, seed: Any = 0) -> list[int]:
        """What the agent would choose in this state, `count` times over. The run is untouched."""
        return current_policy.samples(self._now, state, count, seed)

    # How it has done

    @property
    def history(self) -> dict[str, NDArray[Any]]:
        """One entry for each finished episode."""
        return logbook.history(self._now)

    @property
    def episode_length(self) -> int:
        """The number of steps so far in the latest step's episode."""
        return logbook.episode_length(self._now)

    @property
    def successes(self) -> int:
        """How many episodes have ended at a goal."""
        return logbook.successes(self._now)

    @property
    def total_reward(self) -> float:
        """Of every step so far."""
        return logbook.total_reward(self._now)

    def paths(self, count: int) -> list[NDArray[np.int64]]:
        """The states of the last `count` episodes, oldest first, the one under way included.

        The latest 50 are kept, up to 65,536 states in all.
        """
        return logbook.paths(self._now, count)

    def steps_after(self, episodes: int) -> int:
        """The step count at which this many episodes were done. The run must have been there."""
        return int(self._now.machine.log.history.length[:episodes].sum())

    # Moving on

    @property
    def updates(self) -> list[Update]:
        """The writes made since the run was last told to move, if `record_updates` is on."""
        return self.timeline.journal.updates if self.timeline.journal else []

    def steps(self) -> Iterator[Step]:
        """Yields each step after its update. Leaving the loop leaves the run exactly there."""
        now, timeline = self._now, self.timeline
        while not now.finished:
            if timeline.recording:
                timeline.open_journal()
            step = timeline.go(0, 0)
            if not now.step_count % STEPPED_STRETCH:
                timeline.offer_checkpoint(STEPPED_SECONDS)
            yield step

    def episodes(self) -> Iterator[Episode]:
        """Yields each episode when it ends, beginning with the one under way."""
        now = self._now
        while not now.finished:
            index = now.episode
            self.advance(episodes=1)
            if now.episode > index:
                scores = now.machine.log.history[:4]
                yield Episode(index, *(column[index].item() for column in scores))

    def advance(
        self, *, steps: int | None = None, episodes: int | None = None, seconds: float = math.inf
    ) -> None:
        """Go on at full speed until the first of the given limits, or the end of the run."""
        now = self._now
        self.timeline.open_journal()
        step_limit = NEVER if steps is None else now.step_count + steps
        episode_limit = NEVER if episodes is None else now.episode + episodes
        self.timeline.play(
            min(step_limit, now.step_limit), min(episode_limit, now.episode_limit), seconds
        )

    def finish(self) -> Self:
        """The rest of the run, at full speed."""
        self.advance()
        return self

    def extend(self, episodes: int = 0, *, steps: int = 0) -> None:
        """Add episodes, or raise the step limit. The run goes on as if it had been this long."""
        if min(episodes, steps) < 0 or episodes == steps == 0:
            raise ValueError(f"episodes or steps must be from 1 up, not {episodes!r} and {steps!r}")
        limit = self.settings.step_limit
        longer = self.settings.replace(
            episodes=self.settings.episodes + episodes, step_limit=limit and limit + steps
        )
        self.timeline.lengthen(longer)

    # Going back

    @property
    def furthest_step(self) -> int:
        """The most steps that the run has had behind it, since it last branched."""
        return self.timeline.furthest[0]

    @property
    def furthest_episode(self) -> int:
        return self.timeline.furthest[1]

    @property
    def checkpoint_bytes(self) -> int:
        return self.timeline.checkpoints.bytes

    def seek(self, step: int) -> Self:
        """Be as the run was, or will be, after this many steps, or at its end if sooner."""
        if not isinstance(step, Integral) or step < 0:
            raise ValueError(f"step must be a whole number from 0 up, not {step!r}")
        self.timeline.seek(int(step))
        return self

    def explain(self) -> Explanation:
        """The latest step, which is taken again with a journal open. May raise `NotRepeatable`."""
        return explain_latest(self.timeline)

    # Stepping in. Each of these branches a run that was wound back: its old future is forgotten.

    @property
    def events(self) -> tuple[Event, ...]:
        if self.follows or not self.timeline.script.whole:
            reason = FOLLOWS if self.follows else FORGOTTEN
            raise ValueError(f"{reason}, so it cannot be saved or played again")
        self.timeline.keep_writes()
        return self.timeline.script.events

    @property
    def changes(self) -> list[tuple[int, Change]]:
        """Those that are behind the run, each with the episode in which it was made."""
        script = self.timeline.script
        made = script.changes[: script.changes_by(self.step_count)]
        return [(self.timeline.episode_at[each.step], each) for each in made]

    def change(self, *, world: World | None = None, agent: Agent | None = None) -> None:
        """Go on learning in another world with the same states and actions, or at other rates."""
        world, agent = world or self.world, agent or self.agent
        check_change(self.world, self.agent, world, agent)
        self.timeline.add(Change(self.step_count, world, agent))

    def act(self, action: int) -> Step:
        """Take this action in place of the agent's own choice, and learn from it.

        If the last update used a next action A′, it is first made again with this one.
        """
        return stepping_in.act(self.timeline, action)

    def feed(self, step: Step) -> None:
        """Learn from a step that was taken elsewhere, as if it had been this run's own."""
        stepping_in.feed(self.timeline, step)
