"""Problems given as P and R, as pymdptoolbox and QuantEcon lay them out."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from tdcore.worlds.assembly import ONLY_ACTION, Entries, States, assembled
from tdcore.worlds.base import TabularWorld

ORDERS = {"ass": "(actions, states, states)", "sas": "(states, actions, states)"}


class Rows(NamedTuple):
    """P in any layout, as a sparse matrix with a row for each state and action that it lists."""

    matrix: Any
    state: NDArray[Any]
    action: NDArray[Any]
    actions: int
    given_shape: tuple[int, ...]


def from_arrays(
    P: Any,
    R: Any,
    start: Any = None,
    terminal: Any = None,
    state_names: Iterable[Any] | None = None,
    action_names: Iterable[Any] | None = None,
    *,
    order: str = "ass",
    s_indices: ArrayLike | None = None,
    a_indices: ArrayLike | None = None,
    goals: Any = None,
) -> TabularWorld:
    """The world of these transition probabilities and rewards. Sparse input stays sparse.

    `P` is (actions, states, states), or a list of dense or sparse matrices; with `order="sas"` it
    is (states, actions, states). One matrix alone is a Markov reward process, or with `s_indices`
    and `a_indices` has a row for each pair that they list.

    `R` is (states,) for the state that is left, (states, actions), shaped as `P`, or one number for
    each listed pair. A reward of -inf, or a row of `P` that is all 0, bars the action.

    A state is terminal if `terminal` has it, or it has no actions, or it only loops to itself for
    0. Where `R` is (states,), a terminal state pays its reward by one last action.

    `start` is a state, several, or each one's probability; by default any that is not terminal.
    `goals` are the states in which ending is a success. States are given by number or name.
    """
    if order not in ORDERS:
        raise ValueError(f'order must be "ass", for {ORDERS["ass"]}, or "sas", not {order!r}')
    paired = s_indices is not None or a_indices is not None
    rows = _pair_rows(P, s_indices, a_indices) if paired else _rows(P, order)
    count = rows.matrix.shape[1]
    states = States(count, _names(state_names, count, "state"))
    actions = _names(action_names, rows.actions, "action")
    if actions is None and len(rows.given_shape) == 2 and not paired:
        actions = [ONLY_ACTION]

    listed = rows.matrix.tocoo()
    reward, state_reward = _rewards(R, rows, listed, paired)
    entries = Entries(
        rows.state[listed.row],
        rows.action[listed.row],
        listed.data,
        listed.col,
        reward,
        np.zeros(listed.nnz, bool),
    )
    last = np.zeros(count, bool) if terminal is None else states.mask(terminal, "terminal")
    allowed = ~np.isin(listed.row, listed.row[reward == -np.inf]) & ~last[entries.state]
    kept = entries.where(allowed)
    stopped = np.bincount(kept.state, minlength=count) == 0
    for state in np.flatnonzero(stopped & ~last & _leads_away(entries, count))[:1]:
        raise ValueError(
            f"state {states.label(state)}: a reward of -inf bars every action. If episodes end "
            "there, list it in terminal="
        )

    if state_reward is not None:
        if start is None and (playing := ~kept.endings(count)).any():
            start = playing
        kept = _with_exits(kept, np.where(stopped & (state_reward != -np.inf), state_reward, 0))
    return assembled(kept, states, rows.actions, actions, start, goals)


def _leads_away(entries: Entries, states: int) -> NDArray[np.bool_]:
    return np.bincount(entries.state[entries.next_state != entries.state], minlength=states) > 0


def _with_exits(entries: Entries, payment: NDArray[np.float64]) -> Entries:
    if not len(exits := np.flatnonzero(payment)):
        return entries
    ones = np.ones(len(exits))
    added = exits, np.zeros_like(exits), ones, exits, payment[exits], ones > 0
    return Entries._make(map(np.concatenate, zip(entries, added, strict=True)))


def _names(given: Iterable[Any] | None, count: int, noun: str) -> list[Any] | None:
    if given is None:
        return None
    names = given.tolist() if isinstance(given, np.ndarray) else list(given)
    if len(names) != count:
        raise ValueError(f"{noun}_names has {len(names)} names, but P has {count} {noun}s")
    name, uses = Counter(map(str, names)).most_common(1)[0]
    if uses > 1:
        raise ValueError(f"{noun}_names has {name!r} more than once")
    return names


def _stacked(given: Any, name: str) -> tuple[Any, tuple[int, ...]]:
    """Its matrices one below another, or itself if it has fewer axes; and the shape that it had."""
    sparse = scipy.sparse.issparse
    if sparse(given):
        return (given.reshape(-1, given.shape[-1]) if given.ndim == 3 else given), given.shape
    is_list = isinstance(given, list | tuple) or getattr(given, "dtype", None) == np.dtype(object)
    try:
        if is_list and len(given) and (sparse(given[0]) or np.ndim(given[0]) == 2):
            parts = [
                scipy.sparse.csr_array(x if sparse(x) else np.asarray(x, float)) for x in given
            ]
            (shape,) = {each.shape for each in parts}
            return scipy.sparse.vstack(parts, format="csr"), (len(parts), *shape)
        array = np.asarray(given, float)
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} must be an array of numbers, or a list of matrices that have one shape"
        ) from None
    return (array.reshape(-1, array.shape[-1]) if array.ndim == 3 else array), array.shape


def _without_zeros(matrix: Any) -> Any:
    tidy = scipy.sparse.csr_array(matrix, dtype=float, copy=True)
    tidy.sum_duplicates()
    tidy.eliminate_zeros()
    return tidy


def _rows(P: Any, order: str) -> Rows:
    matrix, shape = _stacked(P, "P")
    sizes = (1, *shape) if len(shape) == 2 else shape
    by_state = order == "sas" and len(shape) == 3
    if len(sizes) != 3 or 0 in sizes or sizes[0 if by_state else 1] != sizes[2]:
        other = "ass" if order == "sas" else "sas"
        advice = ""
        if len(shape) == 3 and shape[2] in shape[:2]:
            advice = f'. For {ORDERS[other]}, give order="{other}"'
        elif len(shape) == 3 and shape[0] == shape[1]:
            advice = ". For (states, states, actions), give np.moveaxis(P, 2, 0)"
        elif len(shape) in (1, 2):
            advice = ". P comes before R, and a row for each pair needs s_indices and a_indices"
        raise ValueError(f"P must be {ORDERS[order]}, not {shape}{advice}")
    outer, inner = np.divmod(np.arange(sizes[0] * sizes[1], dtype=np.int32), sizes[1])
    state, action = (outer, inner) if by_state else (inner, outer)
    return Rows(_without_zeros(matrix), state, action, int(action.max()) + 1, shape)


def _pair_rows(P: Any, s_indices: Any, a_indices: Any) -> Rows:
    matrix, shape = _stacked(P, "P")
    if len(shape) != 2 or 0 in shape:
        raise ValueError(f"with s_indices and a_indices, P must be (pairs, states), not {shape}")
    state, action = np.asarray(s_indices), np.asarray(a_indices)
    for name, indices in (("s_indices", state), ("a_indices", action)):
        if indices.shape != shape[:1] or indices.dtype.kind not in "iu" or indices.min() < 0:
            raise ValueError(
                f"{name} must have a whole number from 0 for each of P's {shape[0]} rows"
            )
    if state.max() >= shape[1]:
        raise ValueError(f"s_indices has {state.max()}, but P's states are 0 to {shape[1] - 1}")
    return Rows(_without_zeros(matrix), state, action, int(action.max()) + 1, shape)


def _rewards(R: Any, rows: Rows, listed: Any, paired: bool) -> tuple[Any, Any]:
    """Each listed outcome's reward; and each state's, if that is how they were given."""
    values, shape = _stacked(R, "R")
    states, sparse = listed.shape[1], scipy.sparse.issparse(values)
    if shape == rows.given_shape:
        values = scipy.sparse.csr_array(values, dtype=float) if sparse else values
        return (values[listed.row, listed.col] if listed.nnz else np.zeros(0)), None
    by_row = (listed.shape[0],) if paired else (states,)
    if shape not in ((), by_row, (states, rows.actions)):
        turned = ". It may need transposing" if shape == (rows.actions, states) else ""
        raise ValueError(
            f"R must be {by_row} for {'pairs' if paired else 'states'}, {(states, rows.actions)} "
            f"for states and actions, or {rows.given_shape} as P is, not {shape}{turned}"
        )
    values = np.asarray(values.toarray() if sparse else values, float)
    if not shape:
        return np.full(listed.nnz, values), None
    if len(shape) == 2:
        return values[rows.state, rows.action][listed.row], None
    return (values[listed.row], None) if paired else (values[rows.state][listed.row], values)
