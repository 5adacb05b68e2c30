"""The files in `tdlab.assets`."""

import functools
from importlib.resources import files
from pathlib import Path

ASSETS = Path(str(files("tdlab.assets")))
FOLDER_OF = {".js": "js", ".css": "css", ".html": "templates"}


def path(name: str) -> Path:
    return ASSETS / FOLDER_OF.get(Path(name).suffix, "") / name


@functools.cache
def text(name: str) -> str:
    return path(name).read_text(encoding="utf-8")
