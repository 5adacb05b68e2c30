"""What the page is told to show, against the library's own numbers."""

import base64
import contextlib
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
from tdlab.frames.exits import exit_rewards
from tdlab.frames.frame import Focus
from tdlab.frames.presenter import Presenter
from tdlab.frames.subjects import SUBJECTS, Surroundings
from tdlab.page.curve_view import chart_range
from tdlab.playback import activities
from tdlab.playback.lanes import RunLane
from viewer import Viewer

PRESETS = materials.presets()
ENCODED = {"cells", "arrows", "segments", "ages", "dots", "codes", "wedges", "coordinates", "best"}
GRIDS = [kind for kind in WORLDS.values() if kind().outline.shape]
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


@pytest.mark.long
@pytest.mark.parametrize("kind", GRIDS)
def test_every_grid_can_be_shown_with_every_method(kind):
    world = kind()
    settings = {"gamma": world.usual_gamma, "episodes": 3, "horizon": 30, "test_episodes": True}
    truth = td.Truth(world, gamma=world.usual_gamma)
    for method in reversed(METHODS.values()):  # test_agents.py is compiling from the other end
        activity = activities.start(experiment(world, method(), **settings))
        for _ in range(2):
            (lane,) = activity.lanes()
            parts = [
                marks.describe_scene(lane, Display(**OVERLAYS), True),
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
    drifts, mixed = preset.experiment.world.drifts, preset.experiment.planner and preset.study
    with Viewer(preset.experiment, **preset.display | {"pace": "fast"}) as viewer:
        frame = viewer.until(
            lambda f: f.picture["state"] != "Playing" and (f.charts.keys or drifts)
        )
    assert bool(frame.picture["notes"]) == bool(hopeless or mixed)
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


def read(text):
    return float(text.replace("−", "-").replace(",", "").replace("k", "e3").removeprefix("mean "))


def shades(layer, part="codes"):
    return np.frombuffer(base64.b64decode(layer.shadings[0][part]), "u1")


def layer_of(run, name, before=None):
    truth = td.Truth.of(run)
    return layers.shade([RunLane(run)], name, truth, truth.solution, before)


def picture_of(activity, state="Paused"):
    presenter = Presenter(activity, earlier_runs.Shelf(), lambda: None, lambda: True)
    with contextlib.closing(presenter):
        return presenter.frame(Display(), state, Focus(), 0).picture


@pytest.mark.parametrize("kind", GRIDS)
def test_a_cells_number_is_its_value_and_the_bar_reads_its_colour(kind):
    world = kind()
    run = td.Run(world, td.agents.QLearning(), gamma=world.usual_gamma, episodes=20, horizon=200)
    lane, truth = RunLane(run.finish()), td.Truth.of(run)
    learned, true = truth.learned_values(run), truth.solution
    tables = {"learned": learned, "true": true.v, "error": learned - true.v}
    tables |= {"q": run.q, "true_q": true.q, "visits": run.visits.sum(axis=1)}
    for name, table in tables.items():
        layer, values = layer_of(run, name), table[lane.shown_states].ravel()
        texts, codes = (
            layer.shadings[0]["numbers"],
            shades(layer, "wedges" if "q" in name else "codes"),
        )
        shown = np.flatnonzero(texts)
        assert len(shown) >= 2
        assert np.array_equal(shown, np.flatnonzero(codes != 255))
        printed = [read(texts[each]) for each in shown]
        assert_allclose(printed, values[shown], rtol=6e-3, atol=6e-4 * layer.scale.reach)
        places, labels = zip(*sorted(layer.scale.bar()["ticks"]), strict=True)
        along = np.log10 if name == "visits" else np.array
        on_the_bar = np.interp(along(values[shown]), along(list(map(read, labels))), places)
        assert_allclose(codes[shown], on_the_bar, atol=0.51)
        if name != "visits":  # the middle shade stands for 0
            assert (np.sign(values[shown]) * (codes[shown] - 127.0) >= 0).all()


def test_the_true_values_are_told_apart_and_keep_their_colours_when_learned():
    run = td.Run(td.worlds.GaussianGrid(), td.agents.QLearning()).finish()
    true, acts = shades(layer_of(run, "true")), RunLane(run).acts_here
    assert np.ptp(true[acts]) > 50  # on a scale from −10 to 10 it would be 24
    run.q[:] = td.Truth.of(run).solution.q
    run.q[0], run.q[1] = -40, 300
    assert np.array_equal(shades(layer_of(run, "learned"))[2:], true[2:])


@pytest.mark.long
@pytest.mark.parametrize("name", ["learned", "q", "error"])
def test_the_scale_seldom_changes_while_learning(name):
    run, scales = td.Run(td.worlds.Cliff(), td.agents.QLearning(alpha=0.5), gamma=1), [None]
    while not run.finished:
        run.advance(episodes=1)
        if (scale := layer_of(run, name, scales[-1]).scale) != scales[-1]:
            scales.append(scale)
    assert len(scales) == len(set(scales)) < 10


def test_the_error_scale_closes_in_but_leaves_rounding_errors_pale():
    run = td.Run(td.worlds.Cliff(), td.agents.QLearning(), gamma=1)
    wide, true = layer_of(run, "error").scale, td.Truth.of(run).solution.q
    run.q[:] = true + 0.9
    assert (wide.reach, layer_of(run, "error", wide).scale.reach) == (15, 1)
    run.q[:] = true + 1e-9
    assert set(shades(layer_of(run, "error", wide))) == {127, 255}


@pytest.mark.parametrize("value", [0, 1e-320, 1e308, -1e308, np.inf, np.nan])
@pytest.mark.parametrize("name", ["learned", "q", "error"])
def test_any_values_have_a_scale_with_or_without_an_exact_answer(name, value):
    run = td.Run(td.worlds.FrozenLake(), td.agents.QLearning())
    lane, truth = RunLane(run), td.Truth.of(run)
    lane.q, lane.values = np.full(run.q.shape, value), lambda _: np.full(len(run.q), value)
    for solution in (None, truth.solution):
        bar = layers.shade([lane], name, truth, solution).scale.bar()
        assert 0 <= bar["ends"][0] < bar["ends"][1] <= 254
        assert 2 <= len(bar["ticks"]) < 20
        assert not mentions_nan(bar)


@pytest.mark.parametrize("kind", GRIDS)
def test_an_ending_shows_what_the_table_pays_for_it(kind):
    lane = RunLane(td.Run(kind(), td.agents.Sarsa()))
    outcomes, shown, grid = lane.world.table.outcomes, exit_rewards(lane), lane.grid
    cells = (outcomes.state if grid.paid_on_leaving else outcomes.next_state) // grid.sheets
    ends = outcomes.terminated & lane.acts_here[outcomes.state] & (grid.cells.flat[cells] > 0)
    for cell, reward in set(zip(cells[ends], outcomes.reward[ends], strict=True)):
        assert read(shown[cell]) == pytest.approx(reward, rel=5e-3)
    assert all(grid.cells.flat[cell] for cell in shown)


def test_a_cliff_shows_its_reward_and_a_noisy_ending_its_mean():
    def shown(world):
        return exit_rewards(RunLane(td.Run(world, td.agents.Sarsa())))

    assert shown(td.worlds.Cliff()) == dict.fromkeys(range(37, 47), "−100") | {47: "−1"}
    assert shown(td.worlds.MaximizationBias()) == {0: "mean −0.1", 3: "0"}


@pytest.mark.parametrize(
    ("world", "starts"),
    [(td.worlds.from_text("S.S\n.SG"), [0, 2, 4]), (td.worlds.Taxi(), [])],
)
def test_every_start_is_marked_unless_all_cells_are(world, starts):
    lane = RunLane(td.Run(world, td.agents.Sarsa()))
    assert marks.describe_scene(lane, Display(), False)["starts"] == starts


def test_a_change_stays_on_the_timeline_when_wound_back_before_it():
    learning = activities.start(experiment(td.worlds.Cliff(), td.agents.Sarsa()))
    learning.run.advance(steps=30)
    learning.run.change(agent=td.agents.Sarsa(alpha=0.3))
    learning.run.advance(steps=20)
    learning.seek(1)
    picture = picture_of(learning)
    assert picture["timeline"] == [1, 50, [30]]
    assert picture["status"].endswith(" 1 step in all")


def test_back_and_extend_are_idle_where_they_would_do_nothing():
    def idle(plan, steps):
        activity = activities.start(plan)
        activity.head_for(steps, 60)
        return picture_of(activity)["idle"]

    cliff, sarsa = td.worlds.Cliff(), td.agents.Sarsa()
    assert idle(experiment(cliff, sarsa), 0) == ["back"]
    assert idle(experiment(cliff, sarsa), 1) == []
    assert idle(PRESETS["Race: SARSA against Q-learning"].experiment, 1) == []
    assert idle(experiment(cliff, td.planning.ValueIteration()), 1) == ["back", "extend"]
    longest = td.RunSettings.declared()["episodes"].page_limit
    assert idle(experiment(cliff, sarsa, episodes=longest), 1) == ["extend"]
    (diverging,) = (each for title, each in PRESETS.items() if "diverges" in title)
    assert idle(diverging.experiment, 10**9) == ["extend"]
