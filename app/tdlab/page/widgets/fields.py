"""The page's basic controls."""

import contextlib
import itertools
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import panel as pn
import panel_material_ui as pmui
from param.parameterized import edit_constant

from tdcore.settings import Integer, Number, Pair, Span, Text
from tdlab import asset_files

LADDER = (1, 1.5, 2, 3, 5, 7)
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


def remark(text: str = "", margin: Any = (0, 10)) -> pn.pane.HTML:
    styles = [asset_files.text("remark.css")]
    return pn.pane.HTML(text, stylesheets=styles, sizing_mode="stretch_width", margin=margin)


def labelled(label: str, help_text: str | None) -> dict[str, Any]:
    return {"label": label, "description": help_text or "", "sizing_mode": "stretch_width"}


def menu(label: str, help_text: str | None, options: dict[str, Any], value: Any) -> pmui.Select:
    return pmui.Select(
        options=options, value=value, size="small", margin=(8, 8), **labelled(label, help_text)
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
            **self._options | extra | labelled(label, setting.doc),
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
            **lines | labelled(str(setting.label), None),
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


def column(*views: Any) -> pn.Column:
    return pn.Column(*views, sizing_mode="stretch_width", margin=0)


def button(label: str, act: Callable[[], None], **look: Any) -> pmui.Button:
    usual = {"variant": "outlined", "size": "small", "margin": 4}
    return pmui.Button(label=label, on_click=lambda _: act(), **usual | look)
