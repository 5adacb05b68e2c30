"""The buttons above the grid, and their keys."""

from collections.abc import Callable
from typing import NamedTuple

import panel_material_ui as pmui


class Action(NamedTuple):
    icon: str
    key: str = ""


ACTIONS = {
    "Play": Action("play_arrow"),
    "Pause": Action("pause"),
    "Back": Action("undo", "b"),
    "Step": Action("redo", "s"),
    "Next episode": Action("skip_next", "n"),
    "Restart": Action("replay", "r"),
    "Extend": Action("more_time", "e"),
    "Summary": Action("insights"),
}


class Transport:
    """The buttons never change, since each change has Panel lay out every plot again.

    assets/css/grid.css lights, dims and sizes them through CSS variables instead.
    """

    def __init__(self, handlers: dict[str, Callable[[], None]]) -> None:
        self.keys = {action.key: handlers[name] for name, action in ACTIONS.items() if action.key}
        self.buttons = {name: self._button(name, handlers[name]) for name in ACTIONS}

    @staticmethod
    def _button(name: str, handler: Callable[[], None]) -> pmui.Button:
        word = name.split()[0].lower()
        return pmui.Button(
            label=name,
            icon=ACTIONS[name].icon,
            icon_size="1.3em",
            on_click=lambda _: handler(),
            variant="outlined",
            size="small",
            css_classes=[word],
            sx={
                "backgroundColor": f"var(--{word}-lit)",
                "opacity": f"var(--{word}-dim)",
                "fontSize": "var(--button-type)",
                "minWidth": 0,
                "paddingInline": "var(--button-padding)",
                "& .MuiButton-startIcon": {"display": "var(--button-icon)"},
            },
            margin=0,
        )
