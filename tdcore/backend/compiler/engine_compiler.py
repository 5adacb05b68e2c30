"""Turns a recipe into machine code, by way of Numba's disk cache."""

import contextlib
import re
import threading
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba import types
from numba.extending import overload

from tdcore.backend import marks
from tdcore.backend.authorship import is_built_in, is_library
from tdcore.backend.compiler import python_calls, user_compiler
from tdcore.backend.compiler.arithmetic_guards import INLINED, Unfaithful
from tdcore.backend.compiler.unpacking import unpacker
from tdcore.backend.recipes import Recipe

SIGNATURE = (types.int64,) * 3
_registered: set[Callable[..., Any]] = set()
_registering = threading.Lock()
overload(marks.call_python, jit_options=INLINED)(
    lambda function: lambda function: python_calls.call(function)
)


class Refused(Exception):
    """A user's code cannot be compiled. The message says why."""


def _offer(function: Callable[..., Any], substitute: Callable[..., Any], checked: bool) -> None:
    def choose(*arguments: Any, **_keywords: Any) -> Any:
        first = getattr(arguments[0], "instance_class", tuple) if arguments else tuple
        return substitute if checked == issubclass(first, marks.Checked) else None

    options = INLINED | {"boundscheck": checked, "forceinline": function not in marks.NOT_INLINED}
    overload(function, jit_options=options, strict=False)(choose)


def _nothing(*_arguments: Any) -> None:
    return None


def _register_marked() -> None:
    with _registering:
        for function in marks.SUBSTITUTES.copy().keys() - _registered:
            if is_built_in(function):
                for checked in (False, True):
                    _offer(function, marks.SUBSTITUTES[function] or _nothing, checked)
            else:
                user_compiler.register(function)
            _registered.add(function)


def _enter(address: int, first: int, second: int) -> Any:
    return work(unpack(address), first, second)  # type: ignore[name-defined]  # noqa: F821


def _dispatcher(recipe: Recipe, cache: bool) -> Any:
    """Numba tells stored functions apart by name and closure, so this has a name and no closure."""
    names = {"work": recipe.make(*recipe.arguments), "unpack": unpacker(recipe.layout)}
    entry = FunctionType(_enter.__code__, names | {"__name__": __name__})
    entry.__qualname__ = recipe.name
    _register_marked()
    return numba.njit(
        entry,
        cache=cache,
        nogil=not recipe.calls_python,
        error_model="numpy",
        boundscheck=not recipe.trusted,
    )


def cache_folder(recipe: Recipe) -> Path:
    """Raises RuntimeError if no folder can be written."""
    return Path(_dispatcher(recipe, cache=True).stats.cache_path)


def _compiled(dispatcher: Any) -> Any:
    dispatcher.compile(SIGNATURE)
    return dispatcher.get_overload(SIGNATURE)  # which skips dispatch, most of a short call's cost


def _by_way_of_cache(recipe: Recipe) -> Any:
    """A cache that is damaged or cannot be written only costs time."""
    try:
        dispatcher = _dispatcher(recipe, cache=recipe.portable)
    except RuntimeError:
        return _compiled(_dispatcher(recipe, cache=False))
    try:
        return _compiled(dispatcher)
    except Exception:
        if dispatcher.overloads:  # it compiled, but could not be stored
            return _compiled(dispatcher)
        if dispatcher.stats.cache_misses:  # the fault is not the cache's
            raise
    with contextlib.suppress(OSError):
        dispatcher.recompile()  # which empties this function's cache
        return _compiled(dispatcher)
    return _compiled(_dispatcher(recipe, cache=False))


def warm_up() -> None:
    """Numba puts off half of its start until it first compiles."""
    numba.njit(_nothing)()


def build(recipe: Recipe) -> Callable[[int, int, int], Any]:
    try:
        return _by_way_of_cache(recipe)
    except Exception as error:
        if recipe.trusted:
            raise
        raise Refused(_gist(error)) from None


def _gist(error: Exception) -> str:
    """Of one of Numba's very long messages, with the line of the user's code that it blames."""
    if isinstance(error, Unfaithful):
        return str(error)
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    causes = re.findall(r"(?:Untyped|Unknown|Cannot|Use of|Unsupported|Invalid|Can't) [^\n]*", text)
    calls = re.findall(r">>> (\w+)\(", text)
    cause = causes[0] if causes else f"it cannot compile `{calls[-1]}`" if calls else text
    cause = cause.split(" of type ")[0].split("\n")[0][:120]
    users = (each for each in _registered if not is_library(each.__module__))
    names = "|".join({re.escape(Path(each.__code__.co_filename).name) for each in users})
    places = re.findall(rf"(?:{names})(?:\", line | \()(\d+)", text)
    return f"line {places[0]}: {cause}" if names and places else cause
