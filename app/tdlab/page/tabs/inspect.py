"""The Inspect tab: the latest step explained, and buttons to take the next by hand."""

from functools import partial
from typing import Any

import panel as pn

from tdlab import asset_files
from tdlab.frames.frame import Frame
from tdlab.page.layout import region
from tdlab.page.tabs.base import Desk, Tab
from tdlab.page.widgets.controls import button, remark, row
from tdlab.page.widgets.form import Form
from tdlab.playback.work import INSPECT_TAB

HINT = "Drive with these, or the arrow keys:"
ARROW_KEYS = {f"arrow{name}": name for name in ("left", "down", "right", "up")}


class InspectTab(Tab):
    title = INSPECT_TAB
    shows_cell = inspects = True

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._actions: list[str] = []
        self._form = Form(desk.mailbox, "driving")
        self._text = pn.pane.HTML(
            disable_math=False,
            sizing_mode="stretch_width",
            margin=0,
            css_classes=["inspection"],
            stylesheets=[asset_files.text("inspection.css")],
        )
        self._panel = region("reading", self._form.panel, self._text)

    def panels(self) -> list[Any]:
        return [self._panel]

    def press(self, key: str) -> None:
        """An arrow key, or an action's place in the row from 1."""
        if ARROW_KEYS.get(key) in self._actions:
            self.session.act(self._actions.index(ARROW_KEYS[key]))
        elif key in list("123456789"):
            self.session.act(int(key) - 1)

    def show_frame(self, frame: Frame) -> None:
        if frame.inspection is not None:
            self._text.object = frame.inspection
        if frame.actions is not None and frame.actions != self._actions:
            self._actions = frame.actions
            numbered = enumerate(frame.actions)
            buttons = [button(name, partial(self.session.act, index)) for index, name in numbered]
            self._form.show([remark("hint", HINT), row("actions", *buttons)] if buttons else [])
