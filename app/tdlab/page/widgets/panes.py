"""Panel's own pieces, as the page uses them."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from tdlab import asset_files


def remark(text: str = "", margin: Any = (0, 10)) -> pn.pane.HTML:
    styles = [asset_files.text("remark.css")]
    return pn.pane.HTML(text, stylesheets=styles, sizing_mode="stretch_width", margin=margin)


def column(*views: Any) -> pn.Column:
    return pn.Column(*views, sizing_mode="stretch_width", margin=0)


def button(label: str, act: Callable[[], None], **look: Any) -> pmui.Button:
    type_size = {"fontSize": "calc(12px * var(--emphasis, 1))"}
    usual = {"variant": "outlined", "size": "small", "margin": 4, "sx": type_size}
    return pmui.Button(label=label, on_click=lambda _: act(), **usual | look)
