"""Numbers as people and spreadsheets write them."""

import math
import re
import reprlib
import unicodedata
from collections.abc import Iterable

SIGNS = str.maketrans({"−": "-", "–": "-", "⁄": "/", "$": "", "€": "", "£": ""})
# What a spreadsheet makes of 1/3: 3-Jan, Jan-03, 01. Mrz, 1/3/2025 or 2025-01-03.
DATE = re.compile(
    r"\d{1,2}[-./ ]+[^\W\d]{3,9}\.?([-./ ]+\d+)?|[^\W\d]{3,9}[-./ ]+\d{1,4}"
    r"|\d{1,4}([-./])\d{1,2}\2\d{1,4}([ T].*)?"
)
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,. '’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
DECIMAL = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def decimal_mark(cells: Iterable[str], semicolons: bool) -> str:
    """What a table's numbers put before their decimals, or "" if it may as well be either."""
    text = " ".join(cells)
    for mark in ",.":
        if re.search(rf"\d[{mark}](\d{{1,2}}|\d{{4,}})\b|\b0[{mark}]\d", text):
            return mark
    return "" if semicolons or re.search(r"\d\s?€(?!\d)", text) else "."


def _decimal(text: str, decimal: str) -> float:
    if grouped := GROUPED.fullmatch(text):
        mark = grouped[1]
        alone = len(re.findall(r"[.,]", text)) == 1 and mark in ".,"
        if alone and mark != decimal:
            whole, part = text.replace(mark, ""), text.replace(",", ".")
            part = f"{float(part):g}" if part.endswith("0") else part + "0"
            raise ValueError(f"could be {whole} or {part}: write one of those")
        text = text if alone else text.replace(mark, "")
    if not DECIMAL.fullmatch(text):
        raise ValueError("is not a number")
    return float(text.replace(",", "."))


def read_number(typed: str, noun: str, decimal: str = ".") -> float:
    """Such as 0.25, 0,25, 1/4, ¼, 25% or an accountant's (3).

    `decimal` is its neighbours' `decimal_mark`, which tells what 1,250 means.
    """
    # The sign has 1½ refused, which would otherwise become 11/2.
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞²³¹])", "+", typed))
    text = text.translate(SIGNS).strip().lstrip("'=").strip()
    if text == "-" and re.search("[$€£]", typed):  # an accountant's 0
        return 0.0
    if text[:1] + text[-1:] == "()":
        text = f"-{text[1:-1].strip()}"
    try:
        if not text:
            raise ValueError("is missing")
        if DATE.fullmatch(text) and not GROUPED.fullmatch(text):
            raise ValueError(
                "looks like a date, which is what a spreadsheet makes of a fraction. "
                "Type it there as =1/3, or format the column as text"
            )
        above, slash, below = text.removesuffix("%").partition("/")
        value = _decimal(above.strip(), decimal)
        divisor = _decimal(below.strip(), decimal) if slash else 1
        if not divisor or not math.isfinite(value / divisor):
            raise ValueError("is not a finite number")
    except ValueError as error:
        shown = f" {reprlib.repr(typed)}" if typed.strip() else ""
        raise ValueError(f"the {noun}{shown} {error}") from None
    return value / divisor / (100 if text.endswith("%") else 1)
