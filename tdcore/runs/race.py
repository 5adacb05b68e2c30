"""Several agents in one world, from one seed."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from tdcore.agents import Agent
from tdcore.backend.stopping import stop_point
from tdcore.learner import Step
from tdcore.runs.run import Run
from tdcore.worlds import World


def _steps_with_next_actions(scout: Run) -> Iterator[Step]:
    ahead = None
    random = np.random.default_rng([scout.settings.seed, 1])
    while True:
        step, ahead = ahead or next(scout.steps()), None
        if step.next_action is None and not step.terminated:
            if (step.truncated or scout.finished) and scout.agent.has_own_policy:
                (action,) = scout.sample_actions(step.next_state, 1, random)
            elif step.truncated or scout.finished:
                chances = scout.action_probabilities(step.next_state)
                action = int(random.choice(len(chances), p=chances))
            else:
                ahead = next(scout.steps())
                action = ahead.action
            step = step._replace(next_action=action)
        yield step


class Race:
    """`runs` holds a run for each agent. `settings` are those of `RunSettings`.

    With `same_experience`, the first agent acts, and the others learn from its steps.
    """

    def __init__(
        self,
        world: World,
        agents: Sequence[Agent],
        *,
        same_experience: bool = False,
        **settings: Any,
    ) -> None:
        if not agents:
            raise ValueError("a race needs at least one agent")
        self.runs = [Run(world, agent, rewindable=False, **settings) for agent in agents]
        self.same_experience = same_experience
        if same_experience:
            # A twin of the leader, which stays a step ahead so that A′ is always known.
            self._scout = Run(world, agents[0], rewindable=False, **settings)
            self._tape = _steps_with_next_actions(self._scout)

    @property
    def finished(self) -> bool:
        return all(run.finished for run in self.runs[: 1 if self.same_experience else None])

    def advance(
        self, *, steps: int | None = None, episodes: int | None = None, seconds: float = math.inf
    ) -> None:
        """As `Run.advance`. Whoever is behind goes first, so the runs keep level in episodes."""
        if self.same_experience:
            most = [math.inf if each is None else each for each in (steps, episodes)]
            self._share(most[0], most[1], time.perf_counter() + seconds)
            return
        running = sorted((run for run in self.runs if not run.finished), key=lambda r: r.episode)
        goal = running[0].episode + episodes if running and episodes is not None else None
        for run in running:
            left = None if goal is None else goal - run.episode
            run.advance(steps=steps, episodes=left, seconds=seconds / len(running))
            if steps is None and not run.finished:
                goal = run.episode if goal is None else min(goal, run.episode)

    def _share(self, steps: float, episodes: float, deadline: float) -> None:
        leader, *pupils = self.runs
        step_goal, episode_goal = leader.step_count + steps, leader.episode + episodes
        while (
            not leader.finished and leader.step_count < step_goal and leader.episode < episode_goal
        ):
            step = next(self._tape)
            next(leader.steps())
            for pupil in pupils:
                if not pupil.finished:
                    pupil.feed(step)
            if time.perf_counter() > deadline:
                return
            stop_point()

    def extend(self, episodes: int = 0, *, steps: int = 0) -> None:
        for run in [*self.runs, *([self._scout] if self.same_experience else [])]:
            run.extend(episodes, steps=steps)

    def finish(self) -> Self:
        self.advance()
        return self
