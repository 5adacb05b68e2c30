"""Changing a map by brush and by typing."""

import pytest

import tdcore as td
from tdcore.worlds import GaussianGrid, as_map, from_text, paint, retyped

PAID = from_text(
    "S.#\n.HG", cell_rewards={(0, 0): 1, (1, 0): 2, (2, 0): 3, (1, 1): 4, (2, 1): 5}, wind="1 2 3"
)


def test_the_start_brush_adds_and_removes_starts_but_keeps_the_last():
    two = paint(PAID, [(0, 1), (0, 1)], "start")
    assert two.map == "S.#\nSHG"
    assert two.table.start.tolist() == [0.5, 0, 0, 0.5, 0, 0]
    moved = paint(two, [(0, 0)], "start")
    assert moved.map == "..#\nSHG"
    assert paint(moved, [(0, 1)], "start") == moved
    assert paint(two, [(0, 0), (0, 1)], "start").map == "S.#\n.HG"


@pytest.mark.parametrize(
    ("cell", "brush", "kept"),
    [
        ((1, 0), "free", False),
        ((0, 0), "free", False),
        ((2, 0), "free", False),
        ((1, 0), "goal", False),
        ((1, 0), "hole", False),
        ((1, 0), "cliff", False),
        ((2, 0), "start", False),
        ((1, 0), "start", True),
        ((2, 1), "goal", True),
        ((0, 0), "hole", True),
    ],
)
def test_a_brush_leaves_no_reward_of_what_the_cell_was(cell, brush, kept):
    expected = {at: extra for at, extra in PAID.layout.extras.items() if kept or at != cell}
    assert paint(PAID, [cell], brush).layout.extras == expected


@pytest.mark.parametrize(
    ("text", "extras", "wind"),
    [
        ("S.G\n.H.", {(0, 0): 1, (1, 0): 2, (1, 1): 4}, "1 2 3"),
        ("S.\n.H", {(0, 0): 1, (1, 0): 2, (1, 1): 4}, "1 2"),
        ("S.#G", {(0, 0): 1, (1, 0): 2, (2, 0): 3}, "1 2 3 0"),
        ("GS.#", {(1, 0): 1, (2, 0): 2, (3, 0): 3}, "0 1 2 3"),
        (
            "#####\n#S.##\n#.HG#\n#####",
            {(1, 1): 1, (2, 1): 2, (3, 1): 3, (2, 2): 4, (3, 2): 5},
            "0 1 2 3 0",
        ),
        ("S..G", {}, ""),
    ],
)
def test_typing_keeps_what_belongs_to_the_cells_that_stay(text, extras, wind):
    typed = retyped(PAID, text)
    assert (typed.map, typed.layout.extras, typed.wind) == (text, extras, wind)


def test_typing_the_same_map_changes_nothing():
    for world in (as_map(GaussianGrid()), PAID.replace(cell_rewards="1, 0: 2", goal_reward=0)):
        assert retyped(world, world.map) == world


@pytest.mark.parametrize(("bonus", "pays"), [(10, 10), (0, 1)])
def test_the_goal_of_a_map_typed_over_the_gaussian_grid_pays(bonus, pays):
    typed = retyped(GaussianGrid(goal_bonus=bonus), "S..H\n.#.G")
    assert td.solve(typed, gamma=0.5).start_value == pytest.approx(pays * 0.5**3)


def test_a_goal_that_was_meant_to_pay_nothing_stays_so():
    assert retyped(from_text("SHG", goal_reward=0, hole_reward=-1), "S.\nHG").goal_reward == 0


def test_a_mistyped_map_is_refused_for_its_own_fault():
    with pytest.raises(ValueError, match="map row 2 has 3 cells, but the first row has 4"):
        retyped(GaussianGrid(), "S..H\n.#G")
