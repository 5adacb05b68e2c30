"""What the rules keep things in. Compiled code cannot grow a list, so each is fixed arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.marks import compilable
from tdcore.backend.records import Fields, copy_record, record, records

ABSENT = -1


# A ring has a record for each of the latest times.


def new_ring(fields: Fields, times: int) -> Any:
    """Its length is a power of two, so that wrapping round needs no division."""
    return records(fields, 2 ** (times - 1).bit_length())


@compilable
def at_time(ring: Any, time: int) -> Any:
    return ring[time & (len(ring) - 1)]


class PairSet(NamedTuple):
    """A record for each of a few (state, action) pairs, however many the world has."""

    entries: Any  # the first `held.count` are in use
    place: NDArray[np.int64]  # each pair's index in `entries`, or ABSENT
    held: Any


def new_pair_set(fields: Fields, states: int, actions: int, most: int) -> PairSet:
    entries = records([("state", int), ("action", int), *fields], min(states * actions, most))
    return PairSet(entries, np.full((states, actions), ABSENT), record([("count", int)]))


@compilable
def index_of(pairs: PairSet, state: int, action: int) -> int:
    return int(pairs.place[state, action])


@compilable
def add_pair(pairs: PairSet, state: int, action: int) -> Any:
    """Gives the new entry, whose own fields the caller must fill in."""
    pairs.place[state, action] = pairs.held.count
    entry = pairs.entries[pairs.held.count]
    entry.state, entry.action = state, action
    pairs.held.count += 1
    return entry


@compilable
def indices(pairs: PairSet) -> range:
    """Last to first, so that a loop over them may remove the entry that it is at."""
    return range(pairs.held.count - 1, -1, -1)


@compilable
def remove_at(pairs: PairSet, index: int) -> None:
    """The last entry fills the gap."""
    entries, place, held = pairs
    held.count -= 1
    gone, last = entries[index], entries[held.count]
    place[last.state, last.action] = index
    place[gone.state, gone.action] = ABSENT
    copy_record(entries, index, held.count)


class Groups(NamedTuple):
    """Numbered items, each in at most one of some numbered groups, which are linked lists."""

    first: NDArray[np.int64]  # by group; the others are by item, and any may be ABSENT
    group: NDArray[np.int64]
    after: NDArray[np.int64]
    before: NDArray[np.int64]


def new_groups(groups: int, items: int) -> Groups:
    return Groups(np.full(groups, ABSENT), *np.full((3, items), ABSENT))


@compilable
def move_to_group(groups: Groups, item: int, group: int) -> None:
    """With ABSENT for the group, the item only leaves the one that it was in."""
    first, group_of, after, before = groups
    if group_of[item] == group:
        return
    if group_of[item] != ABSENT:
        if before[item] == ABSENT:
            first[group_of[item]] = after[item]
        else:
            after[before[item]] = after[item]
        if after[item] != ABSENT:
            before[after[item]] = before[item]
    group_of[item] = group
    if group != ABSENT:
        after[item], before[item] = first[group], ABSENT
        if first[group] != ABSENT:
            before[first[group]] = item
        first[group] = item


@compilable
def first_member(groups: Groups, group: int) -> int:
    return int(groups.first[group])


@compilable
def next_member(groups: Groups, item: int) -> int:
    return int(groups.after[item])
