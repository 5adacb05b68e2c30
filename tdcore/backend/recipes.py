"""What is to be compiled, and the name that the result has in Numba's disk cache."""

import functools
import hashlib
import importlib.util
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tdcore.backend.packing import Layout

REFUSED = 3  # the exit status of a process that has printed why it could not compile
ENGINE = Path(__file__).parents[1]
# Numba's cache notices edits to one file alone, and stale code gives wrong numbers silently.
SOURCES = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(ENGINE.rglob("*.py"))))).hexdigest()


class Recipe(NamedTuple):
    """`make(*arguments)` gives a function of one packed value and two whole numbers."""

    make: Callable[..., Callable[..., Any]]
    arguments: tuple[Any, ...]
    digest: str  # of those two
    layout: Layout
    trusted: bool = True  # otherwise its indices are checked, and failing to compile is no fault
    portable: bool = True  # the digest means the same in any process
    calls_python: bool = False  # at every step, so that it had better keep the interpreter's lock

    @property
    def name(self) -> str:
        return _name(self.digest, self.layout)

    def seems_stored(self) -> bool:
        """A guess, as Numba is too slow to import to be asked."""
        usual = ENGINE / "backend" / "compiler" / "__pycache__"
        folder = Path(os.environ.get("NUMBA_CACHE_DIR") or usual)
        if folder == usual and not os.access(usual.parent, os.W_OK):
            return self.portable  # its cache is then somewhere else
        return any(folder.rglob(f"*{self.name}*.nbi"))


@functools.lru_cache(1024)
def _name(digest: str, layout: Layout) -> str:
    facts = repr((SOURCES, np.__version__, digest, _spelt_out(layout)))
    return f"entry_{hashlib.sha256(facts.encode()).hexdigest()[:24]}"


def _spelt_out(part: Any) -> Any:
    if isinstance(part, tuple):
        return tuple(map(_spelt_out, part))
    return (part.__name__, part._fields) if hasattr(part, "_fields") else part


@functools.cache
def why_no_compiler() -> str:
    if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("0", ""):
        return "NUMBA_DISABLE_JIT is set"
    return "" if importlib.util.find_spec("numba") else "Numba is not installed"
