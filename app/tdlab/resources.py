"""The files in `tdlab.assets`."""

import functools
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import panel as pn

from tdcore.experiment import Experiment

ASSETS = Path(str(files("tdlab.assets")))


@functools.cache
def text(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def region(name: str, *children: Any) -> pn.Column:
    """A box that assets/layout.css places."""
    return pn.Column(*children, css_classes=[name], stylesheets=[text("layout.css")], margin=0)


class Preset(NamedTuple):
    experiment: Experiment
    display: dict[str, Any]  # the display settings that it needs
    about: str  # what to look for


@functools.cache
def presets() -> dict[str, Preset]:
    """By title, in menu order. The page opens with the first."""
    paths = sorted((ASSETS / "presets").glob("*.toml"))
    contents = (tomllib.loads(path.read_text(encoding="utf-8")) for path in paths)
    return {
        file["title"]: Preset(
            Experiment.from_dict(file), file.get("display", {}), file.get("about", "")
        )
        for file in contents
    }


def first_experiment() -> Experiment:
    return next(iter(presets().values())).experiment


def title_of(experiment: Experiment) -> str | None:
    return next((title for title, each in presets().items() if each.experiment == experiment), None)
