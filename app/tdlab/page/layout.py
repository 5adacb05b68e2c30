"""The boxes that assets/css/layout.css styles, and what the shell must know to place them."""

from dataclasses import dataclass
from typing import Any

import panel as pn

from tdlab import asset_files


@dataclass(frozen=True)
class Needs:
    """None of it changes as a run plays, so the page keeps still."""

    columns: int  # and `rows`: of one grid
    rows: int
    grids: int
    tab: str
    fills_page: bool
    wordy: bool  # the tab has more than plots
    with_maps: bool  # they will want height once the run has finished
    presenting: bool


def region(name: str, *children: Any) -> pn.Column:
    styles = [asset_files.text("layout.css")]
    return pn.Column(*children, css_classes=[name], stylesheets=styles, margin=0)
