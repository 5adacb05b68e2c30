"""Short names for settings that are being compared."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence

from tdcore.schedules import Constant, Schedule
from tdcore.settings import Choice, Pair, Setting, Settings, Text


def in_a_sentence(setting: Setting) -> str:
    label = str(setting.label)
    return label if label.startswith(("Q", "V", "UCB")) else label[0].lower() + label[1:]


def describe(setting: Setting, value: object) -> str:
    label = in_a_sentence(setting)
    if isinstance(value, Constant):
        value = value.value
    if value is None:  # "target ε off" would suggest off-policy, which is the opposite
        return f"no {label}"
    if isinstance(value, bool):
        return f"{label} {'on' if value else 'off'}"
    if isinstance(setting, Text):
        return f"{label} {'/'.join(str(value).split())}" if len(str(value)) < 24 else f"own {label}"
    if isinstance(setting, Choice):
        return setting.options.get(str(value).strip().lower(), f"own {label}").lower()
    if isinstance(value, tuple) and not isinstance(setting, Pair):
        return f"own {label}"
    if isinstance(value, Schedule):
        numbers = ", ".join(f"{name} {each:g}" for name, each in value.values().items())
        kind = value.title.split(":")[0].lower()
        return f"{label} {kind} ({numbers})" if numbers else f"{label} {kind}"
    return f"{label} {value:g}" if isinstance(value, float) else f"{label} {value}"


def differences(
    settings: Settings, others: Iterable[Settings], apart_from: Container[str] = ()
) -> list[str]:
    theirs, ours = [each.values() for each in others], settings.values()
    return [
        describe(settings.declared()[name], ours[name])
        for name in settings.relevant()
        if name not in apart_from
        and any(each.get(name, ours[name]) != ours[name] for each in theirs)
    ]


def agent_names(agents: Sequence[Settings], apart_from: Container[str] = ()) -> list[str]:
    """Each agent's title, with whatever sets it apart. Twins are numbered."""
    return told_apart(
        [", ".join([each.title, *differences(each, agents, apart_from)]) for each in agents]
    )


def told_apart(names: list[str]) -> list[str]:
    counts = Counter(names)
    return [f"{name} ({i + 1})" if counts[name] > 1 else name for i, name in enumerate(names)]
