"""The one safe way from any thread to a tab's page."""

import collections
import contextlib
import functools
from collections.abc import Callable
from typing import Any

from bokeh.document import Document
from panel.io import hold
from panel.io.state import set_curdoc, state


class Mailbox:
    """Calls are made in order, and with the document's lock.

    Bokeh alone does not keep the order: a callback that is added during a hold can be overtaken.
    Each call's changes go as one message, through Panel. A change made outside its `hold` takes
    Bokeh's own way to the socket, and can arrive before the message that introduces its model.
    """

    def __init__(self, document: Document) -> None:
        self._document, self._open = document, True
        self._calls: collections.deque[Callable[[], None]] = collections.deque()
        self._before_loading: list[Callable[[], None]] | None = []
        self._bypassing = False
        state.onload(lambda: self.post(self._catch_up))

    def once_loaded(self, callback: Callable[..., None], *arguments: Any) -> None:
        """For a user's commands. Until the page has loaded, Panel drops the changes they make."""
        if self._before_loading is None:
            callback(*arguments)
        else:
            self._before_loading.append(functools.partial(callback, *arguments))

    def bypass_panel_until_loaded(self) -> None:
        """So that changes to the models that the browser already has get through."""
        self._bypassing = self._before_loading is not None

    def _catch_up(self) -> None:
        waiting, self._before_loading, self._bypassing = self._before_loading, None, False
        for callback in waiting or ():
            callback()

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
                    with contextlib.nullcontext() if self._bypassing else hold(self._document):
                        self._calls.popleft()()
