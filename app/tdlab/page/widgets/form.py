"""Shows controls, and carries the user's choices to them.

A choice is a message that only a user's own input sends. So nothing that the server shows can come
back as a choice, as it can from a widget whose value is kept in step both ways.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from bokeh.core import properties
from bokeh.model import DataModel
from panel.custom import JSComponent

from tdlab import asset_files
from tdlab.page.mailbox import Mailbox
from tdlab.page.widgets.controls import Control, each_of
from tdlab.plots.words import capitalised

LONGEST_TEXT = 400_000
MEND_FIRST = "first mend the value that was refused, or press Esc in its box"


class Wire(DataModel):
    """It bypasses Panel's parameters, each change of which lays out every plot again."""

    controls = properties.String("[0, []]")  # the count of the last choice heard, and the controls
    texts = properties.String("{}")  # apart, as they can be long and seldom change
    chosen = properties.String("")  # a count, a control's key and the choice


class FormView(JSComponent):
    """Its one tag is a `Wire`."""

    _esm, _importmap = asset_files.module("form.js")
    _stylesheets = [asset_files.text("form.css")]  # noqa: RUF012


class Refusal(NamedTuple):
    typed: Any
    reason: str


def sentence(error: Exception) -> str:
    return f"{capitalised(str(error).rstrip('.'))}."


def _values(controls: Sequence[Control]) -> dict[str, Any]:
    return {each.key: each.value for each in each_of(controls) if each.choose}


class Form:
    """A refused choice stays in its control, with the reason. Text stays until it is mended or
    discarded, and is never applied later by itself."""

    def __init__(self, mailbox: Mailbox, name: str) -> None:
        self._mailbox, self._wire, self._heard = mailbox, Wire(name=name), 0
        self._controls: Sequence[Control] = ()
        self._refusals: dict[str, Refusal] = {}
        self._wire.on_change(
            "chosen", lambda attr, old, new: mailbox.once_loaded(self._hear, *json.loads(new))
        )
        self.panel = FormView(
            tags=[self._wire], css_classes=[name], sizing_mode="stretch_width", margin=0
        )

    def show(self, controls: Sequence[Control]) -> None:
        """A refused number goes at the next change, and a line when its own value changes."""
        old, new = _values(self._controls), _values(controls)
        lasting = {
            each.key
            for each in each_of(controls)
            if each.kind == "text"
            or (old.get(each.key) == each.value if each.kind == "line" else old == new)
        }
        self._controls = controls
        self._refusals = {key: each for key, each in self._refusals.items() if key in lasting}
        self._mailbox.post(self._send)

    def refuse(self, key: str, typed: Any, reason: str) -> bool:
        """Show this as if it had been typed in a control. Gives whether there is one."""
        if found := key in _values(self._controls):
            self._refusals[key] = Refusal(typed, reason)
            self._mailbox.post(self._send)
        return found

    def discard(self, key: str) -> None:
        self._refusals.pop(key, None)
        self._mailbox.post(self._send)

    def _hear(self, count: int, key: str, choice: Any) -> None:
        """No choice discards what was refused."""
        self._heard = count
        buttons = [each.key for each in each_of(self._controls) if each.kind == "button"]
        for answered in (key, *buttons):
            self._refusals.pop(answered, None)
        control = next((each for each in each_of(self._controls) if each.key == key), None)
        if control and control.choose and choice is not None:
            try:
                if len(str(choice)) > LONGEST_TEXT:
                    raise ValueError(f"this takes at most {LONGEST_TEXT:,} characters")
                if control.look.get("main") and self._refusals:
                    raise ValueError(MEND_FIRST)
                control.choose(choice)
            except ValueError as error:
                self._refusals[key] = Refusal(choice, sentence(error))
        self._mailbox.post(self._send)

    def _send(self) -> None:
        texts: dict[str, str] = {}

        def drawn(control: Control) -> dict[str, Any]:
            typed, reason = self._refusals.get(control.key, (control.value, ""))
            data = {name: getattr(control, name) for name in ("kind", "key", "label", "help")}
            data |= {"reason": reason, "parts": list(map(drawn, control.parts)), **control.look}
            if control.kind == "text":
                texts[control.key] = typed
                return data
            return data | {"value": control.value} | ({"typed": typed} if reason else {})

        controls = json.dumps([self._heard, list(map(drawn, self._controls))])
        self._wire.update(texts=json.dumps(texts), controls=controls)
