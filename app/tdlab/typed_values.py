"""Settings' values as people type them, at the command line or in the page."""

import contextlib
import re
import tomllib
from typing import Any


def one_value(text: str) -> Any:
    """As in TOML, or as Python writes a number or a truth value, or else a bare word."""
    text = text.strip()
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    with contextlib.suppress(ValueError):
        return float(text.replace("−", "-"))
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def many_values(text: str) -> list[Any]:
    with contextlib.suppress(tomllib.TOMLDecodeError):
        if isinstance(values := tomllib.loads(f"value = {text}")["value"], list):
            return values
    if re.search(r"\d,\d", text) and re.search(r"\S[\s;]+\S", text) and "." not in text:
        raise ValueError(f"{text!r} may have decimal commas: write 0.5 for a half")
    return [one_value(word) for word in re.findall(r"[^\s,;\[\]]+", text)]
