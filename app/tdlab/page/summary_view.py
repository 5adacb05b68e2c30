"""The HoloViews pictures in the page: the summary dialog, and the policy maps that close a run."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from tdcore.naming import agent_names
from tdlab.page.widgets.plot_box import FittedPlots
from tdlab.playback.activities import Activity, Learning, Planning, Racing
from tdlab.playback.player import Player


def _render(activity: Activity, dark: bool, closing: bool) -> Any:
    """HoloViews is slow to load and to render, so both happen on the player's thread."""
    from tdlab import summary
    from tdlab.plots import rendering

    def build() -> list[Any]:
        if isinstance(activity, Planning):
            world, sweep = activity.world, activity.sweep
            views = list(summary.sweep_maps(world, sweep, activity.milestones, dark=dark))
        elif isinstance(activity, Racing):
            runs, names = activity.runs, agent_names(activity.experiment.agents)
            shared = activity.experiment.same_experience
            views = [] if closing else [summary.race_curves(runs, names, shared)]
            for run, name in zip(runs, names, strict=True):
                views.extend(summary.policy_maps(run, dark=dark, title=name))
        else:
            assert isinstance(activity, Learning)
            views = list(
                (summary.policy_maps if closing else summary.summarise)(activity.run, dark=dark)
            )
        return [view.opts(autohide_toolbar=True) for view in views]

    return rendering.render(build)


class SummaryView:
    def __init__(self, player: Player, soon: Callable[..., None], dark: Callable[[], bool]) -> None:
        self._player, self._soon, self._dark = player, soon, dark
        self._closing: object = None
        self._maps, self._summary = FittedPlots("maps"), FittedPlots("summary")
        self.maps, self._waiting = self._maps.panel, pn.pane.HTML("Drawing…", height=200)
        self.dialog = pmui.Dialog(
            self._waiting,
            self._summary.panel,
            title="The run so far",
            show_close_button=True,
            close_on_click=True,
            width_option="xl",
            sx={
                "& .MuiPaper-root": {
                    "backgroundImage": "none",
                    "margin": "8px",
                    "width": "min(96vw, 1800px)",
                    "maxWidth": "none",
                },
                "& .MuiDialogContent-root": {"paddingX": "min(2vw, 24px)"},
                "& button": {"color": "text.primary"},
            },
        )

    def _draw(self, reveal: Callable[[list[Any]], None], closing: bool) -> None:
        dark = self._dark()
        self._player.inspect(lambda activity: self._soon(reveal, _render(activity, dark, closing)))

    def close_with(self, closing: object) -> None:
        if closing != self._closing:
            self._closing = closing
            self.redraw_maps()

    def redraw_maps(self) -> None:
        def reveal(figures: list[Any]) -> None:
            if self._closing:
                self._maps.show(figures)

        if self._closing:
            self._draw(reveal, closing=True)
        else:
            self._maps.show([])

    def open_summary(self) -> None:
        def reveal(figures: list[Any]) -> None:
            self._waiting.visible = False
            self._summary.show(figures)

        self._summary.show([])
        self._waiting.visible = self.dialog.open = True
        self._draw(reveal, closing=False)
