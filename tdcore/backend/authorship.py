"""Telling the engine's code from a user's."""

from typing import Any


def is_built_in(thing: Any) -> bool:
    """Whether a function or class is part of the engine."""
    return str(thing.__module__).startswith("tdcore.")
