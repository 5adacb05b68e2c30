"""How the run loop draws from a table."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.marks import compilable, non_negative
from tdcore.backend.records import as_array, records

FEW = 8  # outcomes, which are quicker to count through than to search
OUTCOME = [
    ("cumulative", float),
    ("reward", float),
    ("next_state", np.uint32),
    ("terminated", bool),
    ("noisy", bool),
]
SPAN = [("first", np.uint32), ("count", np.uint32)]


class Sampler(NamedTuple):
    """A table laid out so that one step reads one stretch of memory."""

    outcomes: Any  # records, pair after pair
    spans: Any  # of each pair's outcomes; empty if `width` says
    width: int  # how many outcomes every pair has, or 0 if they differ
    actions: int
    draws: bool  # whether a move takes a random number
    reward_noise: NDArray[np.float64]
    starts: NDArray[np.int64]
    start_cumulative: NDArray[np.float64]


def sampler_of(table: Any) -> Sampler:
    given, firsts, counts = table.outcomes, table.firsts[:-1], np.diff(table.firsts)
    columns = as_array(outcomes := records(OUTCOME, len(given.state)))
    for count in np.unique(counts[counts > 0]):
        places = firsts[counts == count, None] + np.arange(count)
        columns["cumulative"][places] = _cumulative(given.probability[places])
    for name in ("reward", "next_state", "terminated"):
        columns[name] = getattr(given, name)
    columns["noisy"] = given.noise != 0

    width = 0 if np.ptp(counts) else int(counts[0])
    spans = records(SPAN, 0 if width else len(counts))
    if not width:
        as_array(spans)["first"], as_array(spans)["count"] = firsts, counts
    noise = np.array(given.noise) if given.noise.any() else np.zeros(0)
    starts = np.flatnonzero(table.start)
    opening = starts, _cumulative(table.start[starts])
    return Sampler(outcomes, spans, width, table.actions, bool(table.draws), noise, *opening)


def _cumulative(probability: NDArray[np.float64]) -> NDArray[np.float64]:
    """Running totals that end at exactly 1."""
    totals = probability.cumsum(axis=-1)
    return totals / totals[..., -1:]


@compilable
def begin(world: Sampler, random: np.random.Generator) -> int:
    """The first state of an episode."""
    if len(world.starts) == 1:
        return int(world.starts[0])
    return int(world.starts[np.searchsorted(world.start_cumulative, random.random(), "right")])


@compilable
def _drawn(outcomes: Any, first: int, count: int, luck: float) -> int:
    while count > FEW:
        half = count // 2
        first += half * (luck >= outcomes[non_negative(first + half - 1)].cumulative)
        count -= half
    drawn = first
    for index in range(first, first + count - 1):
        drawn += luck >= outcomes[non_negative(index)].cumulative
    return drawn


@compilable
def move(
    world: Sampler, random: np.random.Generator, state: int, action: int
) -> tuple[float, int, bool, bool]:
    """The reward, the next state, and whether the world terminated or cut off the episode."""
    index, count = state * world.actions + action, world.width
    if count == 0:
        span = world.spans[non_negative(index)]
        index, count = int(span.first), int(span.count)
    elif count > 1:
        index *= count
    if world.draws:
        index = _drawn(world.outcomes, index, count, random.random())
    outcome = world.outcomes[non_negative(index)]
    reward = outcome.reward
    if outcome.noisy:
        reward += float(world.reward_noise[index]) * random.standard_normal()
    return reward, non_negative(outcome.next_state), outcome.terminated, False
