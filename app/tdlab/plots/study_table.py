"""A study's result in words and as a table, which needs no plotting library."""

import itertools
from typing import Any

import numpy as np
import pandas as pd

from tdcore import StudyResult
from tdcore.explaining.calculation import number
from tdcore.naming import describe, told_apart
from tdlab.plots.words import counted


def value_names(result: StudyResult, name: str) -> list[str]:
    setting = result.plan.experiment.setting_names()[name]
    return told_apart([describe(setting, value) for value in result.plan.sweep[name]])


def setting_names(result: StudyResult, leave_out: int = 0) -> list[str]:
    """Each setting's name, without its first swept values."""
    plan = result.plan
    points = itertools.cycle(itertools.product(*(value_names(result, name) for name in plan.sweep)))
    named = plan.shape[0] > 1 or len(plan.sweep) <= leave_out
    return [
        ", ".join([cell.name, *values[leave_out:]] if named else values[leave_out:])
        for cell, values in zip(plan.cells, points, strict=False)
    ]


def table_frame(result: StudyResult, measure: str | None = None) -> pd.DataFrame:
    def written(mean: Any, margin: Any) -> list[str]:
        return [
            "" if np.isnan(m) else number(m) + ("" if np.isnan(e) else f" ± {number(e, 2)}")
            for m, e in zip(mean.ravel(), margin.ravel(), strict=True)
        ]

    return pd.DataFrame(
        {
            "setting": setting_names(result),
            "runs": result.runs.ravel(),
            "diverged": result.diverged.ravel(),
            "overall": written(result.summary(measure), result.summary_margin(measure)),
            "at the end": written(result.mean(measure)[..., -1], result.margin(measure)[..., -1]),
        }
    )


def progress(result: StudyResult, running: bool, since: StudyResult | None = None) -> str:
    """The time left is judged by the pace `since` an earlier result, once the workers were up."""
    done, planned = result.progress
    text = f"{done:,} of {counted(planned, 'run')}"
    if result.complete:
        work = f"{counted(done, 'run')} and {counted(result.steps, 'step')}"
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
