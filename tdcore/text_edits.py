"""A long text as edits of an earlier one, so that painting a cell does not save a whole map."""

import os
from typing import Any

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
