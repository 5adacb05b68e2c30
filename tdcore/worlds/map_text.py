"""Reading a map as people type or paste it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tdcore.worlds.map_spaces import SPACES_HINT, fill_floor

LETTERS = "SGHF.#C"
LARGEST_SIDE = 1000
LONGEST_TEXT = 6 * LARGEST_SIDE**2
# A Python list may hold its rows on one line: as strings, or as lists of letters.
INNER_LIST = re.compile(r"\[([^\[\]]*)\]")
QUOTED = re.compile(r"""['"]([^'"]*)['"]""")
PADDING = re.compile(r"""[\s,;'"\ufeff]""")
NUMBER = re.compile(r"[+-]?[0-9]+(?:\.[0-9]+)?|[+-]\.[0-9]+")
BARE_FRACTION = re.compile(r"(?<![^\s,;])\.(?=[0-9]+(?![^\s,;]))")  # the point of a lone .5
NUMBERED = "\0"  # stands for a number while the rows are read, so that each cell is one character
LARGEST_REWARD = 1e9


class Drawing(NamedTuple):
    rows: list[str]  # in capitals and with F for every free cell
    exits: dict[tuple[int, int], float]  # what each numbered cell pays, by (x, y)


def _rows(text: str, marked: bool = True) -> list[str]:
    if text.count("[") > 1:
        return [QUOTED.sub(_marked, row) if marked else row for row in INNER_LIST.findall(text)]
    if "[" in text:
        return QUOTED.findall(text)
    return text.splitlines()


def _marked(quoted: re.Match[str]) -> str:
    """In a list of letters, a space can only be a cell."""
    return "'.'" if quoted[1] == " " else quoted[0]


def _empty_cells(typed: str) -> list[int]:
    cells = re.split(r"[,;\t]", typed.strip().rstrip(",;"))
    return [index for index, cell in enumerate(cells) if not PADDING.sub("", cell)]


def _take_numbers(lines: list[str]) -> tuple[list[str], list[float]]:
    """The lines with NUMBERED in place of each number, and the numbers in reading order."""
    lines = [line.replace("−", "-") for line in lines]
    lines = [BARE_FRACTION.sub("0.", line) if PADDING.search(line) else line for line in lines]
    numbers = [number for line in lines for number in NUMBER.findall(line)]
    lines = [NUMBER.sub(NUMBERED, line) for line in lines]
    has_floor = any(re.search("[Ff.]", line) for line in lines)
    for number in numbers:
        if not has_floor and number[0] not in "+-":  # as in a maze of 0s and 1s
            raise ValueError(
                f"map has the number {number[:12]} but no free cell: mark those F or ., and walls "
                "#. A number with a sign, such as +1, is an exit that pays it"
            )
        if not abs(float(number)) <= LARGEST_REWARD:
            raise ValueError("map has an exit whose reward is not from −1e9 to 1e9")
    return lines, [float(number) + 0.0 for number in numbers]


def _with_exits(rows: list[str], numbers: list[float]) -> Drawing:
    """An exit that pays is a goal, and one that costs a hole. 0 is a goal if nothing else is."""
    places = [(m.start(), y) for y, row in enumerate(rows) for m in re.finditer(NUMBERED, row)]
    has_goal = max(numbers, default=0) > 0 or any("G" in row for row in rows)
    for_zero = "X" if has_goal else "G"
    letters = ("G" if each > 0 else "H" if each < 0 else for_zero for each in numbers)
    rows = [re.sub(NUMBERED, lambda _: next(letters), row) for row in rows]
    return Drawing(rows, dict(zip(places, numbers, strict=True)))


def read_map(text: str, spaces_as_floor: bool = True) -> Drawing:
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"map is too large: at most {LARGEST_SIDE} × {LARGEST_SIDE} cells")
    lines, numbers = _take_numbers(_rows(text.replace(NUMBERED, "?"), marked=spaces_as_floor))
    lines = fill_floor(lines) if spaces_as_floor else lines
    rows: list[str] = []
    gaps = None  # a spreadsheet's empty column is harmless, but any other gap would shift cells
    for number, typed in enumerate(lines, start=1):
        row = PADDING.sub("", typed).upper()
        if not row:
            continue
        if unknown := re.search(f"[^{LETTERS}{NUMBERED}]", row):
            raise ValueError(
                f"map row {number}, cell {unknown.start() + 1}: {unknown[0]!r} is not a map "
                "letter. Use S start, G goal, H hole, F or . free, # wall, C cliff, or a number "
                "for an exit that pays it"
            )
        if gaps is None:
            gaps = _empty_cells(typed)
        if gaps != _empty_cells(typed):
            raise ValueError(
                f"map row {number} or an earlier one has an empty cell: mark it F or ."
            )
        if rows and len(row) != len(rows[0]):
            spaced = any(re.search(r"[\w#.] +[\w#.]", line) for line in lines)
            spaced |= len({len(line) - len(line.lstrip(" ")) for line in lines if line.strip()}) > 1
            raise ValueError(
                f"map row {number} has {len(row)} cells, but the first row has {len(rows[0])}"
                + (f". Spaces were not counted: {SPACES_HINT}" if spaced else "")
            )
        rows.append(row.replace(".", "F"))
    if not any("S" in row for row in rows):
        raise ValueError("map has no start: mark a cell with S")
    if max(len(rows), len(rows[0])) > LARGEST_SIDE:
        raise ValueError(f"map is too large: at most {LARGEST_SIDE} × {LARGEST_SIDE} cells")
    return _with_exits(rows, numbers)


def write_exit(reward: float) -> str:
    return np.format_float_positional(reward, sign=True, trim="-")


def write_map(cells: Sequence[Sequence[str]]) -> str:
    """From each cell's letter or number."""
    width = max(len(cell) for row in cells for cell in row)
    if width == 1:
        return "\n".join("".join(row) for row in cells)
    if not any("." in row for row in map(list, cells)):
        width = 1  # wider gaps could be taken for floor
    return "\n".join(" ".join(cell.rjust(width) for cell in row) for row in cells)


def read_cell_rewards(text: str, width: int, height: int) -> dict[tuple[int, int], float]:
    rewards = {}
    for number, line in enumerate(text.replace("−", "-").splitlines(), start=1):
        if not (words := re.findall(r"[^\s,;:=()\ufeff]+", line)):
            continue
        try:
            (x, y), (reward,) = map(int, words[:2]), map(float, words[2:])
        except ValueError:
            raise ValueError(
                f"cell_rewards line {number} must be x, y and a reward, as in: 3 0 -1.5"
            ) from None
        if not (0 <= x < width and 0 <= y < height):
            raise ValueError(f"cell_rewards line {number}: ({x}, {y}) is outside the map")
        if not abs(reward) <= LARGEST_REWARD:
            raise ValueError(f"cell_rewards line {number}: the reward must be from −1e9 to 1e9")
        rewards[x, y] = reward
    return rewards


def write_cell_rewards(rewards: dict[tuple[int, int], float]) -> str:
    return "\n".join(f"{x} {y} {float(reward)!r}" for (x, y), reward in rewards.items() if reward)
