"""What the page is told to show of worlds that have no grid, against sums done by hand."""

import base64
import contextlib
import threading
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose

import tdcore as td
from tdcore.worlds import WORLDS
from tdlab.display import Display
from tdlab.frames import marks
from tdlab.frames.earlier_runs import Shelf
from tdlab.frames.frame import Focus, ListPage
from tdlab.frames.presenter import Presenter
from tdlab.frames.scenes.listing import read_page
from tdlab.playback import activities
from tdlab.plots.graph_layout import graph_layout
from test_frames import experiment, mentions_nan, read

agents, worlds = td.agents, td.worlds
# At γ = 1: V(b) = 4, and in a, "try" is worth 0.25 · 8 + 0.75 · (−1 + 4) = 4.25.
FORK = [
    ("a", "try", "end", 0.25, 8),
    ("a", "try", "b", 0.75, -1),
    ("a", "quit", "end", 1, 1),
    ("b", "go", "end", 1, 4),
]


def fork():
    return worlds.from_transitions(FORK, start="a")


def chain(count):
    """At γ = 1, state s is worth s + 1 − count."""
    return worlds.from_transitions([(s, "on", s + 1, 1, -1) for s in range(count - 1)], start=0)


@contextlib.contextmanager
def showing(plan, steps=0):
    """Gives the activity, and a way to get its frame once the exact answer is in."""
    activity, solved = activities.start(plan), threading.Event()
    activity.head_for(steps, 60)
    presenter = Presenter(activity, Shelf(), solved.set, lambda: True)

    def frame(focus=None, **display):
        presenter.frame(Display(**display), "Paused", Focus(), 0)
        assert plan.world.drifts or solved.wait(60)
        while "solving" in (found := shown(focus, display)).picture["caption"]:
            solved.wait(0.01)  # the first news can be that of a curve
        return found

    def shown(focus, display):
        return presenter.frame(Display(**display), "Paused", focus or Focus(), 0)

    with contextlib.closing(presenter):
        yield activity, frame


def decoded(text, kind="u1"):
    return np.frombuffer(base64.b64decode(text), kind)


def along(ticks, heights):
    """The values at these heights, as a reader would take them from the axis."""
    shares, labels = zip(*ticks, strict=True)
    return np.polyval(np.polyfit(shares, list(map(read, labels)), 1), np.array(heights, float))


def stepped():
    return worlds.from_gymnasium(gymnasium.make("Blackjack-v1"))


@pytest.mark.parametrize(
    "make", [*(kind for kind in WORLDS.values() if not kind().outline.shape), stepped]
)
def test_every_layer_can_be_shown_with_every_sort_of_method(make):
    world = make()
    methods = [agents.Sarsa(ucb=1), agents.TDPrediction(), agents.GradientBandit()]
    for method in methods + [td.planning.PolicyIteration()] * world.dynamics.solvable:
        plan = experiment(world, method, gamma=0.5, episodes=5, horizon=5)
        with showing(plan, 3) as (activity, frame):
            (lane,), state = activity.lanes(), int(world.acting.argmax())
            cells = state, lane.pair_cell(state, 0), world.states - 1
            for index, layer in enumerate(Display.declared()["layer"].options):
                focus = Focus(hovered=cells[index % 3])
                shown = frame(focus, layer=layer, routes=True, mistakes=True)
                assert shown.picture["cell"]["lines"]
                assert not mentions_nan([shown.picture, shown.layer.shadings, shown.scene])


def test_a_graph_has_each_outcome_and_each_true_value():
    with showing(experiment(fork(), agents.QLearning(), gamma=1)) as (_, frame):
        shown = frame(layer="true", routes=True)
    names = {node["cell"]: node["name"] for node in shown.scene["nodes"]}
    edges = {
        (names[each["from"]], names[each["to"]], each["label"]) for each in shown.scene["edges"]
    }
    assert edges == {
        ("try", "end", "p 0.25, r +8"),
        ("try", "b", "p 0.75, r −1"),
        ("quit", "end", "r +1"),
        ("go", "end", "r +4"),
    }
    numbers = {name: shown.layer.shadings[0]["numbers"][cell] for cell, name in names.items()}
    assert numbers == {"a": "4.25", "b": "4", "end": "", "try": "4.25", "quit": "1", "go": "4"}
    best = np.flatnonzero(decoded(shown.picture["lanes"][0]["best"])) + 3
    assert {names[cell] for cell in best} == {"try", "go"}


def test_a_graph_marks_the_step_that_was_taken_and_what_it_changed():
    world, seen = fork(), set()
    with showing(experiment(world, agents.QLearning(epsilon=1), gamma=1)) as (learning, frame):
        for _ in range(40):
            learning.advance("step")
            shown, step = frame(Focus(inspecting=True)), learning.run.last_step
            (lane,), nodes = shown.picture["lanes"], {n["cell"]: n for n in shown.scene["nodes"]}
            (edge,) = (each for each in shown.scene["edges"] if each["outcome"] == lane["taken"])
            assert nodes[edge["from"]]["name"] == world.action_name(step.state, step.action)
            assert edge["to"] == lane["agent"] == step.next_state
            assert read(edge["label"].split("r ")[1]) == step.reward
            assert set(decoded(lane["changed"], "<u4")) == {step.state, edge["from"]}
            seen.add(edge["label"])
    assert len(seen) == 4


def test_a_chain_is_laid_out_in_order_from_the_left():
    places, _ = graph_layout(chain(12))
    assert (np.diff(places[:, 0]) > 0.05).all()


def test_no_nodes_coincide_in_a_dense_graph_or_one_in_pieces():
    dense = worlds.from_arrays(np.full((3, 8, 8), 1 / 8), np.ones((8, 3)))
    apart = worlds.from_arrays(np.array([np.eye(4)] * 2), np.ones((4, 2)))
    for world in (dense, apart):
        places = np.vstack([each.reshape(-1, 2) for each in graph_layout(world)])
        gaps = np.linalg.norm(places[:, None] - places, axis=2) + np.eye(len(places))
        assert gaps.min() > 0.08
        assert 0 <= places.min() < places.max() <= 1


def test_the_gamblers_lines_and_stakes_are_the_books():
    plan = experiment(worlds.Gambler(), td.planning.ValueIteration(theta=1e-12), gamma=1)
    with showing(plan, 10_000) as (_, frame):
        shown = frame()
    shading = shown.layer.shadings[0]
    for line in ("learned", "true"):
        assert_allclose(
            along(shading["ticks"], shading[line])[25:76:25], [0.16, 0.4, 0.64], atol=1e-3
        )
    stakes = decoded(shown.picture["lanes"][0]["arrows"]).reshape(101, -1) & marks.GREEDY
    assert [shown.scene["actionNames"][each] for each in np.flatnonzero(stakes[51])] == ["1", "49"]


def test_bars_are_the_arms_sample_means_counts_and_bounds():
    plan = experiment(worlds.Bandit(arms=4), agents.ActionValues(ucb=2, epsilon=0), gamma=1, seed=3)
    with showing(plan, 30) as (learning, frame):
        (lane,), pulls = frame().picture["lanes"], learning.run.history["return"]
    arms = np.array([step.action for step, _ in zip(plan.start().steps(), pulls, strict=False)])
    means, counts = [pulls[arms == arm].mean() for arm in range(4)], np.bincount(arms)
    assert lane["countTexts"] == list(map(str, counts))
    assert_allclose(along(lane["ticks"], lane["estimates"]), means, atol=2e-3)
    assert_allclose(along(lane["ticks"], lane["true"]), plan.world.for_seed(3).means[0], atol=2e-3)
    bounds = means + 2 * np.sqrt(np.log(31) / counts)
    assert_allclose(along(lane["ticks"], lane["bounds"]), bounds, atol=2e-3)
    assert lane["pull"][0] == arms[-1]


def test_drifting_arms_are_followed_with_no_new_scene_and_no_solver_thread(monkeypatch):
    plan = experiment(worlds.Bandit(drift=0.3), agents.GradientBandit(), gamma=1)
    learning, display = activities.start(plan), Display(layer="true", routes=True)
    monkeypatch.delattr(threading.Thread, "start")
    presenter, scenes, leaders = Presenter(learning, Shelf(), lambda: None, lambda: True), 0, set()
    for _ in range(40):
        learning.advance("step")
        shown, means = (
            presenter.frame(display, "Paused", Focus(), 0),
            learning.run.current_world.means,
        )
        (lane,), scenes = shown.picture["lanes"], scenes + bool(shown.scene)
        assert_allclose(along(lane["ticks"], lane["true"]), means[0], atol=5e-3)
        assert lane["best"] == [means.argmax()]
        assert "estimates" not in lane  # preferences are no values
        leaders.add(lane["best"][0])
    assert scenes == 1 < len(leaders)


def test_a_list_is_sorted_and_paged_and_a_race_shares_its_order():
    plan = experiment(chain(700), agents.QLearning(), gamma=1, horizon=10)
    with showing(replace(plan, rivals=(agents.Sarsa(),)), (4, 4)) as (_, frame):

        def rows(*page):
            first, second = frame(Focus(list_page=ListPage(*page))).layer.shadings
            assert first["states"] == second["states"]
            return first

        nearest = rows("true", True, 2, 3)
        assert nearest["texts"]["state"] == ["696", "695", "694"]
        assert nearest["texts"]["true"] == ["−3", "−4", "−5"]
        assert rows("latest", False, 0, 5)["states"] == [4, 3, 2, 1, 0]
        assert rows("visits", True, 0, 5)["texts"]["visits"] == ["1", "1", "1", "1", "0"]
        assert rows("state", False, 10**9, 3)["states"] == [699]


def test_a_page_from_the_browser_is_checked():
    assert read_page('["true", true, -5, 1000000]') == ListPage("true", True, 0, 100)
    for text in ('["colour", true, 0, 5]', '["true", true, 0.5, 5]', "{}", "["):
        with pytest.raises(ValueError, match=r"no such page|Expecting"):
            read_page(text)


def test_a_tooltip_leaves_out_barred_actions_and_all_but_the_best_of_many():
    plan = experiment(worlds.Gambler(), agents.QLearning(), gamma=1)
    with showing(plan) as (learning, frame):
        learning.run.q[50, 50] = 1
        few, many = (frame(Focus(hovered=state)).picture["cell"] for state in (2, 50))
    name = plan.world.action_name
    assert [row[0] for row in few["rows"][1:]] == [name(2, 1), name(2, 2)]
    assert many["rows"][-1][0] == name(50, 50)
    assert many["lines"][-1] == "12 of its 50 actions"
