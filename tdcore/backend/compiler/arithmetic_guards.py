"""Compiled arithmetic that gives Python's result, or else raises `Unfaithful`."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

INLINED = {"forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}
LARGEST_WHOLE = 2.0**62
NUMBERS = (types.float64, types.int64, types.int32)
USUAL_TYPES = (*NUMBERS, types.boolean)
Operation = Callable[[Any, Any], Any]


class Unfaithful(Exception):
    """Compiled, the rule could mean something other than it does in Python."""


def _inlined(function: Any) -> Any:
    overload(function, jit_options=INLINED, strict=False)(lambda *_: function)
    return function


@_inlined
def fitting(size: Any) -> None:
    if not abs(size) < LARGEST_WHOLE:
        raise Unfaithful("a whole number outgrew 64 bits")


@_inlined
def finite(result: Any) -> None:
    if not abs(result) < math.inf:
        raise Unfaithful("a function went out of its range")


@_inlined
def was_set(flag: Any) -> None:
    if not flag:
        raise Unfaithful("a name was read before it was set")


def _whole_power(base: Any, exponent: Any) -> Any:
    if exponent < 0:
        raise Unfaithful("a whole number has a negative power; write 2.0 ** -n for 2 ** -n")
    fitting((1.0 * base) ** (1.0 * exponent))
    return base**exponent


@intrinsic
def _c_power(_context: Any, _base: Any, _exponent: Any) -> Any:
    """The C library's, as in Python. The compiler would make x ** 2 the slightly other x · x."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), 2 * [ir.DoubleType()])
        power = cgutils.get_or_insert_function(builder.module, kind, "pow")
        power.attributes.add("nobuiltin")
        return builder.call(power, arguments)

    return types.float64(types.float64, types.float64), generate


@_inlined
def power(base: Any, exponent: Any) -> float:
    result = _c_power(1.0 * base, 1.0 * exponent)
    finite(result)
    return result


def _shift(whole: Any, places: Any) -> Any:
    fitting((1.0 * whole) * 2.0 ** (1.0 * places) if places >= 0 else math.inf)
    return whole << places


def _shift_back(whole: Any, places: Any) -> Any:
    fitting(0.0 if 0 <= places < 64 else math.inf)
    return whole >> places


def _on_numbers(operation: Operation, left: Any, right: Any) -> Operation:
    def plain(left: Any, right: Any) -> Any:
        return operation(left, right)

    def dividing(left: Any, right: Any) -> Any:
        if right == 0:
            raise Unfaithful("a NumPy number was divided by zero")  # Python's own would raise
        return operation(left, right)

    def growing(left: Any, right: Any) -> Any:
        fitting(operation(1.0 * left, 1.0 * right))
        return operation(left, right)

    whole = types.float64 not in (left, right)
    if operation in (operator.add, operator.sub) and left == right == types.boolean:
        raise Unfaithful("Python and NumPy add truth values differently; put int() round them")
    if operation in (operator.truediv, operator.floordiv, operator.mod):
        return dividing
    if operation is operator.pow:
        return _whole_power if whole else power
    shifts: dict[Any, Operation] = {operator.lshift: _shift, operator.rshift: _shift_back}
    return shifts.get(operation, growing) if whole else plain


@functools.cache
def guarded(operation: Operation, on_arrays: Operation) -> Operation:
    """Stands for an operator in compiled code."""

    def stand_in(left: Any, right: Any) -> Any:
        return on_arrays(left, right)

    def choose(*operands: Any) -> Operation:
        elements = [getattr(each, "dtype", each) for each in operands]
        for kind in elements:
            if isinstance(kind, types.Number) and types.unliteral(kind) not in USUAL_TYPES:
                raise Unfaithful(f"compiled arithmetic on {kind} is not NumPy's; use float or int")
        if all(each in USUAL_TYPES for each in operands):
            return _on_numbers(operation, *operands)
        if on_arrays is operator.ipow:
            raise Unfaithful("**= on an array is not compiled; write a = a ** b")
        return stand_in

    overload(stand_in, jit_options=INLINED, strict=False)(choose)
    return stand_in


def no_truth_value(operand: Any) -> None:
    """Python and NumPy negate truth values differently."""


@overload(no_truth_value, jit_options=INLINED, strict=False)
def _no_truth_value(operand: Any) -> Any:
    if operand == types.boolean:
        raise Unfaithful("Python and NumPy negate truth values differently; write `not` or int()")
    return no_truth_value


def summable(values: Any) -> None:
    """From version 3.12, Python's `sum` of its own floats corrects its rounding."""


@overload(summable, jit_options=INLINED, strict=False)
def _summable(values: Any) -> Any:
    if isinstance(getattr(values, "dtype", None), types.Float) and not hasattr(values, "ndim"):
        raise Unfaithful("sum() of a list of floats can differ when compiled; use a loop")
    return summable
