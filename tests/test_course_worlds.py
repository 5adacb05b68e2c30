"""The problems of the book's first chapters and of other courses, against published answers."""

import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal

import tdcore as td
from tdcore import worlds
from tdcore.worlds import Blackjack, CarRental, Racetrack, as_map, from_text, paint, retyped
from test_worlds import DOWN, LEFT, RIGHT, UP, outcomes

RUSSELL_AND_NORVIG = ". . . +1\n. # . -1\nS . . ."


def by_name(world, numbers):
    return {world.state_name(state): numbers[state] for state in np.flatnonzero(world.acting)}


def best_actions(world, gamma):
    policy = td.solve(world, gamma=gamma).policy
    return by_name(world, [world.action_name(*each) for each in enumerate(policy)])


@pytest.mark.parametrize(
    ("world", "gamma", "known"),
    [
        (worlds.FourByThree(), 1, {0: 0.8116, 1: 0.8678, 2: 0.9178, 3: 1, 7: -1, 8: 0.7053}),
        (
            from_text(RUSSELL_AND_NORVIG, slip=0.2, step_reward=-0.04, paid="on-leaving"),
            1,
            {0: 0.8116, 8: 0.7053},
        ),
        (worlds.FourByThree(step_reward=0), 0.9, {0: 0.6450, 1: 0.7444, 2: 0.8478, 8: 0.4907}),
        (from_text(RUSSELL_AND_NORVIG, slip=0.2, step_reward=-0.04), 1, {0: 0.8516}),
        (worlds.WindyGrid(kings_moves=True, stay=True), 1, {30: -7}),
        (worlds.WindyGrid(kings_moves=True, gusty=True), 1, {30: -10.9646}),
        (worlds.Forest(), 0.9, {0: 26.244, 1: 29.484, 2: 33.484}),
        (worlds.RecyclingRobot(), 0.9, {0: 42.3729, 1: 38.1356}),
        (worlds.Gambler(), 1, {25: 0.16, 50: 0.4, 51: 0.4031, 75: 0.64}),
    ],
)
def test_optimal_values(world, gamma, known):
    assert_allclose(td.solve(world, gamma=gamma).v[list(known)], list(known.values()), atol=5e-5)


def test_the_four_by_three_world_with_high_stakes():
    v = td.solve(worlds.FourByThree(step_reward=-3, exit_reward=100), gamma=1).v
    assert_allclose(
        v[[0, 1, 2, 8, 9, 10, 11]], [85.2, 89.4, 93.2, 77.2, 73.5, 69.6, 47.4], atol=0.05
    )


def test_the_robot_and_the_student():
    robot, student = worlds.RecyclingRobot(), worlds.StudentMDP()
    assert best_actions(robot, 0.9) == {"high": "search", "low": "recharge"}
    assert robot.offered.sum(axis=1).tolist() == [2, 3]
    assert by_name(student, td.solve(student, gamma=1).v) == pytest.approx(
        {"Class 1": 6, "Class 2": 8, "Class 3": 10, "Facebook": 6}
    )
    dithering = student.offered / student.offered.sum(axis=1, keepdims=True)
    assert by_name(student, td.evaluate(student, dithering, gamma=1).v) == pytest.approx(
        {"Class 1": -1.3, "Class 2": 2.7, "Class 3": 7.4, "Facebook": -2.3}, abs=0.05
    )


def test_a_long_forest_is_the_toolboxs():
    forest = worlds.Forest(ages=40, fire=0.25, wait_reward=7, cut_reward=3)
    assert (forest.scene.kind, worlds.Forest().scene.kind) == ("axes", "graph")
    assert outcomes(forest.table, 5, 0) == {(0, 0, False): 0.25, (6, 0, False): 0.75}
    assert outcomes(forest.table, 39, 0) == {(0, 7, False): 0.25, (39, 7, False): 0.75}
    assert forest.table.expected_reward[:, 1].tolist() == [0, *38 * [1], 3]


def test_the_gamblers_best_stakes_tie():
    solution = td.solve(worlds.Gambler(), gamma=1)
    best = [np.flatnonzero(solution.q[s] > solution.v[s] - 1e-9).tolist() for s in (51, 64)]
    assert best == [[1, 49], [11, 14, 36]]


@pytest.mark.parametrize(("heads", "goal"), [(0.5, 7), (0.5, 2), (1, 9), (0, 9)])
def test_a_gamblers_odds(heads, goal):
    v = td.solve(worlds.Gambler(heads=heads, goal=goal), gamma=1).v[1:goal]
    assert_allclose(v, np.arange(1, goal) / goal if heads == 0.5 else heads, atol=1e-9)


def test_car_rental():
    solution = td.solve(CarRental(), gamma=0.9)
    assert_allclose(solution.v[[0, 220, 440]], [421.414, 574.948, 636.990], atol=5e-4)
    assert (solution.policy[[420, 20]] - 5).tolist() == [5, -4]
    exercise = td.solve(CarRental(exercise=True), gamma=0.9)
    assert_allclose(exercise.v[[0, 440]], [429.946, 603.537], atol=5e-4)


def test_a_day_at_the_car_rental_is_that_of_counting_customers():
    def at_night(cars, requests, returns):
        asked, back = np.indices((60, 60))
        chance = scipy.stats.poisson.pmf(asked, requests) * scipy.stats.poisson.pmf(back, returns)
        left = np.minimum(np.maximum(cars - asked, 0) + back, 20)
        return np.bincount(left.ravel(), chance.ravel())

    world = CarRental()
    day = world.table.outcomes_of(4 * 21 + 19, 3 + 5)  # two of the three moved cars find no room
    assert_allclose(
        day.probability, np.outer(at_night(1, 3, 3), at_night(20, 4, 2)).ravel(), atol=1e-14
    )
    assert np.flatnonzero(world.offered[1 * 21 + 2]).tolist() == [3, 4, 5, 6]


def test_blackjack():
    world, example = Blackjack(), Blackjack(start="example")
    values = [td.evaluate(w, w.example_policy, gamma=1).start_value for w in (world, example)]
    assert values == pytest.approx([-0.350111, -0.277204], abs=1e-6)
    sticks = td.solve(world, gamma=1).policy[:200].reshape(2, 10, 10) == 0
    assert (12 + sticks.argmax(axis=1)).tolist() == [
        [17, 13, 13, 12, 12, 12, 17, 17, 17, 17],
        [19, 18, 18, 18, 18, 18, 18, 18, 19, 19],
    ]


def test_blackjack_is_drawn_where_its_names_say():
    world = Blackjack()
    state, scene = world.state_of(13, 2, usable_ace=True), world.scene
    ticks = [axis.ticks[at] for axis, at in zip(scene.axes, scene.coordinates[state], strict=True)]
    assert (world.state_name(state), ticks) == ("soft 13 against 2", ["2", "13"])
    assert scene.facets[scene.facet[state]] == "Usable ace"
    with pytest.raises(ValueError, match="sum must be 12 to 21"):
        world.state_of(11, 2, False)


def test_example_5_5():
    world = worlds.InfiniteVariance()
    assert td.evaluate(world, world.example_policy, gamma=1).start_value == pytest.approx(1)
    assert (world.scene.kind, outcomes(world.table, 0, 1)) == ("graph", {(1, 0, True): 1})


def drive(rows, x, y, right, up):
    """The car's next (x, y, right, up) and whether it finished, or None for a crash."""
    length = max(right, up, 1)
    for gone in range(1, length + 1):
        at_x, at_y = x + int(gone * right / length + 0.5), y - int(gone * up / length + 0.5)
        if at_y < 0 or at_x >= len(rows[0]) or rows[at_y][at_x] == "#":
            return None
        if rows[at_y][at_x] == "G":
            break
    return (at_x, at_y, right, up), rows[at_y][at_x] == "G"


def test_a_racetrack_is_that_of_driving_cell_by_cell():
    rows = ["#.....G", "#..#..G", "......#", "...####", "...####", "SS.####"]
    world = Racetrack(map=rows, slip=0.25)

    def number(x, y, right, up):
        return (y * 7 + x) * 25 + 5 * up + right

    for y, x, right, up in np.ndindex(6, 7, 5, 5):
        state, on_line = number(x, y, right, up), rows[y][x] == "S"
        assert world.acting[state] == (on_line or (rows[y][x] == "." and right + up > 0))
        for action, push in enumerate(world.grid.moves if world.acting[state] else ()):
            speed, expected = (right + push.dx, up - push.dy), {}
            if min(speed) >= 0 and max(speed) <= 4 and (any(speed) or on_line):
                for chance, used in (0.75, speed), (0.25, (right, up)):
                    drove = drive(rows, x, y, *used)
                    ways = [drove] if drove else [((start, 5, 0, 0), False) for start in (0, 1)]
                    for place, finished in ways:
                        outcome = number(*place), -1, finished
                        expected[outcome] = expected.get(outcome, 0) + chance / len(ways)
            assert outcomes(world.table, state, action) == pytest.approx(expected)


@pytest.mark.parametrize("track", ["bend", "chicane", "typed"])
def test_every_track_can_be_driven(track):
    world = Racetrack(track=track)
    solution = td.solve(world, gamma=1)
    assert np.isfinite(solution.v[world.acting]).all()
    assert world.goals[td.greedy_route(world, solution.q)[-1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [("S..", "no finish"), ("SHG", "only S start"), ("S.+1", "only S start"), ("..G", "no start")],
)
def test_a_bad_track_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        Racetrack(map=text)


@pytest.mark.parametrize(
    ("text", "rows", "exits"),
    [
        ("S..+1\n.#.-1", "SFFG F#FH", {(3, 0): 1, (3, 1): -1}),
        ("S . 10\n−2.5 . .5", "SFG HFG", {(2, 0): 10, (0, 1): -2.5, (2, 1): 0.5}),
        ("S,F,0\n-3,F,G", "SFX HFG", {(2, 0): 0, (0, 1): -3}),
        ("S.0", "SFG", {(2, 0): 0}),
        ("S +1\n# -100", "SG #H", {(1, 0): 1, (1, 1): -100}),
        ("[[' ', ' ', 1], ['S', '#', -10]]", "FFG S#H", {(2, 0): 1, (2, 1): -10}),
    ],
)
def test_a_number_in_a_map_is_an_exit(text, rows, exits):
    world = from_text(text, goal_reward=77, hole_reward=77)
    assert (world.layout.rows, world.layout.exits) == (rows.split(), exits)
    assert {(x, y): world.grid.surface[y, x] for x, y in exits} == exits


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S 0 0\n1 1 G", "number 0 but no free cell"),
        ("S . 1e3", "'E' is not a map letter"),
        ("S . +", "'\\+' is not a map letter"),
        ("S . " + "9" * 400, "not from −1e9 to 1e9"),
        ("S.\0", "is not a map letter"),
    ],
)
def test_what_only_looks_like_an_exit_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        from_text(text)


def test_a_map_that_pays_on_leaving():
    world = from_text("-7 S C\n. . G", paid="on-leaving", step_reward=-1, cliff_reward=-9)
    world = world.replace(cell_rewards="1 1 5")
    table = world.table
    assert outcomes(table, 1, LEFT) == {(0, -1, False): 1}
    assert outcomes(table, 1, DOWN) == {(4, -1, False): 1}
    assert outcomes(table, 1, RIGHT) == {(1, -9, False): 1}
    assert outcomes(table, 4, RIGHT) == {(5, 4, False): 1}
    assert [outcomes(table, 0, 0), outcomes(table, 5, 0)] == [{(0, -7, True): 1}, {(5, 1, True): 1}]
    assert (world.offered[5].sum(), world.action_name(5, 0), world.acting[5]) == (1, "exit", True)
    assert [world.grid.fell(*step) for step in [(1, -9, 1), (4, 4, 1)]] == [True, False]


def test_gusts_and_staying():
    world = from_text("..\n..\n..\n..\nS.", wind="0 2", gusty=True, stay=True, slip=0.5)
    third = pytest.approx(1 / 3)
    assert outcomes(world.table, 9, 4) == {(cell, 0, False): third for cell in (3, 5, 7)}
    assert outcomes(world.table, 8, 4) == {(8, 0, False): pytest.approx(1)}
    assert world.grid.meant(9, UP) == 3
    slips = [world.grid.slipped(9, UP, cell) for cell in (1, 3, 5, 7, 2)]
    assert slips == [False, False, False, True, True]


@pytest.mark.parametrize(
    "world",
    [
        worlds.FourByThree(exit_reward=1e-3),
        worlds.BridgeGrid(step_reward=-1),
        worlds.DiscountGrid(),
        worlds.WindyGrid(kings_moves=True, stay=True, gusty=True),
    ],
)
def test_a_map_keeps_all_the_rules_of_these_grids(world):
    for ours, theirs in zip(as_map(world).table.outcomes, world.table.outcomes, strict=True):
        assert_array_equal(ours, theirs)


def test_painting_and_typing_keep_the_exits():
    painted = paint(worlds.FourByThree(), [(3, 1), (0, 0)], "wall")
    assert painted.map == " #  .  . +1\n .  #  .  #\n S  .  .  ."
    assert retyped(painted, "S . +3").layout.exits == {(2, 0): 3}
    crowded = paint(from_text("S . -10\n+1 . ."), [(1, 0), (1, 1), (2, 1)], "wall")
    assert (crowded.layout.rows, crowded.layout.exits) == (["S#H", "G##"], {(2, 0): -10, (0, 1): 1})
