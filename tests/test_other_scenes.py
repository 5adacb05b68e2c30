"""The sidebar, curves, summaries and limits, in worlds that are not grids."""

import holoviews as hv
import numpy as np
import pytest
from numpy.testing import assert_allclose

import tdcore as td
from tdcore import agents, worlds
from tdcore.planning import PolicyIteration, ValueIteration
from tdcore.schedules import StateCount
from tdlab import limits, summary
from tdlab.playback import activities
from tdlab.plots.words import heading
from viewer import Viewer

GAPPED = [
    ("s", "a", "t", 1, 0),
    ("s", "b", "t", 1, 0),
    ("t", "b", "s", 1, 1),
    ("t", "c", "s", 1, 2),
]


def experiment(world, agent, **settings):
    return td.Experiment(world, agent, td.RunSettings(**settings))


def planned(world, planner, gamma):
    planning = activities.start(experiment(world, planner, gamma=gamma))
    planning.hurry(600)
    return list(summary.sweep_maps(world, planning.sweep, planning.milestones))


def picture(view):
    (image,) = view.traverse(specs=[hv.Image])
    return image.data[::-1]  # by y, and then x


def test_driving_offers_and_takes_only_the_states_own_actions():
    world = worlds.from_transitions(GAPPED, start="s")
    with Viewer(experiment(world, agents.QLearning())) as viewer:
        viewer.session.pause()
        viewer.session.restart()
        viewer.settle()
        viewer.player.look(inspecting=True)
        assert viewer.until(lambda frame: frame.actions).actions == [(0, "a"), (1, "b")]
        viewer.session.act(1)
        assert viewer.until(lambda frame: frame.actions).actions == [(1, "b"), (2, "c")]
        for action in (0, 2):
            viewer.session.act(action)
        viewer.settle()
        assert viewer.look(lambda each: each.run.visits.tolist()) == [[0, 1, 0], [0, 0, 1]]


def test_a_bandits_curves_are_of_its_best_pulls():
    plan = experiment(worlds.Bandit(), agents.ActionValues(ucb=2), episodes=40)
    with Viewer(plan, pace="fast") as viewer:
        frame = viewer.until("Finished")
    run, (best, _, rate) = plan.start().finish(), frame.charts.charts
    is_best = np.array([step.action for step in plan.start().steps()]) == np.argmax(
        run.current_world.table.expected_reward[0]
    )
    assert_allclose(best.lines[0].y, is_best.reshape(20, 2).mean(axis=1))
    assert rate.title == "Confidence c"
    assert " · α 1/N · c 2 · " in frame.picture["status"]


def test_an_epsilon_by_state_has_no_number_or_curve():
    plan = experiment(worlds.Gambler(), agents.Sarsa(epsilon=StateCount(10)), episodes=3)
    with Viewer(plan, pace="fast") as viewer:
        frame = viewer.until("Finished")
    assert "ε by state" in frame.picture["status"]
    assert [each.name for each in frame.charts.charts] == ["length", "return"]


def test_a_planner_among_rivals_plays_alone():
    with Viewer(experiment(worlds.RecyclingRobot(), agents.Sarsa(), gamma=0.5)) as viewer:
        viewer.choose("Add a rival")
        viewer.choose("Same experience")
        viewer.choose("Agent", "Policy iteration")
        viewer.until("Policy iteration plays alone here")
        viewer.session.seek(0)
        sweeps = viewer.settle().picture["status"]
        assert "Same experience" not in viewer.controls
        viewer.reload()
        assert viewer.settle().picture["status"] == sweeps


def test_a_table_of_initial_values_can_be_turned_off_and_on_and_keeps_to_its_world():
    table = np.arange(48.0)
    with Viewer(experiment(worlds.Cliff(), agents.Sarsa(initial_q=table), episodes=1)) as viewer:
        viewer.settle()
        with pytest.raises(ValueError, match="table of initial values is for other states"):
            viewer.choose("World", worlds.Gambler.title)
        viewer.choose("Initial value: your own table", False)
        assert viewer.controls["Initial value"].value == 0
        viewer.choose("Initial value: your own table", True)
        assert viewer.work.current.agent.initial_q == tuple(table)


def test_long_menus_go_by_chapter_and_settings_by_scene():
    with Viewer(experiment(worlds.Bandit(), agents.ActionValues(), episodes=1)) as viewer:
        look = viewer.controls["Agent"].look
        assert not {"Paths shown", "Q arrows"} & viewer.controls.keys()
    under = dict(zip(look["options"], look["headings"], strict=True))
    assert under["Value iteration"] == "4. Dynamic programming"
    assert under["SARSA"] == "6. Temporal differences"
    assert look["headings"] == sorted(look["headings"], key=look["headings"].index)


def test_a_world_that_is_too_large_is_refused_without_being_built():
    forest = worlds.Forest(ages=100_001)
    with pytest.raises(ValueError, match="at most 100,000, not 100,001"):
        limits.check_settings(forest)
    assert not {"table", "built"} & vars(forest).keys()
    with pytest.raises(ValueError, match="at most 100,000 states, not 100,001"):
        limits.check_settings(worlds.TabularWorld(forest.table))
    typed = "\n".join(f"s{k},go,s{k + 1},1,0" for k in range(10_001))
    with pytest.raises(ValueError, match="at most 10,000 rows"):
        limits.check_settings(worlds.OwnProblem(transitions=typed))
    with pytest.raises(ValueError, match="at most 200 actions"):
        limits.check_settings(worlds.from_arrays(np.ones((201, 1, 1)), np.ones((1, 201))))


def test_the_car_rentals_summary_is_figure_4_2():
    *policies, values = planned(
        worlds.CarRental(), PolicyIteration(policy="example", exact_evaluation=True), 0.9
    )
    assert len(policies) == 5
    assert not picture(policies[0]).any()
    assert (picture(policies[-1])[20, 0], picture(policies[-1])[0, 20]) == (5, -4)
    assert_allclose(picture(values).diagonal()[::10], [421.414, 574.948, 636.990], atol=1e-3)


def test_the_gamblers_summary_is_figure_4_3():
    policy, values = planned(worlds.Gambler(heads=0.4), ValueIteration(theta=1e-12), 1)
    lines = {each.label: dict(each.array()) for each in values.traverse(specs=[hv.Curve])}
    assert list(lines) == ["sweep 1", "sweep 2", "sweep 3", "sweep 32", "latest"]
    assert_allclose(
        [lines["sweep 1"][49], lines["sweep 1"][50], lines["latest"][75]], [0, 0.4, 0.64]
    )
    dots = policy.traverse(specs=[hv.Points])[0].array()
    assert dots[dots[:, 0] == 64, 1].tolist() == [11, 14, 36]


def test_blackjacks_summary_is_figure_5_2():
    views = planned(worlds.Blackjack(), ValueIteration(), 1)
    lowest = {tuple(12 + (picture(each) == 0).argmax(axis=0)) for each in views[:2]}
    assert lowest == {(19, *7 * [18], 19, 19), (17, 13, 13, 12, 12, 12, 17, 17, 17, 17)}


@pytest.mark.parametrize(
    ("world", "agent"),
    [
        (worlds.RecyclingRobot(), agents.Sarsa()),
        (worlds.Bandit(), agents.GradientBandit()),
        (worlds.from_transitions([(k, k + 1, 1, 1) for k in range(40)]), agents.TDPrediction()),
    ],
)
def test_a_summary_can_be_drawn_before_and_after_learning(world, agent):
    run = td.Run(world, agent, episodes=3, horizon=20)
    for each in (summary.policy_maps(run), summary.summarise(run.finish())):
        assert hv.render(each)


def test_a_title_is_not_taken_for_maths():
    assert not any(mark in heading(r"$$a$$ \(b\) \[c\]") for mark in ("$$", r"\(", r"\["))


def test_a_bandits_rivals_all_learn_differently():
    plan = td.Experiment(td.worlds.Bandit(), td.agents.ActionValues(), td.RunSettings(episodes=50))
    with Viewer(plan) as viewer:
        for _ in range(3):
            viewer.choose("Add a rival")
        runs = viewer.work.current.race().finish().runs
    assert len({run.q.tobytes() for run in runs}) == 4


def test_a_planners_graph_says_that_its_actions_are_a_step_ahead():
    plan = td.Experiment(td.worlds.RecyclingRobot(), td.planning.ValueIteration(), td.RunSettings())
    with Viewer(plan, layer="learned") as viewer:
        assert "one step ahead" in viewer.until("Sweep").picture["caption"]
