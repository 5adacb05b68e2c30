"""A study's result in words and as a table, which needs no plotting library."""

from typing import Any

import numpy as np
import pandas as pd

from tdcore import StudyResult
from tdcore.calculation import number
from tdcore.naming import describe


def value_name(result: StudyResult, name: str, value: Any) -> str:
    setting = result.plan.experiment.setting_names()[name]
    return describe(setting, value)


def setting_name(result: StudyResult, index: int, leave_out: int = 0) -> str:
    """A setting's name, without its first swept values."""
    cell = result.plan.cells[index]
    values = [value_name(result, *each) for each in list(cell.values.items())[leave_out:]]
    named = [cell.name] if result.plan.shape[0] > 1 or not values else []
    return ", ".join(named + values)


def table_frame(result: StudyResult, measure: str | None = None) -> pd.DataFrame:
    def written(mean: Any, margin: Any) -> list[str]:
        return [
            "" if np.isnan(m) else number(m) + ("" if np.isnan(e) else f" ± {number(e, 2)}")
            for m, e in zip(mean.ravel(), margin.ravel(), strict=True)
        ]

    return pd.DataFrame(
        {
            "setting": [setting_name(result, index) for index in range(len(result.plan.cells))],
            "runs": result.runs.ravel(),
            "diverged": result.diverged.ravel(),
            "overall": written(result.summary(measure), result.summary_margin(measure)),
            "at the end": written(result.mean(measure)[..., -1], result.margin(measure)[..., -1]),
        }
    )


def progress(result: StudyResult, running: bool, since: StudyResult | None = None) -> str:
    """The time left is judged by the pace `since` an earlier result, once the workers were up."""
    done, planned = result.progress
    text = f"{done:,} of {planned:,} runs"
    if result.complete:
        text = f"Finished {done:,} runs and {result.steps:,} steps in {result.seconds:.1f} s."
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
