"""The page's frame and theme. assets/js/shell.js shares out the window between its parts."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import panel_material_ui as pmui
from bokeh.core import properties
from bokeh.model import DataModel
from panel.custom import Child, JSComponent
from panel.util import edit_readonly

from tdlab import asset_files
from tdlab.page.layout import Needs
from tdlab.page.mailbox import Mailbox
from tdlab.plots import palette

# The shell has a bar and a sidebar of its own, as the page's cannot follow the window's size.
BARE_PAGE = {
    "& .header, & .MuiToolbar-root": {"display": "none"},
    "& .main-scroll": {"overflow": "hidden"},
    "&.mui-dark": {"colorScheme": "dark"},
    "--bar": palette.PRIMARY,
}


def _theme(primary: str) -> dict[str, Any]:
    return {
        "palette": {"primary": {"main": primary}},
        "typography": {"fontSize": 12.5, "button": {"textTransform": "none"}},
        "components": {"MuiButtonBase": {"defaultProps": {"disableTouchRipple": True}}},
    }


class Cues(DataModel):
    """It bypasses Panel's parameters, each change of which lays out every plot again."""

    needs = properties.String("{}")
    escaped = properties.Int(0)  # how often Esc was pressed to stop presenting


class ShellView(JSComponent):
    """Its one tag is a `Cues`."""

    header = Child()
    sidebar = Child()
    stage = Child()
    extras = Child()
    side = Child()
    whole_page = Child()

    _esm, _importmap = asset_files.module("shell.js")
    _stylesheets = [asset_files.text("shell.css")]  # noqa: RUF012


class Shell:
    """Whether the sidebar is open, the browser alone knows."""

    def __init__(
        self, mailbox: Mailbox, on_escape: Callable[[], None], dialog: Any, **parts: Any
    ) -> None:
        self._mailbox, self._cues = mailbox, Cues()
        self._cues.on_change("escaped", lambda attr, old, new: on_escape())
        view = ShellView(tags=[self._cues], sizing_mode="stretch_width", margin=0, **parts)
        self.page = pmui.Page(
            title="tdlab",
            favicon=asset_files.path("logo.svg"),
            theme_config={"light": _theme(palette.PRIMARY), "dark": _theme("#8fb0f0")},
            theme_toggle=False,
            sx=BARE_PAGE,
            busy_indicator=None,
            main=[view, dialog],
        )
        # Unlink the server-wide busy flag, or any tab's click would lay out every tab again.
        with edit_readonly(self.page):
            self.page.busy = False

    def show(self, needs: Needs) -> None:
        self._mailbox.post(lambda: self._cues.update(needs=json.dumps(asdict(needs))))

    def toggle_theme(self) -> None:
        self.page.dark_theme = not self.page.dark_theme
