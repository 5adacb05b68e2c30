"""`cached_property` without Python 3.11's lock, which all instances share.

With that lock, one thread's slow answer would hold up every other's.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        def __init__(self, function: Callable[[Any], Any]) -> None:
            self._function, self.__doc__ = function, function.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            # Two threads may both work it out, but they get the same object.
            return vars(instance).setdefault(self._function.__name__, self._function(instance))
