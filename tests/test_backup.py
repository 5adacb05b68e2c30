"""A planner's backups, against plain loops and a student's calculator."""

import re
from itertools import islice

import numpy as np
import pytest

import tdcore as td
from inspect_reader import assert_line_adds_up, read, rounds_to, sides
from tdcore import worlds
from tdcore.explaining.backup import backup, write_branch, write_result
from tdcore.planning import PolicyIteration, ValueIteration
from tdlab.frames import backup_text
from viewer import Viewer

GAMMA = 0.9
PLANNERS = [
    ValueIteration(),
    ValueIteration(in_place=True),
    PolicyIteration(evaluation_sweeps=2),
    PolicyIteration(evaluation_sweeps=2, in_place=True),
    PolicyIteration(exact_evaluation=True),
]


def tangled():
    """More actions and outcomes than are written out, with gaps and endings."""
    random = np.random.default_rng(0)
    chances = random.dirichlet(np.ones(9), (8, 9))
    rewards = np.where(random.random((9, 8)) < 0.15, -np.inf, random.normal(size=(9, 8)))
    return worlds.from_arrays(chances, rewards, terminal=[8])


@pytest.mark.parametrize("planner", PLANNERS)
@pytest.mark.parametrize("make", [tangled, worlds.Cliff, worlds.FourByThree])
def test_each_line_adds_up_and_ends_in_the_sweeps_own_value(make, planner):
    world = make()
    for sweep in islice(planner.sweeps(world, GAMMA), 1, 5):
        for state in np.flatnonzero(world.acting)[-9:].tolist():
            found = backup(world, GAMMA, sweep, state, planner.in_place)
            page = backup_text.describe(world, GAMMA, sweep, found, planner.in_place)
            *actions, last = (each.lines[0] for each in read(page).sections)
            assert "≈" not in page + last
            for line in actions:
                assert_line_adds_up(line)
            if found.maximises:
                assert float(sides(last)[2]) == max(float(sides(each)[2]) for each in actions)
            else:
                assert_line_adds_up(last)
            assert rounds_to(sweep.v[state] * (1 + 1e-12), sides(last)[2])


def test_a_backup_that_was_worked_by_hand():
    rows = [("a", "go", "b", 1, 2), ("b", "go", "a", 0.25, 0), ("b", "go", "end", 0.75, 4)]
    world = worlds.from_transitions([*rows, ("b", "wait", "b", 1, 1)])
    _, first = islice(ValueIteration(in_place=True).sweeps(world, 0.5), 2)
    found = backup(world, 0.5, first, 1, in_place=True)
    lines = [" ".join(write_branch(each, 0.5)) for each in found.branches]
    assert lines == ["q = 0.25 × [0 + 0.5 × 2] + 0.75 × 4 = 3.25", "q = 1 × [1 + 0.5 × 0] = 1"]
    assert " ".join(write_result(found)) == "V ← max( 3.25, 1) = 3.25"
    assert found.shares == {0: 0.25, 1: 0}


def test_inspect_follows_the_selected_state_and_keeps_names_as_text():
    name = r"<b>\(x\)$$"
    world = worlds.from_transitions([("a", name, name, 1, 2), (name, "on", "end", 1, 5)], start="a")
    with Viewer(td.Experiment(world, ValueIteration(), td.RunSettings(gamma=0.5))) as viewer:
        viewer.until("Finished")
        viewer.player.look(inspecting=True)
        page = viewer.until(lambda frame: frame.inspection).inspection
        assert "The value of a was 4.5 and is now 4.5" in read(page).words
        assert read(page).sections[0].terms == [f"V[{name}] = 5"]
        assert not re.search(r"<b>\\|\\\(x|\$", page)
        viewer.player.look(selected=2)
        assert "No step begins in end" in viewer.until(lambda frame: frame.inspection).inspection
