"""Which colour stands for which number, and the labels of the colour bar."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from tdcore.exact.model import Values
from tdcore.explaining.calculation import number

SHADES = 255  # the byte after the last shade leaves a cell blank
# The true values take the tones between these, which leaves some for estimates on either side.
NEAREST_TONE, FURTHEST_TONE = 0.25, 0.75
SHRINK_BELOW = 1 / 4  # of an error scale's reach; any sooner and it would go back and forth
TINY, HUGE = 1e-30, 1e300

Span = tuple[float, float]


class Scale(NamedTuple):
    """Each of the `values` has its tone, from −1 to 1, and those between are interpolated."""

    title: str
    palette: str  # a key of PALETTES in page/grid_view.py
    values: tuple[float, ...]
    tones: tuple[float, ...]
    decades: bool = False  # the values are powers of ten

    @property
    def reach(self) -> float:
        return max(-self.values[0], self.values[-1])

    def codes(self, values: Values) -> Values:
        return np.nan_to_num(
            np.rint(self._shade(np.log10(values) if self.decades else values)), nan=SHADES
        )

    def _shade(self, values: Any) -> Any:
        return (np.interp(values, self.values, self.tones) + 1) / 2 * (SHADES - 1)

    def bar(self) -> dict[str, Any]:
        """For assets/js/axes.js, which leaves out the later ticks where they are crowded."""
        ticks, whole = [], self.tones[-1] - self.tones[0]
        knots = zip(self.values, self.tones, strict=True)
        for (low, first), (high, last) in itertools.pairwise(knots):
            # One step for each slope, so that the ticks are evenly spaced wherever they can be.
            step = _step((high - low) * whole / max(last - first, 1e-3) / 1.5)
            step = max(step, 1) if self.decades else step
            counts = range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
            ticks += [count * step for count in counts]
        ticks = sorted(dict.fromkeys([*ticks, *self.values]), key=lambda value: value != 0)
        return {
            "title": self.title,
            "ends": self._shade([self.values[0], self.values[-1]]).tolist(),
            "ticks": [
                [float(self._shade(each)), brief(10**each if self.decades else each, 5)]
                for each in ticks
            ],
        }


def brief(value: float, digits: int) -> str:
    for unit, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if max(unit * 0.9995, 1e4) <= abs(value) < 1e12:
            return number(value / unit, digits) + letter
    return number(value, digits)


def extent(*tables: Values) -> Span | None:
    finite = np.concatenate([each[np.isfinite(each)] for each in tables]).clip(-HUGE, HUGE)
    return (float(finite.min()), float(finite.max())) if finite.size else None


def _round_up(size: float, rungs: tuple[float, ...] = (1, 1.5, 2, 3, 5, 7, 10)) -> float:
    """A round number seldom changes."""
    if size < TINY:
        return 0.0
    unit = 10.0 ** math.floor(math.log10(size))
    return next(unit * rung for rung in rungs if unit * rung * (1 + 1e-9) >= size)


def _step(length: float) -> float:
    return _round_up(length / 5, (1, 2, 5, 10)) or length


def _rounded(low: float, high: float) -> Span:
    """Outward. Values that are as good as equal are measured from 0."""
    if high - low <= 1e-3 * max(-low, high):
        low, high = min(low, 0), max(high, 0)
    if high - low < TINY:
        return -1.0, 1.0
    step = _step((high - low) / 2)
    return math.floor(low / step + 1e-6) * step, math.ceil(high / step - 1e-6) * step


def axis(span: Span | None, before: Span | None) -> Span:
    """The ends of a plot's axis. They only widen, so that the plot keeps still."""
    if before and (not span or before[0] <= span[0] <= span[1] <= before[1]):
        return before
    ends = (*(span or (0, 0)), *(before or ()))
    return _rounded(min(ends), max(ends))


def axis_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Each one's share of the way up, and its label."""
    step = _step(high - low)
    counts = range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
    return [((count * step - low) / (high - low), brief(count * step, 5)) for count in counts]


def _with_zero(*values: float) -> tuple[float, ...]:
    return tuple(sorted({*values, 0.0} if min(values) < 0 < max(values) else {*values}))


def of_rewards(title: str, span: Span, strength: float) -> Scale:
    low, high = _rounded(min(span[0], 0), max(span[1], 0))
    values = _with_zero(low, high)
    return Scale(title, "diverging", values, tuple(strength * v / max(-low, high) for v in values))


def of_visits(most: float) -> Scale:
    return Scale("Visits", "sequential", (0, math.ceil(math.log10(max(most, 10)))), (-1, 1), True)


def of_values(title: str, true: Span | None, shown: Span | None, before: Scale | None) -> Scale:
    """A value within the true range has one colour, whatever is shown. The ends only widen."""
    least, most = shown or true or (0, 0)
    if before and before.values != (-1, 1):
        least, most = min(least, before.values[0]), max(most, before.values[-1])
    low, high = _rounded(*(true or (-_round_up(-least), _round_up(most))))
    slack = 1e-6 * (high - low)
    lowest = -_round_up(-least) if least < low - slack else low
    highest = _round_up(most) if most > high + slack else high
    values = _with_zero(lowest, low, high, highest)
    tones = np.clip(np.array(values) / max(-low, high) * FURTHEST_TONE, -1, 1)
    if low > 0 or high < 0:
        nearest = values.index(low if low > 0 else high)
        tones[nearest] = np.clip(tones[nearest], -NEAREST_TONE, NEAREST_TONE)
    return Scale(title, "signed", values, tuple(tones.tolist()))


def of_errors(title: str, true: Span | None, shown: Span | None, before: Scale | None) -> Scale:
    """It closes in as the errors shrink, but not so far that rounding errors would shout."""
    largest, least = np.abs(shown or 0).max(), np.abs(true or 0).max() / 100
    reach = _round_up(max(largest, least)) or 1.0
    if before and SHRINK_BELOW * before.reach < reach < before.reach:
        reach = before.reach
    return Scale(title, "signed", (-reach, 0, reach), (-FURTHEST_TONE, 0, FURTHEST_TONE))
