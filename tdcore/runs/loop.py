"""The one run loop. It can stop after any step, because its whole state is in a `Machine`."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.agents import Agent
from tdcore.backend.authorship import is_built_in
from tdcore.backend.marks import compilable, non_negative, python_only
from tdcore.learner import DIVERGENCE, NO_ACTION, Learner, Step, note
from tdcore.policies import actions_of
from tdcore.runs.spare_arrays import Spares, put_back, set_aside, with_own_objects
from tdcore.worlds.base import Dynamics

CURSOR_FIELDS = [
    ("steps", int),  # taken in the whole run
    ("episode", int),  # the one under way, so also the number finished
    ("forgotten", int),  # episodes that the history no longer holds
    ("successes", int),
    ("length", int),  # of that episode so far
    ("state", np.int64),
    ("action", int),  # already chosen for `state`, or NO_ACTION
    ("total", float),
    ("discounted_total", float),
    ("discount", float),  # γ to the power `length`
    ("optimal_actions", int),
    ("regret", float),
]


class BadChoice(IndexError):
    """A user's policy gave something that is no action."""


class History(NamedTuple):
    """One entry an episode. The schedules are filled in ahead, and the loop reads them here."""

    length: NDArray[np.int64]
    total: NDArray[np.float64]
    discounted_total: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    success: NDArray[np.bool_]
    test_total: NDArray[np.float64]  # these two are empty unless there are test episodes
    test_discounted_total: NDArray[np.float64]
    optimal_actions: NDArray[np.float64]  # a share; these two are empty unless the run is judged
    regret: NDArray[np.float64]
    opened_left: NDArray[np.bool_]  # the episode began with action 0
    alpha: NDArray[np.float64]
    exploration: NDArray[np.float64]


class Log(NamedTuple):
    cursor: Any  # a record of CURSOR_FIELDS
    history: History
    trail: NDArray[np.uint32]  # a ring of the latest states; its length is a power of two
    goals: NDArray[np.bool_]  # terminating in one of these states is a success
    regrets: NDArray[np.float64]  # v* − q* for each pair, if the run is judged
    spares: Spares  # for test episodes of a user's agent


class Machine(NamedTuple):
    """Functions below take only the parts that they need, which shortens compiling."""

    world: Any  # what the world's `begin` and `move` work on
    learner: Learner
    test_world: Any
    tester: Learner  # the learner's own values, with another random stream
    horizon: int
    log: Log
    tape: Any = None  # the steps that a race shares

    def with_learner(self, **changes: Any) -> "Machine":
        learner, tester = self.learner._replace(**changes), self.tester._replace(**changes)
        return self._replace(learner=learner, tester=tester)


Progress = tuple[Any, ...]  # what `report` gives
Routine = Callable[[Machine, int, int], Progress]  # goes on to a step limit or an episode limit


class Rule(NamedTuple):
    """All that the loop takes from an agent."""

    learn: Callable[[Learner, Step], None]
    choose: Callable[[Learner, int], int]
    choose_in_test: Callable[[Learner, int], int]
    first_state: Callable[[Learner], int] | None
    chooses_before_update: bool
    has_own_policy: bool
    trusted: bool

    @classmethod
    def of(cls, agent: Agent) -> "Rule":
        kind = type(agent)
        in_test = kind.choose if agent.is_tested_by_choosing else kind.choose_in_test
        facts = kind.chooses_before_update, agent.has_own_policy, is_built_in(kind)
        return cls(kind.learn, kind.choose, in_test, kind.first_state, *facts)


class Loop(NamedTuple):
    advance: Routine
    drive: Callable[[Machine, int, int], Progress]
    feed: Callable[[Machine, Step], Progress]
    take: Callable[[Machine, Step, bool], None]
    first_state: Callable[[Any, Learner], int]


@python_only
def require_whole(action: Any) -> None:
    if not isinstance(action, int | np.integer):
        raise BadChoice(f"the policy must return an action's number, not {action!r}")


@compilable
def leave_mark(cursor: Any, trail: NDArray[np.uint32], state: int) -> None:
    """An episode of n steps leaves n + 1 marks, so a mark's place follows from the cursor."""
    trail[(cursor.steps + cursor.episode) & (len(trail) - 1)] = state


@compilable
def entry_of(cursor: Any, episode: int) -> int:
    """Its place in the history."""
    return non_negative(episode - cursor.forgotten)


@compilable
def open_episode(log: Log, now: Any, state: int) -> None:
    cursor = log.cursor
    cursor.state, cursor.action = state, NO_ACTION
    cursor.total, cursor.discounted_total, cursor.discount = 0.0, 0.0, 1.0
    entry = entry_of(cursor, cursor.episode)
    now.alpha, now.exploration = log.history.alpha[entry], log.history.exploration[entry]
    leave_mark(cursor, log.trail, state)


@compilable
def discounted(discount: float, gamma: float) -> float:
    """Subnormal numbers are slow, and with γ > ½ rounding would never get past them to zero."""
    return discount * gamma if discount > 1e-290 else 0.0


@compilable
def keep_score(log: Log, gamma: float, step: Step) -> None:
    cursor, history = log.cursor, log.history
    if cursor.length == 0:
        history.opened_left[entry_of(cursor, cursor.episode)] = step.action == 0
    cursor.state, cursor.action = step.next_state, step.next_action
    cursor.steps += 1
    cursor.length += 1
    cursor.total += step.reward
    cursor.discounted_total += cursor.discount * step.reward
    cursor.discount = discounted(cursor.discount, gamma)
    leave_mark(cursor, log.trail, step.next_state)

    if step.terminated or step.truncated:
        entry = entry_of(cursor, cursor.episode)
        history.length[entry] = cursor.length
        history.total[entry] = cursor.total
        history.discounted_total[entry] = cursor.discounted_total
        history.terminated[entry] = step.terminated
        cursor.episode += 1
        cursor.length = 0


@compilable
def judge(log: Log, step: Step, regret: float) -> None:
    cursor, history = log.cursor, log.history
    cursor.optimal_actions += regret == 0
    cursor.regret += regret
    if step.terminated or step.truncated:
        entry = entry_of(cursor, cursor.episode)
        history.optimal_actions[entry] = cursor.optimal_actions / (cursor.length + 1)
        history.regret[entry] = cursor.regret
        cursor.optimal_actions, cursor.regret = 0, 0.0


@compilable
def is_offered(learner: Learner, state: int, action: int) -> bool:
    if not learner.gaps:
        return bool(0 <= action < learner.action_counts[state])
    found = False
    for each in actions_of(learner, state):
        found |= each == action
    return found


@compilable
def report(cursor: Any, now: Any, step: Step) -> Progress:
    """Where the run stands. Python gets this faster from a plain tuple than from the records."""
    return cursor.steps, cursor.episode, now.diverged, step[:]


@functools.cache
def build_loop(rule: Rule, dynamics: Dynamics) -> Loop:
    """The loop around one kind of agent. It runs as it stands, or compiled."""
    learn, behave = compilable(rule.learn), compilable(rule.choose)
    choose_in_test = compilable(rule.choose_in_test)
    chooses_before_update, trusted = rule.chooses_before_update, rule.trusted
    begin, move, succeeded, *_ = dynamics
    solvable, drift, regret = dynamics.solvable, dynamics.drift, dynamics.regret
    own_start = rule.first_state and compilable(rule.first_state)

    def as_the_world_says(world: Any, learner: Learner) -> int:
        return begin(world, learner.random)

    def as_the_agent_says(_world: Any, learner: Learner) -> int:
        return own_start(learner)  # type: ignore[misc]

    first_state = compilable(as_the_agent_says if own_start else as_the_world_says)

    @compilable
    def offered(learner: Learner, state: int, action: int) -> int:
        if not trusted:
            require_whole(action)
            if not is_offered(learner, state, action):
                raise BadChoice("the policy chose an action that this state does not have")
        return int(non_negative(action))

    @compilable
    def choose(learner: Learner, state: int) -> int:
        note(learner, "choosing")
        action = offered(learner, state, behave(learner, state))
        note(learner, "choice", state, action)
        return action

    @compilable
    def experience(
        world: Any, learner: Learner, horizon: int, action: int, next_action: int
    ) -> Step:
        """Choose the actions that are not given, and move."""
        cursor = learner.clock
        state = non_negative(cursor.state)
        if action == NO_ACTION and chooses_before_update:
            action = cursor.action
        action = choose(learner, state) if action == NO_ACTION else non_negative(action)
        reward, next_state, terminated, cut_off = move(world, learner.random, state, action)
        truncated = (cut_off or cursor.length + 1 >= horizon) and not terminated
        if terminated or not chooses_before_update:
            next_action = NO_ACTION
        elif truncated or next_action == NO_ACTION:
            next_action = choose(learner, next_state)
        episode = cursor.episode
        return Step(episode, state, action, reward, next_state, next_action, terminated, truncated)

    @compilable
    def absorb(world: Any, learner: Learner, log: Log, step: Step) -> None:
        """Learn from a step, whoever took it."""
        if not solvable:  # the largest reward is not known ahead
            learner.now.value_limit = max(learner.now.value_limit, DIVERGENCE * abs(step.reward))
        learner.visits[step.state, step.action] += 1
        learn(learner, step)
        if not trusted and not abs(learner.q[step.state, step.action]) <= learner.now.value_limit:
            learner.now.diverged = True  # the rule may have assigned to Q directly
        if len(log.history.regret):
            judge(log, step, regret(world, log.regrets, step.state, step.action))
        drift(world)
        keep_score(log, learner.gamma, step)

    @with_own_objects
    def follow_learned_policy(
        tester: Learner, world: Any, horizon: int, history: History, episode: int
    ) -> None:
        """One episode of the learned policy, which teaches nothing."""
        state, discount = begin(world, tester.random), 1.0
        history.test_total[episode] = history.test_discounted_total[episode] = 0.0
        for _ in range(horizon):
            action = offered(tester, state, choose_in_test(tester, state))
            reward, state, terminated, cut_off = move(world, tester.random, state, action)
            history.test_total[episode] += reward
            history.test_discounted_total[episode] += discount * reward
            discount = discounted(discount, tester.gamma)
            if terminated or cut_off:
                break

    @compilable
    def test(world: Any, tester: Learner, horizon: int, log: Log, episode: int) -> None:
        if trusted:
            follow_learned_policy(tester, world, horizon, log.history, episode)
        else:  # a user's policy may keep counts, and a test must leave no trace
            set_aside(log.spares)
            follow_learned_policy(tester, world, horizon, log.history, episode)
            put_back(log.spares)

    @compilable
    def close_episode(machine: Machine, episode: int, success: bool) -> None:
        log = machine.log
        entry = entry_of(log.cursor, episode)
        log.history.success[entry] = success
        log.cursor.successes += success
        if len(log.history.test_total):
            test(machine.test_world, machine.tester, machine.horizon, log, entry)

    @compilable
    def advance(machine: Machine, step_limit: int, episode_limit: int) -> Progress:
        """Take at least one step, and go on until a limit."""
        world, learner, horizon, log = machine.world, machine.learner, machine.horizon, machine.log
        cursor, now = log.cursor, learner.now
        while True:
            if cursor.length == 0:
                open_episode(log, now, first_state(world, learner))
            step = experience(world, learner, horizon, NO_ACTION, NO_ACTION)
            absorb(world, learner, log, step)
            if cursor.length == 0:
                success = succeeded(world, log.goals, step.next_state, step.terminated)
                close_episode(machine, step.episode, success)
            if cursor.steps >= step_limit or cursor.episode >= episode_limit or now.diverged:
                return report(cursor, now, step)

    @compilable
    def take(machine: Machine, step: Step, success: bool) -> None:
        """A given step. `success` counts if it is its episode's last."""
        learner, log = machine.learner, machine.log
        if log.cursor.length == 0:
            open_episode(log, learner.now, step.state)
        absorb(machine.world, learner, log, step)
        if log.cursor.length == 0:
            close_episode(machine, step.episode, success)

    def feed(machine: Machine, step: Step) -> Progress:
        log = machine.log
        take(machine, step, succeeded(machine.world, log.goals, step.next_state, step.terminated))
        return report(log.cursor, machine.learner.now, step)

    def drive(machine: Machine, action: int, next_action: int) -> Progress:
        """Take one step, with given actions."""
        world, learner, log = machine.world, machine.learner, machine.log
        if log.cursor.length == 0:
            open_episode(log, learner.now, first_state(world, learner))
        state = log.cursor.state
        if action != NO_ACTION and not is_offered(learner, state, action):
            raise ValueError(f"state {state} has no action {action}")
        return feed(machine, experience(world, learner, machine.horizon, action, next_action))

    return Loop(advance, drive, feed, take, first_state)
