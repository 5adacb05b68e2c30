"""Where the presets and lessons are, and what they are called. It needs none of the engine."""

import re
import tomllib
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from tdlab.asset_files import ASSETS

FOLDERS = [ASSETS / "presets", ASSETS / "lessons"]


def _natural_order(path: Path) -> tuple[list[Any], str]:
    """Numbers count by their value, so that 2 comes before 10."""
    pieces = re.split(r"(\d+)", path.stem.casefold())
    return [int(each) if index % 2 else each for index, each in enumerate(pieces)], path.name


def paths(suffix: str) -> list[Path]:
    inside = (path for folder in FOLDERS for path in sorted(folder.iterdir(), key=_natural_order))
    return [path for path in inside if path.suffix.lower() == suffix and path.name[0] != "."]


def name_of(path: Path) -> str:
    """A number before the name only sets the order."""
    return re.sub(r"^\d+-", "", path.stem)


def unique(name: str, taken: Container[str]) -> str:
    return unique(f"{name} (2)", taken) if name in taken else name


def preset_titles() -> Iterator[tuple[str, str, bool]]:
    """Of our own: each one's name and title, and whether it is a study."""
    for path in paths(".toml"):
        table = tomllib.loads(path.read_text(encoding="utf-8"))
        yield name_of(path).lower(), table["title"], "study" in table
