"""Where a run stands: its machine, the world and agent in force, and how far it has come."""

import copy

import numpy as np
from numpy.typing import NDArray

from tdcore.agents import Agent
from tdcore.backend.records import as_array
from tdcore.exact.solver import solve
from tdcore.learner import DIVERGENCE, NO_ACTION, Step
from tdcore.runs.checkpoints import Checkpoint
from tdcore.runs.events import NEVER
from tdcore.runs.loop import Machine, Progress, Rule, build_loop
from tdcore.runs.loop_caller import LoopCaller
from tdcore.runs.machine import Keeping, RunSettings, blank_history, new_machine
from tdcore.runs.roles import Role
from tdcore.worlds import World


class Situation:
    """It knows nothing of how the run came here, which is the `Timeline`'s business."""

    def __init__(
        self,
        world: World,
        agent: Agent,
        settings: RunSettings,
        compiled: bool | None,
        role: Role,
        keeping: Keeping,
    ) -> None:
        self.origin, self.role, self._keeping = (world, agent), role, keeping
        self._installed = self._drawn = world
        self.world, self.current_world, self.agent, self.settings = world, world, agent, settings
        self.step_count, self.episode, self.diverged = 0, 0, False
        self.last_step: Step | None = None
        self.caller = LoopCaller(agent, world.dynamics, compiled, role)
        machine = self._new_machine(settings)
        self.install(machine._replace(log=machine.log._replace(regrets=self._regrets())))

    def _new_machine(self, settings: RunSettings) -> Machine:
        return self.role.fitted(new_machine(*self.origin, settings, self._keeping), settings.seed)

    def _regrets(self) -> NDArray[np.float64]:
        """A drawn world works out its own."""
        if not self._keeping.judged or self.current_world.dynamics.drawn:
            return np.zeros((0, 0))
        best = solve(self.current_world, gamma=self.settings.gamma)
        return np.subtract(best.v[:, None], best.q, out=np.zeros(best.q.shape), where=~best.best)

    @property
    def world_as_drawn(self) -> World:
        self._drawn = self.current_world.as_drawn(self.machine.world, self._drawn)
        return self._drawn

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
    def coming_state(self) -> int | None:
        """Between episodes, it is drawn from a copy of the generator."""
        machine, dynamics = self.machine, self.world.dynamics
        if self.state is not None or not dynamics.copyable:
            return self.state
        peeking = machine.learner._replace(random=copy.deepcopy(machine.learner.random))
        return int(build_loop(Rule.of(self.agent), dynamics).first_state(machine.world, peeking))

    @property
    def actions(self) -> list[int]:
        offered, state = self.world.offered, self.coming_state
        return np.flatnonzero(offered.all(axis=0) if state is None else offered[state]).tolist()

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
            entry = self.episode - machine.log.cursor.forgotten
            now.alpha, now.exploration = history.alpha[entry], history.exploration[entry]
        as_array(machine.learner.settings)[()] = as_array(agent.numbers())  # binding anew is slow
        if (agent.target, agent.n0) != (machine.learner.target_epsilon, machine.learner.n0):
            machine = machine.with_learner(target_epsilon=agent.target, n0=agent.n0)
        if world is not self._installed and not world.dynamics.drawn:
            self._installed = world
            now.value_limit = max(now.value_limit, DIVERGENCE * world.table.largest_reward)
            log = machine.log._replace(goals=np.array(world.goals), regrets=self._regrets())
            machine = machine._replace(world=world.instance(), test_world=world.instance(), log=log)
        if machine is not self.machine:
            self.install(machine)

    def write_rates(self, agent: Agent, first: int, end: int) -> None:
        """This agent's schedules, for the episodes from `first` up to `end`."""
        history, forgotten = self.machine.log.history, self.machine.log.cursor.forgotten
        if first < (end := min(end, forgotten + len(history.alpha))):
            entries = slice(first - forgotten, end - forgotten)
            rates = agent.rates(np.arange(first, end))
            history.alpha[entries], history.exploration[entries] = rates

    def forget_history(self) -> None:
        """Between episodes: the next one becomes the history's first entry."""
        self.machine.log.cursor.forgotten = self.episode
        self.write_rates(self.agent, self.episode, NEVER)

    def lengthen(self, settings: RunSettings, episodes_kept: int) -> None:
        self.settings, log = settings, self.machine.log
        history = blank_history(self.agent, settings, self._keeping)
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
