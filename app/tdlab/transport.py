"""The buttons above the grid, and their keys."""

from collections.abc import Callable
from typing import NamedTuple

import panel as pn
import panel_material_ui as pmui


class Action(NamedTuple):
    icon: str
    key: str = ""


ACTIONS = {
    "Play": Action("play_arrow"),
    "Pause": Action("pause"),
    "Step": Action("redo", "s"),
    "Next episode": Action("skip_next", "n"),
    "Restart": Action("replay", "r"),
    "Extend": Action("more_time", "e"),
    "Summary": Action("insights"),
}
KEYS_HELP = " · ".join(
    ["Space: play or pause"]
    + [f"{action.key.upper()}: {name.lower()}" for name, action in ACTIONS.items() if action.key]
)
LIT = {"Playing": "Play", "Paused": "Pause", "Finished": "Extend", "Stopped": "Restart"}
NEED_STEPS_LEFT = ("Play", "Step", "Next episode")


class Transport:
    def __init__(self, handlers: dict[str, Callable[[], None]]) -> None:
        self._state = ""
        self._buttons = {name: self._button(name, handlers[name]) for name in ACTIONS}
        self.keys = {action.key: handlers[name] for name, action in ACTIONS.items() if action.key}
        self.view = pn.Row(
            *self._buttons.values(),
            sizing_mode="stretch_width",
            margin=0,
            styles={"flex-wrap": "wrap", "gap": "6px"},
        )

    @staticmethod
    def _button(name: str, handler: Callable[[], None]) -> pmui.Button:
        return pmui.Button(
            label=name,
            icon=ACTIONS[name].icon,
            icon_size="1.3em",
            on_click=lambda _: handler(),
            variant="outlined",
            size="small",
            disable_elevation=True,
            margin=0,
        )

    def show(self, state: str) -> None:
        if state == self._state:
            return
        self._state = state
        for name, button in self._buttons.items():
            button.param.update(
                variant="contained" if name == LIT[state] else "outlined",
                disabled=name in NEED_STEPS_LEFT and state in ("Finished", "Stopped"),
            )
