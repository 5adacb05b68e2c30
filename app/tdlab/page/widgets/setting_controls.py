"""Controls made from the settings' own declarations."""

import functools
import itertools
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from tdcore.agents.base import InitialValues
from tdcore.schedules import LARGEST, SCHEDULES, Rate, Schedule
from tdcore.settings import Choice, Integer, Number, Pair, Setting, Settings, Span, Switch, Text
from tdlab.page.widgets.controls import Choose, Control, menu, switch
from tdlab.typed_values import one_number

LADDER = (1, 1.5, 2, 3, 5, 7)
LONGEST_SLIDER = 10_000  # positions; a setting with more is only typed
TEMPERATURES = (0.001, 100)
OWN_TABLE = "Your own table"


class Field(NamedTuple):
    """One setting, as it stands."""

    key: str
    label: str
    value: Any
    choose: Choose
    span: Any = None  # of its slider, or its two sliders, if not the declared one


@functools.cache
def _rungs(low: float, high: float, whole: bool) -> set[float]:
    rungs = (float(f"{rung}e{power}") for power, rung in itertools.product(range(-6, 9), LADDER))
    return {low, *(each for each in rungs if low <= each <= high and not (whole and each % 1))}


def _slider(setting: Number, field: Field, step: float | None, most: float = math.inf) -> Control:
    """Its range stretches to take in a value beyond the usual ones, but no value is over `most`."""
    (low, high), whole = field.span or setting.softbounds, isinstance(setting, Integer)
    look: dict[str, Any] = {}
    if step is None:
        look = {"rungs": sorted(_rungs(low, high, whole) | {field.value})}
    elif not whole or high - low <= LONGEST_SLIDER * step:
        look = {"min": min(low, field.value), "max": max(high, field.value), "step": step}

    def choose(text: Any) -> None:
        value, (least, highest) = one_number(str(text), whole), setting.bounds
        bounds = least, min(highest, most, setting.page_limit or most)
        accepted = (Integer if whole else Number)(least, bounds=bounds)
        try:
            accepted.clean(value)
        except (TypeError, ValueError, OverflowError):
            raise ValueError(f"{field.label} must be {accepted.allowed()}") from None
        field.choose(value)

    return Control("number", field.key, field.label, setting.doc or "", field.value, choose, look)


class SettingControls:
    """It remembers what a switch or menu hides, so that going back finds it again."""

    def __init__(self) -> None:
        self._hidden: dict[tuple[str, Any], Any] = {}

    def of(self, key: str, owner: Settings, names: Iterable[str], choose: Choose) -> list[Control]:
        """`choose` is given a copy of the owner with the user's change."""
        controls, declared = [], owner.declared()
        for name in names:
            field = Field(
                f"{key}.{name}",
                str(declared[name].label),
                getattr(owner, name),
                functools.partial(_choose_copy, choose, owner, name),
                owner.spans().get(name),
            )
            make = self._optional if declared[name].switch else self._plain
            controls += make(declared[name], field)
        return controls

    def _optional(self, setting: Setting, field: Field) -> list[Control]:
        """A switch, over the setting's own control while it is on."""
        assert setting.switch is not None
        (title, first), on = setting.switch, field.value is not None
        if on:
            self._hidden[field.key, None] = field.value
        kept = self._hidden.get((field.key, None), first)

        def turn(now_on: bool) -> None:
            field.choose(kept if now_on else None)

        toggle = switch(f"{field.key}?", title, setting.doc or "", on, turn)
        return [toggle, *self._plain(setting, field)] if on else [toggle]

    def _plain(self, setting: Setting, field: Field) -> list[Control]:
        key, label, value, choose, _ = field
        match setting:
            case Text():
                return [Control("text", key, label, setting.doc or "", value, choose)]
            case Rate():
                return self._rate(setting, field)
            case Pair():
                return _pair(setting, field)
            case InitialValues():
                return self._number_or_table(setting, field)
            case Number():
                return [_slider(setting, field, setting.step)]
            case Choice():
                return [self._choice(setting, field)]
            case Switch():
                return [switch(key, label, setting.doc or "", value, choose)]
        raise TypeError(f"no control for {type(setting).__name__}")

    def _number_or_table(self, setting: Number, field: Field) -> list[Control]:
        """Once a file has given a table, a switch chooses between that and a number."""
        if tabled := isinstance(field.value, tuple):
            self._hidden[field.key, OWN_TABLE] = field.value
        controls = [] if tabled else [_slider(setting, field, setting.step)]
        if (table := self._hidden.get((field.key, OWN_TABLE))) is None:
            return controls

        def turn(on: bool) -> None:
            field.choose(table if on else setting.default)

        label = f"{field.label}: {OWN_TABLE.lower()}"
        return [switch(f"{field.key}?", label, setting.doc or "", tabled, turn), *controls]

    def _choice(self, setting: Choice, field: Field) -> Control:
        """A value that a file gave as a table is one more item."""
        options: dict[str, Any] = {text: name for name, text in setting.options.items()}
        if field.value is None:
            options = {"None": None} | options
        elif not isinstance(field.value, str):
            self._hidden[field.key, OWN_TABLE] = field.value
        if (field.key, OWN_TABLE) in self._hidden:
            options[OWN_TABLE] = self._hidden[field.key, OWN_TABLE]
        return menu(field.key, field.label, setting.doc or "", options, field.value, field.choose)

    def _rate(self, setting: Rate, field: Field) -> list[Control]:
        """A menu of schedules, over the chosen one's own sliders."""
        schedule: Schedule = field.value
        self._hidden[field.key, type(schedule)] = schedule
        kinds = {kind.title: kind for kind in SCHEDULES.values() if setting.accepts(kind)}

        def choose_kind(kind: type[Schedule]) -> None:
            field.choose(self._hidden.get((field.key, kind)) or kind())

        label, symbol = f"{field.label} schedule", field.label.split()[-1]
        controls = [menu(field.key, label, setting.doc or "", kinds, type(schedule), choose_kind)]
        for name, each in schedule.declared().items():
            assert isinstance(each, Number)
            most = setting.most if each.bounds[1] == LARGEST else math.inf
            levels = TEMPERATURES if 1 < most < math.inf else None
            part = Field(
                f"{field.key}.{name}",
                f"{symbol} {each.label}",
                getattr(schedule, name),
                functools.partial(_choose_copy, field.choose, schedule, name),
                levels,
            )
            controls.append(_slider(each, part, None if levels else each.step, most))
        return controls


def _choose_copy(choose: Choose, owner: Settings, name: str, value: Any) -> None:
    choose(owner.replace(**{name: value}))


def _pair(setting: Pair, field: Field) -> list[Control]:
    x, y = field.value
    spans: tuple[Span | None, Span | None] = field.span or (None, None)
    parts = (
        Field(f"{field.key}x", f"{field.label}x", x, lambda new: field.choose((new, y)), spans[0]),
        Field(f"{field.key}y", f"{field.label}y", y, lambda new: field.choose((x, new)), spans[1]),
    )
    return [_slider(setting, part, setting.step) for part in parts]


def with_text_typed(controls: list[Control], name: str, choose: Choose) -> list[Control]:
    """A typed map or table changes more than the one setting, so it has a `choose` of its own."""
    ending = f".{name}"
    return [
        replace(each, choose=choose) if each.key.endswith(ending) else each for each in controls
    ]


def with_map_typed(controls: list[Control], choose: Choose) -> list[Control]:
    return with_text_typed(controls, "map", choose)
