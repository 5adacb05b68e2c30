"""Compiled code's side of `packing.py`."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tdcore.backend.packing import GENERATOR_PARTS, Layout

GENERATOR = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")
BIT_GENERATOR = types.NumPyRandomBitGeneratorType("bit_generator")
FUNCTION = types.Opaque("python_function")


def type_of(layout: Layout) -> Any:
    match layout:
        case "tuple", kind, *members:
            return types.BaseTuple.from_types([type_of(each) for each in members], kind)
        case "array", dtype, dimensions, order, writeable:
            return types.Array(numba.from_dtype(dtype), dimensions, order, readonly=not writeable)
        case "record" | "number", dtype:
            return numba.from_dtype(dtype)
    return {"generator": GENERATOR, "function": FUNCTION, "none": types.none}[layout[0]]


def _value(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        members = [_value(context, builder, member, words) for member in kind]
        return context.make_tuple(builder, kind, members)
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder)
        data = builder.inttoptr(next(words), array.data.type)
        shape, strides = ([next(words) for _ in range(kind.ndim)] for _ in range(2))
        size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
        )
        return array._getvalue()
    if kind == GENERATOR:
        source = cgutils.create_struct_proxy(BIT_GENERATOR)(context, builder)
        for name in GENERATOR_PARTS:
            setattr(source, name if name == "state" else f"fnptr_{name}", next(words))
        generator = cgutils.create_struct_proxy(GENERATOR)(context, builder)
        generator.bit_generator = source._getvalue()
        return generator._getvalue()
    if kind == types.none:
        return context.get_dummy_value()
    if kind == types.float64:
        return builder.bitcast(next(words), context.get_value_type(kind))
    if isinstance(kind, types.Integer | types.Boolean):
        return context.cast(builder, next(words), types.int64, kind)
    return builder.inttoptr(next(words), context.get_value_type(kind))


def unpacker(layout: Layout) -> Any:
    """A function for compiled code, from the packed address to the value."""
    kind = type_of(layout)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = builder.inttoptr(arguments[0], arguments[0].type.as_pointer())
        words = (builder.load(cgutils.gep(builder, first, index)) for index in count())
        return _value(context, builder, kind, words)

    return intrinsic(lambda _context, _address: (kind(types.int64), generate))
