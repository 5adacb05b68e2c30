"""Where a run stands: its machine, the world and agent in force, and how far it has come."""

import numpy as np

from tdcore.agents import Agent
from tdcore.backend.records import as_array
from tdcore.learner import DIVERGENCE, NO_ACTION, Step
from tdcore.runs.checkpoints import Checkpoint
from tdcore.runs.events import NEVER
from tdcore.runs.loop import Machine, Progress
from tdcore.runs.loop_caller import LoopCaller
from tdcore.runs.machine import RunSettings, blank_history, new_machine
from tdcore.runs.roles import Role
from tdcore.worlds import World


class Situation:
    """It knows nothing of how the run came here, which is the `Timeline`'s business."""

    def __init__(
        self, world: World, agent: Agent, settings: RunSettings, compiled: bool | None, role: Role
    ) -> None:
        self.origin, self.role = (world, agent), role
        self.world, self.current_world, self.agent, self.settings = world, world, agent, settings
        self.step_count, self.episode, self.diverged = 0, 0, False
        self.last_step: Step | None = None
        self.caller = LoopCaller(agent, world.dynamics, compiled, role)
        self.install(self._new_machine(settings))

    def _new_machine(self, settings: RunSettings) -> Machine:
        return self.role.fitted(new_machine(*self.origin, settings), settings.seed)

    def install(self, machine: Machine) -> None:
        self.machine = machine
        self.episode_limit: int = self.settings.episodes
        self.step_limit: int = self.settings.step_limit or NEVER
        self.caller.bind(machine, self.step_limit)

    def reached(self, step_limit: int, episode_limit: int) -> bool:
        return self.step_count >= step_limit or self.episode >= episode_limit or self.diverged

    @property
    def finished(self) -> bool:
        at_limit = self.episode >= self.episode_limit or self.step_count >= self.step_limit
        return at_limit or self.diverged

    @property
    def state(self) -> int | None:
        cursor = self.machine.log.cursor
        return cursor.state if cursor.length else None

    @property
    def action_count(self) -> int:
        offered, state = self.world.offered, self.state
        if state is not None:
            offered = offered[[state]]
        elif self.world.dynamics.solvable:
            offered = offered[self.current_world.table.start > 0]
        return int(offered.sum(axis=1).min())

    # Keeping up with the machine

    def note(self, progress: Progress) -> Step:
        """Take in what the loop reported."""
        self.step_count, self.episode, self.diverged, fields = progress
        if fields[5] == NO_ACTION:
            fields = (*fields[:5], None, *fields[6:])
        self.last_step = step = Step._make(fields)
        return step

    def read_cursor(self) -> None:
        cursor = self.machine.log.cursor
        self.step_count, self.episode = cursor.steps, cursor.episode

    # Changing the machine

    def reconfigure(self) -> None:
        """Give it the world and the agent that are now in force."""
        world, agent, machine = self.current_world, self.agent, self.machine
        now, history = machine.learner.now, machine.log.history
        if self.state is not None:
            now.alpha = history.alpha[self.episode]
            now.exploration = history.exploration[self.episode]
        as_array(machine.learner.settings)[()] = as_array(agent.numbers())  # binding anew is slow
        if agent.target != machine.learner.target_epsilon:
            machine = machine.with_learner(target_epsilon=agent.target)
        if world.dynamics.solvable and world.instance() is not machine.world:
            now.value_limit = max(now.value_limit, DIVERGENCE * world.table.largest_reward)
            log = machine.log._replace(goals=np.array(world.goals))
            machine = machine._replace(world=world.instance(), test_world=world.instance(), log=log)
        if machine is not self.machine:
            self.install(machine)

    def write_rates(self, agent: Agent, first: int, end: int) -> None:
        """This agent's schedules, for the episodes from `first` up to `end`."""
        history = self.machine.log.history
        if first < (end := min(end, len(history.alpha))):
            rates = agent.rates(np.arange(first, end))
            history.alpha[first:end], history.exploration[first:end] = rates

    def lengthen(self, settings: RunSettings, episodes_kept: int) -> None:
        self.settings, log = settings, self.machine.log
        history = blank_history(self.agent, settings)
        for new, old in zip(history, log.history, strict=True):
            new[:episodes_kept] = old[:episodes_kept]
        self.install(self.machine._replace(log=log._replace(history=history)))

    def checkpoint(self) -> Checkpoint:
        return Checkpoint.of(self.machine, self.last_step)

    def restore(self, checkpoint: Checkpoint | None) -> None:
        """None is the run's beginning."""
        machine = self.machine
        if checkpoint is None:
            fresh = self._new_machine(self.settings.replace(episodes=1))
            checkpoint = Checkpoint.of(fresh, None)
            if not self.world.dynamics.copyable:
                machine = machine._replace(world=fresh.world, test_world=fresh.test_world)
        machine = checkpoint.restore(machine)
        if machine is not self.machine:
            self.install(machine)
        self.read_cursor()
        self.last_step, self.diverged = checkpoint.last_step, machine.learner.now.diverged
