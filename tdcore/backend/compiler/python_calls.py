"""Calls from compiled code into Python, which pass on whatever is raised there.

They go through Python's C interface, since Numba's object mode mishandles an interruption.
"""

from typing import Any

import numba
from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tdcore.backend.compiler.unpacking import FUNCTION

LAPS_TO_A_CALL = 2**16


def address_named(builder: Any, symbol: str) -> Any:
    """Stored code can hold no address, but it can hold a name that each process defines."""
    known = builder.module.globals.get(symbol)
    return known or cgutils.add_global_variable(builder.module, cgutils.int8_t, symbol)


@intrinsic
def call(_context: Any, _function: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        result = python.call_function_objargs(arguments[0], [])
        python.decref(result)
        python.gil_release(lock)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
            context.call_conv.return_exc(builder)
        return context.get_dummy_value()

    return types.none(FUNCTION), generate


def _nothing() -> None:
    """Entering any Python function lets Ctrl-C and the watchdog through."""


binding.add_symbol("tdcore_nothing", id(_nothing))


@intrinsic
def _harmless_function(_context: Any) -> Any:
    return FUNCTION(), lambda _, builder, *__: address_named(builder, "tdcore_nothing")


@numba.njit
def _let_python_in() -> None:
    call(_harmless_function())


@numba.njit(forceinline=True)
def lap(laps: int) -> int:
    """Counts one turn of a user's loop, which can be interrupted now and then."""
    if (laps + 1) % LAPS_TO_A_CALL == 0:
        _let_python_in()
    return laps + 1
