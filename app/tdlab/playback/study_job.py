"""A study under way on a thread of its own, which says when it is worth drawing."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable

from tdcore import Study, StudyResult
from tdcore.experiments.user_files import describe_error
from tdcore.studies import conduct
from tdcore.studies.failures import explain
from tdlab.playback.crowding import CROWD
from tdlab.playback.study_pool import POOL

READABLE_RUNS = 100  # shared evenly among the settings; with fewer, a picture is mostly noise
PATIENCE = 1.0  # seconds that a picture waits to become readable
SLOWEST_PICTURES = 5.0


def _readable(result: StudyResult) -> bool:
    fewest = min(sum(each.done for each in strands) for strands in result.strands)
    return fewest * len(result.strands) >= READABLE_RUNS


def _next_picture(result: StudyResult) -> float:
    return time.monotonic() + min(1 + result.seconds / 2, SLOWEST_PICTURES)


def _stopped_by(error: Exception) -> str:
    if (reason := explain(error)) is None:
        logging.getLogger(__name__).exception("The study stopped")
    return f"The study stopped: {(reason or describe_error(error)).rstrip('.')}."


class StudyJob:
    """`draw` and `report` are called on its thread. `report` hears whether it runs, and why not."""

    def __init__(
        self,
        plan: Study,
        watched: Callable[[], bool],
        draw: Callable[[StudyResult], None],
        report: Callable[[StudyResult | None, bool, str], None],
    ) -> None:
        self._plan, self._watched, self._draw, self._report = plan, watched, draw, report
        self._cancelled = threading.Event()
        self._result: StudyResult | None = None
        threading.Thread(target=self._work, name="tdlab study", daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _work(self) -> None:
        failure = ""
        try:
            self._conduct()
        except Exception as error:
            failure = _stopped_by(error)
        result = self._result
        try:
            if result and not result.complete:  # at once, as drawing takes a while
                self._report(result, False, failure)
            if result and result.progress[0]:
                self._draw(result)
        except Exception as error:
            failure = failure or _stopped_by(error)
        self._report(result, False, failure)

    def _conduct(self) -> None:
        drawn, cancelled = False, self._cancelled
        draw_at = report_at = time.monotonic() + PATIENCE
        with contextlib.closing(conduct(self._plan, POOL.workers(), cancelled)) as results:
            for result in results:
                self._result = result
                while not self._watched() and not cancelled.wait(0.5):
                    pass
                if cancelled.is_set():
                    break
                now = time.monotonic()
                if not drawn and not result.progress[0]:
                    draw_at = report_at = now + PATIENCE
                elif not drawn and (now >= draw_at or _readable(result)):
                    self._draw(result.snapshot())
                    drawn, draw_at, report_at = True, _next_picture(result), now
                elif now >= draw_at:
                    with CROWD.turn_to_redraw() as ours:
                        if ours:
                            self._draw(result.snapshot())
                            draw_at = _next_picture(result)
                if now >= report_at:
                    self._report(result.snapshot(), True, "")
                    report_at = now + 1
