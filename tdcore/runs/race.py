"""Several agents in one world, from one seed."""

import math
import time
from collections.abc import Sequence
from typing import Any, Self

from tdcore.agents import Agent
from tdcore.backend.stopping import stop_point
from tdcore.runs import tape
from tdcore.runs.events import NEVER
from tdcore.runs.roles import ALONE
from tdcore.runs.run import Run
from tdcore.runs.timeline import BURST_SECONDS
from tdcore.worlds import World


def check_sharing(agents: Sequence[Agent]) -> None:
    leader, *pupils = agents
    for pupil in pupils:
        alike = leader.fixed_behaviour and leader.fixed_behaviour == pupil.fixed_behaviour
        if pupil.needs_own_behaviour and not alike:
            raise ValueError(
                f"{pupil.title} divides by its own chance of each action, so it can have the same "
                "experience only if it comes first, or if both act by one fixed policy, as at ε = 1"
            )


class Race:
    """`runs` holds a run for each agent. The other options and settings are those of `Run`.

    With `same_experience`, the first agent acts, and the others learn from its steps.
    """

    def __init__(
        self,
        world: World,
        agents: Sequence[Agent],
        *,
        same_experience: bool = False,
        compiled: bool | None = None,
        **settings: Any,
    ) -> None:
        if not agents:
            raise ValueError("a race needs at least one agent")
        if same_experience:
            check_sharing(agents)
        leader = Run(world, agents[0], compiled=compiled, **settings)
        self.same_experience, self._burst = same_experience, 1
        self._tape = tape.Tape(leader.timeline, compiled) if same_experience else None
        options: dict[str, Any] = settings | {"compiled": compiled, "role": self._tape or ALONE}
        self.runs = [leader, *(Run(world, agent, **options) for agent in agents[1:])]

    @property
    def finished(self) -> bool:
        if self.same_experience:
            return self.runs[0].finished and not self._laggards()
        return all(run.finished for run in self.runs)

    def advance(
        self, *, steps: int | None = None, episodes: int | None = None, seconds: float = math.inf
    ) -> None:
        """As `Run.advance`. Whoever is behind goes first, so the runs keep level in episodes."""
        if self.same_experience:
            most = [NEVER if each is None else each for each in (steps, episodes)]
            self._share(most[0], most[1], time.perf_counter() + seconds)
            return
        running = sorted((run for run in self.runs if not run.finished), key=lambda r: r.episode)
        goal = running[0].episode + episodes if running and episodes is not None else None
        for run in running:
            left = None if goal is None else goal - run.episode
            run.advance(steps=steps, episodes=left, seconds=seconds / len(running))
            if steps is None and not run.finished:
                goal = run.episode if goal is None else min(goal, run.episode)

    def _laggards(self) -> list[Run]:
        leader, *pupils = self.runs
        return [run for run in pupils if run.step_count < leader.step_count and not run.finished]

    def _catch_up(self) -> None:
        for pupil in self._laggards():
            pupil.advance(steps=self.runs[0].step_count - pupil.step_count)

    def _share(self, steps: int, episodes: int, deadline: float) -> None:
        leader = self.runs[0]
        step_goal, episode_goal = leader.step_count + steps, leader.episode + episodes
        self._catch_up()
        while (
            not leader.finished and leader.step_count < step_goal and leader.episode < episode_goal
        ):
            before, began = leader.step_count, time.perf_counter()
            burst = min(self._burst, step_goal - before)
            leader.advance(steps=burst, episodes=episode_goal - leader.episode)
            self._catch_up()
            clock = time.perf_counter()
            speed = (leader.step_count - before) / max(clock - began, 1e-6)
            self._burst = min(1 + int(speed * BURST_SECONDS), tape.LENGTH - 1)
            if clock > deadline:
                return
            stop_point()

    def seek(self, step: int | Sequence[int]) -> Self:
        """Every run is as it was, or will be, after this many steps, or after its own number."""
        steps = list(step) if isinstance(step, Sequence) else [step] * len(self.runs)
        if len(steps) != len(self.runs) or (self.same_experience and len(set(steps)) > 1):
            wanted = "" if self.same_experience else f", or {len(self.runs)} of them"
            raise ValueError(f"step must be a whole number{wanted}, not {step!r}")
        for run, count in zip(self.runs, steps, strict=True):
            follows = self.same_experience and run is not self.runs[0]
            run.seek(self.runs[0].step_count if follows else count)
        return self

    def extend(self, episodes: int = 0, *, steps: int = 0) -> None:
        leader = self.runs[0]
        was_cut_short = leader.furthest_step == leader.settings.step_limit
        for run in self.runs:
            run.extend(episodes, steps=steps)
        if self._tape:
            self._tape.lengthen(leader.settings)
        if self._tape and was_cut_short and steps:  # the last A′ was a guess, and is now known
            for pupil in self.runs[1:]:
                pupil.timeline.retake(leader.furthest_step)

    def finish(self) -> Self:
        self.advance()
        return self
