"""Mazes, lakes and tracks."""

from tdlab.frames import layers, marks
from tdlab.frames.moment import Moment
from tdlab.frames.scales import Scale
from tdlab.frames.scenes.encoder import Data, Encoder
from tdlab.playback.lanes import Lane


class GridEncoder(Encoder):
    def scene(self, moment: Moment) -> Data:
        return marks.describe_scene(moment.lanes[0], moment.display, moment.focus.inspecting)

    def marks(self, lane: Lane, moment: Moment) -> Data:
        display = moment.display
        return marks.describe_marks(lane, display.paths, display.arrows and moment.focus.arrows_fit)

    def layer(self, moment: Moment, before: Scale | None) -> layers.Layer:
        truth, solution = moment.solver.truth, moment.solver.solution
        return layers.shade(moment.lanes, moment.display.layer, truth, solution, before)

    def overlays(self, lane: Lane, moment: Moment) -> Data:
        solver = moment.solver
        return marks.describe_overlays(lane, moment.display, solver.truth, solver.solution)

    def caption(self, lane: Lane) -> str:
        return lane.grid.describe_sheet(lane.sheet)
