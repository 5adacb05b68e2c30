"""Settings' values as people type them, at the command line or in the page."""

import contextlib
import json
import re
import tomllib
from collections.abc import Sequence
from typing import Any

ITEM = r"""\{[^{}]*\}|"[^"]*"|[^\s,;\[\]]+"""  # a schedule, quoted text or a word


def one_value(text: str) -> Any:
    """As in TOML, or as Python writes a number or a truth value, or else a bare word."""
    text = text.strip()
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    with contextlib.suppress(ValueError):
        return float(text.replace("−", "-"))
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def one_number(text: str, whole: bool) -> Any:
    """With a decimal point or comma, or with its thousands set apart. Other text stays text."""
    text = "".join(text.split())
    if re.fullmatch(r"[-−+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text):
        if not whole and re.fullmatch(r"[^,.]+,\d+", text):
            raise ValueError(f"{text} can be read two ways: write it without the comma")
        text = text.replace(",", "")
    return one_value(text.replace(",", ".")) if text else text


def many_values(text: str) -> list[Any]:
    with contextlib.suppress(tomllib.TOMLDecodeError):
        if isinstance(values := tomllib.loads(f"value = {text}")["value"], list):
            return values
    if re.search(r"\d,\d", text) and re.search(r"\S[\s;]+\S", text) and "." not in text:
        raise ValueError(f"{text!r} may have decimal commas: write 0.5 for a half")
    # Only the setting can say whether "none" means off, so here it stays a word.
    return ["none" if (v := one_value(item)) is None else v for item in re.findall(ITEM, text)]


def typed(values: Sequence[Any]) -> str:
    """What `many_values` reads as these plain values: bare words if they will do, or else TOML."""
    words = ", ".join(str(each).lower() for each in values)
    with contextlib.suppress(ValueError):
        if many_values(words) == list(values):
            return words
    return json.dumps(values, separators=(", ", " = "), ensure_ascii=False)
