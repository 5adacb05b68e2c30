"""The Inspect tab: the latest step explained, and buttons to take the next by hand."""

from collections.abc import Callable
from functools import partial

import panel as pn

from tdlab import asset_files
from tdlab.frames.presenter import Frame
from tdlab.page.layout import region
from tdlab.page.widgets.fields import button, remark

HINT = "Drive with these, or the arrow keys:"
ARROW_KEYS = {f"arrow{name}": name for name in ("left", "down", "right", "up")}


class InspectView:
    def __init__(self, act: Callable[[int], None]) -> None:
        self._act = act
        self._actions: list[str] = []
        self._buttons = pn.FlexBox(gap="4px", align_items="center", margin=(0, 0, 4, 0))
        self._text = pn.pane.HTML(
            disable_math=False,
            sizing_mode="stretch_width",
            margin=0,
            css_classes=["inspection"],
            stylesheets=[asset_files.text("inspection.css")],
        )
        self._hint = remark(margin=0)
        self.panel = region("reading", self._hint, self._buttons, self._text)

    def press(self, key: str) -> None:
        """An arrow key, or an action's place in the row from 1."""
        if ARROW_KEYS.get(key) in self._actions:
            self._act(self._actions.index(ARROW_KEYS[key]))
        elif key in list("123456789"):
            self._act(int(key) - 1)

    def show(self, frame: Frame) -> None:
        if frame.inspection is not None:
            self._text.object = frame.inspection
        if frame.actions is not None and frame.actions != self._actions:
            self._actions = frame.actions
            numbered = enumerate(frame.actions)
            buttons = [
                button(name, partial(self._act, index), margin=0, sx={"minWidth": 52})
                for index, name in numbered
            ]
            self._hint.object, self._buttons.objects = HINT * bool(buttons), buttons
