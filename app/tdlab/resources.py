"""The files in `tdlab.assets`."""

import functools
import tomllib
from importlib.resources import files
from pathlib import Path

from tdcore.experiment import Experiment

ASSETS = Path(str(files("tdlab.assets")))


@functools.cache
def text(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


@functools.cache
def presets() -> dict[str, Experiment]:
    """The experiments by title, in menu order. The page opens with the first."""
    paths = sorted((ASSETS / "presets").glob("*.toml"))
    contents = (tomllib.loads(path.read_text(encoding="utf-8")) for path in paths)
    return {file["title"]: Experiment.from_dict(file) for file in contents}
