"""One agent learning in one world."""

import math
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from tdcore.agents import Agent
from tdcore.backend.authorship import is_built_in
from tdcore.learner import NO_ACTION, Step
from tdcore.runs.checkpoints import Checkpoint
from tdcore.runs.events import NEVER, Action, Change, Event, Feeding
from tdcore.runs.journal import Explanation, Journal, Update
from tdcore.runs.machine import RunSettings, blank_history
from tdcore.runs.runner import FORGOTTEN, Runner
from tdcore.worlds import World

STEPPED_STRETCH = 2**16  # steps of the generator that count, for checkpoints, as …
STEPPED_SECONDS = 0.002  # … this much work


class NotRepeatable(ValueError):
    """The agent depends on something that is not part of the run."""


class Episode(NamedTuple):
    episode: int
    length: int
    total_reward: float
    discounted_return: float
    terminated: bool


class Run(Runner):
    """A resumable run. `settings` are those of `RunSettings`.

    With `compiled=False` the same functions run as plain Python, for a debugger, and give the same
    numbers. `record_updates=True` also runs as Python, and keeps `updates`. `events` are those of
    another run, to be played again. With `rewindable=False`, nothing is kept for `seek`.
    """

    def __init__(
        self,
        world: World,
        agent: Agent,
        *,
        compiled: bool = True,
        record_updates: bool = False,
        rewindable: bool = True,
        events: Iterable[Event] = (),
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
        self._recording, self._furthest = record_updates, (0, 0)
        compiled = compiled and not record_updates
        super().__init__(
            world, agent, RunSettings.of(world, **settings), events, compiled, rewindable
        )

    # Moving on

    @property
    def finished(self) -> bool:
        at_limit = self.episode >= self._episode_limit or self.step_count >= self._step_limit
        return at_limit or self.diverged

    def _open_journal(self) -> None:
        self._journal = None
        self._settle()
        self._journal = Journal(self._machine.learner) if self._recording else None

    @property
    def updates(self) -> list[Update]:
        """The writes made since the run was last told to move, if `record_updates` is on."""
        return self._journal.updates if self._journal else []

    def steps(self) -> Iterator[Step]:
        """Yields each step after its update. Leaving the loop leaves the run exactly there."""
        while not self.finished:
            if self._recording:
                self._open_journal()
            step = self._go(0, 0)
            if not self.step_count % STEPPED_STRETCH:
                self._offer_checkpoint(STEPPED_SECONDS)
            yield step

    def episodes(self) -> Iterator[Episode]:
        """Yields each episode when it ends, beginning with the one under way."""
        while not self.finished:
            index = self.episode
            self.advance(episodes=1)
            if self.episode > index:
                scores = self._machine.log.history[:4]
                yield Episode(index, *(column[index].item() for column in scores))

    def advance(
        self, *, steps: int | None = None, episodes: int | None = None, seconds: float = math.inf
    ) -> None:
        """Go on at full speed until the first of the given limits, or the end of the run."""
        self._open_journal()
        step_limit = NEVER if steps is None else self.step_count + steps
        episode_limit = NEVER if episodes is None else self.episode + episodes
        self._play(
            min(step_limit, self._step_limit), min(episode_limit, self._episode_limit), seconds
        )

    def finish(self) -> Self:
        """The rest of the run, at full speed."""
        self.advance()
        return self

    def extend(self, episodes: int = 0, *, steps: int = 0) -> None:
        """Add episodes, or raise the step limit. The run goes on as if it had been this long."""
        if min(episodes, steps) < 0 or episodes == steps == 0:
            raise ValueError(f"episodes or steps must be from 1 up, not {episodes!r} and {steps!r}")
        self._settle()
        limit, done = self.settings.step_limit, self.furthest_episode
        self.settings = self.settings.replace(
            episodes=self.settings.episodes + episodes, step_limit=limit and limit + steps
        )
        history = blank_history(self.agent, self.settings)
        for new, old in zip(history, self._machine.log.history, strict=True):
            new[:done] = old[:done]
        self._install(self._machine._replace(log=self._machine.log._replace(history=history)))
        if self._script.changes:
            self._write_schedules(past_too=True)

    # Going back

    @property
    def furthest_step(self) -> int:
        """The most steps that the run has had behind it, since it last branched."""
        return max(self._furthest[0], self.step_count)

    @property
    def furthest_episode(self) -> int:
        return max(self._furthest[1], self.episode)

    @property
    def checkpoint_bytes(self) -> int:
        return self._checkpoints.bytes

    def seek(self, step: int) -> Self:
        """Be as the run was, or will be, after this many steps, or at its end if sooner."""
        if not isinstance(step, Integral) or step < 0:
            raise ValueError(f"step must be a whole number from 0 up, not {step!r}")
        if step < self.step_count and not self._rewindable:
            raise ValueError("this run was made with rewindable=False")
        if self._before_writes:
            self._settle()
        self._furthest, self._journal = (self.furthest_step, self.furthest_episode), None
        self._seek(int(step))
        return self

    def explain(self) -> Explanation:
        """The latest step, which is taken again with a journal open."""
        steps, journals = self.step_count, []
        if steps == 0:
            raise ValueError("there is no step to explain yet")
        self._settle()
        # A user's rule may round differently as Python, or not repeat at all.
        now = (
            None if is_built_in(type(self.agent)) else Checkpoint.of(self._machine, self.last_step)
        )
        try:
            self.seek(max(steps - 2, 0))  # the step before may have chosen this one's action
            while self.step_count < steps:
                opening = self.state is None
                self._journal = journal = Journal(self._machine.learner)
                journals.append(journal)
                step = self._go_in_python()
            updates, tables = journal.updates, self._machine.learner.tables
            replayed = tables.copy() if now else tables
        finally:
            self._journal = None
            if now:
                self._restore(now)
        if now and not (step == self.last_step and np.allclose(replayed, tables, equal_nan=True)):
            raise NotRepeatable(
                f"{self.agent.title} did something else when this step was taken again. Draw only "
                "from learner.random, and keep everything in learner.memory"
            )

        made, moves = list(journal.decisions), self._script.moves
        decision = None
        if steps - 1 not in moves:
            carried = self.agent.chooses_before_update and not opening
            decision = next(iter(journals[0].decisions[-1:]), None) if carried else made.pop(0)
        return Explanation(step, decision, next(iter(made), None), updates)

    # Stepping in. Each of these branches a run that was wound back: its old future is forgotten.

    @property
    def events(self) -> tuple[Event, ...]:
        if not self._script.whole:
            raise ValueError(f"{FORGOTTEN}, so it cannot be saved or played again")
        if self._before_writes:
            self._settle()
        return self._script.events

    @property
    def changes(self) -> list[tuple[int, Change]]:
        """Those that are behind the run, each with the episode in which it was made."""
        made = self._script.changes[: self._script.changes_by(self.step_count)]
        return [(self._episode_at[each.step], each) for each in made]

    def _add(self, event: Event) -> None:
        if self._torn or self._before_writes:
            self._settle()
        self._furthest = (0, 0)
        super()._add(event)

    def change(self, *, world: World | None = None, agent: Agent | None = None) -> None:
        """Go on learning in another world with the same states and actions, or at other rates."""
        world, agent = world or self.world, agent or self.agent
        check_change(self.world, self.agent, world, agent)
        self._add(Change(self.step_count, world, agent))

    def act(self, action: int) -> Step:
        """Take this action in place of the agent's own choice, and learn from it.

        If the last update used a next action A′, it is first made again with this one.
        """
        self._settle()
        self._require_unfinished()
        state, count = self.state, self.action_count
        if not isinstance(action, Integral) or not 0 <= action < count:
            raise ValueError(f"action must be a whole number from 0 to {count - 1}, not {action!r}")

        steps, self._journal = self.step_count, None
        chosen = self.agent.chooses_before_update and state is not None
        if again := chosen and not self._was_fed(steps - 1):
            self._require_past(steps - 1)
        self._add(Action(steps, int(action)))
        if again:
            self._return_to(steps - 1)
            self._play(steps, NEVER)
        if not self.diverged:
            self._open_journal()
            self._go_in_python()
        assert self.last_step is not None
        return self.last_step

    def _was_fed(self, steps: int) -> bool:
        return isinstance(self._script.moves.get(steps), Feeding)

    def _require_unfinished(self) -> None:
        if self.finished:
            raise ValueError("the run has finished; extend it first")

    def feed(self, step: Step) -> None:
        """Learn from a step that was taken elsewhere, as if it had been this run's own."""
        if self._torn:
            self._settle()
        self._require_unfinished()
        offered, cursor = self.world.offered, self._machine.log.cursor
        pairs = [(step.state, step.action), (step.next_state, step.next_action or 0)]
        if not all(0 <= s < len(offered) and 0 <= a < offered[s].sum() for s, a in pairs):
            raise ValueError(f"this world has no such state or action: {step}")
        if self.state not in (None, step.state):
            raise ValueError(f"the step must begin at state {self.state}: {step}")
        if step.next_action is None and self.agent.chooses_before_update and not step.terminated:
            raise ValueError(f"{self.agent.title} needs the step's next_action: {step}")

        cut_off = step.truncated or bool(cursor.length + 1 >= self.settings.horizon)
        step = step._replace(
            episode=self.episode,
            next_action=NO_ACTION if step.next_action is None else step.next_action,
            truncated=cut_off and not step.terminated,
        )
        self._add(Feeding(self.step_count, step))
        self._open_journal()
        self._go_in_python()
        if not self._rewindable:
            self._script.forget_moves_before(self.step_count - 1)
            self._floor, self._unsettled = None, True


def check_change(world: World, agent: Agent, new_world: World, new_agent: Agent) -> None:
    if fixed := agent.fixed_differences(new_agent):
        raise ValueError(f"a run cannot change {', '.join(fixed)} once it has begun")
    tabulated = world.dynamics.tabulated and new_world.dynamics.tabulated
    if new_world is not world and not (tabulated and world.outline == new_world.outline):
        raise ValueError("a run can change only to a world with the same states and actions")
