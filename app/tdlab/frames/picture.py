"""The scene's part of a frame: what stands still, the colours, the marks and the words."""

import time
from typing import Any

from tdlab.frames import layers, tooltip
from tdlab.frames.frame import Frame
from tdlab.frames.memo import Memo
from tdlab.frames.moment import Moment
from tdlab.frames.scales import Scale
from tdlab.frames.scenes import ENCODERS, Encoder
from tdlab.playback.lanes import scene_kind, scene_shape
from tdlab.plots import palette

OVERLAY_REST = 12  # seconds of reuse for each second that the overlays took to work out


class Picture:
    """The lanes have `titles` in a race."""

    _encoder: Encoder

    def __init__(self, titles: list[str]) -> None:
        self._titles, self._memo = titles, Memo()
        self._overlays: list[dict[str, Any]] = []
        self._overlays_due = 0.0
        self._scale: Scale | None = None
        # A scene, its shadings and its marks travel apart, so each says what it belongs to.
        self._stamp: dict[str, str] = {}

    def add_to(self, frame: Frame, moment: Moment) -> None:
        lanes, display, focus, first = moment.lanes, moment.display, moment.focus, moment.lanes[0]
        if self._memo.changed("scene", display, first.steady_world, focus.inspecting):
            frame.scene = self._scene(moment)
        self._refresh_overlays(frame, moment)
        frame.picture |= {
            "lanes": [
                self._encoder.marks(lane, moment) | overlays | self._stamp
                for lane, overlays in zip(lanes, self._overlays, strict=True)
            ],
            "caption": self._caption(moment),
            "arrowsOn": display.arrows and first.knows_policy,
        }
        index, cell = divmod(focus.hovered, first.cell_count)
        if 0 <= index < len(lanes):
            solver = moment.solver
            of_values = self._compares(moment) or display.layer in ("learned", "q")
            known = solver.solution if of_values else None
            frame.picture["cell"] = tooltip.describe_cell(lanes[index], cell, known, solver.truth)

    def _scene(self, moment: Moment) -> dict[str, Any]:
        first = moment.lanes[0]
        world, kind = first.world, scene_kind(first.world)
        if self._memo.changed("encoder", first.steady_world):
            self._encoder = ENCODERS[kind]()
        rows, columns = scene_shape(world)
        scene = {
            "painter": kind,
            "width": columns,
            "height": rows,
            "states": world.states,
            "actions": world.actions,
            "cellCount": first.cell_count,
            "titles": list(zip(self._titles, palette.RUNS, strict=False)),
            **self._encoder.scene(moment),
        }
        self._stamp = {"of": f"{scene['painter']} {first.cell_count}"}
        return scene | self._stamp

    def _refresh_overlays(self, frame: Frame, moment: Moment) -> None:
        lanes, display, began = moment.lanes, moment.display, time.monotonic()
        world, encoder = lanes[0].steady_world, self._encoder
        solution = None if world.drifts else moment.solver.solution
        view = str([lane.sheet for lane in lanes]), moment.focus.list_page
        restyled = self._memo.changed("overlays", display, world, solution, *view)
        if restyled or not moment.moving or began >= self._overlays_due:
            self._overlays = [encoder.overlays(each, moment) for each in lanes]
            if self._memo.changed("scale", display.layer, world, solution):
                self._scale = None
            still = display.layer in layers.STILL and encoder.keeps_still and not world.drifts
            if restyled or not still:
                self._scale, shadings = encoder.layer(moment, self._scale)
                frame.layer = layers.Layer(self._scale, [each | self._stamp for each in shadings])
            self._overlays_due = began + OVERLAY_REST * (time.monotonic() - began)

    def _compares(self, moment: Moment) -> bool:
        """Whether anything in view comes from the exact answer."""
        first, display = moment.lanes[0], moment.display
        judged = first.q is not None and (display.routes or display.mistakes)
        shown = display.layer in layers.EXACT or self._encoder.shows_true_values
        return first.has_table and (judged or shown or moment.focus.selected >= 0)

    def _prints_q(self, moment: Moment) -> bool:
        world, layer = moment.lanes[0].world, moment.display.layer
        on_nodes = layer == "learned" and scene_kind(world) == "graph" and world.actions > 1
        return on_nodes or layer == "q"

    def _caption(self, moment: Moment) -> str:
        first, truth = moment.lanes[0], moment.solver.truth
        parts = [self._encoder.caption(first)] if len(moment.lanes) == 1 else []
        if first.visits is None and self._prints_q(moment):
            parts.append("actions' values look one step ahead of the states'")
        if self._compares(moment):
            solving = "" if moment.solver.answer else " (solving…)"
            parts.append(f"compared with {truth.label} at γ = {truth.gamma:g}{solving}")
        caption = " · ".join(filter(None, parts))
        return caption[:1].upper() + caption[1:]
