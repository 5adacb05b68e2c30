"""HoloViews views as Bokeh figures, safely from any thread."""

import threading
from collections.abc import Callable, Iterable
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
from bokeh.document import Document

_lock = threading.Lock()  # HoloViews keeps every view's options in one shared store


def render(build: Callable[[], Iterable[Any]]) -> list[Any]:
    """`hv.render` would use the current document, which can be any tab's."""
    with _lock:
        renderer = hv.renderer("bokeh").instance(webgl=False)  # the canvas is quicker at this size
        return [renderer.get_plot(view, doc=Document()).state for view in build()]
