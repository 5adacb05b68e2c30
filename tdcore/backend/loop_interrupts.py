"""Lets a user's compiled loop be interrupted, by calling into Python now and then.

It goes through Python's C interface, since Numba's object mode mishandles an interruption.
"""

import ctypes
from ctypes import c_int, c_ssize_t
from typing import Any

import numba

from tdcore.backend.stopping import Stopped
from tdcore.backend.watchdog import EndlessLoop, Relayed

LAPS_TO_A_CALL = 2**16


def _c_function(name: str, *types: Any) -> Any:
    return ctypes.CFUNCTYPE(*types)((name, ctypes.pythonapi))


def _nothing() -> None:
    """Entering any Python function lets Ctrl-C and the watchdog through."""


_take_lock = _c_function("PyGILState_Ensure", c_int)
_give_lock = _c_function("PyGILState_Release", None, c_int)
_call = _c_function("PyObject_CallNoArgs", c_ssize_t, c_ssize_t)
_let_go = _c_function("Py_DecRef", None, c_ssize_t)
_error_is = _c_function("PyErr_ExceptionMatches", c_int, c_ssize_t)
_clear_error = _c_function("PyErr_Clear", None)
NOTHING, STOPPED, ENDLESS = id(_nothing), id(Stopped), id(EndlessLoop)


@numba.njit
def _let_python_in() -> None:
    lock = _take_lock()
    result = _call(NOTHING)
    stopped, endless = _error_is(STOPPED), _error_is(ENDLESS)
    _let_go(result)
    _clear_error()
    _give_lock(lock)
    if stopped:
        raise Relayed("stopped")
    if endless:
        raise EndlessLoop
    if result == 0:
        raise Relayed("interrupted")


@numba.njit(forceinline=True)
def lap(laps: int) -> int:
    """Counts one turn of a loop."""
    if (laps + 1) % LAPS_TO_A_CALL == 0:
        _let_python_in()
    return laps + 1
