"""Everything that knows about Numba. The rest of the engine is plain Python."""

import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba import types
from numba.experimental import structref
from numba.extending import intrinsic, overload

Function = TypeVar("Function", bound=Callable[..., Any])


OPTIONS = {"forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class Checked:
    """A named tuple of this class has the indices checked in any function that takes it first."""

    __slots__ = ()


def is_own(thing: Any) -> bool:
    """Whether a function or class is part of the engine."""
    return str(thing.__module__).startswith("tdcore.")


@functools.cache
def _register(function: Callable[..., Any]) -> None:
    def offer(checked: bool) -> None:
        def choose(*arguments: Any, **_keywords: Any) -> Any:
            first = getattr(arguments[0], "instance_class", tuple) if arguments else tuple
            return function if checked == (issubclass(first, Checked) or not own) else None

        overload(function, jit_options=OPTIONS | {"boundscheck": checked}, strict=False)(choose)

    own = is_own(function)
    offer(checked=False)
    offer(checked=True)


def compilable(function: Function) -> Function:
    """Let the run loop compile `function` into itself. It stays callable as ordinary Python."""
    _register(function)
    return function


def python_only(function: Function) -> Function:
    """In compiled code, a call to `function` does nothing and costs nothing."""
    overload(function, jit_options=OPTIONS)(lambda *arguments: lambda *arguments: None)
    return function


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
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def _compiled(function: Function, name: str, cache: bool) -> Function:
    # Numba's disk cache notices edits to the function's own file alone, and stale code gives wrong
    # numbers silently. It names its files after the function, so the name carries every source.
    function.__qualname__ = f"{function.__name__}_{name}_{_source_digest()}"
    return numba.njit(cache=cache, nogil=True, error_model="numpy", boundscheck=not cache)(function)


def compiled(function: Function) -> Function:
    """For a loop over plain arrays, outside the run loop."""
    return _compiled(function, "alone", cache=True)


@functools.cache
def _entry_points(advance: Callable[..., Any], name: str, cache: bool) -> tuple[Any, Any]:
    def pack(machine: Any) -> Any:
        return _Packed(machine)

    def enter(packed: Any, step_limit: int, episode_limit: int) -> Any:
        return advance(_borrowed(packed.contents), step_limit, episode_limit)

    return _compiled(pack, name, cache), _compiled(enter, name, cache)


def compile_loop(advance: Callable[..., Any], owner: type, machine: Any) -> Callable[..., Any]:
    """`advance`, compiled and bound to `machine`, which the caller must keep alive.

    Code from outside the engine is not covered by the digest, so it is compiled afresh in each
    process, and with its indices checked.
    """
    pack, enter = _entry_points(advance, owner.__name__, is_own(owner))
    packed = pack(machine)
    signature = (numba.typeof(packed), types.int64, types.int64)
    if signature not in enter.overloads:
        enter.compile(signature)
    # Calling one overload directly skips type dispatch, which is most of a single step's cost.
    return functools.partial(enter.get_overload(signature), packed)


def why_not_compiled(error: Exception, filename: str) -> str:
    """The gist of one of Numba's very long messages, and the line in this file that it blames."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    places = re.findall(rf"{re.escape(Path(filename).name)}(?:\", line | \()(\d+)", text)
    causes = re.findall(r"(?:Untyped|Unknown|Cannot|Use of|Unsupported|Invalid|Can't) [^\n]*", text)
    calls = re.findall(r">>> (\w+)\(", text)
    cause = causes[0] if causes else f"it cannot compile `{calls[-1]}`" if calls else text
    cause = cause.split(" of type ")[0].split("\n")[0][:120]
    return f"line {places[0]}: {cause}" if places else cause
