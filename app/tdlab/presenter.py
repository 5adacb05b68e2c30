"""Makes the frames of one activity, and keeps its exact answer up to date."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tdcore.worlds import World
from tdlab import frames, layers, palette, tooltip
from tdlab.activities import Activity, Learning, Planning
from tdlab.charts import Charts, LearningCharts, PlanningCharts
from tdlab.display import Display
from tdlab.earlier import Shelf
from tdlab.examiner import Examiner, Tracker

CHART_SECONDS = 0.4  # the plots cost the browser more than the grid, so they are drawn less often
OVERLAY_REST = 12  # seconds of reuse for each second that the overlays took to work out


@dataclass(frozen=True)
class Frame:
    """Except for `closing`, a part that is None has not changed."""

    picture: dict[str, Any]  # read by assets/grid.js, as `scene` is
    world: World | None = None
    scene: dict[str, Any] | None = None
    layer: layers.Layer | None = None
    charts: Charts | None = None
    closing: object = None  # if the policy maps are due, something that changes when they do


def _same(one: Any, other: Any) -> bool:
    return one is other or (isinstance(one, int | str) and one == other)


class Presenter:
    """`ready` is called, from any thread, when there is more of the exact answer to show."""

    def __init__(self, activity: Activity, shelf: Shelf, ready: Callable[[], None]) -> None:
        self._activity, self._shelf, self._ready = activity, shelf, ready
        self._charts: LearningCharts | PlanningCharts
        if isinstance(activity, Learning):
            self._charts = LearningCharts(activity, self._free_colour())
        else:
            assert isinstance(activity, Planning)
            self._charts = PlanningCharts(activity)
        self._notes = activity.world.notes()
        self._examiner: Examiner | None = None
        self._tracker: Tracker | None = None
        self._overlays: dict[str, Any] = {}
        self._overlays_due = self._charts_due = 0.0
        self._seen: dict[str, tuple[Any, ...]] = {}

    def _free_colour(self) -> str:
        used = [each.colour for each in self._shelf.beside(self._activity.experiment)]
        return min(palette.RUNS, key=used.count)

    def shelve(self) -> None:
        if isinstance(self._charts, LearningCharts) and self._activity.count:
            self._shelf.keep(self._charts.record())

    def close(self) -> None:
        for worker in (self._examiner, self._tracker):
            if worker:
                worker.close()

    def _changed(self, part: str, *inputs: Any) -> bool:
        """Whether any input is another object, or another number, than when last asked."""
        old, self._seen[part] = self._seen.get(part), inputs
        return old is None or not all(map(_same, old, inputs))

    def _examine(self, display: Display) -> Examiner:
        activity, optimal = self._activity, display.truth == "optimal"
        if self._changed("truth", activity.world, optimal) or not self._examiner:
            if self._examiner:
                self._examiner.close()
            self._examiner = Examiner(activity.truth(optimal), self._ready)
        if not isinstance(activity, Learning):
            return self._examiner

        wanted = display.exact_curves or activity.predicts
        if self._changed("tracker", activity.experiment, wanted, optimal, display.measure):
            if self._tracker:
                self._tracker.close()
            self._tracker = None
            if wanted:
                self._tracker = Tracker(
                    activity.experiment,
                    optimal=optimal and not activity.predicts,
                    discounted=display.measure != "return",
                    ready=self._ready,
                )
        if self._tracker:
            self._tracker.follow(activity.count, activity.finished)
        return self._examiner

    def frame(self, display: Display, state: str, hovered: int, arrows_fit: bool) -> Frame:
        activity, examiner = self._activity, self._examine(display)
        answer, moving = examiner.answer, state == "Playing"
        solution = answer.solution if answer else None
        compared = display.layer in ("true", "error") or (
            activity.q is not None and (display.routes or display.mistakes)
        )

        picture = frames.describe_marks(activity, display.paths, display.arrows and arrows_fit)
        picture |= {
            "state": state,
            "status": f"{state} · {activity.progress()}",
            "notes": self._notes + activity.problems(answer.problems if answer else []),
            "caption": self._caption(examiner, compared),
            "arrowsOn": display.arrows,
        }
        if 0 <= hovered < activity.grid.cells.size:
            known = solution if compared or display.layer == "learned" else None
            picture["cell"] = tooltip.describe_cell(activity, hovered, known)

        layer, began = None, time.monotonic()
        restyled = self._changed("overlays", display, activity.world, answer, activity.sheet)
        if restyled or not moving or began >= self._overlays_due:
            self._overlays = frames.describe_overlays(activity, display, examiner.truth, solution)
            if restyled or display.layer not in ("reward", "true"):
                layer = layers.shade(activity, display.layer, examiner.truth, solution)
            self._overlays_due = began + OVERLAY_REST * (time.monotonic() - began)

        scene = None
        if self._changed("scene", display, activity.world):
            scene = frames.describe_scene(activity, display)
        charts = self._draw_charts(display, examiner, moving)
        closing = (self, activity.count) if display.policy_maps and state == "Finished" else None
        world = activity.experiment.world
        return Frame(picture | self._overlays, world, scene, layer, charts, closing)

    def _caption(self, examiner: Examiner, compared: bool) -> str:
        activity, truth = self._activity, examiner.truth
        parts = [activity.grid.describe_sheet(activity.sheet)]
        if compared:
            solving = "" if examiner.answer else " (solving…)"
            parts.append(f"compared with {truth.label} at γ = {truth.gamma:g}{solving}")
        text = " · ".join(filter(None, parts))
        return text[:1].upper() + text[1:]

    def _draw_charts(self, display: Display, examiner: Examiner, moving: bool) -> Charts | None:
        activity, now = self._activity, time.monotonic()
        if moving and now < self._charts_due:
            return None
        points = self._tracker.points if self._tracker else None
        kept = self._shelf.beside(activity.experiment) if display.keep_runs else []
        progress = (activity.experiment, activity.count, activity.finished, len(kept))
        if not self._changed("charts", display, examiner.answer, points, *progress):
            return None
        self._charts_due = now + CHART_SECONDS
        if isinstance(self._charts, PlanningCharts):
            return self._charts.draw(examiner)
        return self._charts.draw(display, examiner, points, kept)
