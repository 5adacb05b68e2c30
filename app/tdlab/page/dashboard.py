"""One browser tab's page: it gives a session the user's commands, and the views its news."""

import functools
import json
import threading
import time
from collections.abc import Callable
from typing import Any

import bokeh.document
import panel as pn

from tdlab.frames.frame import Frame
from tdlab.frames.scenes.listing import read_page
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
from tdlab.page.widgets.form import Form
from tdlab.page.workspace import Workspace
from tdlab.playback.crowding import CROWD
from tdlab.playback.session import Session
from tdlab.playback.work import Work

KEYS = {"b": "Back", "s": "Step", "n": "Next episode", "r": "Restart", "e": "Extend"}


class Dashboard:
    def __init__(self, document: bokeh.document.Document) -> None:
        self._document, self._mailbox = document, Mailbox(document)
        self._unstarted, self._has_painted = threading.Lock(), False
        soon = self._mailbox.post
        self._session = session = Session(TabStage(), self._post, self._show_work, self._show_frame)
        self._summary = SummaryView(session.player, soon, lambda: self.page.dark_theme)
        self._buttons: dict[str, Callable[[], None]] = {
            "Play": session.play,
            "Pause": session.pause,
            "Back": session.step_back,
            "Step": session.step,
            "Next episode": session.next_episode,
            "Restart": session.restart,
            "Extend": session.extend,
            "Summary": self._summary.open_summary,
        }
        self._grid = GridView(soon)
        self._sharing = Sharing(session, self._grid, soon)
        self._curves = curves = CurveView(session.player.clear_earlier, session.seek_episode)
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

        self._mailbox.once_loaded(self._start_playing)
        document.on_event("connection_lost", lambda _: self._close())  # the page then reloads
        document.on_session_destroyed(lambda _: self._close())

    def _start_early(self) -> None:
        """The grid is ready well before the whole page is."""
        self._mailbox.bypass_panel_until_loaded()
        self._start_playing()

    def _start_playing(self) -> None:
        if self._unstarted.acquire(blocking=False):
            self._session.player.thread.start()

    def _close(self) -> None:
        self._mailbox.close()
        self._session.player.close()
        self._sharing.stop_reading()
        self._workspace.close()

    # From the browser

    def _listen(self) -> None:
        channel = self._grid.channel

        def relay(name: str, handler: Callable[[Any], None]) -> None:
            def obey(value: Any) -> None:
                try:
                    handler(value)
                except ValueError as error:
                    self._sharing.refuse(error)

            channel.on_change(name, lambda attr, old, new: self._mailbox.once_loaded(obey, new))

        channel.on_change("eager", lambda attr, old, new: self._start_early())
        channel.on_change("painted", lambda attr, old, new: self._hear_painted(new))
        for name in ("hovered", "selected", "arrows_fit"):
            relay(name, functools.partial(self._look, name))
        relay("list_page", lambda text: self._look("list_page", read_page(text)))
        relay("pressed", lambda text: self._buttons.get(text.partition(":")[2], lambda: None)())
        relay("key", lambda pressed: self._press(pressed.partition(":")[2]))
        relay("wound_to", lambda text: self._session.seek(int(json.loads(text)[1])))
        relay("stroke", lambda text: self._workspace.tab.stroke(json.loads(text)[1]))
        relay("opened", lambda text: self._sharing.follow_browser(*json.loads(text)))
        relay("found_drafts", self._sharing.recover_drafts)
        self.page.param.watch(self._change_theme, "dark_theme")

    def _hear_painted(self, sequence: int) -> None:
        self._session.player.acknowledge(sequence)
        if not self._has_painted:
            self._has_painted = True
            self._mailbox.once_loaded(self._mailbox.post, self._curves.reveal)

    def _look(self, name: str, value: Any) -> None:
        self._session.player.look(**{name: value})

    def _press(self, key: str) -> None:
        session, tab = self._session, self._workspace.tab
        keys: dict[str, Callable[[], None]] = {
            "z": session.undo,
            "y": session.redo,
            "p": lambda: session.present(not session.work.presenting),
        }
        if not tab.fills_page:
            keys |= {key: self._buttons[name] for key, name in KEYS.items()} | {" ": session.toggle}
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
