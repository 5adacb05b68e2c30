"""A run's arrays as users get them: live, and telling the run before they are written to."""

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.learner import Learner, V

WRITING_FUNCTIONS = (np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask)


class LiveArray(np.ndarray):
    """To NumPy it is read-only, so a way of writing that is not handled here fails aloud."""

    _before_write: Callable[[], None] | None = None

    def __array_finalize__(self, source: Any) -> None:
        if self.base is not None and not self.flags.writeable:
            self._before_write = getattr(source, "_before_write", None)

    def __setitem__(self, index: Any, value: Any) -> None:
        _opened(self)[index] = value

    def fill(self, value: Any) -> None:
        _opened(self).fill(value)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        first = _opened(inputs[0]) if method == "at" else _plain(inputs[0])
        given = options.get("out", ())
        options = {name: _plain(value) for name, value in options.items()}
        if given:
            options["out"] = tuple(map(_opened, given))
        result = getattr(ufunc, method)(first, *map(_plain, inputs[1:]), **options)
        return given[0] if len(given) == 1 else result

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function in WRITING_FUNCTIONS and arguments:
            arguments = _opened(arguments[0]), *arguments[1:]
        return super().__array_function__(function, types, arguments, options)

    def copy(self, order: Any = "C") -> Any:
        return _plain(self).copy(order)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.copy().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(_plain(self))


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, LiveArray) else value


def _opened(value: Any) -> Any:
    plain = _plain(value)
    if isinstance(value, LiveArray) and value._before_write:
        value._before_write()
        plain.flags.writeable = True
    return plain


def _live(array: NDArray[Any], before_write: Callable[[], None]) -> NDArray[Any]:
    view = array.view(LiveArray)
    view.flags.writeable, view._before_write = False, before_write
    return view


def live_arrays(learner: Learner, expect_write: Callable[[str], None]) -> dict[str, NDArray[Any]]:
    """`q`, `visits` and any `v`. The method `expect_write` hears which array is to be written."""
    listener = weakref.WeakMethod(expect_write)  # an array that is kept must not keep the run

    def before_write(array: str) -> None:
        if tell := listener():
            tell(array)

    parts = {"q": (learner.q, "tables"), "visits": (learner.visits, "visits")}
    if learner.learns_v:
        parts["v"] = learner.tables[V, :, 0], "tables"
    return {name: _live(part, partial(before_write, of)) for name, (part, of) in parts.items()}
