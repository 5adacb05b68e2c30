"""Lets a compiled loop play in a world whose own functions stay in Python."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.marks import call_python, compilable, non_negative
from tdcore.backend.records import record
from tdcore.runs.loop import Machine
from tdcore.worlds.base import Dynamics

MAIL = [
    *(("state", int), ("action", int), ("reward", float)),
    *(("terminated", bool), ("cut_off", bool), ("success", bool)),
]


class Relay(NamedTuple):
    """Each function finds its arguments in `mail`, and leaves its results there."""

    begin: Callable[[], None]
    move: Callable[[], None]
    succeeded: Callable[[], None]
    mail: Any


def _relay(dynamics: Dynamics, world: Any, random: Any, goals: NDArray[np.bool_]) -> Relay:
    mail, step = record(MAIL), dynamics.move

    def begin() -> None:
        mail.state = dynamics.begin(world, random)

    def move() -> None:
        outcome = step(world, random, mail.state, mail.action)
        mail.reward, mail.state, mail.terminated, mail.cut_off = outcome

    def succeeded() -> None:
        mail.success = dynamics.succeeded(world, goals, mail.state, mail.terminated)

    return Relay(begin, move, succeeded, mail)


@compilable
def _begin(relay: Relay, _random: Any) -> int:
    call_python(relay.begin)
    return non_negative(relay.mail.state)


@compilable
def _move(relay: Relay, _random: Any, state: int, action: int) -> tuple[float, int, bool, bool]:
    mail = relay.mail
    mail.state, mail.action = state, action
    call_python(relay.move)
    return mail.reward, non_negative(mail.state), mail.terminated, mail.cut_off


@compilable
def _succeeded(relay: Relay, _goals: Any, state: int, terminated: bool) -> bool:
    relay.mail.state, relay.mail.terminated = state, terminated
    call_python(relay.succeeded)
    return bool(relay.mail.success)


def for_compiling(dynamics: Dynamics) -> Dynamics:
    if dynamics.compilable:
        return dynamics
    return dynamics._replace(begin=_begin, move=_move, succeeded=_succeeded)


def relayed(machine: Machine, dynamics: Dynamics) -> Machine:
    """The machine that the functions of `for_compiling` work on."""
    if dynamics.compilable:
        return machine
    goals = machine.log.goals
    return machine._replace(
        world=_relay(dynamics, machine.world, machine.learner.random, goals),
        test_world=_relay(dynamics, machine.test_world, machine.tester.random, goals),
    )
