"""What a viewer asks to see, and what it is sent."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from tdlab.frames import layers
from tdlab.frames.charts import Charts


class ListPage(NamedTuple):
    """The part of a list of states that is in view."""

    order: str = "state"
    descending: bool = False
    first: int = 0
    rows: int = 20


@dataclass(frozen=True)
class Focus:
    """Where the viewer is looking."""

    hovered: int = -1  # lane · cells + cell
    selected: int = -1  # a cell
    arrows_fit: bool = True
    inspecting: bool = False
    list_page: ListPage = ListPage()  # noqa: RUF009


@dataclass
class Frame:
    """The parts from `scene` on are None where they have not changed."""

    picture: dict[str, Any]  # read by assets/js/grid.js, as `scene` is
    closing: object = None  # if the policy maps are due, something that changes when they do
    scene: dict[str, Any] | None = None
    layer: layers.Layer | None = None
    charts: Charts | None = None
    cell_chart: Charts | None = None
    inspection: str | None = None
    actions: list[tuple[int, str]] | None = None  # that can be taken by hand
    coming: str = ""  # the state that they are taken in, where there is a choice of states
