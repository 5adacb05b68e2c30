"""Nested tuples of arrays, as one run of numbers that compiled code finds at one address.

Numba would inspect every array on every call, and count references to them inside the loop, which
silently costs up to 5×. Packed arrays are only borrowed, so whoever packs them must keep them.
"""

import collections
import ctypes
import functools
import struct
from array import array
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from tdcore.backend.authorship import is_built_in
from tdcore.backend.records import RECORDS, as_array

Layout = tuple[Any, ...]  # a word for the kind of value, and then whatever else its type needs
GENERATOR_PARTS = ("state", "next_uint64", "next_uint32", "next_double")
SCALARS = (bool, int, float, np.bool_, np.int64, np.float64)


class Unpackable(TypeError):
    pass


class Packed(NamedTuple):
    layout: Layout
    words: "array[int]"
    contents: Any  # which this keeps alive

    @property
    def address(self) -> int:
        return self.words.buffer_info()[0]


def pack(contents: Any) -> Packed:
    """Raises `Unpackable` for a list, a dict or any other kind of object."""
    words: list[int] = []
    return Packed(_pack(contents, words), array("q", words), contents)


@functools.cache
def _twin(name: str, fields: tuple[str, ...], defaults: tuple[Any, ...]) -> type:
    return collections.namedtuple(name, fields, defaults=defaults, module="users")


def portable_class(kind: Any) -> type:
    """A user's named tuple is replaced by its like, which another process needs no import for."""
    if kind is tuple or is_built_in(kind):
        return kind
    return _twin(kind.__name__, kind._fields, tuple(kind._field_defaults.values()))


def _pack(part: Any, words: list[int]) -> Layout:
    if isinstance(part, RECORDS):
        part = as_array(part)
        if not part.ndim:
            words.append(part.ctypes.data)
            return "record", part.dtype
    if type(part) is np.ndarray and part.dtype.kind in "biufV" and part.flags.aligned:
        words += part.ctypes.data, *part.shape, *part.strides
        order = "C" if part.flags.c_contiguous else "A"
        return "array", part.dtype, part.ndim, order, part.flags.writeable
    if type(part) is tuple or (isinstance(part, tuple) and hasattr(part, "_fields")):
        return "tuple", portable_class(type(part)), *(_pack(member, words) for member in part)
    if isinstance(part, np.random.Generator):
        parts = (getattr(part.bit_generator.ctypes, name) for name in GENERATOR_PARTS)
        words += (ctypes.c_int64.from_buffer(each).value for each in parts)
        return ("generator",)
    if isinstance(part, SCALARS) and not (isinstance(part, int) and abs(part) >= 2**63):
        words += struct.unpack("q", struct.pack("d" if isinstance(part, float) else "q", part + 0))
        return "number", np.asarray(part).dtype
    if isinstance(part, FunctionType):
        words.append(id(part))
        return ("function",)
    if part is None:
        return ("none",)
    kind = f"array of {part.dtype}" if type(part) is np.ndarray else type(part).__name__
    raise Unpackable(f"its memory holds a `{kind}`, which is not compiled")
