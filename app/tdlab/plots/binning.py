"""Reduce a growing history to a few hundred points, at a cost that does not grow with it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore import Run

BINS = 500
COARSE_BINS = 20
COARSE_SPAN = 5000  # episodes; a longer run starts with coarse bins for this many, and they widen
Columns = dict[str, NDArray[np.float32]]


class Curves(NamedTuple):
    span: int  # the episodes that the x axis covers
    width: int  # the episodes in one bin
    columns: Columns  # "episode", and each name with "name_low" and "name_high"


def lowest_worth_showing(values: NDArray[Any], highest: float) -> float:
    """A few disastrous episodes run off the bottom, rather than flatten all the others."""
    return min(3 * float(np.quantile(values, 0.1, method="lower")), -highest) or -math.inf


def as_line(x: Any, y: Any, width: float = 0.5) -> tuple[Any, Any]:
    """A line of one point would not show, so that becomes a short dash."""
    return (x, y) if len(x) != 1 else (x[0] + np.array([-width, width]) / 2, np.repeat(y, 2))


class Binner:
    """Each bin's mean, lowest and highest value. Bins double in width when they run out."""

    def __init__(self, names: tuple[str, ...], bins: int = BINS, width: int = 1) -> None:
        self._names, self._bins = names, bins
        self._width, self._complete = width, 0
        self._table = np.zeros((len(names), 3, bins))
        self._sizes = np.zeros(0, np.int64)

    def reduce(self, history: Mapping[str, NDArray[Any]], planned: int) -> Curves:
        done = len(history[self._names[0]])
        while done > self._width * self._bins:
            self._width, self._complete = 2 * self._width, 0

        starts = np.arange(0, done, self._width)
        self._sizes = sizes = np.diff(starts, append=done)
        fresh = slice(self._complete, len(starts))
        skipped = self._complete * self._width
        offsets = starts[fresh] - skipped
        columns = {"episode": (starts + (sizes + 1) / 2).astype(np.float32)}
        for name, (mean, low, high) in zip(self._names, self._table, strict=True):
            values = history[name][skipped:]
            mean[fresh] = np.add.reduceat(values, offsets) / sizes[fresh]
            low[fresh] = np.minimum.reduceat(values, offsets)
            high[fresh] = np.maximum.reduceat(values, offsets)
            for suffix, row in (("", mean), ("_low", low), ("_high", high)):
                columns[name + suffix] = row[: len(starts)].astype(np.float32)
        self._complete = done // self._width
        return Curves(min(planned, self._width * self._bins), self._width, columns)

    def totals(self) -> dict[str, float]:
        """The sum of each history, as of the last `reduce`."""
        sums = self._table[:, 0, : len(self._sizes)] @ self._sizes
        return dict(zip(self._names, sums.tolist(), strict=True))


def coarse_binner(run: Run, names: tuple[str, ...]) -> Binner:
    """For curves that lie over one another."""
    expected = 1 if run.settings.step_limit else min(run.settings.episodes, COARSE_SPAN)
    return Binner(names, COARSE_BINS, width=math.ceil(expected / COARSE_BINS))


def phases(measure: str) -> list[tuple[str, str, str]]:
    """The history's name, a word and a dash, for training and for test."""
    return [(measure, "training", "solid"), (f"test_{measure}", "test", "dashed")]
