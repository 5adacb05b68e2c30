"""The HoloViews pictures in the page: the summary dialog, and the policy maps that close a run."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from tdlab.page.layout import region
from tdlab.playback.activities import Activity, Episodes, Planning
from tdlab.playback.player import Player

CLOSING_MAP = (280, 280)


def _render(activity: Activity, dark: bool, closing: bool) -> Any:
    """HoloViews is slow to load and to render, so both happen on the player's thread."""
    from tdlab import summary
    from tdlab.plots import rendering

    def build() -> list[Any]:
        size = CLOSING_MAP if closing else None
        if isinstance(activity, Planning):
            return [summary.sweep_map(activity.world, activity.sweep, dark, size)]
        assert isinstance(activity, Episodes)
        if closing:
            return [summary.policy_maps(activity.runs[0], dark=dark, size=size)]
        views = (view for run in activity.runs for view in summary.summarise(run, dark=dark))
        return [view.opts(autohide_toolbar=True) for view in views]

    return rendering.render(build)


class Portraits:
    def __init__(self, player: Player, soon: Callable[..., None], dark: Callable[[], bool]) -> None:
        self._player, self._soon, self._dark = player, soon, dark
        self._closing: object = None
        self.maps, self._body = region("maps"), region("gallery")
        self.dialog = pmui.Dialog(
            self._body,
            title="The run so far",
            show_close_button=True,
            close_on_click=True,
            width_option="lg",
            sx={
                "& .MuiPaper-root": {"backgroundImage": "none"},
                "& button": {"color": "text.primary"},
            },
        )

    def _draw(self, reveal: Callable[[list[Any]], None], closing: bool) -> None:
        dark = self._dark()

        def show(figures: list[Any]) -> None:
            reveal([pn.pane.Bokeh(figure, margin=0) for figure in figures])

        self._player.inspect(lambda activity: self._soon(show, _render(activity, dark, closing)))

    def close_with(self, closing: object) -> None:
        if closing != self._closing:
            self._closing = closing
            self.redraw_maps()

    def redraw_maps(self) -> None:
        def reveal(panes: list[Any]) -> None:
            if self._closing:
                self.maps.objects = panes

        if self._closing:
            self._draw(reveal, closing=True)
        elif len(self.maps):
            self.maps.objects = []

    def open_summary(self) -> None:
        def reveal(panes: list[Any]) -> None:
            self._body.objects = panes

        self._body.objects = [pn.pane.HTML("Drawing…", width=400, height=200)]
        self.dialog.open = True
        self._draw(reveal, closing=False)
