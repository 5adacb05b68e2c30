"""Colours. Orange against blue stays distinct under the common kinds of colour blindness."""

from collections.abc import Sequence

from bokeh.palettes import interp_palette

BLUE, ORANGE, PURPLE = "#2b8cc4", "#d9780f", "#9a63c7"
GREEN, GREY, MARK = "#009e73", "#8a8f99", "#d7301f"
RUNS = (
    BLUE,
    ORANGE,
    PURPLE,
    "#c9b200",
    "#d6457f",
    "#56c2d6",
    "#8c5a3c",
    "#6b7be8",
    "#6a9f2e",
    "#e05a47",
)
PRIMARY = "#33508f"


def distinct(count: int) -> list[str]:
    """A colour each, however many there are."""
    return list(RUNS[:count] if count <= len(RUNS) else interp_palette(RUNS, count))


def diverging(dark: bool) -> list[str]:
    """Negative, zero, positive. Zero nearly matches the page, and arrows stay legible on all."""
    stops = ("#b8650f", "#24262b", "#2178b5") if dark else ("#ee9430", "#f6f6f4", "#4a9fd4")
    return list(interp_palette(stops, 255))


def signed(dark: bool) -> list[str]:
    """As `diverging`, but the hue turns too, so that values of one sign can be told apart."""
    if dark:
        stops = "#c9402f #b85c12 #86591a #4d4322 #24262b #1f4a42 #17687a #2674c4 #6a66dd"
    else:
        stops = "#e2583a #f08c3a #f8bd68 #fbe6b0 #f6f6f4 #c9ebd9 #84cbdc #4f9be0 #7379dc"
    return list(interp_palette(stops.split(), 255))


def wall(dark: bool) -> str:
    return "#8a8f99" if dark else "#474b54"


def sequential(dark: bool) -> list[str]:
    """From little to much."""
    return list(interp_palette(("#2c2a33", "#8b5cc4") if dark else ("#efeaf5", "#b48ae0"), 255))


def of_actions(count: int, quantities: Sequence[float] | None) -> list[str]:
    """Quantities run from purple through grey, at 0, to green: no value has those colours.

    Other actions have pale colours, on which their names can be read.
    """
    if quantities is None:
        return [interp_palette((each, "#ffffff"), 3)[1] for each in distinct(count + 3)[3:]]
    shades = interp_palette(("#9a3fd0", "#c8c8cc", "#0a9447"), 101)
    reach = max(map(abs, quantities)) or 1
    return [shades[round(50 + 50 * each / reach)] for each in quantities]
