"""The page's frame and theme."""

from typing import Any

import panel_material_ui as pmui
from panel.util import edit_readonly

from tdlab import asset_files
from tdlab.plots import palette

SIDEBAR_WIDTH = 310


def _theme(primary: str) -> dict[str, Any]:
    return {
        "palette": {"primary": {"main": primary}},
        "typography": {"fontSize": 12.5, "button": {"textTransform": "none"}},
        "components": {"MuiButtonBase": {"defaultProps": {"disableTouchRipple": True}}},
    }


def build_page(header: Any, sidebar: Any, main: list[Any]) -> pmui.Page:
    page = pmui.Page(
        title="tdlab",
        site_url="",
        logo=asset_files.path("logo.svg"),
        favicon=asset_files.path("logo.svg"),
        theme_config={"light": _theme(palette.PRIMARY), "dark": _theme("#8fb0f0")},
        sx={"& .header": {"backgroundColor": palette.PRIMARY, "color": "white"}},
        busy_indicator=None,
        header=[header],
        sidebar=[sidebar],
        sidebar_width=SIDEBAR_WIDTH,
        main=main,
    )
    # Unlink the server-wide busy flag, or any tab's click would lay out every tab again.
    with edit_readonly(page):
        page.busy = False
    return page
