"""What a study has found so far."""

import functools
import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
from numpy.typing import NDArray

from tdcore.experiments.study_plan import Study
from tdcore.experiments.user_measures import TAKEN
from tdcore.settings import look_up
from tdcore.studies.strands import Tally
from tdcore.worlds.base import UNKNOWN_SUCCESS

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class StudyResult:
    """Arrays have the axes (agents, each swept setting), and curves a last one for their points.

    Means are over the runs that did not diverge, and are NaN where there is none. `measure` is
    the study's own unless given.
    """

    plan: Study
    strands: list[list[Tally]]
    seconds: float = 0.0

    def snapshot(self) -> "StudyResult":
        """A copy that no longer changes."""
        tallies = [[functools.reduce(Tally.merged, strands)] for strands in self.strands]
        return StudyResult(self.plan, tallies, self.seconds)

    def _counts(self, name: str) -> NDArray[np.int64]:
        totals = [sum(getattr(each, name) for each in strands) for strands in self.strands]
        return np.reshape(totals, self.plan.shape)

    @property
    def runs(self) -> NDArray[np.int64]:
        """How many runs each mean is over."""
        return self._counts("runs")

    @property
    def diverged(self) -> NDArray[np.int64]:
        return self._counts("diverged")

    @property
    def steps(self) -> int:
        return int(self._counts("steps").sum())

    @property
    def progress(self) -> tuple[int, int]:
        """The runs done, and planned."""
        done = sum(each.done for each in itertools.chain(*self.strands))
        return done, self.plan.total_runs

    @property
    def complete(self) -> bool:
        return self.progress[0] == self.progress[1]

    def divergence(self) -> str:
        """A sentence, or nothing if no run diverged."""
        runs, settings = self.diverged.sum(), np.count_nonzero(self.diverged)
        text = f"Runs that diverged: {runs:,}, in {settings:,} of the settings."
        return f"{text} The means leave them out." if runs else ""

    def _statistics(self, measure: str | None) -> tuple[Any, Any]:
        if measure == "success" and not self.plan.experiment.world.knows_success:
            raise ValueError(UNKNOWN_SUCCESS)
        rows = {name: row for row, name in enumerate(self.plan.measures)}
        row = look_up(rows, measure or self.plan.measure, "recorded measure")
        tallies = [strands[0] for strands in self.snapshot().strands]
        runs = np.array([[each.runs] for each in tallies], float)
        mean, squares = (
            np.array([getattr(t, name)[row] for t in tallies]) for name in ("mean", "squares")
        )
        freedom = np.where(runs > 1, runs - 1, np.nan)
        margin = scipy.special.stdtrit(freedom, 0.975) * np.sqrt(squares / freedom / runs)
        shape = (*self.plan.shape, -1)
        return np.where(runs > 0, mean, np.nan).reshape(shape), margin.reshape(shape)

    def mean(self, measure: str | None = None) -> NDArray[np.float64]:
        """The learning curves."""
        return self._statistics(measure)[0][..., :-1]

    def margin(self, measure: str | None = None) -> NDArray[np.float64]:
        """Half the width of each point's 95% interval over seeds (Student's t)."""
        return self._statistics(measure)[1][..., :-1]

    def summary(self, measure: str | None = None) -> NDArray[np.float64]:
        """One number a setting: the mean over the whole run, or the end of a running total."""
        return self._statistics(measure)[0][..., -1]

    def summary_margin(self, measure: str | None = None) -> NDArray[np.float64]:
        return self._statistics(measure)[1][..., -1]

    def x(self, measure: str | None = None) -> NDArray[Any]:
        """The episode (from 1) or step of each point: a bin's middle, or where a probe was read."""
        ends = self.plan.ends
        kind = self.plan.kind(measure)
        binned = kind.column and not kind.running_total
        return (ends + np.append(0, ends[:-1]) + 1) / 2 if binned else ends

    @property
    def swept_columns(self) -> list[str]:
        """The frames' names for what was swept. A walk's `length` is not an episode's."""
        taken = {*TAKEN, self.plan.measure}
        return [f"swept_{name}" if name in taken else name for name in self.plan.sweep]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each setting."""
        import pandas as pd

        rows = [(cell.name, *cell.values.values()) for cell in self.plan.cells]
        frame = pd.DataFrame(rows, columns=["agent", *self.swept_columns])
        frame["runs"], frame["diverged"] = self.runs.ravel(), self.diverged.ravel()
        for name in self.plan.measures:
            mean, margin = self._statistics(name)
            frame[name], frame[f"{name}_margin"] = mean[..., -1].ravel(), margin[..., -1].ravel()
        return frame

    def curves_frame(self) -> "pd.DataFrame":
        """A row for each point of each setting, with the count at which its bin ends."""
        frame, ends = self.to_frame(), self.plan.ends
        frame = frame.loc[frame.index.repeat(len(ends))].reset_index(drop=True)
        axis = self.plan.unit
        frame.insert(len(self.plan.sweep) + 1, axis, np.tile(ends, len(self.strands)))
        for name in self.plan.measures:
            frame[name], frame[f"{name}_margin"] = (
                self.mean(name).ravel(),
                self.margin(name).ravel(),
            )
        return frame
