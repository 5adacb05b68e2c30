"""Named, changeable numbers that plain and compiled code share.

They are C structures, whose fields Python reads several times faster than those of NumPy's records.
"""

import ctypes
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.marks import compiled_as

Fields = list[tuple[str, Any]]
RECORDS = ctypes.Structure, ctypes.Array


class Record(ctypes.Structure):
    __slots__ = ()  # so that a misspelt field cannot be set
    dtype_: Any

    def __deepcopy__(self, _memo: Any) -> "Record":
        return type(self).from_buffer_copy(self)


@functools.cache
def _structure(fields: tuple[tuple[str, Any], ...], base: type[Record]) -> Any:
    members = [(name, np.ctypeslib.as_ctypes_type(kind)) for name, kind in fields]
    dtype = np.dtype(list(fields), align=True)
    return type("Record", (base,), {"__slots__": (), "_fields_": members, "dtype_": dtype})


def record(fields: Fields, base: type[Record] = Record) -> Any:
    """All zero at first."""
    return _structure(tuple(fields), base)()


def records(fields: Fields, *shape: int) -> Any:
    """An array of them, indexed as [i][j]."""
    kind = _structure(tuple(fields), Record)
    for length in reversed(shape):
        kind *= length
    return kind.from_buffer(np.zeros(ctypes.sizeof(kind), np.uint8))  # unused pages cost nothing


def as_array(some: Any) -> NDArray[Any]:
    """A view of a record, or of an array of them."""
    kind: Any = type(some)
    shape: list[Any] = []
    while hasattr(kind, "_length_"):
        shape.append(kind._length_)
        kind = kind._type_
    return np.frombuffer(some, kind.dtype_).reshape(shape)


def _assign(entries: Any, target: int, source: int) -> None:
    entries[target] = entries[source]


@compiled_as(_assign)
def copy_record(entries: Any, target: int, source: int) -> None:
    """Assigning would leave the array with a reference to itself."""
    kept = entries[source]
    ctypes.memmove(ctypes.byref(entries[target]), ctypes.byref(kept), ctypes.sizeof(kept))


def leaves(part: Any) -> Iterator[Any]:
    """What nested tuples hold, with records as arrays."""
    if isinstance(part, tuple):
        for member in part:
            yield from leaves(member)
    else:
        yield as_array(part) if isinstance(part, RECORDS) else part


def with_numpy_records(part: Any) -> Any:
    """The same nested tuples, for users."""
    if isinstance(part, tuple):
        return getattr(part, "_make", tuple)(map(with_numpy_records, part))
    return as_array(part).view(np.recarray)[()] if isinstance(part, RECORDS) else part
