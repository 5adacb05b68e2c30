"""How the engine is compiled. Beyond this and the guards for users' code, it is plain Python."""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.experimental import structref
from numba.extending import intrinsic, overload

from tdcore.backend import user_compiler
from tdcore.backend.arithmetic_guards import INLINED, Unfaithful
from tdcore.backend.authorship import is_built_in

Function = TypeVar("Function", bound=Callable[..., Any])


class Checked:
    """A named tuple of this class has the indices checked in any function that takes it first."""

    __slots__ = ()


@functools.cache
def _register(function: Callable[..., Any]) -> None:
    def offer(checked: bool) -> None:
        def choose(*arguments: Any, **_keywords: Any) -> Any:
            first = getattr(arguments[0], "instance_class", tuple) if arguments else tuple
            return function if checked == issubclass(first, Checked) else None

        overload(function, jit_options=INLINED | {"boundscheck": checked}, strict=False)(choose)

    offer(checked=False)
    offer(checked=True)


def compilable(function: Function) -> Function:
    """Let the run loop compile `function` into itself. It stays callable as ordinary Python."""
    (_register if is_built_in(function) else user_compiler.register)(function)
    return function


def python_only(function: Function) -> Function:
    """In compiled code, a call to `function` does nothing and costs nothing."""
    overload(function, jit_options=INLINED)(lambda *arguments: lambda *arguments: None)
    return function


def compiled_as(substitute: Callable[..., Any]) -> Callable[[Function], Function]:
    """In compiled code, a call to the function goes to `substitute`, which is compilable."""

    def register(function: Function) -> Function:
        overload(function, jit_options=INLINED)(lambda *given: lambda *given: substitute(*given))
        return function

    return register


@compilable
def non_negative(index: int) -> int:
    """The same index. Knowing its sign, the compiler drops the code for counting from the end."""
    return index & 0xFFFFFFFF


@structref.register
class _PackedType(types.StructRef):
    pass


class _Packed(structref.StructRefProxy):
    """Many arrays behind one handle, since Numba inspects every argument on every call."""


structref.define_proxy(_Packed, _PackedType, ["contents"])


@intrinsic
def _borrowed(_typing_context: Any, value_type: Any) -> Any:
    """The same nested tuple, with arrays that do not own their memory.

    Otherwise a slice or a branch in an update rule can leave atomic reference counting in the
    loop, which silently costs up to 5×. The packed handle keeps the memory alive meanwhile.
    """

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def disown(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                for index, member in enumerate(kind):
                    part = disown(member, builder.extract_value(value, index))
                    value = builder.insert_value(value, part, index)
            elif isinstance(kind, types.Array | types.NumPyRandomGeneratorType):
                owner = context.data_model_manager[kind].get_field_position("meminfo")
                null = builder.extract_value(value, owner).type(None)
                value = builder.insert_value(value, null, owner)
            return value

        return disown(value_type, arguments[0])

    return value_type(value_type), generate


@functools.cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


class _Compiled:
    """A compiled function. A disk cache that is damaged or cannot be written only costs time."""

    def __init__(self, function: Callable[..., Any], name: str, trusted: bool) -> None:
        # Numba's disk cache notices edits to the function's own file alone, and stale code gives
        # wrong numbers silently. It names its files after the function, so the name carries every
        # source.
        function.__qualname__ = f"{function.__name__}_{name}_{_source_digest()}"
        self._jit = functools.partial(
            numba.njit, function, nogil=True, error_model="numpy", boundscheck=not trusted
        )
        try:
            self._dispatcher, self._cached = self._jit(cache=trusted), trusted
        except RuntimeError:  # no folder can be written
            self._dispatcher, self._cached = self._jit(), False

    def __call__(self, *arguments: Any) -> Any:
        known = len(self._dispatcher.overloads)
        try:
            return self._dispatcher(*arguments)
        except Exception:
            signature = tuple(map(numba.typeof, arguments))
            if signature in self._dispatcher.signatures[:known]:
                raise
        return self.for_signature(signature)(*arguments)

    def for_signature(self, signature: tuple[Any, ...]) -> Any:
        if self._cached and signature not in self._dispatcher.overloads:
            try:
                self._dispatcher.compile(signature)
            except Exception:
                with contextlib.suppress(Exception):
                    self._jit(cache=True).recompile()  # which empties this function's cache
                    self._dispatcher.compile(signature)
            if signature not in self._dispatcher.overloads:
                self._dispatcher, self._cached = self._jit(), False
        if signature not in self._dispatcher.overloads:
            self._dispatcher.compile(signature)
        return self._dispatcher.get_overload(signature)


def compiled(function: Function) -> Function:
    """For a loop over plain arrays, outside the run loop."""
    return cast(Function, _Compiled(function, "alone", trusted=True))


@functools.cache
def _entry_points(advance: Callable[..., Any], name: str, trusted: bool) -> tuple[Any, Any]:
    def pack(machine: Any) -> Any:
        return _Packed(machine)

    def enter(packed: Any, step_limit: int, episode_limit: int) -> Any:
        return advance(_borrowed(packed.contents), step_limit, episode_limit)

    return _Compiled(pack, name, trusted), _Compiled(enter, name, trusted)


def compile_loop(advance: Callable[..., Any], owner: type, machine: Any) -> Callable[..., Any]:
    """`advance`, compiled and bound to `machine`, which the caller must keep alive.

    Code from outside the engine is not covered by the digest, so it is compiled afresh in each
    process, and with its indices checked.
    """
    pack, enter = _entry_points(advance, owner.__name__, is_built_in(owner))
    packed = pack(machine)
    # Calling one overload directly skips type dispatch, which is most of a single step's cost.
    entry = enter.for_signature((numba.typeof(packed), types.int64, types.int64))
    return functools.partial(entry, packed)


def why_not_compiled(error: Exception, filename: str) -> str:
    """The gist of one of Numba's very long messages, and the line in this file that it blames."""
    if isinstance(error, Unfaithful):
        return str(error)
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    places = re.findall(rf"{re.escape(Path(filename).name)}(?:\", line | \()(\d+)", text)
    causes = re.findall(r"(?:Untyped|Unknown|Cannot|Use of|Unsupported|Invalid|Can't) [^\n]*", text)
    calls = re.findall(r">>> (\w+)\(", text)
    cause = causes[0] if causes else f"it cannot compile `{calls[-1]}`" if calls else text
    cause = cause.split(" of type ")[0].split("\n")[0][:120]
    return f"line {places[0]}: {cause}" if places else cause
