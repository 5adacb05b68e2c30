"""The bar along the top: the tabs, Undo and Redo, and how the page is shown."""

from collections.abc import Callable

from tdlab import asset_files
from tdlab.page.mailbox import Mailbox
from tdlab.page.tabs import TABS
from tdlab.page.widgets.controls import Control, button, remark, row
from tdlab.page.widgets.form import Form
from tdlab.playback.session import Session

KEYS_HELP = "Keys: Space, B back, S step, N next, R restart, E extend, Z undo, P present"


class Header:
    def __init__(
        self, session: Session, mailbox: Mailbox, toggle_theme: Callable[[], None]
    ) -> None:
        self._session, self._toggle_theme = session, toggle_theme
        self._form = Form(mailbox, "navigation")
        self.panel = self._form.panel
        self.panel.stylesheets = [asset_files.text("header.css")]

    def _choose(self, title: str) -> None:
        if title in TABS:
            self._session.open_tab(title)

    def show(self, open_tab: str) -> None:
        """The symbols are names in the Material Icons font."""
        session, history = self._session, self._session.history
        if session.work.presenting:
            present = button("Stop presenting", lambda: session.present(False), symbol="close")
        else:
            present = button("Present", lambda: session.present(True), symbol="co_present")
        tools = row(
            "tools",
            button("Undo", session.undo, symbol="undo", disabled=not history.beside(-1)),
            button("Redo", session.redo, symbol="redo", disabled=not history.beside(1)),
            button("Toggle theme", self._toggle_theme, symbol="contrast"),
            present,
        )
        tabs = Control("tabs", "tabs", "Views", "", open_tab, self._choose, {"options": list(TABS)})
        self._form.show([tabs, remark("keys", KEYS_HELP), tools])
