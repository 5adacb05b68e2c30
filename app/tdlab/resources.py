"""The files in `tdlab.assets`."""

import functools
from typing import Any

import panel as pn

from tdlab.materials import ASSETS


@functools.cache
def text(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def region(name: str, *children: Any) -> pn.Column:
    """A box that assets/layout.css places."""
    return pn.Column(*children, css_classes=[name], stylesheets=[text("layout.css")], margin=0)
