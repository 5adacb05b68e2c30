"""Compiled arithmetic that gives Python's result, or else raises `Unfaithful`."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import overload

INLINED = {"forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}
LARGEST_WHOLE = 2.0**62
USUAL_TYPES = (types.float64, types.int64, types.int32, types.boolean)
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


def _power(base: Any, exponent: Any) -> float:
    result = (1.0 * base) ** (1.0 * exponent)  # Numba's own would round as repeated products do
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
        return _whole_power if whole else _power
    shifts: dict[Any, Operation] = {operator.lshift: _shift, operator.rshift: _shift_back}
    return shifts.get(operation, growing) if whole else plain


@functools.cache
def guarded(operation: Operation, in_place: Operation | None = None) -> Operation:
    """Stands for an operator in compiled code. `in_place` is its form for arrays, as in +=."""
    native = in_place or operation

    def stand_in(left: Any, right: Any) -> Any:
        return native(left, right)

    def choose(*operands: Any) -> Operation:
        elements = [getattr(each, "dtype", each) for each in operands]
        for kind in elements:
            if isinstance(kind, types.Number) and types.unliteral(kind) not in USUAL_TYPES:
                raise Unfaithful(f"compiled arithmetic on {kind} is not NumPy's; use float or int")
        if all(each in USUAL_TYPES for each in operands):
            return _on_numbers(operation, *operands)
        if operation is operator.pow and types.float64 not in elements:
            raise Unfaithful("powers of whole-number arrays differ when compiled; use floats")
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
