"""NumPy's own machine code, for what Numba would round differently in the last digit.

A run moves from Python to compiled code at no fixed step, so no digit may depend on which it is.
"""

import ctypes
import functools
import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from tdcore.backend.compiler.arithmetic_guards import INLINED, NUMBERS, Unfaithful
from tdcore.backend.compiler.python_calls import address_named

ELEMENTWISE = np.exp, np.log, np.log1p, np.tanh
LOOPS = (*ELEMENTWISE, np.power, np.add, np.vecdot)
POINTERS = ctypes.POINTER(ctypes.c_void_p)
APART = 32  # doubles; NumPy takes another path for operands that nearly overlap


class _UFunc(ctypes.Structure):
    """The beginning of PyUFuncObject, in NumPy's C interface."""

    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("functions", POINTERS),
        ("data", POINTERS),
    )


def _loop_for_doubles(ufunc: Any) -> tuple[int, int]:
    index, inside = ufunc.types.index("d" * ufunc.nin + "->d"), _UFunc.from_address(id(ufunc))
    return inside.functions[index], inside.data[index] or 0


_TABLE = np.array([_loop_for_doubles(each) for each in LOOPS], np.uintp)
binding.add_symbol("tdcore_numpy_loops", _TABLE.ctypes.data)


@functools.cache
def _caller(ufunc: Any) -> Any:
    """Its function takes operands, sizes and strides, and gives the one result, at first 0.

    An operand is a number, an array, or None for the result.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, double = cgutils.voidptr_t, ir.DoubleType()
        room = cgutils.alloca_once(builder, double, size=3 * APART)
        builder.store(double(0), room)

        def place(index: int, kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if kind == types.none:
                return room
            slot = cgutils.gep(builder, room, (index + 1) * APART)
            builder.store(context.cast(builder, value, kind, types.float64), slot)
            return slot

        given = zip(signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True)
        places = [*(place(index, *each) for index, each in enumerate(given)), room]
        operands = cgutils.pack_array(builder, [builder.bitcast(each, pointer) for each in places])
        lists = (cgutils.alloca_once_value(builder, each) for each in (operands, *arguments[1:]))
        table = builder.bitcast(address_named(builder, "tdcore_numpy_loops"), pointer.as_pointer())
        loop, data = (
            builder.load(cgutils.gep(builder, table, 2 * LOOPS.index(ufunc) + i)) for i in (0, 1)
        )
        loop = builder.bitcast(loop, ir.FunctionType(ir.VoidType(), 4 * [pointer]).as_pointer())
        builder.call(loop, [*(builder.bitcast(each, pointer) for each in lists), data])
        return builder.load(room)

    def typed(_context: Any, operands: Any, sizes: Any, strides: Any) -> Any:
        wholes = (types.UniTuple(types.int64, len(each)) for each in (sizes, strides))
        return types.float64(operands, *wholes), generate

    return intrinsic(typed)


def _elements(kind: Any) -> Any:
    return types.unliteral(getattr(kind, "dtype", kind))


def _stand_in(choose: Callable[..., Any]) -> Callable[..., Any]:
    def stand_in(*_operands: Any) -> Any:
        raise NotImplementedError

    overload(stand_in, jit_options=INLINED, strict=False)(choose)
    return stand_in


def _mapping(function: Any, values: Any, *others: Any) -> Any:
    if any(each not in NUMBERS for each in (_elements(values), *map(types.unliteral, others))):
        raise Unfaithful("this NumPy function is compiled only for one array of floats or ints")

    def over_array(values: Any, *others: Any) -> Any:
        results = np.empty(values.size)
        for index, value in enumerate(values.flat):
            results[index] = function(value, *others)
        return results.reshape(values.shape)

    if isinstance(values, types.Array):
        return over_array
    return lambda value, *others: function(value, *others)


def _elementwise(ufunc: Any) -> Callable[..., Any]:
    call = _caller(ufunc)
    one = numba.njit(forceinline=True)(lambda value: call((value,), (1,), (8, 8)))
    return _stand_in(lambda values: _mapping(one, values))


_raise, _add, _multiply_and_add = map(_caller, (np.power, np.add, np.vecdot))


@numba.njit(forceinline=True)
def _one_power(base: Any, exponent: Any) -> float:
    return _raise((base, exponent), (1,), (8, 0, 8))


@numba.njit(forceinline=True, error_model="numpy")
def _by_operator(base: Any, exponent: Any) -> float:
    """An array's ** has short cuts that np.power may lack."""
    if exponent == 2:
        return 1.0 * base * base
    if exponent == 0.5:
        return math.sqrt(base)
    return 1 / base if exponent == -1 else _one_power(base, exponent)


def _powers(function: Any) -> Callable[..., Any]:
    def choose(base: Any, exponent: Any) -> Any:
        if types.float64 not in (_elements(base), _elements(exponent)):
            raise Unfaithful("NumPy's powers of whole numbers differ when compiled; use floats")
        return _mapping(function, base, exponent)

    return _stand_in(choose)


def _choose_sum(values: Any) -> Any:
    if not isinstance(values, types.Array) or (values.ndim > 1 and values.layout != "C"):
        raise Unfaithful("only a row, a column or a whole array is added up when compiled")
    if not isinstance(values.dtype, types.Float):
        return lambda values: values.sum()
    if values.dtype != types.float64 or not values.ndim:
        raise Unfaithful(f"compiled arithmetic on {values.dtype} is not NumPy's; use float")
    return lambda values: _add((None, values), (values.size,), (0, values.strides[-1], 0))


def _choose_dot(left: Any, right: Any) -> Any:
    if not all(getattr(e, "ndim", 0) == 1 and e.dtype == types.float64 for e in (left, right)):
        raise Unfaithful("only the product of two rows of floats is compiled")

    def dot(left: Any, right: Any) -> float:
        if len(left) != len(right):
            raise Unfaithful("the rows differ in length")
        strides = 0, 0, 0, left.strides[0], right.strides[0]
        return _multiply_and_add((left, right), (1, len(left)), strides)

    return dot


_sum, array_power, dot = _stand_in(_choose_sum), _powers(_by_operator), _stand_in(_choose_dot)
_mean = _stand_in(lambda _: lambda values: _sum(values) / values.size)
_variance = _stand_in(lambda _: lambda values: _mean(array_power(values - _mean(values), 2)))

STAND_INS: dict[Any, Callable[..., Any]] = {
    **{each: _elementwise(each) for each in ELEMENTWISE},
    np.power: _powers(_one_power),
    np.dot: dot,
    np.sum: _sum,
    np.mean: _mean,
    np.var: _variance,
    np.std: _stand_in(lambda _: lambda values: math.sqrt(_variance(values))),
}
