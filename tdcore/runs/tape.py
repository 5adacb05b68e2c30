"""A leader's steps, for its pupils to learn from.

A twin of the leader, the scout, writes them to a ring, and stays a step ahead so that A′ is always
known. A pupil that is wound back past the ring has the scout wound back too.
"""

import copy
import functools
from typing import Any

import numpy as np

from tdcore.backend.marks import compilable, non_negative
from tdcore.backend.records import records
from tdcore.learner import NO_ACTION, ON_POLICY, Learner, Step
from tdcore.policies import actions_of, probability
from tdcore.runs.events import NEVER
from tdcore.runs.loop import Machine, Progress, Routine, Rule, build_loop, report
from tdcore.runs.machine import Keeping, RunSettings
from tdcore.runs.roles import Role
from tdcore.runs.situation import Situation
from tdcore.runs.spare_arrays import Spares, put_back, set_aside, spares_for, with_own_objects
from tdcore.runs.timeline import Timeline
from tdcore.worlds.base import Dynamics

LENGTH = 2**16
TAPED = [
    *(("state", int), ("action", int), ("reward", float), ("next_state", int)),
    *(("next_action", int), ("terminated", bool), ("truncated", bool), ("success", bool)),
]


@compilable
def _entry(tape: Any, steps: int) -> Any:
    return tape[steps & (LENGTH - 1)]


@functools.cache
def _guessing(rule: Rule) -> Any:
    choose, has_own_policy = compilable(rule.choose), rule.has_own_policy

    @with_own_objects
    def choose_aside(guesser: Learner, state: int) -> int:
        return choose(guesser, state)

    @compilable
    def guess(guesser: Learner, spares: Spares, state: int) -> int:
        """An A′ for a step that nothing follows, from a random stream of its own."""
        if has_own_policy:
            set_aside(spares)
            chosen = choose_aside(guesser, state)
            put_back(spares)
            return int(chosen)
        luck, actions = guesser.random.random(), actions_of(guesser, state)
        for action in actions[:-1]:
            if len(guesser.policy):
                luck -= guesser.policy[state, action]
            else:
                luck -= probability(guesser, state, action, ON_POLICY)
            if luck < 0:
                return int(action)
        return int(actions[-1])

    return guess


class Scout(Role):
    def __init__(self, tape: Any) -> None:
        self._tape = tape

    @staticmethod
    @functools.cache
    def routine(rule: Rule, dynamics: Dynamics) -> Routine:
        advance, guess = build_loop(rule, dynamics).advance, _guessing(rule)

        @compilable
        def lead(machine: Machine, step_limit: int, episode_limit: int) -> Progress:
            log, tape = machine.log, machine.tape
            while True:
                taken, under_way = log.cursor.steps, log.cursor.length > 0
                steps, episodes, diverged, _ = progress = advance(machine, 0, 0)
                step, new = Step(*progress[3]), _entry(tape, taken)
                if under_way:
                    _entry(tape, taken - 1).next_action = step.action
                new.state, new.action, new.reward = step.state, step.action, step.reward
                new.next_state, new.next_action = step.next_state, step.next_action
                new.terminated, new.truncated = step.terminated, step.truncated
                new.success = log.history.success[step.episode]
                if step.truncated and step.next_action == NO_ACTION:
                    new.next_action = guess(machine.tester, log.spares, step.next_state)
                if steps >= step_limit or episodes >= episode_limit or diverged:
                    return progress

        return lead

    def fitted(self, machine: Machine, seed: int) -> Machine:
        """It plays no test episodes, so its tester is free to guess."""
        guesser = machine.tester._replace(random=np.random.default_rng([seed, 1]))
        log = machine.log._replace(spares=machine.log.spares and spares_for(machine.learner, True))
        return machine._replace(tape=self._tape, tester=guesser, log=log)


class Tape(Role):
    """The role of every pupil of one leader."""

    follows = has_limits = True

    def __init__(self, leader: Timeline, compiled: bool | None) -> None:
        self._ring, self._first = records(TAPED, LENGTH), 0  # the first step that it may hold
        settings = leader.now.settings.replace(test_episodes=False)
        scout = Situation(*leader.now.origin, settings, compiled, Scout(self._ring), Keeping())
        self._timeline = Timeline(scout, (), leader.rewindable, recording=False)

    @staticmethod
    @functools.cache
    def routine(rule: Rule, dynamics: Dynamics) -> Routine:
        take = build_loop(rule, dynamics).take

        @compilable
        def follow(machine: Machine, step_limit: int, episode_limit: int) -> Progress:
            cursor, now = machine.log.cursor, machine.learner.now
            while True:
                old = _entry(machine.tape, cursor.steps)
                state, action = non_negative(old.state), non_negative(old.action)
                following, endings = non_negative(old.next_state), (old.terminated, old.truncated)
                step = Step(
                    cursor.episode, state, action, old.reward, following, old.next_action, *endings
                )
                take(machine, step, old.success)
                if cursor.steps >= step_limit or cursor.episode >= episode_limit or now.diverged:
                    return report(cursor, now, step)

        return follow

    def fitted(self, machine: Machine, seed: int) -> Machine:
        return machine._replace(tape=self._ring)

    def limit(self, machine: Machine, step_limit: int) -> int:
        timeline, steps = self._timeline, machine.log.cursor.steps
        scout, wanted = timeline.now, min(max(step_limit, steps + 1), steps + LENGTH - 1)
        if not max(self._first, scout.step_count - LENGTH) <= steps <= scout.step_count:
            self._first = NEVER  # in case this is interrupted
            timeline.wind(steps)
            self._first = scout.step_count
        timeline.play(min(wanted + 1, scout.step_limit), scout.episode_limit)
        if scout.step_count <= steps:
            raise ValueError("the race's leader has stopped, so there is no step to learn from")
        unchosen = scout.state is not None and not scout.agent.chooses_before_update
        if scout.step_count <= wanted and unchosen:
            self._guess_last_action()
        return min(wanted, scout.step_count)

    def _guess_last_action(self) -> None:
        """The leader has stopped in mid-episode. It may yet go on, so the stream is only copied."""
        scout = self._timeline.now
        tester, last = scout.machine.tester, _entry(self._ring, scout.step_count - 1)
        guesser = tester._replace(random=copy.deepcopy(tester.random))
        guess = _guessing(Rule.of(scout.agent))
        last.next_action = guess(guesser, scout.machine.log.spares, last.next_state)

    def lengthen(self, settings: RunSettings) -> None:
        self._timeline.lengthen(settings.replace(test_episodes=False))
