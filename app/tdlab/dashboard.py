"""One tab's page: it joins the controls to a player, and the player's frames to the views."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.document import Document
from panel.util import edit_readonly

from tdcore.planning import Planner
from tdlab import palette, resources
from tdlab.activities import Activity, Learning, Planning
from tdlab.curve_view import CurveView
from tdlab.grid_view import GridView
from tdlab.player import Player
from tdlab.presenter import Frame
from tdlab.sidebar import Sidebar
from tdlab.transport import KEYS_HELP, Transport

MOST_EPISODES = 10**7  # Extend stops here, where a run's history takes 400 MB
CLOSING_MAP = (280, 280)


def _theme(primary: str) -> dict[str, Any]:
    return {
        "palette": {"primary": {"main": primary}},
        "typography": {"fontSize": 12.5, "button": {"textTransform": "none"}},
        "components": {"MuiButtonBase": {"defaultProps": {"disableTouchRipple": True}}},
    }


class Dashboard:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._sidebar = Sidebar(
            on_experiment=lambda experiment: self._player.load(experiment),
            on_display=lambda display: self._player.set_display(display),
        )
        self._player = player = Player(
            self._sidebar.experiment,
            self._sidebar.display,
            publish=lambda frame: self._soon(self._show, frame),
        )
        self._transport = Transport(
            {
                "Play": player.play,
                "Pause": player.pause,
                "Step": player.step,
                "Next episode": player.next_episode,
                "Restart": player.restart,
                "Extend": self._extend,
                "Summary": self._open_summary,
            }
        )
        self._grid = GridView(list(self._transport.buttons.values()))
        self._curves = CurveView(player.clear_earlier)
        self._maps = resources.region("maps")
        self._closing: object = None
        self._world: Any = None
        self._formulas = pn.pane.HTML(
            disable_math=False,
            sizing_mode="stretch_width",
            margin=0,
            stylesheets=[resources.text("formulas.css")],
        )
        self._summary_body = pn.Column()
        self._summary = pmui.Dialog(
            self._summary_body,
            title="The run so far",
            show_close_button=True,
            close_on_click=True,
            width_option="lg",
        )
        self.page = pmui.Page(
            title="tdlab",
            site_url="",
            logo=resources.ASSETS / "logo.svg",
            favicon=resources.ASSETS / "logo.svg",
            theme_config={"light": _theme(palette.PRIMARY), "dark": _theme("#8fb0f0")},
            sx={"& .header": {"backgroundColor": palette.PRIMARY, "color": "white"}},
            busy_indicator=None,
            header=[pn.pane.HTML(KEYS_HELP, stylesheets=[resources.text("keys.css")])],
            sidebar=[self._sidebar.view],
            sidebar_width=280,
            main=[
                resources.region(
                    "workspace",
                    resources.region("stage", self._grid.panel, self._formulas, self._maps),
                    self._curves.panel,
                ),
                self._summary,
            ],
        )
        # Unlink the server-wide busy flag, or any tab's click would lay out every tab again.
        with edit_readonly(self.page):
            self.page.busy = False
        self._grid.set_dark(self.page.dark_theme)
        self._show_formulas(self._sidebar.experiment.world)
        self.page.param.watch(self._change_theme, "dark_theme")
        self._listen()
        # Frames are sent once the browser is connected; Panel drops changes made before that.
        pn.state.onload(player.thread.start)
        document.on_session_destroyed(lambda _: player.close())

    def _listen(self) -> None:
        keys = self._transport.keys | {" ": self._player.toggle}

        def relay(name: str, handler: Any) -> None:
            self._grid.channel.on_change(name, lambda attr, old, new: handler(new))

        relay("painted", self._player.acknowledge)
        relay("hovered", self._player.hover)
        relay("arrows_fit", self._player.set_arrows_fit)
        relay("key", lambda pressed: keys.get(pressed[-1:], lambda: None)())

    def _soon(self, callback: Any, *arguments: Any) -> None:
        """The one safe way from the player's thread to the page."""
        self._document.add_next_tick_callback(functools.partial(callback, *arguments))

    def _change_theme(self, event: Any) -> None:
        self._grid.set_dark(event.new)
        if self._closing:
            self._draw(self._show_maps, closing=True)

    def _show(self, frame: Frame) -> None:
        with pn.io.hold(self._document):
            self._grid.show(frame)
            if frame.world:
                self._show_formulas(frame.world)
            if frame.charts:
                self._curves.show(frame.charts)
        if frame.closing != self._closing:
            self._closing = frame.closing
            if frame.closing:
                self._draw(self._show_maps, closing=True)
            else:
                self._maps.objects = []

    def _show_formulas(self, world: Any) -> None:
        if world is not self._world:
            self._world = world
            self._formulas.object = "".join(f"<span>\\({tex}\\)</span>" for tex in world.formulas())

    def _extend(self) -> None:
        experiment = self._sidebar.experiment
        settings = experiment.settings
        episodes = min(2 * settings.episodes, MOST_EPISODES)
        if episodes > settings.episodes and not isinstance(experiment.agent, Planner):
            steps = settings.step_limit and 2 * settings.step_limit
            longer = settings.replace(episodes=episodes, step_limit=steps)
            self._sidebar.set_experiment(replace(experiment, settings=longer))

    def _draw(self, reveal: Callable[[Any], None], closing: bool) -> None:
        """HoloViews is slow to load and to render, so both happen on the player's thread."""
        dark, size = self.page.dark_theme, CLOSING_MAP if closing else None

        def draw(activity: Activity) -> None:
            import holoviews as hv

            from tdlab import summary

            if isinstance(activity, Planning):
                view = summary.sweep_map(activity.world, activity.sweep, dark, size)
            else:
                assert isinstance(activity, Learning)
                run = activity.run
                view = (
                    summary.policy_maps(run, dark=dark, size=size)
                    if closing
                    else summary.summarise(run, dark=dark)
                )
            self._soon(reveal, hv.render(view))

        self._player.inspect(draw)

    def _show_maps(self, figure: Any) -> None:
        if self._closing:
            self._maps.objects = [pn.pane.Bokeh(figure, margin=0)]

    def _open_summary(self) -> None:
        def reveal(figure: Any) -> None:
            self._summary_body.objects = [pn.pane.Bokeh(figure)]
            self._summary.open = True
            button.loading = False

        button = self._transport.buttons["Summary"]
        button.loading = True
        self._draw(reveal, closing=False)


def create_page() -> pmui.Page:
    pn.extension("mathjax")  # unlike KaTeX, it needs no fonts from another host
    document = pn.state.curdoc
    assert document is not None, "the page needs a Panel server"
    return Dashboard(document).page
