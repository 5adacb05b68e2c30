"""Handing a study's jobs to workers, and gathering what they find."""

import collections
import math
import threading
import time
import warnings
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from functools import partial
from typing import Any

from tdcore.agents import Agent
from tdcore.backend.stopping import stop_point
from tdcore.experiments.experiment import Experiment
from tdcore.experiments.study_plan import Study, StudySettings
from tdcore.planning import Planner
from tdcore.runs.machine import RunSettings
from tdcore.studies.failures import WorkerDied
from tdcore.studies.repeating import do_job
from tdcore.studies.result import StudyResult
from tdcore.studies.strands import Job, Tally, blank_tally
from tdcore.studies.workers import Workers, hire
from tdcore.worlds import World

FEWEST_STRANDS, MOST_STRANDS = 8, 512  # in all, which bounds how many workers can help
STRAND_EPISODES = 300_000  # with fewer, setting up a job costs too large a share
STRAND_NUMBERS = 10**7  # in all the strands' tallies, unless one for each setting takes more
SHORTEST_JOB, LONGEST_JOB = 0.003, 0.3  # seconds
POLL_SECONDS = 0.1
MOST_DEATHS = 3  # of workers in a row, at one job, before the job is taken for the cause


def _strand_count(plan: Study) -> int:
    """For each setting. It depends on the plan alone, or the result would depend on the workers."""
    cells, runs = len(plan.cells), plan.settings.runs
    wanted = min(max(cells * runs * plan.length // STRAND_EPISODES, FEWEST_STRANDS), MOST_STRANDS)
    affordable = STRAND_NUMBERS // (len(plan.measures) * plan.points)
    return min(max(min(wanted, affordable) // cells, 1), runs)


def conduct(
    plan: Study, workers: Workers, stop: threading.Event | None = None
) -> Generator[StudyResult, None, None]:
    """Yields the one result again and again as it fills in, first while it is still empty.

    To cancel, close the generator, or set `stop` from any thread. It is set when the study ends.
    """
    plan.check_runnable()
    stop = stop or threading.Event()
    cells, runs, measures = plan.cells, plan.settings.runs, list(map(plan.kind, plan.measures))
    count = _strand_count(plan)
    blank = blank_tally(len(measures), plan.points)
    result = StudyResult(plan, [[blank] * count for _ in cells])
    waiting = collections.deque(
        (cell, s) for s in range(count) for cell in range(len(cells)) if s < cells[cell].runs
    )
    under_way: dict[Future[Tally | None], tuple[int, int]] = {}
    deaths: collections.Counter[tuple[int, int]] = collections.Counter()
    began = time.monotonic()
    first_answer = math.inf  # until then the workers may be starting
    runs_done = 0
    alike = collections.Counter(type(cell.experiment.agent) for cell in cells)

    def seeds(cell: int, strand: int) -> range:
        first = cells[cell].experiment.settings.seed
        return range(first + strand, first + cells[cell].runs, count)

    def next_job(cell: int, strand: int) -> Job:
        # Jobs are short at first, so that every setting soon has something to show.
        seconds, tally = 0.0, result.strands[cell][strand]
        if any(each.done for each in result.strands[cell]):
            at_work = time.monotonic() - first_answer
            seconds = min(SHORTEST_JOB + at_work / max(len(cells), 3), LONGEST_JOB)
        parts = cells[cell].experiment, seeds(cell, strand), measures, plan.ends
        to_come = alike[type(cells[cell].experiment.agent)] * (runs - runs_done // len(cells))
        return Job(*parts, tally, seconds, workers.most_seconds, max(to_come - 1, 0))

    def redo(place: tuple[int, int], death: WorkerDied) -> None:
        """The strand's tally is as it was, so nothing shows in the result."""
        deaths[place] += 1
        if deaths[place] == MOST_DEATHS:
            raise WorkerDied(
                f"{MOST_DEATHS} workers in a row died ({death}) while running "
                f"{plan.describe(place[0])}. It may crash, or need more memory than there is"
            ) from None
        waiting.appendleft(place)

    try:
        yield result
        while (waiting or under_way) and not stop.is_set():
            stop_point()
            workers.hear_progress(runs_done, plan.total_runs)
            slots = workers.slots()
            while waiting and len(under_way) < slots:
                place = waiting.popleft()
                under_way[workers.submit(partial(do_job, next_job(*place)), stop)] = place
            done = wait(under_way, POLL_SECONDS, FIRST_COMPLETED).done
            result.seconds = time.monotonic() - began
            for future in sorted(done, key=lambda each: each.exception() is not None):
                cell, strand = place = under_way.pop(future)
                if isinstance(error := future.exception(), WorkerDied):
                    redo(place, error)
                elif tally := future.result():
                    runs_done += tally.done - result.strands[cell][strand].done
                    result.strands[cell][strand], deaths[place] = tally, 0
                    first_answer = min(first_answer, time.monotonic())
                    if tally.done < len(seeds(cell, strand)):
                        waiting.append(place)
            yield result
    finally:
        stop.set()
        for future in under_way:
            future.cancel()


def study(
    world: World,
    agents: Sequence[Agent | Planner],
    *,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> StudyResult:
    """Run each agent from many seeds. `settings` are those of `RunSettings` and `StudySettings`.

    `sweep` maps up to two settings, of the agents, the world or the run, to lists of values.
    `measure` is a name from `measures.MEASURES`, or a function of the run.
    An error or Ctrl-C on the way has what was done until then as its `partial_result`.
    """
    agents = [agents] if isinstance(agents, Agent | Planner) else list(agents)
    if not isinstance(world, World) or not agents:
        raise ValueError("a study needs a world and a list of at least one agent")
    own = {name: settings.pop(name) for name in StudySettings.declared() if name in settings}
    sharing = settings.pop("same_experience", False)
    experiment = Experiment(
        world, agents[0], RunSettings.of(world, **settings), (), tuple(agents[1:]), sharing
    )
    plan = Study(experiment, StudySettings(**own), sweep or {})
    result = None
    try:
        with hire(workers, scheduler) as hired, closing(conduct(plan, hired)) as results:
            result = next(results)
            collections.deque(results, maxlen=0)
    except BaseException as error:
        vars(error)["partial_result"] = result
        if result and (done := result.progress[0]):
            error.add_note(f"The {done:,} runs that were done are in this error's partial_result.")
        raise
    if result.diverged.any():
        warnings.warn(result.divergence(), RuntimeWarning, stacklevel=2)
    return result
