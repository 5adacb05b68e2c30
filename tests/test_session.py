"""Sequences that once lost or swapped work."""

from dataclasses import replace

import pytest
from numpy.testing import assert_array_equal

import tdcore as td
from harness import ROOT
from tdcore.agents import QLearning, Sarsa
from tdcore.experiments import experiment as experiments
from tdcore.experiments import files
from tdlab import limits, materials
from tdlab.page.tabs.study.choices import study_controls
from tdlab.page.widgets.form import sentence
from tdlab.playback import addresses, history
from tdlab.playback.work import Work
from tdlab.typed_values import one_number
from test_users_code import agent_with
from viewer import Viewer

MAZE = td.Experiment(td.worlds.DynaMaze(), Sarsa(), td.RunSettings(episodes=40, gamma=0.95))
MY_MAP = "S..H\n.#.G"


def paint(viewer, x, y):
    now = viewer.work.current
    viewer.session.adjust(replace(now, world=td.worlds.paint(now.world, [(x, y)], "wall")))


def curves(frame):
    return [key.text for key in frame.charts.keys if key.details and not key.dash]


def wound_back(viewer):
    viewer.until("Finished")
    viewer.session.seek(500)
    viewer.settle()


def choose_for_study(viewer, label, choice):
    controls = study_controls(viewer.work, viewer.session.set_study)
    next(each for each in controls if each.label == label).choose(choice)


@pytest.mark.parametrize("left_out", [False, True])
def test_looking_at_study_keeps_the_runs_changes_in_every_link_and_file(left_out):
    with Viewer(MAZE, keep_learning=True) as viewer:
        viewer.until("Episode 3 ")
        paint(viewer, 4, 4)
        viewer.until("Episode 6 ")
        viewer.session.open_tab("Study")
        viewer.settle()
        choose_for_study(viewer, "Leave out the run's changes", left_out)
        viewer.session.open_tab("Share")
        work, q = viewer.work, viewer.q()
    saved = files.read(work.run_document().text().encode())
    shared = [td.load(each) for each in (viewer.address(), f"#{addresses.link(work)}")]
    for document in (saved, *shared):
        assert_array_equal(document.resume().q, q)
    for document in shared:
        assert document.study.experiment == (work.current if left_out else work.experiment)


def test_space_pauses_a_link_that_is_hurrying_and_the_address_waits_for_it():
    endless = MAZE.with_settings({"episodes": 4_000_000})
    slow = replace(endless, agent=td.agents.DynaQ(planning_steps=200))
    with Viewer(MAZE) as viewer:
        viewer.session.open(td.Document(slow, position=10**8))
        viewer.until(lambda frame: viewer.session.reported == viewer.session.revision)
        assert viewer.work.position == 10**8
        viewer.session.toggle()
        assert viewer.settle().picture["state"] == "Paused"
        assert viewer.work.position == viewer.look(lambda activity: activity.run.step_count) < 10**8


@pytest.mark.parametrize("reloading", [False, True])
def test_two_changes_in_a_row_both_branch(reloading):
    with Viewer(MAZE, pace="fast") as viewer:
        wound_back(viewer)
        if reloading:
            viewer.reload()
            viewer.settle()
        viewer.choose("Exploration ε schedule", "Constant")
        viewer.settle()
        viewer.choose("ε value", "0.3")
        paint(viewer, 4, 4)
        paint(viewer, 4, 5)
        assert len(curves(viewer.settle())) == 2
        run = MAZE.start().seek(500)
        run.change(
            world=td.worlds.paint(MAZE.world, [(4, 4), (4, 5)], "wall"), agent=Sarsa(epsilon=0.3)
        )
        viewer.session.play()
        viewer.until("Finished")
        assert_array_equal(viewer.q(), run.finish().q)


@pytest.mark.parametrize(("menu", "item"), [("Agent", "Q-learning"), ("World", "Cliff")])
def test_another_agent_or_world_at_a_fork_keeps_the_curve_and_says_why(menu, item):
    with Viewer(MAZE, pace="fast") as viewer:
        wound_back(viewer)
        viewer.choose(menu, item)
        frame = viewer.settle()
        assert "The run started again, as a run cannot" in frame.picture["notes"][0]
        assert len(curves(frame)) == 2
        viewer.choose("Seed", "3")
        assert len(curves(viewer.settle())) == 2


@pytest.mark.parametrize("keep_runs", [False, True])
def test_each_branch_has_its_own_colour_and_stays_out_of_another_world(keep_runs):
    with Viewer(MAZE, pace="fast", keep_runs=keep_runs) as viewer:
        for count in (2, 3):
            viewer.session.play()
            wound_back(viewer)
            paint(viewer, 4, count + 2)
            keys = [key for key in viewer.settle().charts.keys if not key.dash]
            assert len({key.colour for key in keys}) == len(keys) == count
        viewer.session.open(materials.presets()["Windy grid: SARSA"])
        viewer.session.pause()
        assert not [text for text in curves(viewer.settle()) if "Windy" not in text]


@pytest.mark.parametrize(
    ("label", "typed", "reason"),
    [
        ("α value", "abc", "α value must be a number from 0 to 1."),
        ("α value", "2", "α value must be a number from 0 to 1."),
        ("ε start", "-1", "ε start must be a number from 0 to 1."),
        ("Discount γ", "1,5", "Discount γ must be a number from 0 to 1."),
        ("Horizon", "0", "Horizon must be a whole number from 1 to 20,000."),
    ],
)
def test_a_refusal_has_the_controls_name_and_the_range_that_it_takes(label, typed, reason):
    with Viewer(replace(MAZE, agent=Sarsa(alpha=0.5))) as viewer:
        with pytest.raises(ValueError, match="must be") as refusal:
            viewer.choose(label, typed)
        assert sentence(refusal.value) == reason


def test_a_file_with_an_action_that_the_world_lacks_is_refused():
    text = td.Document(replace(MAZE, events=(td.Action(0, 9),))).text()
    with pytest.raises(ValueError, match="step 0 is 9, but this world's actions are 0 to 3"):
        limits.check_document(files.read(text.encode()))


def test_a_lesson_does_not_take_the_students_own_map():
    tries = (document for _, document in materials.everything())
    lesson = next(each for each in tries if isinstance(each.experiment.world, td.worlds.TextGrid))
    with Viewer(MAZE) as viewer:
        viewer.choose("World", "Your own map")
        viewer.choose("Map", MY_MAP)
        viewer.session.open(lesson)
        viewer.session.undo()
        assert viewer.controls["Map"].value == MY_MAP
        viewer.session.redo()
        viewer.choose("Preset", "Your own settings")
        assert viewer.controls["Map"].value == MY_MAP
        viewer.session.open(lesson)
        viewer.choose("Discount γ", "0.5")
        viewer.choose("World", "Cliff")
        viewer.choose("World", "Your own map")
        assert viewer.controls["Map"].value == MY_MAP


def test_undo_after_a_change_of_world_brings_back_its_discount_and_horizon():
    with Viewer(MAZE) as viewer:
        viewer.choose("Horizon", "22")
        viewer.choose("World", "Frozen lake")
        viewer.session.undo()
        assert [viewer.controls[each].value for each in ("Discount γ", "Horizon")] == [0.95, 22]


def test_actions_in_a_row_are_undone_together():
    with Viewer(MAZE) as viewer:
        viewer.session.pause()
        viewer.settle()
        before = viewer.work
        for action in (1, 1, 2):
            viewer.session.act(action)
            viewer.settle()
        assert len(viewer.work.experiment.events) == 3
        viewer.session.undo()
        assert viewer.work == before


@pytest.mark.parametrize(
    ("label", "choice"), [("Measure", "Episode length"), ("Sweep", "Nothing"), ("World", "Taxi")]
)
def test_a_figures_axes_do_not_outlast_it(label, choice):
    figure = materials.by_name()["figure-6-3-interim"]
    with Viewer(MAZE) as viewer:
        viewer.session.open(figure)
        assert viewer.work.plan() == figure.study
        assert figure.study.settings.plot_from is not None
        if label in viewer.controls:
            viewer.choose(label, choice)
        else:
            choose_for_study(viewer, label, choice)
        assert viewer.work.plan().settings.plot_from is None


def test_a_study_stays_whole_whatever_is_done_to_one_of_its_rows():
    figure = materials.by_name()["example-6-6"]
    with Viewer(MAZE) as viewer:
        viewer.session.open(figure)
        viewer.session.watch(figure.study.cells[1].experiment)
        viewer.session.extend()
        viewer.reload()
        assert viewer.work.current.agents == [figure.experiment.rivals[0]]
        viewer.session.open_tab("Study")
        assert viewer.work.plan() == viewer.work.study.conducted == figure.study
        viewer.session.undo()
        assert viewer.work.current.settings.episodes == 2 * figure.experiment.settings.episodes


def test_restart_plays_a_renamed_agent_and_stays_paused(tmp_path, monkeypatch):
    monkeypatch.setattr(experiments, "AGENT_FILES", loaded := [])
    monkeypatch.setattr("tdlab.playback.edited_files.AGENT_FILES", loaded)
    path, text = tmp_path / "mine.py", (ROOT / "examples" / "my_agent.py").read_text()
    path.write_text(text)
    (kind,) = td.load_agents(path).values()
    with Viewer(replace(MAZE, agent=kind(alpha=0.25))) as viewer:
        viewer.session.pause()
        path.write_text(text.replace(f"class {kind.__name__}", "class Renamed"))
        viewer.session.restart()
        assert viewer.until("so Renamed plays").picture["state"] == "Paused"
        agent = viewer.look(lambda activity: activity.run.agent)
        assert (type(agent).__name__, agent.alpha.value) == ("Renamed", 0.25)
        assert td.load(viewer.address()).experiment.agent == agent


def test_the_steps_before_an_agents_error_can_be_inspected():
    def learn(learner, step):
        if step.episode == 1:
            raise KeyError("mine")

    with Viewer(replace(MAZE, agent=agent_with(learn=learn)())) as viewer:
        assert viewer.until("KeyError").picture["state"] == "Stopped"
        failed_after = viewer.work.position
        viewer.player.look(inspecting=True)
        viewer.until(lambda frame: f"Step {failed_after}." in (frame.inspection or ""))
        viewer.session.step_back()
        viewer.until(lambda frame: f"Step {failed_after - 1}." in (frame.inspection or ""))
        viewer.session.play()
        viewer.until("KeyError")


def test_a_race_reloads_at_its_very_step():
    with Viewer(replace(MAZE, rivals=(QLearning(),))) as viewer:
        viewer.until("Episode 3 ")
        viewer.session.step()
        status = viewer.settle().picture["status"]
        steps = viewer.look(lambda activity: tuple(run.step_count for run in activity.runs))
        viewer.reload()
        assert viewer.settle().picture["status"] == status
        assert td.load(viewer.address()).position == steps


def test_an_own_preset_opens_at_its_position(monkeypatch):
    monkeypatch.setitem(materials.presets(), "Mine", td.Document(MAZE, position=77))
    with Viewer(materials.first_experiment()) as viewer:
        viewer.choose("Preset", "Mine")
        assert " 77 steps in all" in viewer.settle().picture["status"]


def test_the_racer_menu_names_only_those_who_race():
    with Viewer(MAZE) as viewer:
        for label in ("Add a rival", "Add a rival", "Remove"):
            viewer.choose(label)
        menu = viewer.controls["Racer to set up"]
        assert (menu.value, menu.look["options"]) == ("2. Q-learning", ["1. SARSA", menu.value])


def test_opening_inspect_pauses_on_a_step_that_it_can_explain():
    with Viewer(MAZE) as viewer:
        viewer.until("Episode 2 ")
        viewer.session.open_tab("Inspect")
        assert viewer.settle().picture["state"] == "Paused"


def test_the_history_keeps_its_latest_entries():
    past = history.History(Work(MAZE))
    for position in range(1, 2 * history.LONGEST):
        past.add(Work(MAZE, position))
    past.key = past.beside(1 - history.LONGEST)
    assert (past.present.position, past.beside(-1)) == (history.LONGEST, None)


@pytest.mark.parametrize(
    ("text", "whole", "number"),
    [
        ("22", True, 22),
        ("20,000", True, 20_000),
        ("20 000", True, 20_000),
        ("1e3", True, 1000),
        ("0,5", False, 0.5),
        ("0,125", False, 0.125),
        (".5", False, 0.5),
        ("−1,000.5", False, -1000.5),
    ],
)
def test_a_number_as_people_type_it(text, whole, number):
    assert one_number(text, whole) == number


def test_a_number_that_can_be_read_two_ways_is_refused():
    with pytest.raises(ValueError, match="two ways"):
        one_number("1,500", whole=False)
