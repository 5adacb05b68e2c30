"""Telling spaces that are a map's floor from spaces that only set its cells apart."""

import re
from collections.abc import Iterable

SPACES_HINT = "where a space stands for a free cell, write F or . instead"
# A map with a mark for its floor, or with anything else between its cells, has no need of spaces.
OTHERWISE_MARKED = re.compile(r"""[Ff.,;'"]|\S *\t""")
FLOOR_MARK = re.compile(r"[Ff]|\.(?![0-9])")  # a point before a digit may be a number's
QUOTED_LINE = re.compile(r"""\s*(['"])([^'"]*)\1[\s,;]*""")
SET_APART = re.compile(r"\S( \S)*")


def spaces_may_be_floor(text: str) -> bool:
    return bool(re.search(r"[ \N{NO-BREAK SPACE}]", text)) and not FLOOR_MARK.search(text)


def fill_floor(lines: list[str]) -> list[str]:
    """The lines with a dot for each space that is a cell. Most maps come back as they are."""
    quoted = any(map(QUOTED_LINE.fullmatch, lines))  # then blank lines are no rows
    drawn = [_bare(line) if line.strip() or not quoted else "" for line in lines]
    if any(OTHERWISE_MARKED.search(line) for line in drawn):
        return lines
    rows = [line.strip() for line in drawn if line.strip()]
    if not rows or not (_has_inner_floor(rows) or _has_floor_at_its_edges(drawn)):
        return lines

    if _same(map(len, rows)) and all(row[0] == row[-1] == "#" for row in rows):
        drawn = [line.strip() for line in drawn]
    else:
        drawn = _rectangle(drawn)
    full = [row for row in drawn if len(row) >= 5 and SET_APART.fullmatch(row)]
    if full and not any(row[1::2].strip() for row in drawn):
        raise ValueError(
            f"map has spaces both between its cells and in place of some: {SPACES_HINT}"
        )
    return [row.replace(" ", ".") for row in drawn]


def _bare(line: str) -> str:
    line = line.replace("\ufeff", "").replace("\N{NO-BREAK SPACE}", " ")
    quoted = QUOTED_LINE.fullmatch(line)
    if quoted:
        return quoted[2]
    return line.rstrip(",;\t") if line.strip() else line


def _same(values: Iterable[object]) -> bool:
    return len(set(values)) == 1


def _has_inner_floor(rows: list[str]) -> bool:
    """Even gaps only set cells apart, unless each row has just one, and that is wide."""
    cells = [row.split() for row in rows]
    gaps = {gap for row in rows for gap in re.findall(" +", row)}
    singly = all(len(word) == 1 for row in cells for word in row) and _same(map(len, cells))
    set_apart = singly and len(gaps) == 1 and (gaps == {" "} or len(cells[0]) > 2)
    return bool(gaps) and not set_apart


def _has_floor_at_its_edges(lines: list[str]) -> bool:
    """Stray indentation would not leave every line the same length."""
    lines = [line for line in lines if line]
    margins = [(len(line.lstrip()), len(line.rstrip())) for line in lines]
    return _same(map(len, lines)) and not _same(margins) and "\t" not in "".join(lines)


def _rectangle(lines: list[str]) -> list[str]:
    """Without their indentation, and all of one width. Blank lines around the map become empty."""
    marked = [index for index, line in enumerate(lines) if line.strip()]
    margin = min(len(lines[index]) - len(lines[index].lstrip()) for index in marked)
    if margin > 1 or lines[marked[0]].startswith("\t"):  # one space is a column of floor
        lines = [line[margin:] for line in lines]
    exact = _same(len(lines[index]) for index in marked)
    width = len(lines[marked[0]]) if exact else max(len(line.rstrip()) for line in lines)

    rows = []
    for index, line in enumerate(lines):
        inside = marked[0] <= index <= marked[-1]
        if inside and len(line) < width:
            raise ValueError(
                f"map row {index + 1} has {len(line)} cells, counting its spaces, but the widest "
                f"has {width}: {SPACES_HINT}"
            )
        rows.append(line[:width] if inside or len(line) == width else "")
    return rows
