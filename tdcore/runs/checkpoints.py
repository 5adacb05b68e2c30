"""Copies of a run's state, from which any step is reached by playing on.

A copy is taken after each stretch of work. When there are too many, every other one goes and the
stretch doubles. The history needs no copy: playing on only writes the same entries again.
"""

import copy
import threading
import weakref
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tdcore.backend.records import leaves
from tdcore.learner import Step
from tdcore.runs.loop import Machine
from tdcore.runs.spare_arrays import is_plain

FIRST_STRETCH = 0.015  # seconds
MOST_COPIES = 128
MOST_BYTES = 120_000_000


def _own_state(machine: Machine) -> list[Any]:
    """The parts of a drawn world, which is known by its generator. No other world changes."""
    parts = list(machine.world) if isinstance(machine.world, tuple) else []
    return parts if any(isinstance(each, np.random.Generator) for each in parts) else []


def _generators(machine: Machine) -> list[np.random.Generator]:
    parts = machine.learner.random, machine.tester.random, *_own_state(machine)
    return [each for each in parts if isinstance(each, np.random.Generator)]


def changeable_arrays(machine: Machine) -> tuple[list[Any], bool]:
    """The arrays, and whether they hold the agent's memory. An uncompiled one can keep anything."""
    learner, log = machine.learner, machine.log
    plain = is_plain(learner.memory)
    core = (learner.tables, learner.counts, learner.visits, learner.now, log.cursor, log.trail)
    parts = leaves((core, *_own_state(machine), learner.memory if plain else ()))
    return [each for each in parts if isinstance(each, np.ndarray) and each.flags.writeable], plain


class Checkpoint(NamedTuple):
    last_step: Step | None
    steps: int
    arrays: list[Any]
    memory: list[Any]  # holds the agent's memory if `arrays` do not
    random_states: list[Any]

    @classmethod
    def of(cls, machine: Machine, last_step: Step | None) -> "Checkpoint":
        arrays, plain = changeable_arrays(machine)
        return cls(
            last_step,
            machine.log.cursor.steps,
            [each.copy() for each in arrays],
            [] if plain else [copy.deepcopy(machine.learner.memory)],
            [each.bit_generator.state for each in _generators(machine)],
        )

    def restore(self, machine: Machine) -> Machine:
        """In place, so that whoever holds `run.q` still has the live array."""
        for live, kept in zip(changeable_arrays(machine)[0], self.arrays, strict=True):
            live[...] = kept
        for random, state in zip(_generators(machine), self.random_states, strict=True):
            random.bit_generator.state = state
        if not self.memory:
            return machine
        return machine.with_learner(memory=copy.deepcopy(self.memory[0]))


class Checkpoints:
    shared_bytes: ClassVar[int] = 1_000_000_000  # for all the runs in this process together
    _everyones: ClassVar["weakref.WeakSet[Checkpoints]"] = weakref.WeakSet()
    _lock: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self) -> None:
        self._kept: list[Checkpoint] = []
        self._stretch, self._worked, self._bytes_each = FIRST_STRETCH, 0.0, 0

    @property
    def bytes(self) -> int:
        return len(self._kept) * self._bytes_each

    def offer(self, machine: Machine, last_step: Step | None, seconds: float) -> None:
        """The run has been worked on for this much longer."""
        if self._kept and machine.log.cursor.steps <= self._kept[-1].steps:
            return
        self._worked += seconds
        if self._worked < self._stretch:
            return
        self._worked = 0.0
        self._bytes_each = sum(each.nbytes for each in changeable_arrays(machine)[0])
        if self._bytes_each > MOST_BYTES / 2:
            return
        checkpoint = Checkpoint.of(machine, last_step)
        with self._lock:
            self._kept = [*self._kept, checkpoint]
            self._everyones.add(self)
            if len(self._kept) > MOST_COPIES or self.bytes > MOST_BYTES:
                self._thin()
            while sum(each.bytes for each in self._everyones) > self.shared_bytes:
                max(self._everyones, key=lambda each: each.bytes)._thin()

    def _thin(self) -> None:
        self._kept, self._stretch = self._kept[1::2], 2 * self._stretch

    def latest(self, steps: int) -> Checkpoint | None:
        """The last one that is not past this step."""
        return next((each for each in reversed(self._kept) if each.steps <= steps), None)

    def forget_from(self, steps: int) -> None:
        with self._lock:
            self._kept = [each for each in self._kept if each.steps < steps]
