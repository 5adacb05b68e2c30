"""Widgets made from the settings' own declarations."""

import copy
from collections.abc import Iterable
from typing import Any

import panel_material_ui as pmui

from tdcore.schedules import LARGEST, SCHEDULES, Rate, Schedule
from tdcore.settings import Choice, Integer, Number, Pair, Setting, Settings, Span, Switch, Text
from tdlab.page.widgets.fields import (
    Changed,
    Field,
    PairField,
    Slider,
    TextField,
    column,
    labelled,
    menu,
)

LONGEST_SLIDER = 10_000  # positions; a setting with more is typed
TEMPERATURES = (0.001, 100)
OWN_TABLE = "Your own table"


class RateField:
    """A menu of schedules, over the chosen one's own sliders."""

    def __init__(self, setting: Rate, changed: Changed, value: Schedule) -> None:
        kinds = {kind.title: kind for kind in SCHEDULES.values() if setting.accepts(kind)}
        self._menu = Field(
            lambda kind: changed(self._recent.get(kind) or kind()),
            menu(f"{setting.label} schedule", setting.doc, kinds, type(value)),
        )
        self._recent: dict[type, Schedule] = {}
        levels = TEMPERATURES if setting.most > 1 else None
        self._form = Form(changed, prefix=f"{str(setting.label).split()[-1]} ", levels=levels)
        self.view = column(self._menu.view, self._form.view)

    def show(self, value: Schedule, span: None = None) -> None:
        self._recent[type(value)] = value
        self._menu.show(type(value))
        self._form.show(value)


class ChoiceField(Field):
    """A menu. A value that a file gave as a table is one more item, which stays to come back to."""

    def __init__(self, setting: Choice, label: str, changed: Changed) -> None:
        self._options = {text: name for name, text in setting.options.items()}
        self._table: Any = None
        super().__init__(
            lambda name: changed(self._table if name == OWN_TABLE else name),
            menu(label, setting.doc, self._options, next(iter(setting.options))),
        )

    def show(self, value: Any, span: None = None) -> None:
        if not isinstance(value, str):
            self._table, value = value, OWN_TABLE
            self._options = self._options | {OWN_TABLE: OWN_TABLE}
        self.show_options(self._options, value)


class OptionalField:
    """A switch, over the setting's own control while it is on."""

    def __init__(self, setting: Setting, label: str, changed: Changed) -> None:
        assert setting.switch is not None
        title, self._value = setting.switch
        self._inner = _plain_field(setting, label, changed, self._value)
        switch = pmui.Switch(size="small", **labelled(title, setting.doc))
        self._switch = Field(lambda on: changed(self._value if on else None), switch)
        self.view = column(switch)

    def show(self, value: Any, span: None = None) -> None:
        self._switch.show(value is not None)
        if value is not None:
            self._value = value
            self._inner.show(value)
        views = [self._switch.view, *[self._inner.view] * (value is not None)]
        if len(views) != len(self.view):
            self.view.objects = views


def make_field(setting: Setting, label: str, changed: Changed, value: Any) -> Any:
    if setting.switch:
        return OptionalField(setting, label, changed)
    return _plain_field(setting, label, changed, value)


def _plain_field(setting: Setting, label: str, changed: Changed, value: Any) -> Any:
    match setting:
        case Text():
            return TextField(setting, changed, value)
        case Rate():
            return RateField(setting, changed, value)
        case Pair():
            return PairField(setting, changed, value)
        case Integer(step=1, softbounds=(low, high)) if high - low > LONGEST_SLIDER:
            look = labelled(label, setting.doc)
            return Field(changed, pmui.IntInput(start=low, end=high, size="small", **look))
        case Number():
            return Slider(setting, label, changed, value)
        case Choice():
            return ChoiceField(setting, label, changed)
        case Switch():
            return Field(changed, pmui.Switch(size="small", **labelled(label, setting.doc)))
    raise TypeError(f"no widget for {type(setting).__name__}")


class Form:
    """The fields of some settings. `changed` gets a copy with the user's change."""

    _settings: Settings

    def __init__(self, changed: Changed, prefix: str = "", levels: Span | None = None) -> None:
        """`levels` is the range of a schedule's values, where that is not 0 to 1."""
        self._changed, self._prefix, self._levels = changed, prefix, levels
        self._refused: dict[str, str] = {}
        self._fields: dict[str, tuple[Setting, Any]] = {}
        self.view = column()

    def show(self, settings: Settings, names: Iterable[str] | None = None) -> None:
        self._settings, declared, fields = settings, settings.declared(), {}
        for name in declared if names is None else names:
            setting, value = declared[name], getattr(settings, name)
            if name in self._fields and self._fields[name][0] is setting:
                field = self._fields[name][1]
            else:
                self._refused.pop(name, None)
                label = f"{self._prefix}{setting.label}"
                field = make_field(self._ranged(setting), label, self._editor(name), value)
            field.show(value, settings.spans().get(name))
            fields[name] = setting, field
        if fields != self._fields or list(fields) != list(self._fields):
            self._fields = fields
            self.view.objects = [field.view for _, field in fields.values()]

    def _ranged(self, setting: Setting) -> Setting:
        if self._levels and isinstance(setting, Number) and setting.bounds[1] == LARGEST:
            setting = copy.copy(setting)
            setting.softbounds, setting.step = self._levels, None
        return setting

    def _editor(self, name: str) -> Changed:
        def edit(value: Any) -> None:
            if isinstance(value, float):
                value = round(value, 10)  # a slider's arithmetic gives 0.30000000000000004
            if isinstance(self._fields[name][1], TextField):
                self._submit_text(name, value)
            else:
                self._changed(self._settings.replace(**{name: value}))

        return edit

    def _submit_text(self, name: str, text: str) -> None:
        """Refused text is tried again, as a wider map and its wind are right only together."""
        waiting = {key: value for key, value in self._refused.items() if key in self._fields}
        for changes in (waiting | {name: text}, {name: text}):
            try:
                self._changed(self._settings.replace(**changes))
            except ValueError as error:
                problem = str(error)
            else:
                for key in changes.keys() & self._fields.keys():
                    self._refused.pop(key, None)
                    self._fields[key][1].complain("")
                return
        self._refused[name] = text
        self._fields[name][1].complain(f"{problem[0].upper()}{problem[1:]}.")
