"""Marks that say how a function is compiled. It stays the plain Python that it was."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
# What compiled code calls in each function's place. None is nothing at all.
SUBSTITUTES: dict[Callable[..., Any], Callable[..., Any] | None] = {}
NOT_INLINED: set[Callable[..., Any]] = set()


class Checked:
    """A named tuple of this class has the indices checked in any function that takes it first."""

    __slots__ = ()


def compilable(function: Function) -> Function:
    """Let compiled code call `function`."""
    SUBSTITUTES.setdefault(function, function)
    return function


def seldom_called(function: Function) -> Function:
    """As `compilable`, but its code is not copied into each caller, whose loop it would clutter."""
    NOT_INLINED.add(function)
    return compilable(function)


def python_only(function: Function) -> Function:
    """In compiled code, a call to `function` does nothing and costs nothing."""
    SUBSTITUTES[function] = None
    return function


def compiled_as(substitute: Callable[..., Any]) -> Callable[[Function], Function]:
    """In compiled code, a call to the function goes to `substitute`, which does the same."""

    def mark(function: Function) -> Function:
        SUBSTITUTES[function] = substitute
        return function

    return mark


@compilable
def non_negative(index: int) -> int:
    """The same index. Knowing its sign, the compiler drops the code for counting from the end."""
    return index & 0xFFFFFFFF


@compiled_as(lambda table, index: table[index])
def row_of(table: Any, index: int) -> Any:
    """To be read only. Python works faster on its own numbers than on NumPy's."""
    return table[index].tolist()


def call_python(function: Callable[[], Any]) -> None:
    """Compiled code can call any function that was packed, and passes on what it raises."""
    function()
