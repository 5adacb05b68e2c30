"""Printing to a console or a pipe that has no Greek."""

import codecs
import io
import sys
import unicodedata

SPELLINGS = {"−": "-", "–": "-", "—": "-", "±": "+/-", "×": "x", "·": "*", "∞": "inf", "′": "'"}
SPELLINGS |= {"→": "->", "←": "<-", "≤": "<=", "≥": ">=", "≈": "~", "λ": "lambda", "’": "'"}


def _spelling(character: str) -> str:
    if character in SPELLINGS:
        return SPELLINGS[character]
    match unicodedata.name(character, "").split():
        case ["GREEK", "SMALL", "LETTER", name]:
            return name.lower()
        case ["GREEK", "CAPITAL", "LETTER", name]:
            return name.title()
    plain = unicodedata.normalize("NFKD", character).encode("ascii", "ignore")
    return (plain or character.encode("ascii", "backslashreplace")).decode()


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(map(_spelling, error.object[error.start : error.end])), error.end


codecs.register_error("tdlab-spell", _spell_out)


def spell_what_cannot_be_printed() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="tdlab-spell")


def as_printed(text: str) -> str:
    """For a table, whose columns must be measured after any spelling out."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "tdlab-spell").decode(encoding)
