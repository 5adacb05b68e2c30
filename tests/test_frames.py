"""What the page is told to show, against the library's own numbers."""

import base64
import json
import re
from dataclasses import replace

import holoviews as hv
import numpy as np
import pytest
from numpy.testing import assert_allclose

import tdcore as td
from small_worlds import OwnChoice, OwnPrediction
from tdcore.experiments.experiment import METHODS, Experiment
from tdcore.explaining.calculation import number
from tdcore.worlds import WORLDS
from tdlab import materials, summary
from tdlab.display import Display
from tdlab.frames import earlier_runs, inspection, layers, marks, tooltip
from tdlab.frames.subjects import SUBJECTS, Surroundings
from tdlab.page.curve_view import chart_range
from tdlab.playback import activities
from tdlab.playback.lanes import RunLane
from viewer import Viewer

PRESETS = materials.presets()
ENCODED = {"cells", "arrows", "segments", "ages", "dots", "codes"}
OVERLAYS = {"routes": True, "mistakes": True, "exact_curves": True}


def experiment(world, agent, **settings):
    return Experiment(world, agent, td.RunSettings(**settings))


def progress(activity):
    surroundings = Surroundings(earlier_runs.Shelf(), ready=lambda: None, watched=lambda: True)
    return SUBJECTS[type(activity)](activity, surroundings).progress()


def cells(text):
    return np.frombuffer(base64.b64decode(text), marks.CELL).tolist()


def mentions_nan(parts):
    """In any number or text, other than the bytes that are sent as base64."""
    if isinstance(parts, dict):
        return mentions_nan([part for name, part in parts.items() if name not in ENCODED])
    if isinstance(parts, list | tuple):
        return any(map(mentions_nan, parts))
    return bool(re.search(r"\bnan\b", json.dumps(parts, ensure_ascii=False), re.IGNORECASE))


def test_nan_is_noticed_wherever_it_is():
    for part in ({"rows": [["left", number(np.nan)]]}, {"lines": ["V nan"]}, (1, np.nan)):
        assert mentions_nan([part])


def solved_and_finished(frame):
    keys = frame.charts.keys
    return frame.picture["state"] == "Finished" and keys and keys[-1].dash == "dotted"


@pytest.mark.parametrize("kind", WORLDS.values())
def test_every_world_can_be_shown_with_every_method(kind):
    world = kind()
    settings = {"gamma": world.usual_gamma, "episodes": 3, "horizon": 30, "test_episodes": True}
    truth = td.Truth(world, gamma=world.usual_gamma)
    for method in METHODS.values():
        activity = activities.start(experiment(world, method(), **settings))
        for _ in range(2):
            (lane,) = activity.lanes()
            parts = [
                marks.describe_scene(lane, Display(**OVERLAYS), [], True),
                marks.describe_marks(lane, 5, True),
                marks.describe_overlays(lane, Display(**OVERLAYS), truth, truth.solution),
                *(
                    layers.shade([lane], name, truth, truth.solution)
                    for name in Display.declared()["layer"].options
                ),
                *(
                    tooltip.describe_cell(lane, cell, truth.solution)
                    for cell in range(0, world.grid.cells.size, 3)
                ),
            ]
            assert not mentions_nan([parts, progress(activity)])
            activity.advance("episode")
        if isinstance(activity, activities.Learning):
            assert "came to" in inspection.describe(activity.run, activity.run.explain(), None)
        assert activity.count == 2 or activity.finished
    run = td.Run(world, td.agents.Sarsa(learn_v=True), **settings).finish()
    assert len(hv.render(summary.summarise(run)).children) == 3


@pytest.mark.parametrize("title", PRESETS)
def test_every_preset_plays_to_a_successful_end(title):
    preset, hopeless = PRESETS[title], "moat that" in title or "diverges" in title
    with Viewer(preset.experiment, **preset.display | {"pace": "fast"}) as viewer:
        frame = viewer.until(lambda f: f.picture["state"] != "Playing" and f.charts.keys)
    assert bool(frame.picture["notes"]) == hopeless
    assert (frame.picture["state"] == "Stopped") == ("diverges" in title)
    assert all(np.isfinite(chart_range(chart)).all() for chart in frame.charts.charts)


def test_the_presets_show_what_they_say():
    def finished(title, **agent):
        preset = PRESETS[title].experiment
        other = METHODS[agent.pop("kind")](**agent) if agent else preset.agent
        return replace(preset, agent=other).start().finish()

    sarsa = finished("Cliff: SARSA keeps its distance")
    q_learning = finished("Cliff: Q-learning walks the edge")
    assert td.greedy_route(q_learning.world, q_learning.q) == [36, *range(24, 36), 47]
    assert 30 not in td.greedy_route(sarsa.world, sarsa.q)
    assert sarsa.history["return"][100:].mean() > q_learning.history["return"][100:].mean() + 10

    title = "Maze: a shortcut opens"
    plain = finished(title, kind="dyna-q", planning_steps=50, alpha=1, epsilon=0.1)
    assert finished(title).history["length"].min() == 10 < plain.history["length"].min()
    assert finished("Maximisation bias: Q-learning").history["length"][10:60].mean() > 1.7
    assert finished("Maze: the way is blocked").history["length"][-10:].min() == 16


def test_overlays_are_the_librarys_answers():
    cliff = PRESETS["Cliff: SARSA keeps its distance"].experiment
    run = cliff.start().finish()
    for choice, value in [("own", "(ε = 0.1): −20.71"), ("optimal", "optimal policy: −13")]:
        with Viewer(cliff, pace="fast", truth=choice, layer="error", **OVERLAYS) as viewer:
            frame = viewer.until(
                lambda f: solved_and_finished(f) and 500 in f.charts.charts[-1].lines[0].x
            )
        truth = td.Truth.of(run, optimal=choice == "optimal")
        assert frame.charts.keys[-1].text.endswith(value)
        assert truth.label in frame.picture["caption"]
        assert cells(frame.picture["greedyRoute"]) == td.greedy_route(run.world, run.q)
        assert cells(frame.picture["bestRoute"]) == td.route(run.world, truth.solution.policy)
        assert cells(frame.picture["mistakes"]) == np.flatnonzero(truth.mistakes(run.q)).tolist()
        error = truth.learned_values(run)[36] - truth.solution.v[36]
        printed = float(frame.layer.shadings[0]["numbers"][36].replace("−", "-"))
        assert printed == pytest.approx(error, abs=0.05)

        errors, greedy = frame.charts.charts[-1].lines[0], frame.charts.charts[1].lines[1]
        twin = cliff.start()
        for episode, shown, greedy_value in zip(errors.x, errors.y, greedy.y, strict=True):
            twin.advance(episodes=int(episode) - twin.episode)
            assert shown == truth.value_error(truth.learned_values(twin))
            assert greedy_value == truth.greedy_value(twin.q)
        assert len(errors.x) > 64


@pytest.mark.parametrize("optimal", [False, True])
def test_the_tooltip_sets_a_true_value_beside_the_estimate_of_it(optimal):
    run = PRESETS["Lake: SARSA, off-policy"].experiment.start().finish()
    truth, epsilon = td.Truth.of(run, optimal=optimal), 0 if optimal else 0.01
    _, *lines = tooltip.describe_cell(RunLane(run), 55, truth.solution, truth)["lines"]
    learned = (1 - epsilon) * run.q[55].max() + epsilon * run.q[55].mean()
    true = td.solve(run.world, gamma=run.settings.gamma, epsilon=epsilon).v[55]
    assert lines[-2:] == [
        f"V of the behaviour policy {number(run.v[55])}",
        f"Value from Q {number(learned)} · true value {number(true)}",
    ]


@pytest.mark.parametrize("kind", [OwnChoice, OwnPrediction])
def test_nothing_is_shown_of_a_policy_that_is_the_users_own(kind, monkeypatch):
    monkeypatch.delattr(td.Run, "action_probabilities")
    own = experiment(td.worlds.FrozenLake(), kind(initial_q=1), episodes=9)
    with Viewer(own, pace="fast", layer="error", **OVERLAYS) as viewer:
        frame = viewer.until(solved_and_finished)
    assert frame.picture["arrows"] == ""
    assert not {"greedyRoute", "mistakes"} & set(frame.picture)
    absent = {"greedy", "others", "untried", "policy", "greedyRoute", "mistake"}
    assert not absent & set(frame.scene["legend"])
    (key,) = frame.charts.keys
    assert key.text.startswith("exact for the optimal policy")
    assert "only for comparison" in key.details[0][1]
    has_errors = [any(frame.layer.shadings[0]["numbers"]), "error" in frame.charts.charts[-1].title]
    assert has_errors == 2 * [kind is OwnChoice]

    run = own.start().finish()
    told = tooltip.describe_cell(RunLane(run), 0, td.Truth.of(run).solution)
    assert "π(a|s)" not in told["rows"][0]
    assert ("true" in str(told)) == (kind is OwnChoice)
    (view,) = summary.policy_maps(run)
    assert not view.traverse(specs=[hv.Segments])
    assert "Arrows" not in hv.render(view).title.text


def test_the_page_says_why_there_is_no_exact_answer():
    corridor = td.worlds.from_text(["S" + "F" * 98 + "G"], step_reward=-1)
    agent = td.agents.TDPrediction(policy=100 * [[0.999, 0, 0.001, 0]])
    with Viewer(experiment(corridor, agent, gamma=1, episodes=2), layer="true") as viewer:
        frame = viewer.until("There is no exact answer, as the values cannot be found")
    assert not any(frame.layer.shadings[0]["numbers"])


def test_the_exact_answer_follows_a_changing_maze():
    maze = PRESETS["Maze: a shortcut opens"].experiment
    with Viewer(maze, routes=True, interval=2000) as viewer:
        assert (
            len(cells(viewer.until(lambda f: "bestRoute" in f.picture).picture["bestRoute"])) == 17
        )
        viewer.session.set_display(Display(routes=True, pace="fast"))
        assert len(cells(viewer.until(solved_and_finished).picture["bestRoute"])) == 11


def test_earlier_runs_stay_with_their_totals_until_cleared():
    first = PRESETS["Lake: SARSA, on-policy"]
    second = replace(first.experiment, agent=first.experiment.agent.replace(alpha=0.3))
    with Viewer(first.experiment, **first.display | {"pace": "fast"}) as viewer:
        viewer.until("Finished")
        viewer.session.adjust(second)
        viewer.until(lambda f: len(f.charts.keys) > 1 and "0.3" in f.charts.keys[1].text)
        viewer.session.restart()
        charts = viewer.until(solved_and_finished).charts
        names = [key.text for key in charts.keys[:-1]]
        assert names == ["Lake: SARSA, on-policy", "SARSA, step size α 0.3"]
        lines = iter(charts.charts[1].lines)
        for key, each in zip(charts.keys, (first.experiment, second), strict=False):
            history = each.start().finish().history
            for (dash, text), name in zip(key.details, ("return", "test_return"), strict=True):
                line = next(lines)
                assert text.endswith(f"AUC {history[name].sum():.0f}")
                assert line.dash == dash == ("solid" if name == "return" else "dashed")
                assert_allclose(line.y, history[name].reshape(20, -1).mean(axis=1), rtol=1e-6)
        viewer.player.clear_earlier()
        assert len(viewer.until(lambda f: not f.charts.clearable).charts.keys) == 2


def test_a_run_is_named_by_what_sets_it_apart():
    base = experiment(td.worlds.FrozenLake(), td.agents.ExpectedSarsa())
    other = experiment(base.world.replace(slippery=True), td.agents.Sarsa(target_epsilon=0), seed=1)
    assert earlier_runs.name(other, [base]) == "SARSA, slippery on, target ε 0, seed 1"


def test_a_slip_shows_the_move_that_was_meant():
    world = td.worlds.from_text("FFF\nFSF\nFFF", slip=0.5)
    learning, seen = activities.start(experiment(world, td.agents.RandomWalker())), set()
    for _ in range(100):
        learning.advance("step")
        step = learning.run.last_step
        slip = marks.describe_marks(*learning.lanes(), 1, False).get("slip")
        if step.state == 4:
            move = world.grid.moves[step.action]
            as_meant = step.next_state == 4 + move.dx + 3 * move.dy
            assert slip is None if as_meant else slip["meant"][:2] == (move.dx, move.dy)
            assert (f"meant {move.name}, slipped" in progress(learning)) != as_meant
            seen.add(as_meant)
    assert seen == {True, False}


def test_the_policy_maps_show_v_and_max_q_with_their_policies():
    run = PRESETS["Lake: Expected SARSA, off-policy"].experiment.start().finish()
    maps = summary.policy_maps(run)
    for view, values, target in zip(maps, (run.v, run.q.max(axis=1)), (False, True), strict=True):
        assert view.Image.I[7, 6] == values[55]
        shafts = view.Segments.I.array()
        x0, y0, x1, y1 = shafts[(shafts[:, 0] == 7) & (shafts[:, 1] == 6)].T
        chances = run.action_probabilities(55, target=target)
        lengths = np.hypot(x1 - x0, y1 - y0)
        assert_allclose(lengths / lengths.max(), chances[chances > 0.03] / chances.max())
        assert y1[lengths.argmax()] > 6  # down, to the goal


def test_an_agent_that_never_writes_to_q_is_not_scored_on_it():
    # No reward is found, so Q stays as it was made: just as an actor-critic leaves it.
    own = experiment(td.worlds.FrozenLake(), OwnChoice(), episodes=9)
    with Viewer(own, pace="fast", layer="error", **OVERLAYS) as viewer:
        frame = viewer.until(solved_and_finished)
    assert not own.start().finish().q.any()
    assert not any(frame.layer.shadings[0]["numbers"])
    assert not any("error" in chart.title for chart in frame.charts.charts)
