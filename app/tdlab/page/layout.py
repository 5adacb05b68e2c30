"""The boxes that assets/css/layout.css places."""

from typing import Any

import panel as pn

from tdlab import asset_files


def region(name: str, *children: Any) -> pn.Column:
    styles = [asset_files.text("layout.css")]
    return pn.Column(*children, css_classes=[name], stylesheets=styles, margin=0)
