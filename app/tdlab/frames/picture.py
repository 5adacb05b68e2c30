"""The grid's part of a frame: the scene, the colours, the marks and the words beside them."""

import time
from typing import Any

from tdlab.frames import layers, marks, tooltip
from tdlab.frames.frame import Frame
from tdlab.frames.memo import Memo
from tdlab.frames.moment import Moment
from tdlab.frames.scales import Scale

OVERLAY_REST = 12  # seconds of reuse for each second that the overlays took to work out


class Picture:
    """The lanes have `titles` in a race."""

    def __init__(self, titles: list[str]) -> None:
        self._titles, self._memo = titles, Memo()
        self._overlays: list[dict[str, Any]] = []
        self._overlays_due = 0.0
        self._scale: Scale | None = None

    def add_to(self, frame: Frame, moment: Moment) -> None:
        lanes, display, focus, first = moment.lanes, moment.display, moment.focus, moment.lanes[0]
        if self._memo.changed("scene", display, first.world, focus.inspecting):
            frame.scene = marks.describe_scene(first, display, self._titles, focus.inspecting)
        self._refresh_overlays(frame, moment)
        arrows = display.arrows and focus.arrows_fit
        frame.picture |= {
            "lanes": [
                marks.describe_marks(lane, display.paths, arrows) | overlays
                for lane, overlays in zip(lanes, self._overlays, strict=True)
            ],
            "caption": _caption(moment),
            "arrowsOn": display.arrows and first.knows_policy,
        }
        index, cell = divmod(focus.hovered, first.grid.cells.size)
        if 0 <= index < len(lanes):
            solver = moment.solver
            of_values = _compares(moment) or display.layer in ("learned", "q")
            known = solver.solution if of_values else None
            frame.picture["cell"] = tooltip.describe_cell(lanes[index], cell, known, solver.truth)

    def _refresh_overlays(self, frame: Frame, moment: Moment) -> None:
        lanes, display, began = moment.lanes, moment.display, time.monotonic()
        truth, solution = moment.solver.truth, moment.solver.solution
        sheets = str([lane.sheet for lane in lanes])
        restyled = self._memo.changed("overlays", display, lanes[0].world, solution, sheets)
        if restyled or not moment.moving or began >= self._overlays_due:
            self._overlays = [
                marks.describe_overlays(each, display, truth, solution) for each in lanes
            ]
            if self._memo.changed("scale", display.layer, lanes[0].world, solution):
                self._scale = None
            if restyled or display.layer not in layers.STILL:
                frame.layer = layers.shade(lanes, display.layer, truth, solution, self._scale)
                self._scale = frame.layer.scale
            self._overlays_due = began + OVERLAY_REST * (time.monotonic() - began)


def _compares(moment: Moment) -> bool:
    """Whether anything in view comes from the exact answer."""
    display = moment.display
    judged = moment.lanes[0].q is not None and (display.routes or display.mistakes)
    return judged or display.layer in layers.EXACT or moment.focus.selected >= 0


def _caption(moment: Moment) -> str:
    first, truth = moment.lanes[0], moment.solver.truth
    parts = [first.grid.describe_sheet(first.sheet)] if len(moment.lanes) == 1 else []
    if _compares(moment):
        solving = "" if moment.solver.answer else " (solving…)"
        parts.append(f"compared with {truth.label} at γ = {truth.gamma:g}{solving}")
    caption = " · ".join(filter(None, parts))
    return caption[:1].upper() + caption[1:]
