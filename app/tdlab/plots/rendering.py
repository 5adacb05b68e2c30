"""HoloViews views as Bokeh figures, safely from any thread."""

import threading
from collections.abc import Callable, Iterable
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
from bokeh.document import Document

_lock = threading.Lock()  # HoloViews keeps every view's options in one shared store


def render(build: Callable[[], Iterable[Any]]) -> list[Any]:
    """Outside server mode, HoloViews would join a plot to whichever tab is current."""
    with _lock:
        # At this size the canvas is quicker than WebGL.
        renderer = hv.renderer("bokeh").instance(mode="server", theme=None, webgl=False)
        return [renderer.get_plot(view, doc=Document()).state for view in build()]
