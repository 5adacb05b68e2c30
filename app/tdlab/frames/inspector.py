"""Keeps Inspect, and the cells that it lights, on the latest step or sweep."""

import html
from collections.abc import Sequence

from tdcore.explaining.backup import backup
from tdcore.runs.run import NotRepeatable
from tdlab.frames import backup_text, inspection, marks
from tdlab.frames.frame import Frame
from tdlab.frames.memo import Memo
from tdlab.frames.moment import Moment
from tdlab.playback.activities import Episodes, Planning


def _is_hurried(moment: Moment) -> bool:
    return moment.moving and moment.display.pace != "step"


class Inspector:
    """A race's runs have `titles`, and are explained one below another."""

    def __init__(self, activity: Episodes, titles: Sequence[str] = ()) -> None:
        self._activity, self._titles, self._memo = activity, titles, Memo()
        self._lit: dict[int, dict[str, str]] = {}  # by lane

    def add_to(self, frame: Frame, moment: Moment) -> None:
        activity, inspecting = self._activity, moment.focus.inspecting
        hurried = _is_hurried(moment)
        steps = tuple(run.step_count for run in activity.runs if inspecting and not hurried)
        inputs = inspecting, hurried, str(steps), moment.selected_state, activity.branches
        if self._memo.changed("inspection", *inputs):
            self._lit = {}
            if inspecting:
                frame.actions, frame.coming = ([], "") if self._titles else self._choice()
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

    def _choice(self) -> tuple[list[tuple[int, str]], str]:
        """The picture shows the latest step, so it may not show where the next one begins."""
        run = self._activity.runs[0]
        world, here = run.current_world, run.coming_state
        name = "" if here is None or world.scene.kind == "bars" else world.state_name(here)
        if here is None:
            here = int(world.table.start.argmax()) if world.dynamics.solvable else 0
        return [(each, world.action_name(here, each)) for each in run.actions], name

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


class BackupInspector:
    """A planner's backup of the selected state, or else of the likeliest start."""

    def __init__(self, planning: Planning) -> None:
        self._planning, self._memo = planning, Memo()
        self._lit: dict[str, str] = {}

    def add_to(self, frame: Frame, moment: Moment) -> None:
        inspecting, hurried = moment.focus.inspecting, _is_hurried(moment)
        count = 0 if hurried else self._planning.count
        if self._memo.changed("inspection", inspecting, hurried, count, moment.selected_state):
            self._lit = {}
            if inspecting:
                waiting = backup_text.MOVING if hurried else backup_text.NOT_BEGUN
                frame.inspection, frame.actions = self._explain(moment) if count else waiting, []
        frame.picture["lanes"][0] |= self._lit

    def _explain(self, moment: Moment) -> str:
        planning, state = self._planning, moment.selected_state
        world, gamma, sweep = planning.world, planning.experiment.settings.gamma, planning.sweep
        if state is None:
            state = int(world.table.start.argmax())
        if not world.acting[state]:
            return backup_text.nothing_to_back_up(world, state)
        found = backup(world, gamma, sweep, state, planning.planner.in_place)
        most = max(found.shares.values(), default=0) or 1
        strengths = {place: share / most for place, share in found.shares.items()}
        self._lit = marks.describe_lit(moment.lanes[0], strengths)
        return backup_text.describe(world, gamma, sweep, found, planning.planner.in_place)
