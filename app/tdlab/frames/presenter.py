"""Makes the frames of one activity, and keeps its exact answer up to date."""

import html
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tdcore import Experiment, Solution
from tdcore.explaining import diagnosis
from tdcore.explaining.calculation import action_name
from tdcore.naming import agent_names
from tdcore.runs.run import NotRepeatable
from tdlab.display import Display
from tdlab.frames import charts, inspection, layers, marks, tooltip
from tdlab.frames.charts import Charts, Scores
from tdlab.frames.earlier_runs import Shelf
from tdlab.playback.activities import Activity, Episodes, Learning, Planning, Racing
from tdlab.playback.background_solver import Examiner
from tdlab.playback.lanes import Lane
from tdlab.playback.twin_run import ExactReader, Reader, Tracker, state_values
from tdlab.plots import palette

CHART_SECONDS = 0.4  # the plots cost the browser more than the grid, so they are drawn less often
OVERLAY_REST = 12  # seconds of reuse for each second that the overlays took to work out


@dataclass(frozen=True)
class Focus:
    """Where the viewer is looking."""

    hovered: int = -1  # lane · cells + cell
    selected: int = -1  # a cell
    arrows_fit: bool = True
    inspecting: bool = False


@dataclass
class Frame:
    """The parts from `scene` on are None where they have not changed."""

    picture: dict[str, Any]  # read by assets/js/grid.js, as `scene` is
    experiment: Experiment | None = None  # with the settings that hold now
    loads: int = 0  # how many experiments the player had been given
    closing: object = None  # if the policy maps are due, something that changes when they do
    scene: dict[str, Any] | None = None
    layer: layers.Layer | None = None
    charts: Charts | None = None
    cell_chart: Charts | None = None
    inspection: str | None = None
    actions: list[str] | None = None  # that can be taken by hand
    replayable: Experiment | None = None  # for the address bar


def _same(one: Any, other: Any) -> bool:
    return one is other or (isinstance(one, int | str) and one == other)


class Presenter:
    """`ready` is called, from any thread, when there is more of the exact answer to show."""

    def __init__(
        self,
        activity: Activity,
        shelf: Shelf,
        ready: Callable[[], None],
        watched: Callable[[], bool],
    ) -> None:
        self._watched = watched
        self._activity, self._shelf, self._ready = activity, shelf, ready
        self._identity = object()  # for the page to keep, which must not keep the run
        self.remark = ""  # about how this activity came to start
        self._seen: dict[str, tuple[Any, ...]] = {}
        self._examiner: Examiner | None = None
        self._trackers: dict[str, Tracker] = {}
        self._scores: list[Scores] = []
        self._notes: list[str] = []
        self._overlays: list[dict[str, Any]] = []
        self._changes: dict[str, Any] = {}
        self._overlays_due = self._charts_due = 0.0
        self._choose_colour()

    def _choose_colour(self) -> None:
        used = [each.colour for each in self._shelf.beside(self._activity.experiment, True)]
        self._colour = min(palette.RUNS, key=used.count)

    def shelve(self, branch: bool) -> None:
        """Keep the run's curve, as far as it ever got."""
        learning = self._activity
        if isinstance(learning, Learning) and learning.run.furthest_episode:
            run, here = learning.run, learning.run.step_count
            record = Scores(run.seek(run.furthest_step)).record(self._colour)
            run.seek(here)
            self._shelf.keep(record._replace(branch=branch))
            self._choose_colour()

    def close(self) -> None:
        for worker in (self._examiner, *self._trackers.values()):
            if worker:
                worker.close()

    def _changed(self, part: str, *inputs: Any) -> bool:
        """Whether any input is another object, or another number, than when last asked."""
        old, self._seen[part] = self._seen.get(part), inputs
        return old is None or not all(map(_same, old, inputs))

    def _examine(self, lane: Lane, display: Display) -> Examiner:
        activity = self._activity
        # Racers can be heading for different things, but they are measured against one.
        optimal = display.truth == "optimal" or isinstance(activity, Racing)
        if (
            self._changed("truth", lane.world, activity.experiment.agent, optimal)
            or not self._examiner
        ):
            if self._examiner:
                self._examiner.close()
            self._examiner = Examiner(lane.truth(optimal), self._ready)
        return self._examiner

    def _track(self, learning: Learning, unit: str, read: Reader | None, *inputs: Any) -> Any:
        """The points of one tracker, which starts afresh if the future or its inputs change."""
        if self._changed(unit, learning.branches, learning.run.settings, read is None, *inputs):
            if old := self._trackers.pop(unit, None):
                old.close()
            if read:
                self._trackers[unit] = Tracker(
                    Experiment.of(learning.run), unit, read, self._ready, self._watched
                )
        if unit not in self._trackers:
            return None
        self._trackers[unit].follow(learning.run)
        return self._trackers[unit].points

    def frame(self, display: Display, state: str, focus: Focus, chart_seconds: float) -> Frame:
        activity, moving = self._activity, state == "Playing"
        lanes = activity.lanes()
        examiner = self._examine(lanes[0], display)
        frame = Frame(
            {"state": state, "status": f"{state} · {activity.progress()}"}, activity.experiment
        )
        frame.picture["position"] = activity.position
        history = (
            (activity.branches, activity.run.settings)
            if isinstance(activity, Learning)
            else (activity.experiment,)
        )
        if self._changed("replayable", *history):
            frame.replayable = activity.replayable
        if display.policy_maps and state == "Finished":
            frame.closing = self._identity, activity.count
        if self._changed("scene", display, lanes[0].world, focus.inspecting):
            agents = [activity.experiment.agent, *activity.experiment.rivals]
            titles = agent_names(agents) if len(lanes) > 1 else []
            frame.scene = marks.describe_scene(lanes[0], display, titles, focus.inspecting)
            self._notes = activity.experiment.world.notes()

        if not moving or time.monotonic() >= self._charts_due:
            self._add_charts(frame, lanes[0], display, focus, examiner)
            if frame.charts or frame.cell_chart:
                self._charts_due = time.monotonic() + chart_seconds
        self._add_inspection(frame, lanes[0], focus, hurried=moving and display.pace != "step")
        self._add_overlays(frame, lanes, display, examiner, moving)
        self._add_picture(frame, lanes, display, focus, examiner)
        return frame

    def _add_overlays(
        self,
        frame: Frame,
        lanes: Sequence[Lane],
        display: Display,
        examiner: Examiner,
        moving: bool,
    ) -> None:
        truth, solution, began = examiner.truth, examiner.solution, time.monotonic()
        sheets = str([lane.sheet for lane in lanes])
        restyled = self._changed("overlays", display, lanes[0].world, solution, sheets)
        if restyled or not moving or began >= self._overlays_due:
            self._overlays = [
                marks.describe_overlays(each, display, truth, solution) for each in lanes
            ]
            if restyled or display.layer not in ("reward", "true"):
                frame.layer = layers.shade(lanes, display.layer, truth, solution)
            self._overlays_due = began + OVERLAY_REST * (time.monotonic() - began)

    def _add_picture(
        self,
        frame: Frame,
        lanes: Sequence[Lane],
        display: Display,
        focus: Focus,
        examiner: Examiner,
    ) -> None:
        activity, first, truth = self._activity, lanes[0], examiner.truth
        compared = display.layer in ("true", "error") or focus.selected >= 0
        compared |= first.q is not None and (display.routes or display.mistakes)
        captions = [first.grid.describe_sheet(first.sheet)] * (len(lanes) == 1)
        if compared:
            solving = "" if examiner.answer else " (solving…)"
            captions.append(f"compared with {truth.label} at γ = {truth.gamma:g}{solving}")
        caption = " · ".join(filter(None, captions))

        arrows = display.arrows and focus.arrows_fit
        drawn = [marks.describe_marks(lane, display.paths, arrows) for lane in lanes]
        frame.picture |= {
            "lanes": [a | b | self._changes for a, b in zip(drawn, self._overlays, strict=True)],
            "notes": self._all_notes(examiner),
            "caption": caption[:1].upper() + caption[1:],
            "arrowsOn": display.arrows and first.knows_policy,
            "selected": focus.selected if isinstance(activity, Learning) else -1,
        }
        if isinstance(activity, Learning):
            run = activity.run
            changes = [change.step for _, change in run.changes]
            frame.picture["timeline"] = [run.step_count, run.furthest_step, changes]
        index, cell = divmod(focus.hovered, first.grid.cells.size)
        if 0 <= index < len(lanes):
            known = examiner.solution if compared or display.layer == "learned" else None
            frame.picture["cell"] = tooltip.describe_cell(lanes[index], cell, known, truth)

    def _all_notes(self, examiner: Examiner) -> list[str]:
        activity, about_world = self._activity, examiner.answer.problems if examiner.answer else []
        notes = [self.remark, *self._notes, *about_world]
        for run in activity.runs if isinstance(activity, Episodes) else []:
            who = f"{run.agent.title}: " * isinstance(activity, Racing)
            notes += [
                who + each for each in diagnosis.combine(about_world, run)[len(about_world) :]
            ]
            if run.why_uncompiled:
                notes.append(
                    f"{run.agent.title} runs as plain Python, which is slower "
                    f"({run.why_uncompiled.replace('`', '')})."
                )
        return list(filter(None, notes))

    def _add_charts(
        self, frame: Frame, lane: Lane, display: Display, focus: Focus, examiner: Examiner
    ) -> None:
        activity = self._activity
        inputs = (display, examiner.answer, activity.experiment, activity.count, activity.finished)
        if isinstance(activity, Planning):
            if self._changed("charts", *inputs):
                frame.charts = charts.planning_charts(activity, examiner)
        elif isinstance(activity, Racing):
            self._scores = self._scores or [Scores(run) for run in activity.runs]
            if self._changed("charts", *inputs):
                frame.charts = charts.race_charts(activity, self._scores, display, examiner)
        elif isinstance(activity, Learning):
            self._add_learning_charts(frame, activity, display, examiner, inputs)
            self._add_cell_chart(frame, activity, lane, focus, examiner.solution)

    def _add_learning_charts(
        self, frame: Frame, learning: Learning, display: Display, examiner: Examiner, inputs: Any
    ) -> None:
        run, reader = learning.run, None
        if display.exact_curves or run.fixed_policy is not None:
            reader = ExactReader(display.truth == "optimal", discounted=display.measure != "return")
        points = self._track(learning, "episodes", reader, display.truth, display.measure)
        if self._changed("scores", learning.windings, learning.branches):
            self._scores = [Scores(run)]
        kept = self._shelf.beside(Experiment.of(run), display.keep_runs)
        if self._changed("charts", *inputs, points, len(kept), self._scores):
            frame.charts = charts.learning_charts(
                learning, self._scores[0], self._colour, display, examiner, points, kept
            )

    def _add_cell_chart(
        self, frame: Frame, learning: Learning, lane: Lane, focus: Focus, solution: Solution | None
    ) -> None:
        state = self._selected_state(lane, focus)
        reader = None if state is None else partial(state_values, state=state)
        points = self._track(learning, "steps", reader, state)
        moment = state is not None and learning.run.step_count
        if self._changed("cell", state, points, solution, moment) and state is not None:
            frame.cell_chart = charts.cell_chart(learning.run, state, points, solution)

    @staticmethod
    def _selected_state(lane: Lane, focus: Focus) -> int | None:
        on_grid = 0 <= focus.selected < lane.grid.cells.size
        return focus.selected * lane.grid.sheets + lane.sheet if on_grid else None

    def _add_inspection(self, frame: Frame, lane: Lane, focus: Focus, hurried: bool) -> None:
        learning = self._activity
        if not isinstance(learning, Learning):
            if self._changed("inspection", focus.inspecting):
                frame.inspection, frame.actions = inspection.ALONE, []
            return
        run, state = learning.run, self._selected_state(lane, focus)
        moment = focus.inspecting and not hurried and run.step_count
        if not self._changed(
            "inspection", focus.inspecting, hurried, moment, state, learning.branches
        ):
            return
        self._changes = {}
        if focus.inspecting:
            here = int(lane.world.table.start.argmax()) if run.state is None else run.state
            frame.actions = [
                action_name(lane.world, here, each) for each in range(run.action_count)
            ]
            frame.inspection = inspection.MOVING if hurried else inspection.NOTHING_YET
        if moment:
            try:
                explanation = run.explain()
            except NotRepeatable as error:
                frame.inspection = f"<p>{html.escape(str(error))}.</p>"
                return
            frame.inspection = inspection.describe(run, explanation, state)
            self._changes = marks.describe_changes(lane, explanation.updates)
