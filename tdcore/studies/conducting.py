"""Handing a study's jobs to workers, and gathering what they find."""

import collections
import math
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from tdcore.agents import Agent
from tdcore.experiment import Experiment
from tdcore.machine import RunSettings
from tdcore.studies.plan import Study, StudySettings
from tdcore.studies.result import StudyResult
from tdcore.studies.running import Job, Tally, blank_tally, do_job
from tdcore.studies.workers import Workers, hire
from tdcore.worlds import World

FEWEST_STRANDS, MOST_STRANDS = 8, 512  # in all, which bounds how many workers can help
STRAND_EPISODES = 300_000  # with fewer, setting up a job costs too large a share
STRAND_NUMBERS = 10**7  # in all the strands' tallies, unless one for each setting takes more
SHORTEST_JOB, LONGEST_JOB = 0.003, 0.3  # seconds
POLL_SECONDS = 0.1


def _strand_count(plan: Study) -> int:
    """For each setting. It depends on the plan alone, or the result would depend on the workers."""
    cells, runs = len(plan.cells), plan.settings.runs
    wanted = min(max(cells * runs * plan.length // STRAND_EPISODES, FEWEST_STRANDS), MOST_STRANDS)
    affordable = STRAND_NUMBERS // (len(plan.measures) * plan.points)
    return min(max(min(wanted, affordable) // cells, 1), runs)


def conduct(plan: Study, workers: Workers) -> Iterator[StudyResult]:
    """Yields the one result again and again as it fills in. To cancel, stop asking for it."""
    cells, runs, measures = plan.cells, plan.settings.runs, plan.measures
    count = _strand_count(plan)
    blank = blank_tally(len(measures), plan.points)
    result = StudyResult(plan, [[blank] * count for _ in cells])
    waiting = collections.deque((cell, s) for s in range(count) for cell in range(len(cells)))
    under_way: dict[Future[Tally], tuple[int, int]] = {}
    began, first_seed = time.monotonic(), plan.experiment.settings.seed
    first_answer = math.inf  # until then the workers may be starting, or compiling

    def seeds(strand: int) -> range:
        return range(first_seed + strand, first_seed + runs, count)

    try:
        while waiting or under_way:
            while waiting and len(under_way) < workers.slots:
                cell, strand = place = waiting.popleft()
                # Jobs are short at first, so that every setting soon has something to show.
                seconds = 0.0
                if any(each.done for each in result.strands[cell]):
                    at_work = time.monotonic() - first_answer
                    seconds = min(SHORTEST_JOB + at_work / max(len(cells), 3), LONGEST_JOB)
                parts = cells[cell].experiment, seeds(strand), measures, plan.ends
                job = Job(*parts, result.strands[cell][strand], seconds, workers.most_seconds)
                under_way[workers.executor.submit(do_job, job, workers.stop)] = place
            for future in wait(under_way, POLL_SECONDS, FIRST_COMPLETED).done:
                cell, strand = place = under_way.pop(future)
                result.strands[cell][strand] = tally = future.result()
                first_answer = min(first_answer, time.monotonic())
                if tally.done < len(seeds(strand)):
                    waiting.append(place)
            result.seconds = time.monotonic() - began
            yield result
    finally:
        for future in under_way:
            future.cancel()


def study(
    world: World,
    agents: Sequence[Agent],
    *,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> StudyResult:
    """Run each agent from many seeds. `settings` are those of `RunSettings` and `StudySettings`.

    `sweep` maps up to two settings, of the agents, the world or the run, to lists of values.
    """
    agents = [agents] if isinstance(agents, Agent) else list(agents)
    if not isinstance(world, World) or not agents:
        raise ValueError("a study needs a world and a list of at least one agent")
    own = {name: settings.pop(name) for name in StudySettings.declared() if name in settings}
    experiment = Experiment(
        world, agents[0], RunSettings.of(world, **settings), rivals=tuple(agents[1:])
    )
    plan = Study(experiment, StudySettings(**own), sweep or {})
    with hire(plan, workers, scheduler) as hired:
        (result,) = collections.deque(conduct(plan, hired), maxlen=1)
    if result.diverged.any():
        warnings.warn(result.divergence(), RuntimeWarning, stacklevel=2)
    return result
