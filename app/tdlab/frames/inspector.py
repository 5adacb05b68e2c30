"""Keeps Inspect, and the cells that it lights, on the latest step."""

import html

from tdcore.explaining.calculation import action_name
from tdcore.runs.run import NotRepeatable
from tdlab.frames import inspection, marks
from tdlab.frames.frame import Frame
from tdlab.frames.memo import Memo
from tdlab.frames.moment import Moment
from tdlab.playback.activities import Learning


class Inspector:
    def __init__(self, learning: Learning) -> None:
        self._learning, self._memo = learning, Memo()
        self._lit: dict[str, str] = {}

    def add_to(self, frame: Frame, moment: Moment) -> None:
        learning, inspecting = self._learning, moment.focus.inspecting
        hurried = moment.moving and moment.display.pace != "step"
        step = learning.run.step_count if inspecting and not hurried else 0
        inputs = inspecting, hurried, step, moment.selected_state, learning.branches
        if self._memo.changed("inspection", *inputs):
            self._lit = {}
            if inspecting:
                frame.actions = self._actions()
                frame.inspection = inspection.MOVING if hurried else inspection.NOTHING_YET
            if step:
                frame.inspection = self._explain(moment)
        frame.picture["lanes"][0] |= self._lit

    def _actions(self) -> list[str]:
        run, world = self._learning.run, self._learning.run.current_world
        here = int(world.table.start.argmax()) if run.state is None else run.state
        return [action_name(world, here, each) for each in range(run.action_count)]

    def _explain(self, moment: Moment) -> str:
        run = self._learning.run
        try:
            explanation = run.explain()
        except NotRepeatable as error:
            return f"<p>{html.escape(str(error))}.</p>"
        self._lit = marks.describe_changes(moment.lanes[0], explanation.updates)
        return inspection.describe(run, explanation, moment.selected_state)
