"""Colours. Orange against blue stays distinct under the common kinds of colour blindness."""

from bokeh.palettes import interp_palette

BLUE, ORANGE, PURPLE = "#2b8cc4", "#d9780f", "#9a63c7"
PRIMARY = "#33508f"


def diverging(dark: bool) -> list[str]:
    """Negative, zero, positive. Zero nearly matches the page, and arrows stay legible on all."""
    stops = ("#b8650f", "#24262b", "#2178b5") if dark else ("#ee9430", "#f6f6f4", "#4a9fd4")
    return list(interp_palette(stops, 255))


def wall(dark: bool) -> str:
    return "#8a8f99" if dark else "#474b54"
