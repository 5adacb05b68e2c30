"""The bar along the top: the tabs, Undo and Redo."""

from tdlab.page.tabs import TABS
from tdlab.page.widgets.controls import Control, button, remark, row
from tdlab.playback.session import Session

KEYS_HELP = "Keys: Space, B back, S step, N next, R restart, E extend, Z undo"


def header_controls(session: Session, open_tab: str) -> list[Control]:
    def choose(title: str) -> None:
        if title in TABS:
            session.open_tab(title)

    history = session.history
    return [
        Control("tabs", "tabs", "Views", "", open_tab, choose, {"options": list(TABS)}),
        row(
            "history",
            button("Undo", session.undo, symbol="↶", disabled=not history.beside(-1)),
            button("Redo", session.redo, symbol="↷", disabled=not history.beside(1)),
        ),
        remark("keys", KEYS_HELP),
    ]
