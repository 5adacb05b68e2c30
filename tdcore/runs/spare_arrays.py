"""Lets a user's policy run in a test episode, and undoes whatever it changed."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.engine_compiler import compilable, compiled_as
from tdcore.learner import CHANGEABLE, Learner, leaves

Bytes = NDArray[np.uint8]  # as bytes, arrays of every type fit one compiled loop
Spares = tuple[tuple[Bytes, Bytes], ...]  # each of the learner's arrays, and room for a copy


def _bytes(array: NDArray[Any]) -> Bytes:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array.ravel("K").view(np.uint8)


def spares_for(learner: Learner, needed: bool) -> Spares:
    """If they are not needed they are empty, but of the same type."""
    parts = leaves(tuple(getattr(learner, name) for name in CHANGEABLE))
    arrays = [each for each in parts if isinstance(each, np.ndarray) and each.flags.writeable]
    views = [_bytes(each)[: None if needed else 0] for each in arrays if not each.dtype.hasobject]
    return tuple((each, np.empty_like(each)) for each in views)


@compilable
def _copy_each(target: Bytes, source: Bytes) -> None:
    """This compiles far sooner than a slice does."""
    for index in range(len(source)):
        target[index] = source[index]


@compiled_as(_copy_each)
def _copy(target: Bytes, source: Bytes) -> None:
    target[:] = source


@compilable
def set_aside(spares: Spares) -> None:
    for live, spare in spares:
        _copy(spare, live)


@compilable
def put_back(spares: Spares) -> None:
    for live, spare in spares:
        _copy(live, spare)


def with_own_objects(learner: Learner) -> Learner:
    """Uncompiled, memory can hold things that are no arrays."""
    if all(
        isinstance(each, np.ndarray) and each.dtype != object for each in leaves(learner.memory)
    ):
        return learner
    return learner._replace(memory=copy.deepcopy(learner.memory))
