"""Explains a run's latest step, by taking it again with a journal open."""

import numpy as np

from tdcore.backend.authorship import is_built_in
from tdcore.runs.journal import Explanation, Journal
from tdcore.runs.timeline import Timeline


class NotRepeatable(ValueError):
    """The agent depends on something that is not part of the run."""


def explain_latest(timeline: Timeline) -> Explanation:
    now = timeline.now
    steps, journals = now.step_count, []
    if steps == 0:
        raise ValueError("there is no step to explain yet")
    timeline.settle()
    # A user's rule may not repeat.
    kept = None if is_built_in(type(now.agent)) else now.checkpoint()
    try:
        timeline.seek(max(steps - 2, 0))  # the step before may have chosen this one's action
        while now.step_count < steps:
            opening = now.state is None
            timeline.journal = journal = Journal(now.machine.learner)
            journals.append(journal)
            step = timeline.go_in_python()
        updates, tables = journal.updates, now.machine.learner.tables
        replayed = tables.copy() if kept else tables
    finally:
        timeline.journal = None
        if kept:
            timeline.restore(kept)
    if kept and not (step == now.last_step and np.allclose(replayed, tables, equal_nan=True)):
        raise NotRepeatable(
            f"{now.agent.title} did something else when this step was taken again. Draw only "
            "from learner.random, and keep everything in learner.memory"
        )

    made, decision = list(journal.decisions), None
    if steps - 1 not in timeline.script.moves and not now.role.follows:
        carried = now.agent.chooses_before_update and not opening
        decision = next(iter(journals[0].decisions[-1:]), None) if carried else made.pop(0)
    return Explanation(step, decision, next(iter(made), None), updates)
