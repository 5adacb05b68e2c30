"""The loops that sweep over a model's states."""

from typing import Any

import numpy as np

from tdcore.backend.kernels import BURST, Kernel, stop_point_in_python
from tdcore.backend.marks import compilable, compiled_as
from tdcore.backend.stopping import stop_point
from tdcore.exact.model import Model, Values

USUAL_SWEEPS = 100  # in one job, for judging whether compiling will pay


def _size(model: Model) -> int:
    return model.reward.size + model.onward.nnz


def sweep_once(model: Model, gamma: float, v: Values, new: Values) -> None:
    """new(s) ← maxₐ [r + γ Σ p v(s′)] for each state in turn; in place if `new` is `v`."""
    Kernel(_sweep_once, (model.rows, float(gamma), v, new), _size(model), USUAL_SWEEPS)()


def look_further(
    model: Model, gamma: float, v: Values, floor: float, steps: int, small: float
) -> bool:
    """Lengthen the horizon of v[0], leaving that of v[1] a step shorter.

    Stops early, and says so, when a sweep's change is `small`.
    """
    arrays, size = (model.rows, float(gamma), v, float(floor), small), _size(model)
    burst = min(1 + BURST // size, steps, USUAL_SWEEPS)
    go_on = Kernel(_look_further, arrays, burst * size, steps / burst)
    for left in range(steps, 0, -burst):
        stop_point()
        if go_on(min(burst, left)):
            return True
    return False


def settle(
    model: Model, gamma: float, v: Values, small: float, most: int, following: int
) -> tuple[float, int]:
    """Sweep until the change is `small`. Gives that change, and how many of `most` sweeps are left.

    They are in place and in alternate directions, so that one carries a value across the grid.
    After each come so many `following` sweeps, which take the greedy actions and are quicker.
    """
    room = model.onward.nnz if following else 0
    starts, targets = np.zeros(model.states + 1, np.uint32), np.zeros(room, np.uint32)
    chain = starts, targets, np.zeros(room), np.zeros(model.states)
    arrays = model.rows, float(gamma), v, model.tie_floor, small, following, chain
    size = _size(model) * (1 + following // model.reward.shape[1])
    change, burst = np.inf, min(1 + BURST // size, USUAL_SWEEPS // (1 + following))
    go_on = Kernel(_settle, arrays, burst * size, USUAL_SWEEPS / burst)
    while most > 0 and change > small:
        stop_point()
        change, most = go_on(most, max(most - burst, 0))
    return change, most


@compiled_as(lambda index: np.uint32(index))
def _unsigned(index: int) -> int:
    return index


@compiled_as(lambda arrays: arrays)
def _viewed(arrays: tuple[Any, ...]) -> tuple[Any, ...]:
    """Python works faster on its own numbers than on NumPy's."""
    return tuple(map(memoryview, arrays))


@compilable
def _backup(rows: Any, gamma: float, v: Any, state: int) -> tuple[float, int]:
    """maxₐ [r + γ Σ p v(s′)], and the row of the first action that has it."""
    stop_point_in_python()
    starts, next_states, action_ends, chances, reward = rows
    best, best_row = -np.inf, _unsigned(0)
    for action in range(action_ends[state]):
        row, future = _unsigned(state * reward.shape[1] + int(action)), 0.0
        for entry in range(starts[row], starts[_unsigned(row + 1)]):
            future += chances[entry] * v[next_states[entry]]
        value = reward[state, action] + gamma * future
        if value > best:
            best, best_row = value, row
    return best, best_row


@compilable
def _sweep(rows: Any, gamma: float, values: tuple[Any, Any], floor: float, backward: bool) -> float:
    """From the first values to the second. Gives the largest change, over |value| + `floor`."""
    rows, (v, new), largest = _viewed(rows), _viewed(values), 0.0
    for index in range(len(v)):
        state = _unsigned(len(v) - 1 - index if backward else index)
        best = _backup(rows, gamma, v, state)[0]
        change, scale = abs(best - v[state]), abs(best) + floor
        if change > largest * scale:
            largest = change / scale
        new[state] = best
    return largest


@compilable
def _follow_greedy(rows: Any, gamma: float, values: Any, chain: Any, sweeps: int) -> None:
    """`chain` is room for the greedy actions' rows, which are read faster side by side."""
    rows, (v, starts, targets, chances, rewards) = _viewed(rows), _viewed((values, *chain))
    row_starts, next_states, _, given, reward = rows
    end = _unsigned(0)
    for state in range(len(v)):
        row = _backup(rows, gamma, v, state)[1]
        for entry in range(row_starts[row], row_starts[_unsigned(row + 1)]):
            targets[end], chances[end] = next_states[entry], gamma * given[entry]
            end = _unsigned(end + 1)
        starts[state + 1], rewards[state] = end, reward[state, row - state * reward.shape[1]]
    for _ in range(sweeps):
        stop_point_in_python()
        for state in range(len(v)):
            value = rewards[state]
            for entry in range(starts[state], starts[state + 1]):
                value += chances[entry] * v[targets[entry]]
            v[state] = value


def _sweep_once(arrays: Any, _first: int, _second: int) -> None:
    rows, gamma, v, new = arrays
    _sweep(rows, gamma, (v, new), 1.0, False)


def _look_further(arrays: Any, steps: int, _second: int) -> bool:
    rows, gamma, v, floor, small = arrays
    for _ in range(steps):
        for state in range(v.shape[1]):
            v[1, state] = v[0, state]
        if _sweep(rows, gamma, (v[1], v[0]), floor, False) < small:
            return True
    return False


def _settle(arrays: Any, left: int, until: int) -> tuple[float, int]:
    rows, gamma, v, floor, small, following, chain = arrays
    while True:
        change, left = _sweep(rows, gamma, (v, v), floor, left % 2 == 0), left - 1
        if change > small and following:
            _follow_greedy(rows, gamma, v, chain, following)
        if change <= small or left <= until:
            return change, left
