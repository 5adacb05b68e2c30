"""Reading a map as people type or paste it."""

import re

from tdcore.worlds.map_spaces import SPACES_HINT, fill_floor

LETTERS = "SGHF.#C"
LARGEST_SIDE = 1000
LONGEST_TEXT = 6 * LARGEST_SIDE**2
# A Python list may hold its rows on one line: as strings, or as lists of letters.
INNER_LIST = re.compile(r"\[([^\[\]]*)\]")
QUOTED = re.compile(r"""['"]([^'"]*)['"]""")
PADDING = re.compile(r"""[\s,;'"\ufeff]""")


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


def read_map(text: str, spaces_as_floor: bool = True) -> list[str]:
    """The rows, in capitals and with F for every free cell."""
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"map is too large: at most {LARGEST_SIDE} × {LARGEST_SIDE} cells")
    lines = fill_floor(_rows(text)) if spaces_as_floor else _rows(text, marked=False)
    rows: list[str] = []
    gaps = None  # a spreadsheet's empty column is harmless, but any other gap would shift cells
    for number, typed in enumerate(lines, start=1):
        row = PADDING.sub("", typed).upper()
        if not row:
            continue
        if unknown := re.search(f"[^{LETTERS}]", row):
            raise ValueError(
                f"map row {number}, cell {unknown.start() + 1}: {unknown[0]!r} is not a map "
                "letter. Use S start, G goal, H hole, F or . free, # wall, C cliff"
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
    return rows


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
        if not abs(reward) <= 1e9:
            raise ValueError(f"cell_rewards line {number}: the reward must be from −1e9 to 1e9")
        rewards[x, y] = reward
    return rewards


def write_cell_rewards(rewards: dict[tuple[int, int], float]) -> str:
    return "\n".join(f"{x} {y} {float(reward)!r}" for (x, y), reward in rewards.items() if reward)
