"""Telling the engine's code from a user's."""

import sys
from typing import Any

LIBRARIES = frozenset({"numba", "numpy", "scipy", "tdcore", *sys.stdlib_module_names})


def is_built_in(thing: Any) -> bool:
    """Whether a function or class is part of the engine."""
    return str(thing.__module__).startswith("tdcore.")


def is_library(module_name: str | None) -> bool:
    return str(module_name).partition(".")[0] in LIBRARIES
