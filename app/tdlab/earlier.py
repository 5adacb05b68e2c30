"""Earlier runs, which stay on the return plot until they are cleared."""

from collections.abc import Iterable
from typing import NamedTuple

from tdcore.experiment import Experiment
from tdcore.schedules import Constant, Schedule
from tdcore.settings import Choice, Setting, Settings, Text
from tdlab import resources
from tdlab.curves import Columns

MOST_KEPT = 24


class Record(NamedTuple):
    """A run's rewards, small enough to keep."""

    experiment: Experiment
    colour: str
    columns: Columns
    totals: dict[str, float]  # the area under each curve
    remark: str  # why the totals cannot be compared with a whole run's


def _describe(setting: Setting, value: object) -> str:
    label = str(setting.label)
    label = label if label.startswith(("Q", "V")) else label[0].lower() + label[1:]
    if isinstance(value, Constant):
        value = value.value
    if value is None or isinstance(value, bool):
        return f"{label} {'on' if value else 'off'}"
    if isinstance(setting, Text):
        return f"{label} {'/'.join(str(value).split())[:24]}"
    if isinstance(setting, Choice):
        return setting.options[str(value)].lower()
    if isinstance(value, Schedule):
        numbers = ", ".join(f"{each:g}" for each in value.values().values())
        return f"{label} {value.title.split(':')[0].lower()} {numbers}".strip()
    return f"{label} {value:g}" if isinstance(value, float) else f"{label} {value}"


def _differences(settings: Settings, others: Iterable[Settings]) -> list[str]:
    theirs, ours = [each.values() for each in others], settings.values()
    return [
        _describe(settings.declared()[name], ours[name])
        for name in settings.relevant()
        if any(each.get(name, ours[name]) != ours[name] for each in theirs)
    ]


def name(experiment: Experiment, among: list[Experiment]) -> str:
    """A preset's title, or else the agent and whatever sets this experiment apart."""
    if title := resources.title_of(experiment):
        return title
    parts = [experiment.agent.title]
    for part, settings in vars(experiment).items():
        parts += _differences(settings, (getattr(each, part) for each in among))
    return ", ".join(parts)


class Shelf:
    def __init__(self) -> None:
        self._records: list[Record] = []

    def keep(self, record: Record) -> None:
        others = [each for each in self._records if each.experiment != record.experiment]
        self._records = [*others, record][-MOST_KEPT:]

    def clear(self) -> None:
        self._records = []

    def beside(self, experiment: Experiment) -> list[Record]:
        """The other runs in the same kind of world, since rewards elsewhere have another scale."""
        return [
            each
            for each in self._records
            if type(each.experiment.world) is type(experiment.world)
            and each.experiment != experiment
        ]
