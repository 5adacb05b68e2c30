"""Every world's contract, maps as people type them, and Gymnasium in both directions."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import tdcore as td
from small_worlds import padded
from tdcore import worlds
from tdcore.worlds import WORLDS, from_gymnasium, from_text

LEFT, DOWN, RIGHT, UP = range(4)


def outcomes(table, state, action):
    """The chance of each (next state, reward, terminated)."""
    chances = {}
    listed = table.outcomes_of(state, action)
    columns = (listed.probability, listed.next_state, listed.reward, listed.terminated)
    for chance, *outcome in zip(*(column.tolist() for column in columns), strict=True):
        chances[tuple(outcome)] = chances.get(tuple(outcome), 0) + chance
    return chances


@pytest.mark.parametrize("kind", WORLDS.values())
def test_what_a_world_says_without_its_table_is_true(kind):
    world = kind()
    outline, count = world.outline, world.outcome_count
    table, grid = world.table, world.grid
    uneven = b"" if table.offered.all() else table.offered.tobytes()
    assert outline == (table.states, table.actions, grid and grid.cells.shape, uneven)
    if grid:
        assert grid.cells.size * grid.sheets == table.states
    if not grid or kind is worlds.Racetrack:
        untyped = table.idle.sum() if kind is worlds.OwnProblem else 0  # an ending has no row
        assert count + untyped == len(table.outcomes.state)
    names = [world.state_name(state) for state in range(table.states)]
    assert len(set(names)) == table.states


@pytest.mark.parametrize("kind", WORLDS.values())
@pytest.mark.filterwarnings("error")
def test_every_world_is_a_gymnasium_environment(kind):
    world = kind()
    env = world.to_gymnasium()
    check_env(env.unwrapped)
    assert from_gymnasium(env) is world

    state, _ = env.reset(seed=1)
    for action in np.random.default_rng(0).integers(world.actions, size=200):
        following, _, terminated, _, _ = env.step(action)
        listed = env.unwrapped.P[state][action]
        assert (following, terminated) in [(each[1], each[3]) for each in listed]
        state = env.reset()[0] if terminated else following


@pytest.mark.parametrize(
    ("ours", "theirs", "their_actions"),
    [
        *(
            (
                worlds.FrozenLake(map_name=name, slippery=slippery),
                gym.make("FrozenLake-v1", map_name=name, is_slippery=slippery),
                range(4),
            )
            for name in ("4x4", "8x8")
            for slippery in (False, True)
        ),
        (worlds.Cliff(), gym.make("CliffWalking-v1"), [3, 2, 1, 0]),
        (worlds.Taxi(), gym.make("Taxi-v4"), range(6)),
    ],
)
def test_our_tables_agree_with_gymnasiums(ours, theirs, their_actions):
    table = from_gymnasium(theirs).table
    assert_allclose(ours.table.start, table.start)
    for state in np.flatnonzero(td.Truth(ours, gamma=1).live_states):
        for action, their_action in enumerate(their_actions):
            expected = outcomes(table, state, their_action)
            assert outcomes(ours.table, state, action) == pytest.approx(expected)


def test_taxi_is_drawn_as_gymnasium_numbers_it():
    env, taxi = gym.make("Taxi-v4").unwrapped, worlds.Taxi()
    cell, sheet = divmod(env.encode(3, 1, 2, 3), taxi.grid.sheets)
    stands = [5 * row + column for row, column in env.locs]
    assert (cell, taxi.grid.passenger(sheet), taxi.grid.goal_cells(sheet)) == (
        16,
        stands[2],
        [stands[3]],
    )
    east = padded(taxi.table).next_state[:, 2, 0]
    blocked = [c for c in range(25) if c % 5 < 4 and east[20 * c] == 20 * c]
    assert tuple(blocked) == taxi.grid.fences


def test_a_map_with_every_rule():
    rewards = {"step_reward": -1, "goal_reward": 5, "hole_reward": -7, "cliff_reward": -9}
    table = from_text("F#F\nHSG\nFCF", slip=0.2, **rewards).table
    hole, goal, wall, cliff = (3, -7, True), (5, 5, True), (4, -1, False), (4, -9, False)
    assert outcomes(table, 4, RIGHT) == pytest.approx({goal: 0.8, wall: 0.1, cliff: 0.1})
    assert outcomes(table, 4, UP) == pytest.approx({wall: 0.8, hole: 0.1, goal: 0.1})
    plain = from_text("SFH\nFFG").table
    assert (outcomes(plain, 4, RIGHT), plain.outcomes.reward.sum()) == ({(5, 1, True): 1}, 1)


def test_wind():
    world = worlds.WindyGrid()
    landing = padded(world.table).next_state
    for state, action in np.ndindex(70, 4):
        (y, x), move = divmod(state, 10), world.grid.moves[action]
        row = np.clip(y + move.dy - world.grid.wind[x], 0, 6)
        assert state == 37 or landing[state, action] == 10 * row + np.clip(x + move.dx, 0, 9)
    sheltered = from_text("FF\nF#\nFF\nSF", wind=[3, 0]).table
    assert padded(sheltered).next_state[6, [LEFT, RIGHT], 0].tolist() == [0, 5]


@pytest.mark.parametrize(
    ("kind", "before", "after"), [(worlds.BlockingMaze, 10, 16), (worlds.ShortcutMaze, 16, 10)]
)
def test_a_maze_changes_at_its_step(kind, before, after):
    maze = kind(change_step=500)
    lengths = [
        1 + np.log(td.solve(each, gamma=0.5).start_value) / np.log(0.5)
        for each in (maze, maze.change[1])
    ]
    assert lengths == pytest.approx([before, after])

    stepped, bulk = (td.Run(maze, td.agents.DynaQPlus(), step_limit=1500) for _ in range(2))
    for index, step in enumerate(stepped.steps()):
        table = (maze if index < 500 else maze.change[1]).table
        assert step.next_state == table.outcomes_of(step.state, step.action).next_state[0]
    assert_array_equal(stepped.q, bulk.finish().q)
    assert bulk.current_world is maze.change[1]


def test_an_agent_caught_by_the_rising_wall_can_leave_it():
    assert outcomes(worlds.BlockingMaze().change[1].table, 35, UP) == {(26, 0, False): 1}


def test_random_lakes_can_be_crossed():
    lakes = [worlds.FrozenLake(size=9, holes=0.3, map_seed=seed) for seed in range(5)]
    assert len({tuple(lake.layout.rows) for lake in lakes}) == 5
    assert all(td.solve(lake).start_value > 0 for lake in lakes)


@given(
    rows=st.lists(st.text("FH#CG", min_size=3, max_size=3), max_size=4),
    between=st.sampled_from(["", " ", "\t", ",", "; "]),
    line_end=st.sampled_from(["\n", "\r\n", "\n\n    ", "\n,,\n"]),
    start=st.sampled_from(["", "\ufeff", "\n  "]),
)
def test_a_map_as_people_type_it_is_the_clean_map(rows, between, line_end, start):
    rows = ["SFG", *rows]
    typed = start + line_end.join(between.join(row) for row in rows).replace("F", ".").lower()
    for text in (typed, rows, repr(rows), repr([list(row) for row in rows])):
        assert from_text(text).layout.rows == rows


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("S  #\n#  G", "SFF# #FFG"),
        ("S   G", "SFFFG"),
        (" S# \n  #G", "FS#F FF#G"),
        ("S# \n #G", "S#F F#G"),
        ("S #\n   \n# G", "SF# FFF #FG"),
        ("S#G\n   ", "S#G FFF"),
        ("#####\n    #S G#  \n    #####\n    ", "##### #SFG# #####"),
        ('"S  #",\n"#  G"', "SFF# #FFG"),
        ("S\xa0\xa0#\n#\xa0\xa0G", "SFF# #FFG"),
        # Here the spaces are no cells.
        ("S F F\nF F G", "SFF FFG"),
        ("S  .  #\n#  .  G", "SF# #FG"),
        ("S H\nH G", "SH HG"),
        ("S  H  #\n#  H  G", "SH# #HG"),
        ("S, H\n#,  G", "SH #G"),
        ("S#\n    HG  \n", "S# HG"),
        ("\n  S#\n  HG\n  ", "S# HG"),
        ("[['S' 'H']\n ['#' 'G']]", "SH #G"),
    ],
)
def test_spaces_are_floor_where_the_rows_show_it(text, rows):
    assert from_text(text).layout.rows == rows.split()


@given(
    rows=st.lists(st.text(" #H", min_size=5, max_size=5), max_size=4),
    indent=st.sampled_from(["", "    ", "\t"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    walled=st.booleans(),
)
def test_a_maze_drawn_with_spaces_is_read_as_drawn(rows, indent, line_end, walled):
    rows = ["S  #G", *rows]
    if walled:
        rows = ["#" * 7, *(f"#{row}#" for row in rows), "#" * 7]
    typed = line_end + "".join(indent + row + line_end for row in rows) + indent
    for text in (typed, rows, repr(rows), repr([list(row) for row in rows])):
        assert from_text(text).layout.rows == [row.replace(" ", "F") for row in rows]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("SFF\n\nFG", {}, "row 3 has 2 cells, but the first row has 3"),
        ("SF\nFQ", {}, "row 2, cell 2: 'Q'"),
        ("S,,F\n,F,G", {}, "row 2 or an earlier one has an empty cell"),
        ("#####\n#S .#\n#####", {}, "row 2 has 4 cells.*Spaces were not counted"),
        ("S  #\n#\n#  G", {}, "row 2 has 1 cells, counting its spaces"),
        ("S  #\n\n#  G", {}, "row 2 has 0 cells, counting its spaces"),
        ("# # # #\n# S   #\n# # G #", {}, "spaces both between its cells and in place of some"),
        ("FG", {}, "no start"),
        ("", {}, "no start"),
        ("S" * 1001, {}, "too large"),
        ("SG", {"wind": "1"}, "wind must have 2 numbers"),
        ("SG", {"wind": [1, -1]}, "wind must be a whole number from 0 to 9"),
    ],
)
def test_a_bad_map_is_refused_saying_where(text, settings, message):
    with pytest.raises(ValueError, match=message):
        from_text(text, **settings)


@pytest.mark.parametrize(
    "kind", [kind for kind in td.agents.AGENTS.values() if kind.first_state is None]
)
def test_every_agent_plays_blackjack_repeatably(kind):
    world = from_gymnasium(gym.make("Blackjack-v1"))
    plain, tested = (td.Run(world, kind(), episodes=60, test_episodes=on) for on in (False, True))
    list(zip(plain.steps(), tested.steps(), strict=True))
    assert_array_equal(plain.q, tested.q)
    assert_array_equal(plain.history["return"], tested.history["return"])
    assert set(tested.history["test_return"]) <= {-1, 0, 1}
    assert not plain.diverged


def test_monte_carlo_learns_to_stick_on_twenty():
    world = from_gymnasium(gym.make("Blackjack-v1"))
    run = td.Run(world, td.agents.MonteCarlo(epsilon=0.5), gamma=1, episodes=4000).finish()
    stick, hit = run.q[world.state_of((20, 10, 0))]
    assert stick > 0.2 > -0.6 > hit
    assert run.q.reshape(*world.shape, -1)[20, 10, 0, 0] == stick
    with pytest.raises(ValueError, match="no table"):
        td.solve(world)


def test_what_a_table_cannot_describe_is_played_for_real():
    taxi = from_gymnasium(gym.make("Taxi-v4", fickle_passenger=True))
    run = td.Run(taxi, td.agents.RandomWalker(), episodes=30, horizon=300)
    assert any(step.state % 4 != step.next_state % 4 for step in list(run.steps()))
    assert run.history["length"].max() == 300  # the run's horizon, not the environment's 200

    lake = gym.make("FrozenLake-v1", is_slippery=False)
    costly = from_gymnasium(gym.wrappers.TransformReward(lake, lambda reward: reward - 2))
    assert next(td.Run(costly, td.agents.Sarsa()).steps()).reward == -2


def test_a_ragged_map_with_leading_spaces_names_them():
    with pytest.raises(ValueError, match="space stands for a free cell"):
        td.worlds.from_text("S\n ##\n   G")
