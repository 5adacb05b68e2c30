"""The one safe way from any thread to a tab's page."""

import collections
import functools
from collections.abc import Callable
from typing import Any

from bokeh.document import Document
from panel.io import hold
from panel.io.state import set_curdoc


class Mailbox:
    """Calls are made in order, and with the document's lock.

    Bokeh alone does not keep the order: a callback that is added during a hold can be overtaken.
    Each call's changes go as one message, through Panel. A change made outside its `hold` takes
    Bokeh's own way to the socket, and can arrive before the message that introduces its model.
    """

    def __init__(self, document: Document) -> None:
        self._document, self._open = document, True
        self._calls: collections.deque[Callable[[], None]] = collections.deque()

    def post(self, callback: Callable[..., None], *arguments: Any) -> None:
        if self._open:
            self._calls.append(functools.partial(callback, *arguments))
            self._document.add_next_tick_callback(lambda: self._deliver())

    def close(self) -> None:
        self._open = False
        self._calls.clear()

    def _deliver(self) -> None:
        with set_curdoc(self._document):
            for _ in range(len(self._calls)):
                if self._calls:  # a call may have closed the tab
                    with hold(self._document):
                        self._calls.popleft()()
