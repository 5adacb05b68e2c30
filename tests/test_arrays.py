"""Problems given as arrays or as rows."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import tdcore as td
from tdcore.worlds import from_arrays, from_transitions

P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
R = np.array([[0, 0], [0, 1], [4, 2.0]])
BY_OUTCOME = R.T[:, :, None] * np.ones(3)
PAIRS = {"s_indices": [2, 2, 1, 1, 0, 0], "a_indices": [1, 0, 1, 0, 1, 0]}
ROBOT = [
    ("high", "search", "high", 0.8, 5),
    ("high", "search", "low", 0.2, 5),
    ("high", "wait", "high", 1, 2),
    ("low", "search", "low", 0.4, 5),
    ("low", "search", "high", 0.6, -3),
    ("low", "wait", "low", 1, 2),
    ("low", "recharge", "high", 1, 0),
]


def values(world, gamma=0.9):
    return td.solve(world, gamma=gamma).v


def objects(matrices):
    holder = np.empty(len(matrices), object)
    for place, each in enumerate(matrices):
        holder[place] = sparse.csr_matrix(each)
    return holder


@pytest.mark.parametrize(
    ("p", "r", "options"),
    [
        (P, R, {}),
        (P.tolist(), R.tolist(), {}),
        (P.astype(np.float32), BY_OUTCOME, {}),
        ([sparse.csr_matrix(P[0]), P[1]], sparse.csr_matrix(R), {}),
        (objects(P), objects(BY_OUTCOME), {}),
        (sparse.coo_array(P), list(BY_OUTCOME), {}),
        (P.swapaxes(0, 1), R, {"order": "sas"}),
        (P.swapaxes(0, 1), BY_OUTCOME.swapaxes(0, 1), {"order": "sas"}),
        (sparse.lil_matrix(P.swapaxes(0, 1).reshape(6, 3)[::-1]), R.ravel()[::-1], PAIRS),
    ],
)
def test_the_forest_in_every_layout(p, r, options):
    world = from_arrays(p, r, **options)
    assert_allclose(values(world), [26.244, 29.484, 33.484], atol=1e-4)
    assert_allclose(world.table.expected_reward, R, atol=1e-6)
    assert_allclose(world.table.start, 1 / 3)


def test_as_many_states_as_actions():
    p, r = np.array([[[0.5, 0.5], [0.8, 0.2]], [[0, 1], [0.1, 0.9]]]), [[5, 10], [-1, 2]]
    for world in (from_arrays(p, r), from_arrays(p.swapaxes(0, 1), r, order="sas")):
        assert_allclose(values(world), [42.44, 36.05], atol=5e-3)


def test_one_matrix_is_a_reward_process_paid_on_leaving():
    expected = np.linalg.solve(np.eye(3) - 0.9 * P[0], [1, 2, 7])
    assert_allclose(values(from_arrays(P[0], [1, 2, 7])), expected, atol=1e-6)


def test_actions_are_barred_in_either_way_and_the_arrays_are_left_alone():
    p, r = P.copy(), R.copy()
    p[0, 1], r[2, 0], p[0, 2] = 0, -np.inf, np.nan
    world = from_arrays(p, r)
    p[:], r[:] = 7, 7
    assert world.offered.tolist() == [[True, True], [False, True], [False, True]]
    first = 0.81 / (1 - 0.09 - 0.81 * 0.9)
    assert_allclose(values(world), [first, 1 + 0.9 * first, 2 + 0.9 * first], atol=1e-6)


CHAIN = np.array([[0, 1, 0], [0, 0, 1], [0, 0, 1.0]])


@pytest.mark.parametrize(
    ("r", "options", "expected"),
    [
        ([-1, -1, 0], {}, [-2, -1, 0]),
        ([-1, -1, 10], {"terminal": [2]}, [8, 9, 10]),
        ([-1, 5, 10], {"terminal": [False, True, True]}, [4, 5, 10]),
        ([[-1], [-1], [10]], {"terminal": "c", "state_names": "abc"}, [-2, -1, 0]),
    ],
)
def test_terminal_states(r, options, expected):
    world = from_arrays(CHAIN, r, goals=[2], **options)
    assert_allclose(values(world, gamma=1), expected)
    assert world.table.start[2] == 0
    run = td.Run(world, td.agents.RandomWalker(), episodes=20, compiled=False).finish()
    assert run.history["length"].max() <= 3


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (1, [0, 1, 0]),
        ("old", [0, 0, 1]),
        (["young", 2], [0.5, 0, 0.5]),
        ([0, 1, 0], [0, 1, 0]),
        (np.array([0.25, 0.75, 0]), [0.25, 0.75, 0]),
        ({"old": 0.25, 0: 0.75}, [0.75, 0, 0.25]),
        (range(3), [1 / 3] * 3),
    ],
)
def test_starts(start, expected):
    assert_allclose(from_arrays(P, R, start, None, ["young", "mid", "old"]).table.start, expected)


def changed(array, place, value):
    array = array.copy()
    array[place] = value
    return array


NAMES = {"state_names": ["young", "mid", "old"], "action_names": ["wait", "cut"]}


@pytest.mark.parametrize(
    ("p", "r", "options", "message"),
    [
        (changed(P, (0, 1, 0), 0.05), R, NAMES, "state 'mid', action 'wait': .* sum to 0.95"),
        (changed(P, (1, 2), [1.5, -0.5, 0]), R, {}, "state 2, action 1: .* -0.5"),
        (P, changed(R, (1, 1), np.nan), {}, "state 1, action 1: rewards must be finite"),
        (P, changed(R, 1, -np.inf), {}, "state 1: .* bars every action"),
        (P.swapaxes(0, 1), R, {}, 'give order="sas"'),
        (np.moveaxis(P, 0, 2), R, {}, "moveaxis"),
        (R, P, {}, "P comes before R"),
        ([P[0], P[1][:2]], R, {}, "matrices that have one shape"),
        (P, R.T, {}, "transposing"),
        (P, R, {"state_names": "ab"}, "2 names, but P has 3 states"),
        (P, R, {"action_names": "aa"}, "'a' more than once"),
        (P, R, {"start": "yong", **NAMES}, "Did you mean 'young'"),
        (P, R, {"start": [0.5, 0.1, 0.1]}, "sum to 0.7"),
        (P, R, {"terminal": [3]}, "terminal: there is no state 3"),
        (P, R, {"terminal": [0, 0, 1]}, "True or False for each"),
        (P, R, {"goals": [2]}, "no episode ends in state 2"),
        (np.zeros((1, 2, 2)), np.zeros((1, 2, 2)), {}, "nothing happens"),
        (P[0], R[:, 0], {"s_indices": [0, 1, 2]}, "a_indices must have"),
    ],
)
def test_bad_arrays_are_named(p, r, options, message):
    with pytest.raises(ValueError, match=message):
        from_arrays(p, r, **options)


def test_sparse_arrays_stay_sparse():
    states = np.arange(count := 100_000)
    cut = sparse.csr_array((np.ones(count), (states, 0 * states)), (count, count))
    grow = sparse.csr_array((np.ones(count), (states, np.minimum(states + 1, count - 1))))
    tracemalloc.start()
    try:
        world = from_arrays([0.9 * grow + 0.1 * cut, cut], np.ones((count, 2)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (world.states, world.outcome_count) == (count, 3 * count)
    assert peak < 100e6


def test_the_recycling_robot_from_rows():
    world = from_transitions(iter(ROBOT), start={"low": 0.25, "high": 0.75})
    assert (world.state_names, world.action_names) == (
        ["high", "low"],
        ["search", "wait", "recharge"],
    )
    assert world.offered.tolist() == [[True, True, False], [True, True, True]]
    assert_allclose(values(world), [42.3729, 38.1356], atol=1e-4)
    assert world.table.start.tolist() == [0.75, 0.25]


def test_a_reward_process_whose_states_are_numbers_keeps_their_order():
    rows = [(s, s + step, "1/2", s + step == 6) for s in (3, 1, 2, 4, 5) for step in (-1, 1)]
    world = from_transitions(rows, start=3, goals=[6])
    assert_allclose(values(world, gamma=1), [0, 1 / 6, 2 / 6, 3 / 6, 4 / 6, 5 / 6, 0], atol=1e-6)
    run = td.Run(world, td.agents.RandomWalker(), episodes=20, compiled=False).finish()
    assert run.history["success"].tolist() == (run.history["return"] == 1).tolist()


def test_a_tuple_can_be_a_name():
    world = from_transitions([((0, 0), (0, 1), 1, 1), ((0, 1), (1, 1), 1, 2)], start=(0, 1))
    assert td.solve(world).start_value == pytest.approx(2)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROBOT[1:], "state 'high', action 'search': .* sum to 0.2"),
        ([("a", "a", 0.5, 0), ("b", "a", 1, 1)], "state 'a': .* sum to 0.5"),
        ([*ROBOT, ("low", "high", 1, 0)], "row 8.*every row"),
        ([("a", "go", 1, "b", 0)], "row 1.*probability 'b' is not a number"),
        ([(1, "go", "1", 1, 1)], "two states with one name"),
        ([], "no transitions"),
    ],
)
def test_bad_rows_are_named(rows, message):
    with pytest.raises(ValueError, match=message):
        from_transitions(rows)
