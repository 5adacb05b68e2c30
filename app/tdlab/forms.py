"""Widgets made from the settings' own declarations."""

import contextlib
import copy
import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import panel as pn
import panel_material_ui as pmui
from param.parameterized import edit_constant

from tdcore.schedules import LARGEST, SCHEDULES, Rate, Schedule
from tdcore.settings import Choice, Integer, Number, Pair, Setting, Settings, Span, Switch, Text
from tdlab import resources

LADDER = (1, 1.5, 2, 3, 5, 7)
LONGEST_SLIDER = 10_000  # positions; a setting with more is typed
TEMPERATURES = (0.001, 100)
ECHO_SECONDS = 1.5
LONGEST_TEXT = 400_000
Changed = Callable[[Any], None]


class Field:
    """The control for one setting. `changed` hears of the user's changes, and not of `show`'s."""

    def __init__(self, changed: Changed, widget: Any, trigger: str = "value") -> None:
        self.view, self._changed, self._showing = widget, changed, False
        self._lately_shown: list[Any] = []
        self._shown_at = -math.inf
        widget.param.watch(self._relay, trigger)

    def _relay(self, event: Any) -> None:
        if time.monotonic() - self._shown_at > ECHO_SECONDS:
            self._lately_shown = []
        if self._showing:
            self._lately_shown.append(event.new)
            self._shown_at = time.monotonic()
        elif event.new in self._lately_shown[:-1]:
            # Shown two values in quick succession, the browser can send the first one back.
            self._put(self._lately_shown[-1])
        elif event.new is not None:
            self._lately_shown = []
            self._changed(event.new)

    def _put(self, value: Any) -> None:
        with self._quietly():
            self.view.value = value

    @contextlib.contextmanager
    def _quietly(self) -> Iterator[None]:
        self._showing = True
        try:
            yield
        finally:
            self._showing = False

    def show(self, value: Any, span: Any = None) -> None:
        self._put(value)

    def show_options(self, options: dict[str, Any], value: Any) -> None:
        if (options, value) != (self.view.options, self.view.value):
            with self._quietly():
                self.view.param.update(options=options, value=value)


def remark(text: str = "") -> pn.pane.HTML:
    styles = [resources.text("remark.css")]
    return pn.pane.HTML(text, stylesheets=styles, sizing_mode="stretch_width", margin=(0, 10))


def _look(label: str, help_text: str | None) -> dict[str, Any]:
    return {"label": label, "description": help_text or "", "sizing_mode": "stretch_width"}


def menu(label: str, help_text: str | None, options: dict[str, Any], value: Any) -> pmui.Select:
    return pmui.Select(
        options=options, value=value, size="small", margin=(8, 8), **_look(label, help_text)
    )


class Slider(Field):
    """Reports on release. Its range stretches to take in a value beyond the usual ones."""

    def __init__(self, setting: Number, label: str, changed: Changed, value: float) -> None:
        self._setting, self._options = setting, self._range(setting, value, None)
        kind: type = pmui.IntSlider if isinstance(setting, Integer) else pmui.FloatSlider
        extra: dict[str, Any] = {"step": setting.step, "format": "0[.][0000]"}
        if setting.step is None:
            kind, extra = pmui.DiscreteSlider, {}
        widget = kind(
            value=value,
            size="small",
            tooltips=False,
            margin=(2, 10),
            **self._options | extra | _look(label, setting.doc),
        )
        super().__init__(changed, widget, "value_throttled")

    @staticmethod
    def _range(setting: Number, value: float, span: Span | None) -> dict[str, Any]:
        low, high = span or setting.softbounds
        if setting.step is not None:
            return {"start": min(low, value), "end": max(high, value)}
        rungs = (
            float(f"{rung}e{power}") for power, rung in itertools.product(range(-6, 9), LADDER)
        )
        whole = isinstance(setting, Integer)
        usable = {rung for rung in rungs if low <= rung <= high and (rung % 1 == 0 or not whole)}
        values = map(setting.clean, sorted(usable | {value, low}))
        return {"options": {f"{each:,.10g}": each for each in values}}

    def show(self, value: float, span: Span | None = None) -> None:
        options = self._range(self._setting, value, span)
        if (value, options) == (self.view.value, self._options):
            return
        self._options = options
        # The released value is set too, or a drag back to the old one would go unnoticed.
        with self._quietly(), edit_constant(self.view):
            self.view.param.update(**options, value=value, value_throttled=value)

    def _put(self, value: Any) -> None:
        with self._quietly(), edit_constant(self.view):
            self.view.param.update(value=value, value_throttled=value)


class PairField:
    def __init__(self, setting: Pair, changed: Changed, value: tuple[float, float]) -> None:
        self._x = Slider(
            setting, f"{setting.label}x", lambda x: changed((x, self._at[1])), value[0]
        )
        self._y = Slider(
            setting, f"{setting.label}y", lambda y: changed((self._at[0], y)), value[1]
        )
        self._at = value
        self.view = column(self._x.view, self._y.view)

    def show(self, value: tuple[float, float], span: tuple[Span, Span] | None = None) -> None:
        self._at = value
        for slider, part, limits in zip(
            (self._x, self._y), value, span or (None, None), strict=True
        ):
            slider.show(part, limits)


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


class TextField(Field):
    """Text that is refused stays in the box, with the reason, to be mended."""

    def __init__(self, setting: Text, changed: Changed, value: str) -> None:
        self._shown, self._help = value, f"{setting.doc} Shift+Enter applies it."
        lines = {"auto_grow": True, "rows": 3 if "\n" in value else 1, "max_rows": 12}
        widget = pmui.TextAreaInput(
            value=value,
            helper_text=self._help,
            max_length=LONGEST_TEXT,
            size="small",
            margin=(8, 8),
            sx={
                "& textarea": {"fontFamily": "monospace", "whiteSpace": "pre", "overflowX": "auto"}
            },
            **lines | _look(str(setting.label), None),
        )
        super().__init__(changed, widget)

    def show(self, value: str, span: None = None) -> None:
        if value != self._shown:
            self._shown = value
            with self._quietly():
                self.view.value = value
            self.complain("")

    def complain(self, message: str) -> None:
        self.view.param.update(error_state=bool(message), helper_text=message or self._help)


class OptionalField:
    """A switch, over the setting's own control while it is on."""

    def __init__(self, setting: Setting, label: str, changed: Changed) -> None:
        assert setting.switch is not None
        title, self._value = setting.switch
        self._inner = _plain_field(setting, label, changed, self._value)
        switch = pmui.Switch(size="small", **_look(title, setting.doc))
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


def column(*views: Any) -> pn.Column:
    return pn.Column(*views, sizing_mode="stretch_width", margin=0)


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
            look = _look(label, setting.doc)
            return Field(changed, pmui.IntInput(start=low, end=high, size="small", **look))
        case Number():
            return Slider(setting, label, changed, value)
        case Choice():
            options = {text: name for name, text in setting.options.items()}
            return Field(changed, menu(label, setting.doc, options, value))
        case Switch():
            return Field(changed, pmui.Switch(size="small", **_look(label, setting.doc)))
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
