"""One tab's page: it joins the controls to a player, and the player's frames to the views."""

import contextlib
import functools
import json
import threading
import time
from dataclasses import replace
from typing import Any

import bokeh.document
import panel as pn
import panel_material_ui as pmui
from panel.io.state import set_curdoc
from panel.util import edit_readonly

from tdcore import Document, Experiment
from tdcore.backend.caching import cached_property
from tdcore.backend.stopping import stoppable
from tdcore.experiments.agent_files import AgentFileError
from tdcore.experiments.experiment import AGENT_FILES, load_agents
from tdcore.planning import Planner
from tdlab import asset_files, limits
from tdlab.display import Display
from tdlab.frames.presenter import Frame
from tdlab.frames.tex import inline
from tdlab.page.curve_view import CellView, CurveView
from tdlab.page.grid_view import GridView
from tdlab.page.layout import region
from tdlab.page.mailbox import Mailbox
from tdlab.page.sharing import Sharing
from tdlab.page.sidebar import Sidebar
from tdlab.page.summary_view import Portraits
from tdlab.page.tabs.edit import Editor
from tdlab.page.tabs.inspect import InspectView
from tdlab.page.tabs.lessons import LessonsView
from tdlab.page.tabs.share import ShareView
from tdlab.page.tabs.study import StudyView
from tdlab.page.transport import KEYS_HELP, Transport
from tdlab.page.widgets.fields import column
from tdlab.playback.crowding import CROWD
from tdlab.playback.player import Player
from tdlab.plots import palette

TABS = ("Curves", "Inspect", "Edit", "Study", "Lessons", "Share")
NAVIGATION = {
    "& .MuiTab-root, & .MuiTab-root.Mui-selected": {"color": "white !important", "minWidth": 70},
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

    def __init__(self, document: bokeh.document.Document) -> None:
        self._document, self._loads, self._mailbox = document, 0, Mailbox(document)
        self._soon = self._mailbox.post
        self._sidebar = Sidebar(
            self._play, self._set_display, lambda text: self._sharing.refuse(text)
        )
        self._player = player = Player(self._sidebar.display, self._publish)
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
        self._grid = GridView(list(self._transport.buttons.values()), self._soon)
        self._curves = CurveView(player.clear_earlier, player.seek_episode)
        self._formulas = pn.pane.HTML(
            disable_math=False,
            sizing_mode="stretch_width",
            margin=0,
            stylesheets=[asset_files.text("formulas.css")],
        )
        self._world: Any = None
        self._tab, self._cell_shown = TABS[0], False
        self._editor: Editor | None = None
        self._study: StudyView | None = None
        self._replayable, self._studying = self._sidebar.experiment, False
        self._sharing = Sharing(
            self._grid, self._curves, player, self._soon, self._describe, self._open
        )
        self._side = region("side", self._curves.panel)
        self.page = self._build_page()
        self._grid.set_dark(self.page.dark_theme)
        self._listen()
        self._play(self._sidebar.experiment, fresh=True)
        # Frames are sent once the browser is connected; Panel drops changes made before that.
        pn.state.onload(player.thread.start)
        document.on_event("connection_lost", lambda _: self._close())  # the page then reloads
        document.on_session_destroyed(lambda _: self._close())

    def _close(self) -> None:
        self._mailbox.close()
        self._player.close()
        self._sharing.stop_reading()
        if self._study:
            self._study.cancel()

    def _build_page(self) -> pmui.Page:
        stage = region("stage", self._grid.panel, self._formulas, self._portraits.maps)
        self._workspace, self._study_room = (
            region("workspace", stage, self._side),
            column(),
        )
        self._tabs = pmui.TabMenu(items=list(TABS), active=0, sx=NAVIGATION, margin=(0, 16))
        page = pmui.Page(
            title="tdlab",
            site_url="",
            logo=asset_files.path("logo.svg"),
            favicon=asset_files.path("logo.svg"),
            theme_config={"light": _theme(palette.PRIMARY), "dark": _theme("#8fb0f0")},
            sx={"& .header": {"backgroundColor": palette.PRIMARY, "color": "white"}},
            busy_indicator=None,
            header=[
                self._tabs,
                pn.pane.HTML(KEYS_HELP, stylesheets=[asset_files.text("keys.css")]),
            ],
            sidebar=[self._sidebar.view],
            sidebar_width=280,
            main=[self._workspace, self._study_room, self._portraits.dialog],
        )
        # Unlink the server-wide busy flag, or any tab's click would lay out every tab again.
        with edit_readonly(page):
            page.busy = False
        return page

    @cached_property
    def _inspector(self) -> InspectView:
        return InspectView(self._player.act)

    @cached_property
    def _cell(self) -> CellView:
        return CellView(self._player.seek)

    @cached_property
    def _lessons(self) -> LessonsView:
        return LessonsView(self._open)

    @cached_property
    def _share(self) -> ShareView:
        sharing = self._sharing
        return ShareView(sharing.copy_link, sharing.download, sharing.upload, sharing.refuse)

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
        relay("opened", self._open_link)
        self.page.param.watch(self._change_theme, "dark_theme")
        self._tabs.param.watch(lambda event: self._open_tab(TABS[event.new]), "active")

    def _open_link(self, text: str) -> None:
        with set_curdoc(self._document):  # Bokeh's own current document is shared among threads
            pn.state.onload(lambda: self._soon(self._sharing.open_link, json.loads(text)[1]))

    def _paint(self, stroke: str) -> None:
        if self._editor:
            self._editor.stroke(json.loads(stroke)[1])

    def _press(self, key: str) -> None:
        keys = self._transport.keys | {" ": self._player.toggle}
        if self._tab == "Study":
            return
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
        if tab == "Study":
            self._player.pause()
            if whole := self._build_study().experiment_to_return_to():
                self._sidebar.set_experiment(whole, fresh=True)
            self._build_study().show(self._sidebar.experiment)
        if tab != "Share":  # which shares whichever was last looked at
            self._studying = tab == "Study"
        self._workspace.visible, self._study_room.visible = tab != "Study", tab == "Study"
        self._grid.tell(brush=tab == "Edit", driving=tab == "Inspect")
        self._player.look(inspecting=tab == "Inspect")
        self._sharing.write_address()
        self._fill_side()

    def _build_study(self) -> StudyView:
        if not self._study:
            self._study = StudyView(
                experiment=lambda: self._sidebar.experiment,
                played=lambda: self._played,
                open_document=self._open,
                soon=self._soon,
                download=functools.partial(self._grid.ask, "saveText"),
                changed=self._sharing.write_address,
                watched=self._player.is_watched,
            )
            self._study_room.objects = [self._study.panel]
        return self._study

    def _fill_side(self) -> None:
        cell = [self._cell.panel] if self._cell_shown else []
        match self._tab:
            case "Inspect":
                self._side.objects = [self._inspector.panel, *cell]
            case "Edit" if self._editor:
                self._side.objects = [self._editor.panel]
            case "Lessons":
                self._side.objects = [self._lessons.panel]
            case "Share":
                self._side.objects = [self._share.panel, self._curves.panel]
            case "Curves":
                self._side.objects = [self._curves.panel, *cell]

    def _play(self, experiment: Experiment, fresh: bool) -> None:
        if fresh or self._tab == "Study":
            self._player.load(experiment, playing=self._tab != "Study")
        else:
            self._player.adjust(experiment)
        self._note_loaded(experiment)

    def _note_loaded(self, experiment: Experiment) -> None:
        self._loads += 1
        self._played = experiment  # unlike `_replayable`, never one that has been replaced
        self._show_world(experiment.world)
        if self._study:
            self._study.show(experiment)

    def _set_display(self, display: Display) -> None:
        self._player.set_display(display)
        self._sharing.write_address()

    def _open(self, document: Document, playing: bool = True) -> None:
        """It has been checked against the limits, when it was read or when the server started."""
        experiment, study = document.experiment, document.study
        with pn.io.hold(self._document):  # one message, so the browser lays out once
            self._sidebar.open(document)
            self._player.load(experiment, document.position, playing and not study)
            self._note_loaded(experiment)
            if study:
                self._build_study().open(study, document.about)
                self._tabs.active = TABS.index("Study")
            elif self._tab == "Study":
                self._tabs.active = 0

    def _describe(self) -> Document:
        study = None
        if self._study and self._studying:
            with contextlib.suppress(ValueError):  # it is still being typed
                study = self._study.plan()
        experiment = study.experiment if study else self._replayable
        display = self._sidebar.display.chosen()
        return Document(experiment, None, study, display, *self._sidebar.words_for(experiment))

    def _restart(self) -> None:
        if all(file.is_current() for file in AGENT_FILES):
            self._restart_as_loaded()
        else:
            threading.Thread(target=self._reload_agents, daemon=True).start()

    def _reload_agents(self) -> None:
        """Off the server's thread, as a user's file can take any time to run."""
        try:
            with stoppable(threading.Event()):  # under which an endless loop becomes an error
                for file in AGENT_FILES:
                    load_agents(file.path)
        except AgentFileError as error:
            self._player.fail(str(error))
        else:
            self._soon(self._restart_as_loaded)

    def _restart_as_loaded(self) -> None:
        if not self._sidebar.take_up_edited_agents():
            self._player.restart()

    def _extend(self) -> None:
        experiment = self._sidebar.experiment
        settings = experiment.settings
        episodes = min(2 * settings.episodes, limits.MOST_EPISODES // len(experiment.agents))
        if episodes > settings.episodes and not isinstance(experiment.agent, Planner):
            steps = settings.step_limit and 2 * settings.step_limit
            longer = settings.replace(episodes=episodes, step_limit=steps)
            self._sidebar.set_experiment(replace(experiment, settings=longer))

    def _change_theme(self, event: Any) -> None:
        self._soon(self._grid.set_dark, event.new)
        self._portraits.redraw_maps()

    def _publish(self, frame: Frame) -> None:
        self._soon(self._show, frame, time.monotonic())

    def _show(self, frame: Frame, published_at: float) -> None:
        CROWD.note_wait(time.monotonic() - published_at)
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
        if frame.replayable:
            self._replayable = frame.replayable
            self._sharing.write_address()
        self._portraits.close_with(frame.closing)
        # Winding past a change moves the sliders, unless the user has just moved one.
        if frame.experiment and frame.loads == self._loads:
            self._played = self._replayable
            self._sidebar.follow(frame.experiment)
            self._show_world(frame.experiment.world)

    def _show_world(self, world: Any) -> None:
        if world is not self._world:
            self._world = world
            self._formulas.object = "".join(
                f"<span>{inline(tex)}</span>" for tex in world.formulas()
            )
            if self._editor:
                self._editor.show(world)
