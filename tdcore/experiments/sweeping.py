"""What a study's sweep varies.

A key names one setting, or one for each agent, as "epsilon, alpha" does. Each value of such a key
is a tuple, with an entry for each agent.
"""

import contextlib
import reprlib
from collections.abc import Sequence
from typing import Any

from tdcore.experiments.experiment import Experiment
from tdcore.settings import Setting, Text, look_up


def names_in(key: str) -> list[str]:
    return [name.strip() for name in str(key).split(",")]


def is_joint(key: str) -> bool:
    return len(names_in(key)) > 1


def name_for(key: str, agent: int) -> str:
    return names_in(key)[agent] if is_joint(key) else key


def values_for(key: str, values: Sequence[Any], agent: int) -> list[Any]:
    return [each[agent] for each in values] if is_joint(key) else list(values)


def setting_for(experiment: Experiment, key: str, agent: int) -> Setting:
    """The agent's own declaration if it has one, as two agents may label one name differently."""
    own = experiment.alone(agent).setting_names()
    if is_joint(key):
        return look_up(own, name_for(key, agent), f"{experiment.agents[agent].title} setting")
    return look_up(experiment.setting_names() | own, key, "setting in this experiment called")


def check_key(experiment: Experiment, key: str) -> None:
    count, names = len(experiment.agents), names_in(key)
    if is_joint(key) and len(names) != count:
        raise ValueError(
            f"the sweep of {key} must name one setting, or one for each agent, of which there "
            f"{'is 1' if count == 1 else f'are {count}'}"
        )
    for agent in range(count):
        if not setting_for(experiment, key, agent).sweepable:
            name = name_for(key, agent)
            raise ValueError(f"{name} is the same throughout a study, so it cannot be swept")


def can_sweep(experiment: Experiment, key: str) -> bool:
    with contextlib.suppress(ValueError):
        check_key(experiment, key)
        return True
    return False


def _is_list(values: Any) -> bool:
    return not isinstance(values, str) and hasattr(values, "__len__")


def _as_kept(setting: Setting, value: Any) -> Any:
    """Text may be given as rows or a mapping, but a file and a label need the text itself."""
    if isinstance(setting, Text):
        with contextlib.suppress(TypeError, ValueError):  # the cells say what is wrong
            return setting.clean(value)
    return value


def checked_values(experiment: Experiment, key: str, values: Any) -> list[Any]:
    check_key(experiment, key)
    if not _is_list(values) or not len(values):
        raise ValueError(f"the sweep of {key} must be a list of values, not {values!r}")
    if not is_joint(key):
        setting = setting_for(experiment, key, 0)
        return [_as_kept(setting, each) for each in values]
    settings = [setting_for(experiment, key, agent) for agent in range(len(experiment.agents))]
    rows = [each if _is_list(each) else [each] * len(settings) for each in values]
    for row in rows:
        if len(row) != len(settings):
            raise ValueError(
                f"each value in the sweep of {key} must have {len(settings)} entries, one for "
                f"each agent, not {reprlib.repr(row)}"
            )
    return [tuple(map(_as_kept, settings, row)) for row in rows]
