"""Lets a user's policy run in a test episode, and undoes whatever it changed."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.marks import compilable, compiled_as
from tdcore.backend.records import leaves
from tdcore.learner import CHANGEABLE, Learner

FIXED = int | float | np.number | np.bool_ | None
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


def is_plain(memory: Any) -> bool:
    """Whether copying its arrays copies all that can change."""
    return all(
        not each.dtype.hasobject if isinstance(each, np.ndarray) else isinstance(each, FIXED)
        for each in leaves(memory)
    )


def with_own_objects(function: Callable[..., Any]) -> Callable[..., Any]:
    """Its learner gets a copy of any memory that is more than arrays, as only Python's can be."""

    @compiled_as(function)
    def call(learner: Learner, *others: Any) -> Any:
        if not is_plain(learner.memory):
            learner = learner._replace(memory=copy.deepcopy(learner.memory))
        return function(learner, *others)

    return call
