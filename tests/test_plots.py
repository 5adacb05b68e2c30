"""What the live plots, the summary and a study's plots hold."""

import io
import json
from dataclasses import replace

import holoviews as hv
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tdcore as td
from tdcore import agents, worlds
from tdlab import materials, study_plots, summary
from tdlab.frames.charts import Chart, Charts, Line, Scores
from tdlab.page.curve_view import CellView, CurveView
from tdlab.page.widgets.gallery import FigureGallery
from tdlab.plots import csv_files, palette, study_table
from viewer import Viewer

PAIR = [agents.Sarsa(), agents.QLearning()]


def small_study(learners, **sweep):
    return td.study(worlds.Cliff(), learners, sweep=sweep, runs=2, episodes=3)


def styles(view):
    options = {each.label: each.opts.get().kwargs for each in view.traverse(specs=[hv.Curve])}
    return {label: (each["color"], each["line_dash"]) for label, each in options.items()}


@pytest.mark.parametrize(
    ("learners", "sweep"),
    [
        (PAIR, {"alpha": [0.5, 0.1]}),
        (PAIR, {"alpha": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]}),
        (PAIR, {"alpha": [0.5, 0.1], "epsilon": [0.1, 0.2]}),
        (PAIR[:1], {"alpha": [0.5, 0.1, 0.3]}),
        ([agents.NStepSarsa()], {"alpha": [0.5, 0.1], "n": list(range(1, 14))}),
    ],
)
def test_a_setting_has_one_colour_in_all_of_a_studys_plots(learners, sweep):
    result = small_study(learners, **sweep)
    first, second = study_plots.against_setting(result), study_plots.learning_curves(result)
    (marks,) = first.traverse(specs=[hv.Scatter])
    marked, curves = dict(zip(marks["setting"], marks["colour"], strict=True)), styles(second)
    assert {name: colour for name, (colour, _) in curves.items()}.items() <= marked.items()
    assert len(set(curves.values())) == len(curves) > 1
    for line, (colour, _) in styles(first).items():
        for name in (name for name in marked if marked[name] == colour):
            assert set(line.split(", ")) <= set(name.split(", "))
    hv.render(second)


def test_a_studys_name_heads_each_plot_as_it_was_written():
    result = small_study(PAIR, alpha=[0.5, 0.1], epsilon=[0.1, 0.2])
    views = study_plots.plots(result, title="Mine {1}")
    assert [hv.render(each).title.text.split("\n")[0] for each in views] == 4 * ["Mine {1}"]


def test_one_of_a_thing_is_singular():
    world = worlds.from_text("SG")
    result = td.study(world, PAIR[:1], sweep={"alpha": [0.5]}, runs=1, episodes=1, horizon=1)
    assert study_table.progress(result, False).startswith("Finished 1 run and 1 step in")
    assert hv.render(study_plots.against_setting(result)).title.text.endswith("over 1 episode")
    run = td.Run(world, PAIR[0], episodes=1).finish()
    assert hv.render(summary.learning_curve(run)).title.text == "SARSA, 1 episode"


def test_the_summary_csv_has_the_tables_means_and_intervals():
    result = small_study(PAIR, alpha=[0.5, 0.1])
    table = pd.read_csv(io.StringIO(csv_files.summary_csv(result)))
    assert_allclose(table["return"], result.summary().ravel())
    assert_allclose(table["return_margin"], result.summary_margin().ravel())


def test_a_maps_tooltip_says_why_a_cell_is_blank():
    run = td.Run(worlds.from_text("S#.\nHG."), agents.QLearning(alpha=1), episodes=9).finish()
    (view,) = summary.policy_maps(run)
    (cells,) = [each for each in view.traverse(specs=[hv.Rectangles]) if "reading" in each.vdims]
    blanks = ["none: a wall", "none yet", "none: a hole", "none: the goal", "none yet"]
    assert cells["reading"].tolist() == ["0", *blanks]
    assert (cells["column"][5], cells["row"][5]) == (2, 1)


@pytest.mark.parametrize("tested", [False, True])
def test_shared_experience_is_one_curve_in_the_actors_colour(tested):
    race = materials.by_name()["race-credit"].experiment
    race = replace(race, settings=race.settings.replace(episodes=2, test_episodes=tested))
    with Viewer(race, pace="fast") as viewer:
        charts = viewer.until("Finished").charts
    for chart in charts.charts:
        assert [each.colour for each in chart.lines if each.dash == "solid"] == [palette.BLUE]
    tests = [each.colour for each in charts.charts[1].lines if each.dash == "dashed"]
    assert tests == (list(palette.RUNS[:4]) if tested else [])
    assert charts.keys[0].text == "SARSA, which acts for all"
    assert sum("training" in str(key.details) for key in charts.keys) == 1


def changed_run():
    """Changed at an episode's end, within one, and at the furthest step."""
    run = td.Run(worlds.Cliff(), agents.Sarsa(), episodes=50)
    for alpha, stretch in [(0.2, {"episodes": 4}), (0.3, {"steps": 333}), (0.4, {"episodes": 9})]:
        run.advance(**stretch)
        run.change(agent=agents.Sarsa(alpha=alpha))
    return run


def test_changes_are_known_wherever_the_run_is_wound_to():
    run = changed_run()
    made = run.changes
    for step in (made[1][1].step, made[0][1].step - 1, 0):
        assert Scores(run.seek(step)).changes() == made
    run.change(agent=agents.Sarsa(alpha=0.9))
    assert [episode for episode, _ in Scores(run).changes()] == [0]


def test_marks_and_their_legend_stay_after_winding_back():
    run = changed_run()
    with Viewer(td.Experiment.of(run), pace="fast") as viewer:
        before = viewer.until("Finished").charts
        viewer.player.seek(1)
        after = viewer.until("Episode 1 of").charts
    assert len(after.charts[0].lines[0].x) == 0
    assert after.marks == before.marks == [episode + 0.5 for episode, _ in run.changes]
    assert [key.text[-3:] for key in after.keys if key.colour == palette.MARK] == ["0.3", "0.4"]


def charts_of(*names, y=1):
    lines = [Line([0, 1], [0, y], palette.BLUE)]
    return Charts("Episode", 1, [Chart(name, name, lines) for name in names], [])


def figures(view):
    return [box[0].object for box in view.panel]


def drawn(figure, column):
    return figure.renderers[-1].data_source.data[column]


def test_a_lesson_keeps_only_its_curves_in_view():
    view, names = CurveView(print, print), ("length", "return", "exploration", "error")
    view.show_only(["error"])
    view.show(charts_of(*names[:3]))
    assert figures(view) == []  # until the grid has been painted
    view.reveal()
    assert [each.title.text for each in figures(view)] == ["return"]
    view.show(charts_of(*names, y=7))
    assert [each.title.text for each in figures(view)] == ["error"]
    assert view.figure_ids() == [figures(view)[0].id]
    view.show_only([])
    assert figures(view) == []
    view.show_only(None)
    assert [drawn(each, "y")[0][1] for each in figures(view)] == 4 * [7]


def test_every_live_plot_has_a_name_that_a_lesson_can_give():
    named, bandit = set(), td.Experiment(worlds.Bandit(), PAIR[0], td.RunSettings(episodes=5))
    for preset in ("lake-slippery", "value-iteration", ""):
        experiment = materials.by_name()[preset].experiment if preset else bandit
        with Viewer(experiment, pace="fast", exact_curves=True) as viewer:
            named |= {chart.name for chart in viewer.until("Finished").charts.charts}
    assert named == set(materials.CURVES)


def test_emphasis_reaches_plots_that_are_drawn_and_those_to_come():
    def sizes(figure):
        return drawn(figure, "width"), figure.yaxis[0].major_label_text_font_size

    view, cell = CurveView(print, print), CellView(print)
    view.reveal()
    for each in (view, cell):
        each.show(charts_of("length", "return", "exploration"))
        each.emphasise(True)
    assert sizes(figures(view)[0]) == sizes(cell.panel[0].object) == ([4], "18px")
    view.show(charts_of("length", "return", "exploration", "error"))
    assert sizes(figures(view)[3]) == ([4], "18px")
    view.emphasise(False)
    assert [sizes(each) for each in figures(view)] == 4 * [([2], "12px")]


def test_each_of_the_books_figures_has_a_small_picture():
    cards = FigureGallery(print).panel.cards
    studies = [title for title, each in materials.presets().items() if each.study]
    assert [card["title"] for card in cards if card["picture"]] == studies
    assert len(json.dumps(cards)) < 4000 * len(cards)


@pytest.mark.parametrize("shared", [False, True])
def test_a_races_summary_has_the_racers_colours_and_only_the_curves_that_there_are(shared):
    race = td.Race(worlds.Cliff(), PAIR, same_experience=shared, episodes=3, test_episodes=1)
    view = summary.race_curves(race.finish().runs, ["A", "B"], shared)
    wanted = {
        "A, training": (palette.BLUE, "solid"),
        "A, test": (palette.BLUE, "dashed"),
        "B, test": (palette.ORANGE, "dashed"),
    }
    assert styles(view) == wanted | ({} if shared else {"B, training": (palette.ORANGE, "solid")})
    assert_allclose(list(view)[-1]["Total reward"], race.runs[1].history["test_return"])


def test_one_episode_shows_and_a_maps_colours_have_only_the_signs_of_its_values():
    run = td.Run(worlds.Cliff(), PAIR[0], episodes=1).finish()
    _band, curve = summary.learning_curve(run)
    assert len(set(curve["Episode"])) == 2
    assert_allclose(curve["Discounted return"], run.history["discounted_return"][0], rtol=1e-6)
    (view,) = summary.policy_maps(run, title="Mine")
    (image,) = view.traverse(specs=[hv.Image])
    assert image.opts.get().kwargs["clim"] == (image.range("value")[0], 0)
    assert hv.render(view).title.text.startswith("Mine\nmax Q")
