"""Still pictures of states that have coordinates: lines over one, and heat maps over two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.models import FixedTicker

from tdcore.exact.model import Values
from tdcore.worlds import World
from tdcore.worlds.scenes import Axes, Axis
from tdlab.plots import palette
from tdlab.plots.map_parts import (
    Sheet,
    Size,
    chart_frame,
    colour_bar,
    readings,
    tooltips,
    value_colours,
)
from tdlab.plots.milestones import Milestones
from tdlab.plots.words import capitalised, counted, heading, literal

MOST_TICKS = 11
MOST_HOVERED = 5000  # states; each needs its words


def _ticks(axis: Axis) -> list[tuple[int, str]]:
    """At a round stride, and fewer if they are long."""
    count = len(axis.ticks)
    most = max(min(MOST_TICKS, 30 // max(map(len, axis.ticks))), 3)
    strides = (each * 10**power for power in range(9) for each in (1, 2, 5))
    stride = next(each for each in strides if count <= most * each)
    return [(at, literal(axis.ticks[at])) for at in range(0, count, stride)]


def _policy_name(changes: int) -> str:
    return f"policy after {counted(changes, 'change')}" if changes else "first policy"


@dataclass(frozen=True)
class Canvas:
    """Each method gives a picture for each facet."""

    world: World
    scene: Axes
    dark: bool
    size: Size
    title: str = ""

    def _facets(self) -> Iterator[tuple[str, Any]]:
        """Each one's title, and its states from left to right."""
        scene = self.scene
        drawn = (scene.coordinates >= 0).all(axis=1) & self.world.acting
        for index, name in enumerate(scene.facets or [""]):
            states = np.flatnonzero(
                drawn if scene.facet is None else drawn & (scene.facet == index)
            )
            yield name, states[np.argsort(scene.coordinates[states, 0], kind="stable")]

    def _framed(self, layers: list[Any], *title: str, **options: Any) -> hv.Overlay:
        for side, axis in zip("xy", self.scene.axes, strict=False):
            options[f"{side}label"], options[f"{side}ticks"] = literal(axis.label), _ticks(axis)
            options[f"{side}lim"] = (-0.5, len(axis.ticks) - 0.5)
        options |= chart_frame(self.size)
        return hv.Overlay(layers).opts(title=heading(self.title, *title), **options)

    def _hovered(self, kind: Any, sheet: Sheet, states: Any, *places: Any) -> list[Any]:
        """Unseen marks that carry the tooltips."""
        if len(states) > MOST_HOVERED:
            return []
        words = readings(self.world, sheet, states)
        if not sheet.value_name:  # an earlier policy, whose values were not kept
            del words["reading"]
        marks = kind((*places, *words.values()), vdims=list(words))
        size = {"size": 8} if kind is hv.Points else {}
        return [marks.opts(alpha=0, hover_tooltips=tooltips(words), **size)]

    def _heat(self, sheet: Sheet, states: Any, levels: Values, colours: Any) -> list[Any]:
        (x, y), (columns, rows) = (
            self.scene.coordinates[states].T,
            (len(each.ticks) for each in self.scene.axes),
        )
        cells = np.full((rows, columns), np.nan)
        cells[y, x] = levels[states]
        image = hv.Image(cells[::-1], bounds=(-0.5, -0.5, columns - 0.5, rows - 0.5))
        corners = x - 0.5, y - 0.5, x + 0.5, y + 0.5
        return [image.opts(**colours), *self._hovered(hv.Rectangles, sheet, states, *corners)]

    def values(self, sheet: Sheet, earlier: Sequence[tuple[str, Values]] = ()) -> list[Any]:
        """Only lines have room for `earlier` values."""
        views = []
        for facet, states in self._facets():
            if len(self.scene.axes) == 2:
                layers = self._heat(sheet, states, sheet.values, self._value_colours(sheet.values))
                views.append(self._framed(layers, sheet.value_name, facet))
                continue
            x, y = self.scene.coordinates[states, 0], sheet.values[states]
            layers = [
                hv.Curve((x, values[states]), label=name).opts(color=colour, line_width=1)
                for (name, values), colour in zip(earlier, palette.RUNS[1:], strict=False)
            ]
            layers.append(
                hv.Curve((x, y), label="latest" if earlier else "").opts(color=palette.BLUE)
            )
            if np.isnan(y).any():  # a state between two blanks makes no line
                layers.append(hv.Points((x, y)).opts(color=palette.BLUE, size=3))
            layers += self._hovered(hv.Points, sheet, states, x, y)
            legend = {"legend_position": "bottom", "legend_cols": 3} if earlier else {}
            look = {"ylabel": "Value", "show_grid": True} | legend
            views.append(self._framed(layers, sheet.value_name, facet, **look))
        return views

    def _value_colours(self, values: Values) -> dict[str, Any]:
        """Values of one sign, such as the car rental's 421 to 637, take the whole scale."""
        colours, known = value_colours(values, self.dark), values[np.isfinite(values)]
        if len(known) and np.ptp(known) and 0 in colours["clim"]:
            colours["clim"] = float(known.min()), float(known.max())
        return colours

    def _action_names(self) -> list[str]:
        return [literal(self.world.action_name(0, each)) for each in range(self.world.actions)]

    def policy(self, sheet: Sheet) -> list[Any]:
        """The likeliest actions. Of quantities that tie, the smallest stands out."""
        if sheet.policy is None or self.world.actions == 1:
            return []
        scene, chosen, views = self.scene, sheet.likeliest(), []
        amounts = np.array(scene.action_values or range(self.world.actions), float)
        least = amounts[np.where(chosen, np.abs(amounts), np.inf).argmin(axis=1)]
        levels, tied = np.where(chosen.any(axis=1), least, np.nan), chosen.sum(axis=1) > 1
        for facet, states in self._facets():
            title = [capitalised(f"the {sheet.policy_name}"), facet]
            if len(scene.axes) == 1:
                x, (rows, actions) = scene.coordinates[states, 0], np.nonzero(chosen[states])
                layers = [hv.Points((x[rows], amounts[actions])).opts(color=palette.GREY, size=3)]
                look: dict[str, Any] = {"ylabel": literal(scene.action_label)}
                if scene.action_values:
                    line = hv.Curve((x, levels[states]))
                    layers.append(line.opts(color=palette.BLUE, interpolation="steps-mid"))
                    title += ["Dots tie; the line is the smallest"] if tied[states].any() else []
                else:
                    layers[0].opts(color=palette.BLUE, size=5)
                    look["yticks"] = _ticks(Axis("", tuple(self._action_names())))
                    look["ylim"] = (-0.5, self.world.actions - 0.5)
                layers += self._hovered(hv.Points, sheet, states, x, levels[states])
                views.append(self._framed(layers, *title, **look))
                continue
            if scene.action_values:
                shown, colours = levels, value_colours(amounts, self.dark)
                ties = "; of a tie, the smallest" if tied[states].any() else ""
                title.append(f"Colour: {scene.action_label.lower()}{ties}")
            else:
                shown, colours = np.where(tied, len(amounts), levels), self._named(tied.any())
            views.append(self._framed(self._heat(sheet, states, shown, colours), *title))
        return views

    def _named(self, with_ties: bool) -> dict[str, Any]:
        """A colour for each action, and after those one for a tie."""
        names = self._action_names() + (["tie"] if with_ties else [])
        colours = [*palette.distinct(self.world.actions), palette.GREY][: len(names)]
        return colour_bar(
            colours,
            (-0.5, len(names) - 0.5),
            ticker=FixedTicker(ticks=list(range(len(names)))),
            major_label_overrides=dict(enumerate(names)),
        )

    def progress(self, sheet: Sheet, earlier: Milestones) -> list[Any]:
        """A planner's policies in their order, and then its values."""
        policies = [
            Sheet("", sheet.values, _policy_name(number), policy)
            for number, policy in earlier.policies
        ]
        lines = [(f"sweep {number}", values) for number, values in earlier.values]
        views = [view for each in (*policies, sheet) for view in self.policy(each)]
        return [*views, *self.values(sheet, lines)]
