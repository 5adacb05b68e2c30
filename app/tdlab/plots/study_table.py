"""A study's result in words and as a table, which needs no plotting library."""

import itertools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tdcore import StudyResult
from tdcore.experiments.sweeping import is_joint
from tdcore.explaining.calculation import number
from tdcore.naming import describe, in_a_sentence, told_apart
from tdcore.schedules import Rate
from tdcore.settings import Number
from tdlab.plots.words import counted

COSTS = ("sweeps", "backups", "final_error")


def value_names(result: StudyResult, key: str, agent: int) -> list[str]:
    setting, values = result.plan.swept(key, agent)
    names = [describe(setting, value) for value in values]
    if is_joint(key) and isinstance(setting, Number | Rate):  # the agent's name has the label
        names = [re.sub(f"^{re.escape(in_a_sentence(setting))}", "at", each) for each in names]
    return told_apart(names)


def setting_names(result: StudyResult, leave_out: int = 0) -> list[str]:
    """Each setting's name, without its first swept values."""
    plan = result.plan
    points = itertools.chain.from_iterable(
        itertools.product(*(value_names(result, key, agent) for key in plan.sweep))
        for agent in range(plan.shape[0])
    )
    named = plan.shape[0] > 1 or len(plan.sweep) <= leave_out
    return [
        ", ".join([cell.name, *values[leave_out:]] if named else values[leave_out:])
        for cell, values in zip(plan.cells, points, strict=True)
    ]


def caption(result: StudyResult) -> str:
    """What the table's numbers are."""
    if result.plan.experiment.planner and result.plan.measure in COSTS:
        return "The work done, and the value error (RMS) that remains"
    return result.plan.kind().title


def _written(mean: Any, margin: Any, write: Callable[[float], str] = number) -> list[str]:
    return [
        "" if np.isnan(m) else write(m) + ("" if np.isnan(e) else f" ± {number(e, 2)}")
        for m, e in zip(mean.ravel(), margin.ravel(), strict=True)
    ]


def overall(result: StudyResult, measure: str | None = None) -> list[str]:
    """Each setting's summary, with its interval."""
    is_count = (measure or result.plan.measure) in ("sweeps", "backups")
    write = "{:,.0f}".format if is_count else number
    return _written(result.summary(measure), result.summary_margin(measure), write)


def table_frame(result: StudyResult, measure: str | None = None) -> pd.DataFrame:
    """With a planner among the agents, it also has each one's work and final error."""
    columns: dict[str, Any] = {
        "setting": setting_names(result),
        "runs": result.runs.ravel(),
        "diverged": result.diverged.ravel(),
    }
    planned = result.plan.experiment.planner is not None
    if not planned or (measure or result.plan.measure) not in COSTS:
        ends = result.mean(measure)[..., -1], result.margin(measure)[..., -1]
        columns |= {"overall": overall(result, measure), "at the end": _written(*ends)}
    if planned:
        columns |= {name.replace("_", " "): overall(result, name) for name in COSTS}
        for row in np.flatnonzero(result.summary("settled") < 1):
            columns["sweeps"][row] += " (not settled)"
    return pd.DataFrame(columns)


def progress(result: StudyResult, running: bool, since: StudyResult | None = None) -> str:
    """The time left is judged by the pace `since` an earlier result, once the workers were up."""
    done, planned = result.progress
    text = f"{done:,} of {counted(planned, 'run')}"
    if result.complete:
        steps = f" and {counted(result.steps, 'step')}" if result.steps else ""
        work = counted(done, "run") + steps
        text = f"Finished {work} in {result.seconds:.1f} s."
    elif not running:
        text = f"Partial: stopped after {text}."
    elif since and done > since.progress[0]:
        left = (result.seconds - since.seconds) * (planned - done) / (done - since.progress[0])
        text += (
            f", about {left:.0f} s left." if left < 100 else f", about {left / 60:.0f} min left."
        )
    else:
        text += "."
    return f"{text} {result.divergence()}".strip()
