"""Tables of transitions as people type them and spreadsheets save them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tdcore as td
from tdcore import worlds
from tdcore.worlds import OwnProblem, as_problem, from_csv
from tdcore.worlds.typed_numbers import read_number
from tdlab import limits
from test_docs import blocks

ROBOT = """\
state,action,next state,probability,reward
high,search,high,0.8,5
high,search,low,0.2,5
high,wait,high,1,2
low,search,low,0.4,5
low,search,high,0.6,-3
low,wait,low,1,2
low,recharge,high,1,0
"""
HEADER, BODY = ROBOT.split("\n", 1)
CELLS = [line.split(",") for line in ROBOT.splitlines()]
MERGED = ROBOT.replace("high,search,low", ",,low").replace("low,wait", ",wait")
COSTS = "from,decision,to,cost,p(s'|s;a)\n" + "\n".join(
    f"{s},{a},{to},{-float(r)},{p}" for s, a, to, p, r in CELLS[1:]
)
FORMS = {
    "no header": BODY,
    "Excel": "\ufeffThe robot,,,,\r\n,,,,\r\n" + ROBOT.replace("\n", "\r\n") + ",,,,\r\n",
    "old Mac": ROBOT.replace("\n", "\r"),
    "European": "sep=;\n" + ROBOT.replace(",", ";").replace(".", ","),
    "European, no header": BODY.replace(",", ";").replace(".", ","),
    "pasted": "A title, with 1, 2, 3\n" + ROBOT.replace(",", "\t").replace("0.8", "80%"),
    "spaces": '# The "robot\n' + BODY.replace(",", "   ").replace("0.2", "1/5"),
    "Markdown": "|s|a|s′|p|r|\n|-|-|-|--:|-|\n"
    + "".join(f"| {' | '.join(x)} |\n" for x in CELLS[1:]),
    "quoted": "".join(", ".join(f'"{each}"' for each in row) + "\n" for row in CELLS),
    "reversed": "".join(",".join(row[::-1]) + "\n" for row in CELLS).replace("next s", "NEXT_S"),
    "pandas": "".join(f"{n - 1 if n else ''},{','.join(row)}\n" for n, row in enumerate(CELLS)),
    "margin": "".join(f",{line},\n" for line in BODY.replace("-", "−").splitlines()),
    "merged cells": MERGED,
    "costs": COSTS,
    "states as headings": HEADER
    + "\nhigh,,,,\n"
    + BODY.replace("\nlow,search,low", "\nlow,,,,\n,search,low").replace("\nlow,w", "\n,w"),
    "accounts": ROBOT.replace(",5\n", ", $5.00 \n").replace(",0\n", ", $-  \n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_problem(form, tmp_path):
    (path := tmp_path / "robot.csv").write_bytes(FORMS[form].encode())
    world = from_csv(path)
    assert world.state_names == ["high", "low"]
    assert world.action_names == ["search", "wait", "recharge"]
    assert_allclose(world.table.expected_reward, [[5, 2, 0], [0.2, 2, 0]])
    assert_allclose(td.solve(world, gamma=0.9).v, [42.3729, 38.1356], atol=1e-4)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *{"1/3": 1 / 3, "=1/4": 0.25, "¾": 0.75, "12,5 %": 0.125, "0,125": 0.125}.items(),
        *{"1.125": 1.125, "1E-03": 0.001, "$1,200.50": 1200.5, "1.200,5": 1200.5}.items(),
        *{"(3)": -3, "1 000": 1000}.items(),
    ],
)
def test_numbers(typed, value):
    assert read_number(typed, "reward") == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROBOT.replace("0.6", "0.5"), "state 'low', action 'search': .* sum to 0.9"),
        (ROBOT.replace("0.2", "5-Jan"), "line 3: the probability '5-Jan' looks like a date"),
        (ROBOT.replace("0.2", "1/5/2027"), "line 3: .* looks like a date"),
        (ROBOT.replace("0.8", "80"), "line 2: .* write 80%"),
        (ROBOT.replace("0.8", "0,8"), "line 2: it has 6 cells, but the header has 5"),
        (BODY.replace("0.4", "0,4"), "line 4: it has 6 cells, but line 1 has 5"),
        (ROBOT.replace(",-3", ","), "line 6: the reward is missing"),
        (ROBOT.replace("-3", "1/0"), "line 6: .* not a finite number"),
        (ROBOT.replace("-3", "1½"), "line 6: .* not a number"),
        (ROBOT.replace("-3", '"1,500"'), "could be 1500 or 1.5:"),
        ("a;go;b;1;1.500", "could be 1500 or 1.5:"),
        ("a;go;b;1;1,125", "could be 1125 or 1.1250:"),
        ("a\tgo\tb\t1\t1.500 €", "could be 1500 or 1.5:"),
        (FORMS["European"].replace("-3", "1.500"), "could be 1500 or 1.5:"),
        (ROBOT.replace("reward", "points"), "line 1: no column is called 'reward'"),
        (ROBOT.replace("reward", "reward,cost"), "two columns give the reward"),
        (ROBOT.replace("recharge,high", "recharge,High"), "'High' has no rows, but 'high' has"),
        (ROBOT.replace("low,wait", "low,"), "state 'low' has a row with no action"),
        (ROBOT + "by A. Student", "line 9: .* Begin a comment with #"),
        (ROBOT.replace("high,wait", '"high,wait'), "line 4"),
        ("A, go, B, 1", "line 1: .* With an action, give all of"),
        (HEADER, "no transitions"),
        ("", "no transitions"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        OwnProblem(text)


def test_a_file_in_another_encoding_is_refused(tmp_path):
    (path := tmp_path / "robot.csv").write_text(ROBOT, "utf-16")
    with pytest.raises(ValueError, match="CSV UTF-8"):
        from_csv(path)


@pytest.mark.parametrize(
    "text",
    [
        "a b 1 2\nb a 1/2 0\nb end 1/2 4",
        "state,action,next,p,r\na,,b,1,2\nb,,a,.5,0\nb,,end,.5,4\nend,,,,",
        "state,next,p,r,done\na,b,1,2,no\nb,a,.5,0,FALSE\nb,b,.5,4,TRUE",
        "state,next,p,r,is_terminal\na,b,1,2,0\nb,a,.5,0,0\nb,b,.5,4,1",
        "state,next,p,r\n1,2.0,1,2\n2,1.0,.5,0\n2,3.0,.5,4",
    ],
)
def test_a_reward_process_needs_no_action(text):
    assert_allclose(td.solve(OwnProblem(text), gamma=1).v[:2], [8, 6])


def test_a_data_frame_gives_its_rows():
    frame = pd.DataFrame([(1, 2, 1, 2), (2, 1, 0.5, 0), (2, 3, 0.5, 4)], columns=list("snpr"))
    assert_allclose(td.solve(worlds.from_transitions(frame), gamma=1).v, [8, 6, 0])


def test_a_policy_is_named_or_numbered():
    robot = OwnProblem(ROBOT)
    assert_allclose(td.evaluate(robot, "optimal", gamma=0.9).v, [42.3729, 38.1356], atol=1e-4)
    assert_allclose(td.evaluate(robot, "example").v, td.evaluate(robot).v)
    with pytest.raises(ValueError, match="by number"):
        td.evaluate(robot, ["search", "recharge"])


def test_an_accent_is_one_letter_however_it_is_stored():
    assert OwnProblem("caf\u00e9, cafe\u0301, 1, 1").state_names == ["café"]


def test_the_docs_examples_run():
    names = {}
    exec("\n".join(blocks("own-problem.md", "python")), names)
    assert_allclose(td.solve(names["garden"], gamma=1).v, [7, 8, 0], atol=1e-6)
    assert OwnProblem(blocks("own-problem.md", "text")[0].strip()) == OwnProblem()


def test_what_may_be_a_slip_is_pointed_out():
    assert OwnProblem(ROBOT).notes() == OwnProblem().notes() == []
    assert "only the horizon" in OwnProblem(ROBOT).rules()
    slip = OwnProblem(ROBOT.replace("recharge,high", "recharge,hihg").replace("rd\n", "rd,why\n"))
    assert slip.rules() == "An episode ends at “hihg”."
    assert slip.notes() == [
        "The column 'why' was left out.",
        "“hihg” has no rows, so it ends the episode. Is “high” meant?",
    ]
    assert OwnProblem("level 1, level 10, 1, 1").notes() == []


@pytest.mark.parametrize(
    ("start", "chances"),
    [
        ("", [0.5, 0.5]),
        (" low ", [0, 1]),
        ("low, high", [0.5, 0.5]),
        ("low: 1/4\nhigh: 75%", [0.75, 0.25]),
    ],
)
def test_starts(start, chances):
    assert OwnProblem(ROBOT, start=start).table.start.tolist() == chances


def test_a_new_table_keeps_the_start_only_if_it_has_it():
    robot = OwnProblem(ROBOT, start="low")
    assert (robot.retyped(BODY).start, robot.retyped("a b 1 1").start) == ("low", "")
    with pytest.raises(ValueError, match="Did you mean 'low'"):
        robot.replace(start="lo")


def test_it_is_kept_in_files_and_links():
    world = OwnProblem(FORMS["Excel"], start="low")
    document = td.Document(td.Experiment(world, td.agents.QLearning(), td.RunSettings()))
    again = td.load(f"#{document.fragment()}").experiment.world
    assert_allclose(again.table.expected_reward, world.table.expected_reward)
    assert again == world


@pytest.mark.parametrize(
    "world",
    [
        worlds.RecyclingRobot(),
        worlds.StudentMDP(),
        worlds.FourByThree(),
        worlds.InfiniteVariance(),
        worlds.FrozenLake(slippery=True),
        worlds.from_transitions([('"a", #1', "x;y", "b|c", 1, np.pi), ("b|c", "z", "d", 1, 1)]),
    ],
)
def test_any_table_can_be_written_as_text(world):
    problem = as_problem(world)
    theirs, ours = (td.solve(each, gamma=0.9) for each in (world, problem))
    assert ours.start_value == pytest.approx(theirs.start_value)
    for state in np.flatnonzero(world.acting):
        same = problem.state_names.index(world.state_name(state))
        assert ours.v[same] == pytest.approx(theirs.v[state])


def test_a_few_rows_that_name_a_vast_table_are_refused_without_it():
    world = OwnProblem("\n".join(f"s{n},a{n},s{n + 1},1,1" for n in range(9000)))
    with pytest.raises(ValueError, match="at most"):
        limits.check_settings(world)
    assert "built" not in vars(world)
