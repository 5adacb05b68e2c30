"""What a study can measure. A line in `MEASURES` offers one in the page, files and commands."""

import functools
import math
import reprlib
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from tdcore.backend.authorship import is_built_in
from tdcore.exact.model import Values
from tdcore.explaining.truth import Truth, predicts_unknown_policy
from tdcore.planning import Sweep
from tdcore.runs.run import Run

Probe = Callable[[], float]
Score = Callable[[Truth, Values], float]  # of some state values


class Measure(NamedTuple):
    """For a learner, either a column of the history or a probe that is read as the run goes on.

    It is NaN for a learner or a planner for which it says nothing.
    """

    title: str
    column: str = ""  # a field of `History`
    probe: Callable[[Run], Probe] | None = None  # made once, for many seeds of one run
    planned: Callable[[Truth, Sweep], float] | None = None  # for a planner
    # Its last value sums up a run, rather than its mean. Such a column is added up on the way.
    running_total: bool = False
    lower_is_better: bool = False
    needs_table: bool = False
    needs_history: bool = False  # the probe reads all of it
    own: bool = False  # a user's, which may read anything


def _value_error(truth: Truth, values: Values) -> float:
    if truth.refusal is not None:
        raise ValueError(f"there is no value error, as {truth.refusal}")
    return truth.value_error(values)


def _start_value(truth: Truth, values: Values) -> float:
    start = truth.world.table.start
    return float(start[start > 0] @ values[start > 0])


def _start_error(truth: Truth, values: Values) -> float:
    if truth.solution is None:
        raise ValueError(f"there is no start error, as {truth.refusal}")
    return (_start_value(truth, values) - truth.solution.start_value) ** 2


def _scoring(score: Score, run: Run) -> Probe:
    if predicts_unknown_policy(run) and score in (_value_error, _start_error):
        raise ValueError("there is no value error, as this agent's own policy is unknown")
    # A truth holds its world, so the id stays its own. A maze has two, and a bandit any number.
    truth_in = functools.lru_cache(2)(lambda _world: Truth.of(run))

    def read() -> float:
        truth = truth_in(id(run.current_world))
        return score(truth, truth.learned_values(run))

    return read


def _of_values(title: str, score: Score, **facts: Any) -> Measure:
    probe = functools.partial(_scoring, score)
    return Measure(title, "", probe, lambda truth, sweep: score(truth, sweep.v), **facts)


def _backups(run: Run) -> Probe:
    def read() -> float:
        writes = run.timeline.now.machine.learner.now.writes
        # A user's rule may assign to Q directly, which nothing counts.
        return writes if writes or is_built_in(type(run.agent)) else math.nan

    return read


MEASURES = {
    "return": Measure("Total reward", "total"),
    "discounted_return": Measure("Discounted return", "discounted_total"),
    "length": Measure("Episode length", "length", lower_is_better=True),
    "success": Measure("Share of successes", "success"),
    "test_return": Measure("Total reward in test", "test_total"),
    "test_discounted_return": Measure("Discounted return in test", "test_discounted_total"),
    "left_first": Measure("Share that begin with action 0 (left)", "opened_left"),
    "optimal_actions": Measure("Share of optimal actions", "optimal_actions", needs_table=True),
    "regret": Measure(
        "Cumulative regret", "regret", running_total=True, lower_is_better=True, needs_table=True
    ),
    "value_error": _of_values(
        "Value error (RMS)", _value_error, lower_is_better=True, needs_table=True
    ),
    "final_error": _of_values(
        "Remaining value error (RMS)",
        Truth.value_error,
        running_total=True,
        lower_is_better=True,
        needs_table=True,
    ),
    "start_value": _of_values("Estimate of the start's value", _start_value, needs_table=True),
    "start_error": _of_values(
        "Squared error at the start", _start_error, lower_is_better=True, needs_table=True
    ),
    "cumulative_reward": Measure(
        "Cumulative reward",
        probe=lambda run: lambda: run.total_reward,
        running_total=True,
        needs_history=True,
    ),
    "episodes": Measure("Episodes done", probe=lambda run: lambda: run.episode, running_total=True),
    "backups": Measure(
        "Backups (values written)",
        probe=_backups,
        planned=lambda truth, sweep: sweep.number * int(truth.world.acting.sum()),
        running_total=True,
        lower_is_better=True,
    ),
    "sweeps": Measure(
        "Sweeps", planned=lambda _, sweep: sweep.number, running_total=True, lower_is_better=True
    ),
    "settled": Measure(
        "Share that have settled", planned=lambda _, sweep: sweep.converged, running_total=True
    ),
}
JUDGED = ("optimal_actions", "regret")  # columns that a run keeps only if it is asked to


class OwnProbe:
    """Reads a user's function of the run."""

    def __init__(self, function: Callable[[Run], Any], name: str) -> None:
        self._function, self._name = function, name

    def __call__(self, run: Run) -> Probe:
        def read() -> float:
            value = self._function(run)
            if not isinstance(value, Real | np.bool_):
                raise ValueError(
                    f"the measure {self._name} must return one number, not {reprlib.repr(value)}"
                )
            return float(value)

        return read

    def __reduce__(self) -> Any:
        """A function from a user's file travels to a worker as the text of that file."""
        if source := getattr(self._function, "source", None):
            return _found_again, (source, self._function.__name__, self._name)
        return OwnProbe, (self._function, self._name)


def _found_again(source: Any, function: str, name: str) -> OwnProbe:
    return OwnProbe(source.find(function), name)


def own_measure(function: Callable[[Run], Any], name: str) -> Measure:
    words = name.replace("_", " ").replace("-", " ")
    title = words[:1].upper() + words[1:]
    return Measure(title, probe=OwnProbe(function, name), needs_history=True, own=True)
