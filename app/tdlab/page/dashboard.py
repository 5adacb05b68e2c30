"""One browser tab's page: it gives a session the user's commands, and the views its news."""

import functools
import json
import time
from collections.abc import Callable
from typing import Any

import bokeh.document
import panel as pn
from panel.io.state import set_curdoc

from tdlab.frames.frame import Frame
from tdlab.frames.stage import TabStage
from tdlab.page.curve_view import CurveView
from tdlab.page.grid_view import GridView
from tdlab.page.header import Header
from tdlab.page.mailbox import Mailbox
from tdlab.page.sharing import Sharing
from tdlab.page.shell import Shell
from tdlab.page.sidebar import Sidebar
from tdlab.page.summary_view import SummaryView
from tdlab.page.tabs import Desk
from tdlab.page.transport import Transport
from tdlab.page.widgets.form import Form
from tdlab.page.workspace import Workspace
from tdlab.playback.crowding import CROWD
from tdlab.playback.session import Session
from tdlab.playback.work import Work


class Dashboard:
    def __init__(self, document: bokeh.document.Document) -> None:
        self._document, self._mailbox = document, Mailbox(document)
        soon = self._mailbox.post
        self._session = session = Session(TabStage(), self._post, self._show_work, self._show_frame)
        self._summary = SummaryView(session.player, soon, lambda: self.page.dark_theme)
        self._transport = Transport(
            {
                "Play": session.play,
                "Pause": session.pause,
                "Back": session.step_back,
                "Step": session.step,
                "Next episode": session.next_episode,
                "Restart": session.restart,
                "Extend": session.extend,
                "Summary": self._summary.open_summary,
            }
        )
        self._grid = GridView(list(self._transport.buttons.values()), soon)
        self._sharing = Sharing(session, self._grid, soon)
        curves = CurveView(session.player.clear_earlier, session.seek_episode)
        desk = Desk(session, self._mailbox, self._grid, curves, self._sharing)
        self._workspace, self._sidebar = Workspace(desk, self._summary), Sidebar(session)
        self._header = Header(session, self._mailbox, lambda: self._shell.toggle_theme())
        self._settings = Form(self._mailbox, "settings")
        self._shell: Shell = Shell(
            self._mailbox,
            lambda: session.present(False),
            self._summary.dialog,
            header=self._header.panel,
            sidebar=self._settings.panel,
            **self._workspace.parts,
        )
        self.page = self._shell.page
        self._grid.set_dark(self.page.dark_theme)
        self._show_work(session.work)
        self._listen()

        # Frames are sent once the browser is connected; Panel drops changes made before that.
        pn.state.onload(session.player.thread.start)
        document.on_event("connection_lost", lambda _: self._close())  # the page then reloads
        document.on_session_destroyed(lambda _: self._close())

    def _close(self) -> None:
        self._mailbox.close()
        self._session.player.close()
        self._sharing.stop_reading()
        self._workspace.close()

    # From the browser

    def _listen(self) -> None:
        player = self._session.player

        def relay(name: str, handler: Callable[[Any], None]) -> None:
            def hear(attr: str, old: Any, new: Any) -> None:
                try:
                    handler(new)
                except ValueError as error:
                    self._sharing.refuse(error)

            self._grid.channel.on_change(name, hear)

        relay("painted", player.acknowledge)
        for name in ("hovered", "selected", "arrows_fit"):
            relay(name, functools.partial(self._look, name))
        relay("key", lambda pressed: self._press(pressed.partition(":")[2]))
        relay("wound_to", lambda text: self._session.seek(int(json.loads(text)[1])))
        relay("stroke", lambda text: self._workspace.tab.stroke(json.loads(text)[1]))
        relay("opened", self._follow_browser)
        self.page.param.watch(self._change_theme, "dark_theme")

    def _look(self, name: str, value: Any) -> None:
        self._session.player.look(**{name: value})

    def _follow_browser(self, text: str) -> None:
        follow = functools.partial(self._sharing.follow_browser, *json.loads(text))
        with set_curdoc(self._document):  # Bokeh's own current document is shared among threads
            pn.state.onload(lambda: self._mailbox.post(follow))

    def _press(self, key: str) -> None:
        session, tab = self._session, self._workspace.tab
        keys: dict[str, Callable[[], None]] = {
            "z": session.undo,
            "y": session.redo,
            "p": lambda: session.present(not session.work.presenting),
        }
        if not tab.fills_page:
            keys |= self._transport.keys | {" ": session.toggle}
        keys.get(key, lambda: tab.press(key))()

    def _change_theme(self, event: Any) -> None:
        self._mailbox.post(self._grid.set_dark, event.new)
        self._summary.redraw_maps()

    # From the session

    def _post(self, callback: Callable[..., None], *arguments: Any) -> None:
        posted_at = time.monotonic()

        def deliver() -> None:
            CROWD.note_wait(time.monotonic() - posted_at)
            callback(*arguments)

        self._mailbox.post(deliver)

    def _show_work(self, work: Work) -> None:
        with pn.io.hold(self._document):  # one message, so the browser lays out once
            self._workspace.show_work(work)
            self._shell.show(self._workspace.needs(work))
            self._header.show(self._workspace.tab.title)
            self._settings.show(self._sidebar.controls(work))
            self._sharing.write_address()

    def _show_frame(self, frame: Frame) -> None:
        frame.picture["place"] = self._sharing.place()
        self._workspace.show_frame(frame)
