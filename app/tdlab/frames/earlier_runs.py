"""Earlier runs, which stay on the return plot until they are cleared."""

from dataclasses import replace
from typing import NamedTuple

from tdcore.experiments.experiment import Experiment
from tdcore.naming import differences
from tdcore.runs.events import Change
from tdcore.settings import Settings
from tdcore.worlds import World
from tdlab import materials
from tdlab.plots.binning import Columns

MOST_KEPT = 24


class Record(NamedTuple):
    """A run's rewards, small enough to keep."""

    experiment: Experiment
    colour: str
    columns: Columns
    totals: dict[str, float]  # the area under each curve
    remark: str  # why the totals cannot be compared with a whole run's
    branch: bool = False  # a future that was left behind, which shows even if runs are not kept


def name(experiment: Experiment, among: list[Experiment]) -> str:
    """A preset's title, or else the agent and whatever sets this experiment apart."""
    parts = [materials.title_of(replace(experiment, events=())) or ""]
    if not parts[0]:
        parts = [experiment.agent.title]
        for part in ("world", "agent", "settings"):
            parts += differences(getattr(experiment, part), (getattr(each, part) for each in among))
    if experiment.events:
        last = experiment.events[-1]
        parts.append(f"{'changed' if isinstance(last, Change) else 'driven'} at step {last.step:,}")
    return ", ".join(parts)


def describe_change(before: tuple[World, Settings], change: Change) -> str:
    world, agent = before
    parts = differences(change.agent, [agent])
    if type(world) is type(change.world):
        parts += differences(change.world, [world])
    else:
        parts.append("own map")
    return f"from step {change.step:,}: {', '.join(parts) or 'as before'}"


class Shelf:
    def __init__(self) -> None:
        self._records: list[Record] = []

    def keep(self, record: Record) -> None:
        others = [each for each in self._records if each.experiment != record.experiment]
        self._records = [*others, record][-MOST_KEPT:]

    def clear(self) -> None:
        self._records = []

    def drop_branches(self, keep_runs: bool) -> None:
        """Where runs are kept, they become earlier runs like any other."""
        kept = (each for each in self._records if keep_runs or not each.branch)
        self._records = [each._replace(branch=False) for each in kept]

    def beside(self, experiment: Experiment, keep_runs: bool) -> list[Record]:
        """Other runs in the same kind of world, since rewards elsewhere have another scale."""
        kind = type(experiment.world)
        return [
            each
            for each in self._records
            if (each.branch or (keep_runs and type(each.experiment.world) is kind))
            and each.experiment != experiment
        ]
