"""A priority queue of the numbers 0 … n − 1, in fixed arrays, for compiled code.

It is a binary heap that knows where each item is, so an item's priority can be raised in place.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.marks import compilable
from tdcore.backend.records import record


class PriorityQueue(NamedTuple):
    heap: NDArray[np.int64]
    place: NDArray[np.int64]  # each item's index in `heap`, or −1
    priority: NDArray[np.float64]
    held: Any  # its `count` is the number of items


def new_queue(size: int) -> PriorityQueue:
    heap, place = np.full((2, size), -1)
    return PriorityQueue(heap, place, np.zeros(size), record([("count", int)]))


@compilable
def is_empty(queue: PriorityQueue) -> bool:
    return bool(queue.held.count == 0)


@compilable
def _precedes(queue: PriorityQueue, item: int, other: int) -> bool:
    mine, theirs = queue.priority[item], queue.priority[other]
    return bool(mine > theirs or (mine == theirs and item < other))


@compilable
def _put(queue: PriorityQueue, item: int, index: int) -> None:
    queue.heap[index], queue.place[item] = item, index


@compilable
def push(queue: PriorityQueue, item: int, priority: float) -> None:
    """An item that is already waiting keeps the higher of its two priorities."""
    index = queue.place[item]
    if index < 0:
        index = queue.held.count
        queue.held.count += 1
    elif priority <= queue.priority[item]:
        return
    queue.priority[item] = priority
    while index > 0 and _precedes(queue, item, queue.heap[(index - 1) // 2]):
        _put(queue, queue.heap[(index - 1) // 2], index)
        index = (index - 1) // 2
    _put(queue, item, index)


@compilable
def pop(queue: PriorityQueue) -> int:
    """The item with the highest priority; of equals, the lowest."""
    heap = queue.heap
    queue.held.count -= 1
    count, first = queue.held.count, heap[0]
    last, index, child = heap[count], 0, 1
    while child < count:
        if child + 1 < count and _precedes(queue, heap[child + 1], heap[child]):
            child += 1
        if _precedes(queue, last, heap[child]):
            break
        _put(queue, heap[child], index)
        index, child = child, 2 * child + 1
    _put(queue, last, index)
    queue.place[first] = -1
    return int(first)
