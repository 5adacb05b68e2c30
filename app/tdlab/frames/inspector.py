"""Keeps Inspect, and the cells that it lights, on the latest step."""

import html
from collections.abc import Sequence

from tdcore.explaining.calculation import action_name
from tdcore.runs.run import NotRepeatable
from tdlab.frames import inspection, marks
from tdlab.frames.frame import Frame
from tdlab.frames.memo import Memo
from tdlab.frames.moment import Moment
from tdlab.playback.activities import Episodes


class Inspector:
    """A race's runs have `titles`, and are explained one below another."""

    def __init__(self, activity: Episodes, titles: Sequence[str] = ()) -> None:
        self._activity, self._titles, self._memo = activity, titles, Memo()
        self._lit: dict[int, dict[str, str]] = {}  # by lane

    def add_to(self, frame: Frame, moment: Moment) -> None:
        activity, inspecting = self._activity, moment.focus.inspecting
        hurried = moment.moving and moment.display.pace != "step"
        steps = tuple(run.step_count for run in activity.runs if inspecting and not hurried)
        inputs = inspecting, hurried, str(steps), moment.selected_state, activity.branches
        if self._memo.changed("inspection", *inputs):
            self._lit = {}
            if inspecting:
                frame.actions = [] if self._titles else self._actions()
                waiting = inspection.RACE_NOT_BEGUN if self._titles else inspection.NOTHING_YET
                frame.inspection = inspection.MOVING if hurried else waiting
            if any(steps):
                frame.inspection = "".join(
                    self._heading(lane) + self._explain(lane, moment)
                    for lane, step in enumerate(steps)
                    if step
                )
        for lane, lit in self._lit.items():
            frame.picture["lanes"][lane] |= lit

    def _actions(self) -> list[str]:
        run = self._activity.runs[0]
        world = run.current_world
        here = int(world.table.start.argmax()) if run.state is None else run.state
        return [action_name(world, here, each) for each in range(run.action_count)]

    def _heading(self, lane: int) -> str:
        if not self._titles or not (step := self._activity.runs[lane].last_step):
            return ""
        return inspection.racer_heading(f"{self._titles[lane]} · episode {step.episode + 1}", lane)

    def _explain(self, lane: int, moment: Moment) -> str:
        run = self._activity.runs[lane]
        try:
            explanation = run.explain()
        except NotRepeatable as error:
            return f"<p>{html.escape(str(error))}.</p>"
        self._lit[lane] = marks.describe_changes(moment.lanes[lane], explanation.updates)
        if self._titles:
            return inspection.describe(run, explanation, None, selectable=False)
        return inspection.describe(run, explanation, moment.selected_state)
