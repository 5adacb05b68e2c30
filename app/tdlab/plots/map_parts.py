"""What the still pictures of the scenes share."""

from typing import Any, NamedTuple

import holoviews as hv
import numpy as np

from tdcore.exact.model import Mask, Values
from tdcore.explaining.calculation import number
from tdcore.worlds import World
from tdlab.plots import palette
from tdlab.plots.fitting import MapSize
from tdlab.plots.words import action_names

Size = tuple[int, int]
AXES = [hv.Dimension("x", label="x (column)"), hv.Dimension("y", label="y (row)")]


class Sheet(NamedTuple):
    """Values to draw, with a policy if one is known. A state whose value is NaN stays blank."""

    value_name: str
    values: Values
    policy_name: str = ""
    policy: Values | None = None

    def likeliest(self) -> Mask:
        """The actions that the policy takes most, in each state that is drawn."""
        assert self.policy is not None
        top = self.policy >= self.policy.max(axis=1, keepdims=True) * (1 - 1e-9)
        return top & np.isfinite(self.values)[:, None]


def readings(world: World, sheet: Sheet, states: Any) -> dict[str, list[str]]:
    """The columns of a tooltip."""
    columns = {
        "state": [world.state_name(each) for each in states.tolist()],
        "reading": [
            "none yet" if np.isnan(each) else number(each) for each in sheet.values[states].tolist()
        ],
    }
    if sheet.policy is not None:
        chosen = sheet.likeliest()
        columns["action"] = [action_names(world, each, chosen[each]) for each in states.tolist()]
    return columns


def tooltips(columns: dict[str, Any]) -> list[tuple[str, str]]:
    words = {"state": "state", "reading": "value", "action": "action"}
    return [(word, f"@{name}") for name, word in words.items() if name in columns]


def ink_of(dark: bool) -> str:
    return "white" if dark else "black"


def colour_bar(colours: list[str], limits: tuple[float, float], **bar: Any) -> dict[str, Any]:
    look = {"width": 10, "padding": 6, "major_label_text_font_size": "11px"} | bar
    return {"cmap": colours, "clim": limits, "colorbar": True, "clabel": "", "colorbar_opts": look}


def value_colours(values: Values, dark: bool) -> dict[str, Any]:
    """Options for a scale that has only the signs of these values."""
    known = values[np.isfinite(values)]
    reach, colours = float(np.abs(known).max(initial=0)) or 1.0, palette.diverging(dark)
    middle, low = len(colours) // 2, -reach if (known < 0).any() else 0
    high = reach if (known > 0).any() or not low else 0
    return colour_bar(colours[0 if low else middle : None if high else middle + 1], (low, high))


def map_frame(columns: int, rows: int, pixels: float) -> dict[str, Any]:
    """Options for a picture of square cells, with y going down."""

    def tag(plot: Any, _element: Any) -> None:
        plot.state.tags = [*plot.state.tags, MapSize(columns, rows)]

    return {
        "hooks": [tag],
        "invert_yaxis": True,
        "frame_width": max(int(pixels * columns), 120),
        "frame_height": max(int(pixels * rows), 40),
        "xlim": (-0.5, columns - 0.5),
        "ylim": (-0.5, rows - 0.5),
        "xaxis": None,
        "yaxis": None,
        "fontsize": {"title": "12px"},
    }


def chart_frame(size: Size) -> dict[str, Any]:
    return {"frame_width": size[0], "frame_height": size[1], "fontsize": {"title": "12px"}}


def marks(x: Any, y: Any, share: Any, pixels: float, angle: Any = 0, **more: Any) -> hv.Points:
    """Each is a `share` of a cell wide, which the page keeps true as the map is resized."""
    share, angle = (np.broadcast_to(each, len(x)).astype(float) for each in (share, angle))

    def keep_share(plot: Any, _element: Any) -> None:
        plot.handles["source"].data.update(share=share, size=share * pixels)
        plot.handles["glyph"].size = "size"  # HoloViews would make equal sizes one number

    points = hv.Points((x, y, angle, *more.values()), AXES, ["angle", *more])
    return points.opts(angle="angle", hooks=[keep_share])
