"""The Inspect tab: the latest step or sweep explained, and a way to take the next step by hand."""

from dataclasses import replace
from functools import partial
from typing import Any

import panel as pn

from tdlab import asset_files
from tdlab.frames.frame import Frame
from tdlab.page.layout import region
from tdlab.page.tabs.base import Desk, Tab
from tdlab.page.widgets.controls import Control, button, menu, remark, row
from tdlab.page.widgets.form import Form
from tdlab.playback.work import INSPECT_TAB

MOST_BUTTONS = 12
PROMPT = "Choose an action…"
ARROW_KEYS = {f"arrow{name}": name for name in ("left", "down", "right", "up")}


class InspectTab(Tab):
    title = INSPECT_TAB
    shows_cell = inspects = True

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._actions: list[tuple[int, str]] = []
        self._coming = ""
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
        for place, (action, name) in enumerate(self._actions, start=1):
            if key == str(place) or ARROW_KEYS.get(key) == name:
                self.session.act(action)

    def _controls(self) -> list[Control]:
        act, actions = self.session.act, self._actions
        if len(actions) > MOST_BUTTONS:
            options = {PROMPT: lambda: None} | {name: partial(act, a) for a, name in actions}
            return [menu("drive", "Drive", "", options, options[PROMPT], lambda take: take())]
        buttons = [replace(button(name, partial(act, a)), key=f"{a}") for a, name in actions]
        keys = "arrow" if any(name in ARROW_KEYS.values() for _, name in actions) else "number"
        hint = remark("hint", f"Drive with these, or the {keys} keys:")
        return [hint, row("actions", *buttons)] if buttons else []

    def show_frame(self, frame: Frame) -> None:
        if frame.inspection is not None:
            self._text.object = frame.inspection
        choice = frame.actions, frame.coming
        if frame.actions is not None and choice != (self._actions, self._coming):
            self._actions, self._coming = frame.actions, frame.coming
            where = [remark("coming", f"The next step begins in {self._coming}.")]
            self._form.show(self._controls() + (where if self._coming else []))
