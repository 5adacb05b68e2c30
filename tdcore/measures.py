"""What a study can measure. A line in `MEASURES` offers one in the page, files and commands."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from tdcore.explaining.truth import Truth, predicts_unknown_policy
from tdcore.runs.run import Run

Probe = Callable[[], float]


class Measure(NamedTuple):
    """Either a column of the history, or a probe that is read as the run goes on."""

    title: str
    column: str = ""  # a field of `History`
    probe: Callable[[Run], Probe] | None = None  # made once, for many seeds of one run
    running_total: bool = False  # its last value sums up a run; otherwise its mean does
    lower_is_better: bool = False


def _value_error(run: Run) -> Probe:
    if predicts_unknown_policy(run):
        raise ValueError("there is no value error, as this agent's own policy is unknown")
    truth_in = functools.cache(lambda _world: Truth.of(run))

    def read() -> float:
        truth = truth_in(id(run.current_world))
        if truth.refusal is not None:
            raise ValueError(f"there is no value error, as {truth.refusal}")
        return truth.value_error(truth.learned_values(run))

    return read


MEASURES = {
    "return": Measure("Total reward", "total"),
    "discounted_return": Measure("Discounted return", "discounted_total"),
    "length": Measure("Episode length", "length", lower_is_better=True),
    "success": Measure("Share of successes", "success"),
    "test_return": Measure("Total reward in test", "test_total"),
    "test_discounted_return": Measure("Discounted return in test", "test_discounted_total"),
    "left_first": Measure("Share that begin with action 0 (left)", "opened_left"),
    "value_error": Measure("Value error (RMS)", probe=_value_error, lower_is_better=True),
    "cumulative_reward": Measure(
        "Cumulative reward", probe=lambda run: lambda: run.total_reward, running_total=True
    ),
    "episodes": Measure("Episodes done", probe=lambda run: lambda: run.episode, running_total=True),
}
