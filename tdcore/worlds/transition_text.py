"""A table of transitions as text, whether typed, pasted or saved by a spreadsheet."""

import csv
import io
import itertools
import re
import reprlib
import shlex
import unicodedata
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from tdcore.backend.stopping import stop_point
from tdcore.worlds.assembly import ONLY_ACTION
from tdcore.worlds.transitions import Row
from tdcore.worlds.typed_numbers import decimal_mark, read_number

SEPARATORS = "\t;,|"  # spaces are tried only if none of these makes a table
SAMPLE = 60  # the rows that show which separator is meant, and in which a header may stand
LONGEST_NAME = 100
COMMENT = re.compile(r"\s*#(?!\d)")  # but #1 is a name
FLOATED = re.compile(r"(-?\d+)[.,]0")
HEADINGS = {
    "state": "state s st from fromstate currentstate current source origin startstate",
    "action": "action a at act decision choice move",
    "next state": "nextstate next s' st+1 s2 sprime snext nexts state' to tostate newstate "
    "successor destination target endstate",
    "probability": "probability prob p pr chance transitionprobability",
    "reward": "reward r rt+1 rewards payoff expectedreward immediatereward",
    "cost": "cost",
    "ends": "ends done terminal terminated isdone isterminal isterminated isend",
}
COLUMN_OF = {word: column for column, words in HEADINGS.items() for word in words.split()}
USUAL_ORDER = ("state", "action", "next state", "probability", "reward")
YES, NO = ("true", "yes", "y", "x", "1"), ("false", "no", "n", "", "0")
FORM = "state, action, next state, probability, reward"


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [each for each in self.cells if each]

    def error(self, problem: object) -> ValueError:
        return ValueError(f"line {self.number}: {problem}")


class Reading(NamedTuple):
    rows: list[Row]
    notes: list[str]  # on whatever was left out


def read_rows(text: str) -> Reading:
    text = io.StringIO(text.removeprefix("\ufeff"), newline=None).read()
    separator = _separator(text)
    columns, body, notes = _layout(list(_lines(text, separator)))
    numbers = [
        place for name, place in columns.items() if name in ("probability", "reward", "cost")
    ]
    decimal = decimal_mark((cell for x in body for cell in _at(x, numbers)), separator == ";")

    rows: list[Row] = []
    listed_alone, above = [], ("", "")
    for line in body:
        stop_point()
        cells = dict(zip(columns, _at(line, columns.values()), strict=True))
        if line.filled == [cells["state"]]:
            listed_alone.append(line)
            above = cells["state"], ""
        elif _header(line) != columns:  # as between two tables that were pasted together
            try:
                rows.append(_row(cells, above, decimal))
            except ValueError as error:
                raise line.error(error) from None
            above = rows[-1][:2]
    states = {name for row in rows for name in (row.state, row.next_state)}
    for line in listed_alone:
        if line.filled[0] not in states:
            raise line.error(
                f"{reprlib.repr(line.filled[0])} is not a row of {', '.join(columns)}. "
                "Begin a comment with #"
            )
    if len(unnamed := [row for row in rows if not row.action]) == len(rows):
        rows = [row._replace(action=ONLY_ACTION) for row in rows]
    elif unnamed:
        raise ValueError(f"state {unnamed[0].state!r} has a row with no action")
    return Reading(_spelt_alike(rows, states), notes)


def _spelt_alike(rows: list[Row], states: set[str]) -> list[Row]:
    """pandas writes 1.0 for 1 in a column that it holds as floats."""
    whole = {name: found[1] for name in states if (found := FLOATED.fullmatch(name))}
    if states.isdisjoint(whole.values()):
        return rows
    return [
        row._replace(
            state=whole.get(row.state, row.state),
            next_state=whole.get(row.next_state, row.next_state),
        )
        for row in rows
    ]


# Lines and cells


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Comments are blanked first, as a quote in one would swallow the lines below."""
    lines = ["\n" if COMMENT.match(each) else each for each in io.StringIO(text)]
    if separator == " ":
        for number, line in enumerate(lines, 1):
            words = shlex.shlex(line, posix=True)
            words.whitespace_split, words.quotes, words.commenters, words.escape = True, '"', "", ""
            yield number, list(words) if line.count('"') % 2 == 0 else line.split()
        return
    reader, number = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {number}: {error}") from None


def tidied(name: str) -> str:
    """So that names which look alike are alike."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _lines(text: str, separator: str) -> Iterator[Line]:
    """Without those that are empty, comments or rules."""
    for number, cells in _split(text, separator):
        line = Line(number, list(map(tidied, cells)))
        if "".join(line.cells).strip("-:=+`") and not line.filled[0].startswith("# "):
            yield line


def _is_numeric(cell: str) -> bool:
    return bool(re.match(r"[-+−(=$€£.]*[\d¼-¾⅐-⅞]", cell))


def _looks_like_a_row(line: Line) -> bool:
    return len(line.filled) >= 3 and any(map(_is_numeric, line.filled[-2:]))


def _separator(text: str) -> str:
    def evidence(separator: str) -> tuple[bool, int]:
        try:
            sample = list(itertools.islice(_lines(text, separator), SAMPLE))
        except ValueError:
            return False, 0
        rows = [line for line in sample if len(line.filled) >= 4 and _looks_like_a_row(line)]
        return any(map(_header, sample)), len(rows)

    best = max(SEPARATORS, key=evidence)
    return best if any(evidence(best)) or not any(evidence(" ")) else " "


def _at(line: Line, places: Iterable[int]) -> list[str]:
    return [line.cells[place] if place < len(line.cells) else "" for place in places]


# Which column is which


def _column(heading: str) -> str | None:
    """ "Next state (s′)" and "p(s'|s,a)" count by what stands before the bracket."""
    word = re.sub("[′’]", "'", re.split(r"[(\[]", heading)[0].lower())
    return COLUMN_OF.get(re.sub(r"[^\w'+]|_", "", word))


def _header(line: Line) -> dict[str, int]:
    """Each column's place, if the line is a header."""
    if any(map(_is_numeric, line.cells)):
        return {}
    columns = {name: place for place, x in enumerate(line.cells) if (name := _column(x))}
    return columns if len(columns) >= 3 else {}


def _layout(lines: list[Line]) -> tuple[dict[str, int], list[Line], list[str]]:
    """Each column's place, the lines below any title and header, and notes."""
    top = next((at for at, line in enumerate(lines[:SAMPLE]) if _header(line)), None)
    if top is not None:
        above, body = lines[:top], lines[top + 1 :]
        columns, notes = _named_columns(lines[top], body)
    else:
        above = list(itertools.takewhile(lambda line: not _looks_like_a_row(line), lines))
        body = lines[len(above) :]
        columns, notes = _usual_columns(body), []
    wide = (line.number for line in above if len(line.filled) >= 4)
    return columns, body, notes + [f"Line {n} was taken for a heading, and left out." for n in wide]


def _named_columns(header: Line, body: list[Line]) -> tuple[dict[str, int], list[str]]:
    columns = _header(header)
    meanings = ["reward" if each == "cost" else each for each in map(_column, header.filled)]
    for name in HEADINGS:
        if meanings.count(name) > 1:
            raise header.error(f"two columns give the {name}")
    for name in ("state", "next state", "reward"):
        if name not in meanings:
            raise header.error(f"no column is called {name!r}. The columns are: {FORM}")
    for line in body:
        if any(line.cells[len(header.cells) :]):
            raise line.error(
                f"it has {len(line.filled)} cells, but the header has {len(header.filled)}. "
                "Put quotes round a cell that holds the separator"
            )
    unknown = (reprlib.repr(each) for each in header.filled if not _column(each))
    return columns, [f"The column {each} was left out." for each in unknown]


def _usual_columns(body: list[Line]) -> dict[str, int]:
    if not body:
        raise ValueError(f"there are no transitions. Give a line for each: {FORM}")
    places = [place for place, cell in enumerate(body[0].cells) if cell]
    if len(places) not in (4, 5):
        raise body[0].error(f"it has {len(places)} cells, but with no header it must be: {FORM}")
    for line in body:
        if len(line.filled) > len([each for each in _at(line, places) if each]):
            raise line.error(
                f"it has {len(line.filled)} cells, but line {body[0].number} has {len(places)}"
            )
    names = [each for each in USUAL_ORDER if len(places) == 5 or each != "action"]
    if len(places) == 4 and not _is_numeric(body[0].cells[places[2]]):
        raise body[0].error(
            f"with no header, four cells are {', '.join(names)}. With an action, give all of {FORM}"
        )
    return dict(zip(names, places, strict=True))


def _row(cells: dict[str, str], above: tuple[str, str], decimal: str) -> Row:
    """An empty state or action repeats the one above, as merged cells are saved so."""
    state, action = cells["state"], cells.get("action", "")
    if not state:
        state, action = above[0], action or above[1]
    for noun, name in (("state", state), ("next state", cells["next state"])):
        if not name:
            raise ValueError(f"the {noun} is missing")
    if max(map(len, (state, action, cells["next state"]))) > LONGEST_NAME:
        raise ValueError(f"a name has over {LONGEST_NAME} characters. Is a quote left open?")

    probability = read_number(cells.get("probability", "1"), "probability", decimal)
    if not 0 <= probability <= 1:
        advice = f". For a percentage, write {probability:g}%" if 1 < probability <= 100 else ""
        raise ValueError(f"the probability must be from 0 to 1, not {probability:.10g}{advice}")
    paid = "reward" if "reward" in cells else "cost"
    amount = read_number(cells[paid], paid, decimal)
    if (ends := cells.get("ends", "").lower()) not in YES + NO:
        raise ValueError(f"whether the episode ends must be yes or no, not {reprlib.repr(ends)}")
    reward = amount if paid == "reward" else 0 - amount
    return Row(state, action, cells["next state"], probability, reward, ends in YES)


# Writing


def write_number(value: float) -> str:
    """Short where that changes no more than rounding did."""
    short, fraction = f"{value:.12g}", Fraction(value).limit_denominator(1000)
    if len(short) > 8 and abs(fraction - Fraction(value)) <= 1e-15 * abs(value):
        return str(fraction)
    return short if abs(float(short) - value) <= 1e-15 * abs(value) else repr(value)


def write_rows(rows: Iterable[Row]) -> str:
    def quoted(name: str) -> str:
        plain = not re.search(f'[{SEPARATORS}"#]', name)
        return name if plain else '"' + name.replace('"', '""') + '"'

    lines = (", ".join([*map(quoted, row[:3]), *map(write_number, row[3:5])]) for row in rows)
    return "\n".join([FORM, *lines])
