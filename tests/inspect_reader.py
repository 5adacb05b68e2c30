"""Reads the inspector's HTML back, as a student with a calculator would."""

import html
import re
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"


class Section(NamedTuple):
    heading: str
    terms: list[str]
    lines: list[str]


class Account(NamedTuple):
    words: str
    sections: list[Section]
    rows: list[dict[str, str]]


def plain(text):
    text = html.unescape(re.sub(r"<[^>]+>", "", text)).replace("−", "-")
    return re.sub(r"(?<=\d),(?=\d{3})", "", text)


def from_tex(line):
    text = " ".join(re.findall(r"\\\(\{\}(.*?)\\\)", line)).replace("{,}", "")
    text = re.sub(r"·10\^\{(.*?)\}", r"e\1", text)
    for tex, symbol in {r"\leftarrow ": "←", r"\approx ": "≈", r"\to ": "→"}.items():
        text = text.replace(tex, symbol)
    return plain(re.sub(r"[{}\\]", "", text.replace(r"\times ", "×")))


def read(page):
    opening, *parts = page.split("<h4>")
    sections, rows = [], []
    for part in parts:
        heading, body = part.split("</h4>")
        if "<table>" in body:
            common = dict(re.findall(rf"with (α) = ({NUMBER})", plain(heading)))
            heads = re.findall(r"<th>(.*?)</th>", body)
            for row in body.split("<tr>")[2:]:
                cells = zip(heads, re.findall(r"<td>(.*?)</td>", row), strict=True)
                rows.append(common | {head: plain(cell) for head, cell in cells if cell})
        else:
            terms = [plain(each) for each in re.findall(r"<li>(.*?)</li>", body)]
            lines = re.findall(r"<div class='line'>(.*?)</div>", body.split("</ul>")[1])
            sections.append(Section(plain(heading), terms, list(map(from_tex, lines))))
    return Account(plain(opening.replace("</p><p>", " ")), sections, rows)


def rounds_to(value, printed, digits=1):
    """To the last printed digit, and to at least this many. A printed 0 is 0."""
    shown = Decimal(printed)
    place = min(shown.as_tuple().exponent, shown.adjusted() + 1 - digits)
    slack = Fraction(10) ** place / 2 if shown else 0
    return abs(Fraction(value) - Fraction(shown)) <= slack


def work_out(terms):
    """In exact fractions."""
    code = re.sub(NUMBER.removeprefix("-?"), lambda found: f"F('{found[0]}')", terms)
    code = code.translate(str.maketrans({"×": "*", "^": "**", "[": "(", "]": ")"}))
    return eval(code, {"F": Fraction})


def sides(line):
    """The name, the sum if there is one, and the result."""
    name, *terms, result = re.split(r" [=←≈] ", line)
    return name, "".join(terms), result.strip()


def operands(line):
    return re.findall(NUMBER, re.sub(r"\^\d+", "", sides(line)[1]))


def assert_true(terms, result, roughly=False):
    longest = max(len(Decimal(each).as_tuple().digits) for each in re.findall(NUMBER, terms))
    if roughly:  # which only the processor's own rounding excuses
        largest = max(abs(float(each)) for each in re.findall(NUMBER, terms))
        assert abs(float(result)) <= 1e-13 * largest, (terms, result)
    else:
        assert rounds_to(work_out(terms), result, 1 if longest > 4 else 3), (terms, result)


def assert_line_adds_up(line):
    if "→" not in line and (parts := sides(line))[1]:
        assert_true(*parts[1:], roughly="≈" in line)


def assert_row_adds_up(row):
    if target := row.get("G", row.get("ρG")):
        assert_true(f"{target} - ({row['old']})", row["δ"])
    if "δ" in row:
        weight = next((row[name] for name in "zρg" if name in row), 1)
        change = f"{row['α']} × ({weight}) × ({row['δ']})"
        assert_true(f"{row['old']} + {change} - {row['α']} × ({row.get('drift', 0)})", row["new"])
