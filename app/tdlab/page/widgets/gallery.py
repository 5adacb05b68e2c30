"""The studies among the presets, as cards to choose from."""

import base64
import functools
from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent

from tdlab import asset_files, materials


@functools.cache
def _cards() -> list[dict[str, str]]:
    """The pictures travel with the cards, so they are sent only when Study is opened."""
    cards = []
    for name, (title, preset) in zip(materials.by_name(), materials.presets().items(), strict=True):
        if preset.study:
            path = materials.PICTURES / f"{name}.svg"
            data = base64.b64encode(path.read_bytes()).decode() if path.is_file() else ""
            picture = f"data:image/svg+xml;base64,{data}" if data else ""
            cards.append({"title": title, "about": preset.about, "picture": picture})
    return cards


class CardGrid(JSComponent):
    cards = param.List()
    chosen = param.List([0, 0])  # a count, so that a repeat is a change, and the card

    _esm, _importmap = asset_files.module("gallery.js")
    _stylesheets = [asset_files.text("gallery.css")]  # noqa: RUF012


class FigureGallery:
    """`choose` is given the title of a preset."""

    def __init__(self, choose: Callable[[str], None]) -> None:
        self._choose = choose
        self.panel = CardGrid(cards=_cards(), sizing_mode="stretch_width", margin=8)
        self.panel.param.watch(self._relay, "chosen")

    def _relay(self, event: Any) -> None:
        if event.new[1] in range(len(_cards())):
            self._choose(_cards()[event.new[1]]["title"])
