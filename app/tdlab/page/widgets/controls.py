"""Controls as plain data. They are made afresh from the work, and keep nothing themselves."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

Choose = Callable[[Any], None]


@dataclass(frozen=True)
class Control:
    kind: str  # the name of its drawing in assets/js/controls.js
    key: str  # unique in its form
    label: str = ""
    help: str = ""
    value: Any = None
    choose: Choose | None = None  # is given what the user chose, and may raise ValueError
    look: Mapping[str, Any] = field(default_factory=dict)  # whatever else its drawing needs
    parts: Sequence["Control"] = ()


def each_of(controls: Sequence[Control]) -> Iterator[Control]:
    for control in controls:
        yield control
        yield from each_of(control.parts)


def menu(
    key: str, label: str, help_text: str, options: Mapping[str, Any], value: Any, choose: Choose
) -> Control:
    """`options` maps each item's text to what `choose` is given for it."""

    def choose_item(text: str) -> None:
        if text in options:  # or the menu has changed since
            choose(options[text])

    shown = next(text for text, each in options.items() if each == value)
    return Control("menu", key, label, help_text, shown, choose_item, {"options": list(options)})


def headed(control: Control, headings: Sequence[str]) -> Control:
    """A menu with a heading for each item. Neighbours that share one are grouped under it."""
    return replace(control, look={**control.look, "headings": list(headings)})


def switch(key: str, label: str, help_text: str, on: bool, choose: Choose) -> Control:
    return Control("switch", key, label, help_text, on, lambda chosen: choose(bool(chosen)))


def button(label: str, act: Callable[[], None], **look: Any) -> Control:
    """Its look can be `disabled`, a `symbol` to show, or `main` to act on the whole form."""
    return Control("button", label, label, choose=lambda _: act(), look=look)


def row(key: str, *parts: Control) -> Control:
    return Control("row", key, parts=parts)


def group(title: str, parts: Sequence[Control], is_open: bool = False) -> Control:
    """`is_open` holds at first. After that the browser alone knows."""
    return Control("group", title, title, value=is_open, parts=parts)


def remark(key: str, text: str) -> Control:
    return Control("remark", key, value=text)
