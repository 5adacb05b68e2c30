"""A long text as edits of an earlier one, so that painting a cell does not save a whole map."""

import os
from typing import Any

from tdcore.settings import Settings, Text

LONG_TEXT = 1000  # characters; a shorter text is written whole
Edit = tuple[int, int, str]  # the characters from, and up to, that this text replaces


def _edit(at: int, old: str, new: str) -> Edit:
    head = len(os.path.commonprefix([old, new]))  # noqa: RUF071
    tail = len(os.path.commonprefix([old[head:][::-1], new[head:][::-1]]))  # noqa: RUF071
    return at + head, at + len(old) - tail, new[head : len(new) - tail]


def edits_between(old: str, new: str) -> list[Edit]:
    if old == new:
        return []
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    if len(old_lines) != len(new_lines):
        return [_edit(0, old, new)]
    edits, at = [], 0
    for before, after in zip(old_lines, new_lines, strict=True):
        if before != after:
            edits.append(_edit(at, before, after))
        at += len(before)
    return edits


def texts_of(world: Settings) -> dict[str, str]:
    names = (name for name, each in world.declared().items() if isinstance(each, Text))
    return {name: getattr(world, name) for name in names}


def new_characters(before: Settings, after: Settings) -> int:
    earlier = texts_of(before)
    return sum(len(text) for name, text in texts_of(after).items() if text != earlier.get(name))


def long_texts_as_edits(before: Settings, after: Settings) -> dict[str, Any]:
    edits, earlier = {}, texts_of(before)
    for name, text in texts_of(after).items():
        old = earlier.get(name, "")
        # Reading TOML changes line ends, and with them the places that edits count.
        if min(len(old), len(text)) > LONG_TEXT and "\r" not in old and "\r" not in text:
            edits[name] = {"edits": edits_between(old, text)}
    return edits


def edited(old: str, edits: Any) -> str:
    """`edits` come from a file, so they are checked."""
    pieces, done = [], 0
    for edit in edits if isinstance(edits, list) else [None]:
        match edit:
            case [int(start), int(end), str(text)] if done <= start <= end <= len(old):
                pieces += [old[done:start], text]
                done = end
            case _:
                raise ValueError(
                    "edits must be [from, to, text], in order and within the earlier text"
                )
    return "".join([*pieces, old[done:]]) if pieces else old
