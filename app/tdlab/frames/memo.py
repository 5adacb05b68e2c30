"""Tells when a part of a frame has to be made again."""

from typing import Any


def _same(one: Any, other: Any) -> bool:
    return one is other or (isinstance(one, int | str) and one == other)


class Memo:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[Any, ...]] = {}

    def changed(self, part: str, *inputs: Any) -> bool:
        """Whether any input is another object, or another number, than when last asked."""
        old, self._seen[part] = self._seen.get(part), inputs
        return old is None or not all(map(_same, old, inputs))
