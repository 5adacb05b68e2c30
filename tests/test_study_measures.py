"""What studies measure and sweep, against single runs and sums by hand."""

import functools
from dataclasses import replace

import holoviews as hv
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tdcore as td
from small_worlds import random_world
from tdcore import agents, worlds
from tdcore.experiments import files, user_measures
from tdcore.experiments.user_files import UserFileError
from tdcore.planning import PolicyIteration, ValueIteration
from tdcore.schedules import Harmonic
from tdcore.studies import repeating
from tdcore.studies.failures import explain
from tdlab import study_plots
from tdlab.page.tabs.study.choices import study_controls
from tdlab.playback.work import Work, measures_of
from tdlab.plots import csv_files, study_table
from test_docs import blocks

study = functools.partial(td.study, workers=1)
CLIFF, BANDIT = worlds.Cliff(), worlds.Bandit(arms=3)
CORRIDOR = worlds.from_text("S..G", step_reward=-1, goal_reward=-1)


def test_a_bandits_regret_and_optimal_actions_are_those_of_each_seeds_arms():
    agent, gaps = agents.ActionValues(epsilon=0.3), []
    for seed in range(4, 10):
        arms = BANDIT.for_seed(seed).table.expected_reward[0]
        steps = td.Run(BANDIT, agent, episodes=12, seed=seed).steps()
        gaps.append([arms.max() - arms[step.action] for step in steps])
    result = study(BANDIT, [agent], episodes=12, runs=6, seed=4, points=4, measure="regret")
    assert_allclose(result.mean()[0], np.cumsum(gaps, axis=1).mean(axis=0)[2::3])
    assert_allclose(result.summary(), np.sum(gaps) / 6)
    assert_array_equal(result.x(), [3, 6, 9, 12])
    best = np.equal(gaps, 0).reshape(6, 4, 3)
    assert_allclose(result.mean("optimal_actions")[0], best.mean(axis=(0, 2)))


def test_regret_in_an_mdp_adds_up_each_steps_gap():
    best, agent = td.solve(CLIFF, gamma=0.9), agents.Sarsa()
    steps = td.Run(CLIFF, agent, gamma=0.9, episodes=3, horizon=20).steps()
    gaps = sum(best.v[step.state] - best.q[step.state, step.action] for step in steps)
    result = study(CLIFF, [agent], gamma=0.9, episodes=3, horizon=20, runs=1, measure="regret")
    assert_allclose(result.summary(), gaps)


@pytest.mark.parametrize("drift", [0, 0.5])
def test_a_bandits_value_error_follows_its_arms(drift):
    world, agent, errors = BANDIT.replace(drift=drift), agents.QLearning(alpha=0.5), []
    for seed in range(5):
        run = td.Run(world, agent, episodes=6, seed=seed)
        errors.append(
            [abs(run.q.max() - run.current_world.table.expected_reward.max()) for _ in run.steps()]
        )
    result = study(world, [agent], episodes=6, runs=5, measure="value_error")
    assert_allclose(result.mean()[0], np.mean(errors, axis=0))


def test_the_starts_estimate_and_its_squared_error_at_logarithmic_points():
    walk, agent, options = worlds.RandomWalk(), agents.TDPrediction(alpha=0.5), {"gamma": 1}
    runs = [td.Run(walk, agent, seed=seed, episodes=27, **options) for seed in range(3)]
    start = walk.table.start.argmax()
    values = np.array([[run.v[start] for _ in run.episodes()] for run in runs])[:, [0, 2, 8, 26]]
    options |= {"episodes": 27, "runs": 3, "points": 4, "log_points": True}
    assert_allclose(study(walk, agent, measure="start_value", **options).mean()[0], values.mean(0))
    errors = study(walk, agent, measure="start_error", **options)
    assert_allclose(errors.mean()[0], ((values - 0.5) ** 2).mean(axis=0))
    assert type(hv.render(study_plots.learning_curves(errors)).x_scale).__name__ == "LogScale"


@pytest.mark.parametrize(("episodes", "points"), [(1, 5), (9, 1), (7, 7), (8, 7), (10**8, 500)])
def test_no_logarithmic_bin_is_empty(episodes, points):
    field = td.Experiment(CLIFF, agents.Sarsa(), td.RunSettings(episodes=episodes))
    ends = td.Study(field, td.StudySettings(points=points, log_points=True)).ends
    assert (np.diff(ends, prepend=0).min() > 0, ends[-1]) == (True, episodes)


@pytest.mark.parametrize("measure", ["regret", "final_error", "cumulative_reward"])
@pytest.mark.parametrize("noise", [0, 1])
def test_a_long_run_that_forgets_its_history_gives_the_same_curves(monkeypatch, measure, noise):
    agent = agents.Sarsa(alpha=Harmonic(5), epsilon=Harmonic(9), initial_noise=noise)
    options = {"episodes": 40, "horizon": 6, "runs": 20, "points": 3, "test_episodes": True}
    whole = study(random_world(2), agent, measure=measure, gamma=0.9, **options)
    monkeypatch.setattr(repeating, "WINDOW", 7)
    windowed = study(random_world(2), agent, measure=measure, gamma=0.9, **options)
    for name in whole.plan.measures:
        assert_allclose(windowed.mean(name), whole.mean(name), atol=1e-12)
        assert_allclose(windowed.summary(name), whole.summary(name), atol=1e-12)


def test_planners_and_a_learner_share_one_table():
    field = [ValueIteration(), ValueIteration(most_sweeps=2), agents.QLearning(alpha=1)]
    result = study(CORRIDOR, field, gamma=1, episodes=3, runs=4)
    # Three cells act. The goal is known one cell further each sweep, and a fourth changes nothing.
    best = td.solve(CORRIDOR, gamma=1).v[:3]
    assert_allclose(best, [-3, -2, -1])
    assert_array_equal(result.summary("sweeps"), [4, 2, np.nan])
    assert_array_equal(result.summary("backups"), [12, 6, result.steps / 4])
    assert_array_equal(result.mean("sweeps")[0], [1, 2, 3])
    after = [np.sqrt(np.mean((np.maximum(best, -k) - best) ** 2)) for k in (1, 2, 3)]
    assert_allclose(result.mean()[:2], [after, [after[0], after[1], after[1]]])
    assert np.isnan(result.summary("return")).tolist() == [True, True, False]
    assert (result.runs.tolist(), result.progress) == ([1, 1, 4], (6, 6))
    table = study_table.table_frame(result)
    assert table["sweeps"].tolist() == ["4", "2 (not settled)", ""]
    assert table["final error"][0] == "0"
    curves = study_plots.learning_curves(result).traverse(specs=[hv.Curve])
    assert [len(each.dframe().dropna()) for each in curves] == [3, 2, 3]
    hv.render(study_plots.plot(result))


def test_planners_against_size_and_a_gamma_with_no_answer():
    sweep = {"gamma": [0.5, 0.9, 1], "ages": [3, 6]}
    result = study(
        worlds.Forest(),
        [ValueIteration(most_sweeps=300), PolicyIteration(most_sweeps=300)],
        sweep=sweep,
    )
    for cell, sweeps in zip(result.plan.cells, result.summary("sweeps").ravel(), strict=True):
        world, gamma = cell.experiment.world, cell.values["gamma"]
        assert sweeps == len(list(cell.experiment.agent.sweeps(world, gamma))) - 1
    assert (result.summary()[0, :2] < 1e-3).all()
    assert np.isnan(result.summary()[:, 2]).all()
    assert "return" not in result.plan.measures + measures_of(result.plan.experiment)
    hv.render(study_plots.plot(result))


def test_a_planner_meets_each_seeds_bandit():
    result = study(BANDIT, [ValueIteration()], episodes=1, runs=5, measure="start_value")
    best = [BANDIT.for_seed(seed).table.expected_reward.max() for seed in range(5)]
    assert_allclose(result.summary(), np.mean(best))


def test_each_agent_can_sweep_a_setting_of_its_own():
    field, key = [agents.ActionValues(), agents.GradientBandit()], "epsilon, alpha"
    values = [(0.5 / 2**k, 4 / 2**k) for k in range(4)]
    result = study(BANDIT, field, sweep={key: values}, episodes=9, runs=3, plot_from=-9)
    for index, name in enumerate(["epsilon", "alpha"]):
        own = [each[index] for each in values]
        alone = study(BANDIT, field[index], sweep={name: own}, episodes=9, runs=3)
        assert_allclose(result.mean()[index], alone.mean()[0])
        assert result.to_frame()[key][4 * index : 4 * index + 4].tolist() == own
    view = study_plots.against_setting(result)
    lines = [each.dframe().to_numpy() for each in view.traverse(specs=[hv.Curve])]
    assert_allclose(lines[1], np.c_[[0.5, 1, 2, 4], result.summary()[1, ::-1]])
    assert type(hv.render(view).x_scale).__name__ == "LogScale"

    document = files.read(td.Document(result.plan.experiment, study=result.plan).text().encode())
    chosen = []
    (box,) = (c for c in study_controls(Work.of(document), chosen.append) if c.kind == "line")
    box.choose(box.value)
    assert replace(document.study, sweep=chosen[0].sweep) == result.plan
    assert chosen[0].suited_to(document.experiment.alone(0)).sweep == {}


def test_a_swept_seed_is_where_its_runs_begin():
    agent = agents.ActionValues()
    result = study(BANDIT, agent, sweep={"seed": [7, 3]}, episodes=5, runs=1)
    runs = [td.Run(BANDIT, agent, episodes=5, seed=seed).finish() for seed in (7, 3)]
    assert_allclose(result.mean()[0], [run.history["return"] for run in runs])


@pytest.mark.parametrize(
    ("field", "options", "message"),
    [
        ([ValueIteration()], {"measure": "return"}, "a planner has no episodes"),
        ([agents.Sarsa()], {"measure": "sweeps"}, "only a planner"),
        ([agents.Sarsa()], {"measure": lambda run: run.q}, "must return one number"),
        ([agents.Sarsa()], {"sweep": {"alpha, epsilon": [(1, 1)]}}, "of which there is 1"),
        ([agents.Sarsa()] * 2, {"sweep": {"alpha, epsilon": [(1, 1, 1)]}}, "must have 2 entries"),
        ([agents.Sarsa()] * 2, {"sweep": {"alpha, theta": [1]}}, "no SARSA setting 'theta'"),
        ([agents.Sarsa()] * 2, {"sweep": {"alpha, epsilon": [1], "alpha": [1]}}, "in both sweeps"),
        ([agents.Sarsa()], {"sweep": {"seed": [2**32 - 1]}}, "seed must be"),
    ],
)
def test_what_makes_no_sense_is_refused(field, options, message):
    with pytest.raises(ValueError, match=message):
        study(CLIFF, field, episodes=2, runs=2, **options)


def test_the_docs_examples_run():
    names = {}
    exec("\n".join(blocks("studies.md", "python")), names)
    shapes = [names["result"].mean().shape, names["tried"].shape, names["rewards"].shape]
    assert shapes == [(2, 3, 100), (2, 20), (2, 4)]


def test_a_function_of_the_run_is_a_measure(tmp_path):
    def spread(run):
        return run.q.std() + run.settings.seed + run.last_step.action + len(run.history["return"])

    agent, options = agents.Sarsa(), {"episodes": 3, "horizon": 9}
    runs = [td.Run(CLIFF, agent, seed=seed, **options) for seed in range(20)]
    result = study(CLIFF, agent, measure=spread, runs=20, **options)
    assert_allclose(result.mean()[0], np.mean([[spread(r) for _ in r.episodes()] for r in runs], 0))
    assert "spread,spread_margin" in csv_files.curves_csv(result)
    hv.render(study_plots.plot(result))
    with pytest.raises(ValueError, match="a file holds no code"):
        td.save(result.plan, tmp_path / "study.toml")


def test_measures_from_a_file_are_named_saved_and_sent_to_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(user_measures, "MEASURE_FILES", [])
    path = tmp_path / "mine.py"
    path.write_text("def twice(x):\n    return 2 * x\n")
    with pytest.raises(UserFileError, match="defines no measure"):
        td.load_measures(path)
    path.write_text(
        path.read_text()
        + "def length(run):\n    return twice(run.episode)\n"
        + "def broken(run):\n    return 1 / 0\n"
    )
    assert list(td.load_measures(path)) == ["my-length", "broken"]
    options = {"episodes": 3, "runs": 2, "workers": 2}
    result = td.study(CLIFF, agents.Sarsa(), measure="my-length", **options)
    assert result.mean().tolist() == [[2, 4, 6]]
    assert "my-length" in measures_of(result.plan.experiment)
    td.save(result.plan, tmp_path / "study.toml")
    assert td.load(tmp_path / "study.toml").study == result.plan
    with pytest.raises(ZeroDivisionError) as failure:
        td.study(CLIFF, agents.Sarsa(), measure="broken", **options)
    assert explain(failure.value).startswith("mine.py, line 6")
