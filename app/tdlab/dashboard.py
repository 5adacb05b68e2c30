"""One tab's page: it joins the controls to a player, and the player's frames to the views."""

import functools
import json
from dataclasses import replace
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.document import Document
from panel.util import edit_readonly

from tdcore import Experiment
from tdcore.own_agents import AgentFileError
from tdcore.planning import Planner
from tdlab import limits, palette, resources
from tdlab.curve_view import CellView, CurveView
from tdlab.editor import Editor
from tdlab.grid_view import GridView
from tdlab.inspect_view import InspectView
from tdlab.player import Player
from tdlab.portraits import Portraits
from tdlab.presenter import Frame
from tdlab.sidebar import Sidebar
from tdlab.transport import KEYS_HELP, Transport

TABS = ("Curves", "Inspect", "Edit")
NAVIGATION = {
    "& .MuiTab-root, & .MuiTab-root.Mui-selected": {"color": "white", "minWidth": 70},
    "& .MuiTabs-indicator": {"backgroundColor": "white"},
}


def _theme(primary: str) -> dict[str, Any]:
    return {
        "palette": {"primary": {"main": primary}},
        "typography": {"fontSize": 12.5, "button": {"textTransform": "none"}},
        "components": {"MuiButtonBase": {"defaultProps": {"disableTouchRipple": True}}},
    }


class Dashboard:
    """Whatever the first screen does not show is built when it is first needed."""

    def __init__(self, document: Document) -> None:
        self._document, self._loads = document, 0
        self._sidebar = Sidebar(self._play, lambda display: self._player.set_display(display))
        self._player = player = Player(self._sidebar.display, lambda f: self._soon(self._show, f))
        self._portraits = Portraits(player, self._soon, lambda: self.page.dark_theme)
        self._transport = Transport(
            {
                "Play": player.play,
                "Pause": player.pause,
                "Back": player.step_back,
                "Step": player.step,
                "Next episode": player.next_episode,
                "Restart": self._restart,
                "Extend": self._extend,
                "Summary": self._portraits.open_summary,
            }
        )
        self._grid = GridView(list(self._transport.buttons.values()))
        self._curves = CurveView(player.clear_earlier, player.seek_episode)
        self._formulas = pn.pane.HTML(
            disable_math=False,
            sizing_mode="stretch_width",
            margin=0,
            stylesheets=[resources.text("formulas.css")],
        )
        self._world: Any = None
        self._tab, self._cell_shown = TABS[0], False
        self._editor: Editor | None = None
        self._side = resources.region("side", self._curves.panel)
        self.page = self._build_page()
        self._grid.set_dark(self.page.dark_theme)
        self._listen()
        self._play(self._sidebar.experiment, fresh=True)
        # Frames are sent once the browser is connected; Panel drops changes made before that.
        pn.state.onload(player.thread.start)
        document.on_session_destroyed(lambda _: player.close())

    def _build_page(self) -> pmui.Page:
        stage = resources.region("stage", self._grid.panel, self._formulas, self._portraits.maps)
        self._tabs = pmui.TabMenu(items=list(TABS), active=0, sx=NAVIGATION, margin=(0, 16))
        page = pmui.Page(
            title="tdlab",
            site_url="",
            logo=resources.ASSETS / "logo.svg",
            favicon=resources.ASSETS / "logo.svg",
            theme_config={"light": _theme(palette.PRIMARY), "dark": _theme("#8fb0f0")},
            sx={"& .header": {"backgroundColor": palette.PRIMARY, "color": "white"}},
            busy_indicator=None,
            header=[self._tabs, pn.pane.HTML(KEYS_HELP, stylesheets=[resources.text("keys.css")])],
            sidebar=[self._sidebar.view],
            sidebar_width=280,
            main=[resources.region("workspace", stage, self._side), self._portraits.dialog],
        )
        # Unlink the server-wide busy flag, or any tab's click would lay out every tab again.
        with edit_readonly(page):
            page.busy = False
        return page

    @functools.cached_property
    def _inspector(self) -> InspectView:
        return InspectView(self._player.act)

    @functools.cached_property
    def _cell(self) -> CellView:
        return CellView(self._player.seek)

    def _listen(self) -> None:
        player = self._player

        def relay(name: str, handler: Any) -> None:
            self._grid.channel.on_change(name, lambda attr, old, new: handler(new))

        relay("painted", player.acknowledge)
        for name in ("hovered", "selected", "arrows_fit"):
            relay(name, lambda value, name=name: player.look(**{name: value}))
        relay("key", lambda pressed: self._press(pressed.partition(":")[2]))
        relay("wound_to", lambda text: player.seek(int(json.loads(text)[1])))
        relay("stroke", self._paint)
        self.page.param.watch(self._change_theme, "dark_theme")
        self._tabs.param.watch(lambda event: self._open_tab(TABS[event.new]), "active")

    def _paint(self, stroke: str) -> None:
        if self._editor:
            self._editor.stroke(json.loads(stroke)[1])

    def _press(self, key: str) -> None:
        keys = self._transport.keys | {" ": self._player.toggle}
        if key in keys:
            keys[key]()
        elif self._tab == "Inspect":
            self._inspector.press(key)
        elif self._tab == "Edit" and self._editor and key in ("z", "y"):
            self._editor.move(-1 if key == "z" else 1)

    def _open_tab(self, tab: str) -> None:
        self._tab = tab
        if tab == "Edit" and not self._editor:
            self._editor = Editor(self._sidebar.experiment.world, self._sidebar.set_world)
        self._grid.channel.update(brush=tab == "Edit", driving=tab == "Inspect")
        self._player.look(inspecting=tab == "Inspect")
        self._fill_side()

    def _fill_side(self) -> None:
        view: Any = {"Curves": self._curves, "Edit": self._editor}.get(self._tab) or self._inspector
        cell = [self._cell.panel] if self._cell_shown and self._tab != "Edit" else []
        self._side.objects = [view.panel, *cell]

    def _play(self, experiment: Experiment, fresh: bool) -> None:
        self._loads += 1
        (self._player.load if fresh else self._player.adjust)(experiment)
        self._show_world(experiment.world)

    def _restart(self) -> None:
        try:
            if not self._sidebar.reload_agents():
                self._player.restart()
        except AgentFileError as error:
            self._player.fail(str(error))

    def _extend(self) -> None:
        experiment = self._sidebar.experiment
        settings = experiment.settings
        episodes = min(2 * settings.episodes, limits.MOST["episodes"])
        if episodes > settings.episodes and not isinstance(experiment.agent, Planner):
            steps = settings.step_limit and 2 * settings.step_limit
            longer = settings.replace(episodes=episodes, step_limit=steps)
            self._sidebar.set_experiment(replace(experiment, settings=longer))

    def _soon(self, callback: Any, *arguments: Any) -> None:
        """The one safe way from the player's thread to the page."""
        self._document.add_next_tick_callback(functools.partial(callback, *arguments))

    def _change_theme(self, event: Any) -> None:
        self._grid.set_dark(event.new)
        self._portraits.redraw_maps()

    def _show(self, frame: Frame) -> None:
        with pn.io.hold(self._document):
            self._grid.show(frame)
            if frame.charts:
                self._curves.show(frame.charts)
            if frame.cell_chart:
                self._cell.show(frame.cell_chart)
            if self._tab == "Inspect":
                self._inspector.show(frame)
        if self._cell_shown != (frame.picture.get("selected", -1) >= 0):
            self._cell_shown = not self._cell_shown
            self._fill_side()
        self._portraits.close_with(frame.closing)
        # Winding past a change moves the sliders, unless the user has just moved one.
        if frame.experiment and frame.loads == self._loads:
            self._sidebar.follow(frame.experiment)
            self._show_world(frame.experiment.world)

    def _show_world(self, world: Any) -> None:
        if world is not self._world:
            self._world = world
            self._formulas.object = "".join(f"<span>\\({tex}\\)</span>" for tex in world.formulas())
            if self._editor:
                self._editor.show(world)


def create_page() -> pmui.Page:
    pn.extension("mathjax")  # unlike KaTeX, it needs no fonts from another host
    document = pn.state.curdoc
    assert document is not None, "the page needs a Panel server"
    return Dashboard(document).page
