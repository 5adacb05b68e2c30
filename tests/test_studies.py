"""Studies against single runs, on threads, processes and a real Dask cluster."""

import contextlib
import itertools
import subprocess
import sys
import tracemalloc
from pathlib import Path

import holoviews as hv
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import tdcore as td
from harness import ROOT, free_port
from small_worlds import random_world
from tdcore import agents, worlds
from tdcore.experiments import experiment
from tdcore.schedules import Harmonic, InverseCount
from tdcore.studies import conduct, hire
from tdlab import study_plots
from tdlab.page.tabs.study.choices import study_controls
from tdlab.playback.work import Work
from tdlab.plots import csv_files, study_table
from test_run import every_agent

SETTINGS = {"gamma": 0.9, "episodes": 12, "horizon": 9}


def singles(world, agent, seeds, **settings):
    return [td.Run(world, agent, seed=seed, **settings).finish() for seed in seeds]


@every_agent
@pytest.mark.parametrize("noise", [0, 0.5])
def test_a_study_is_its_single_runs(kind, noise):
    world, agent, settings = (
        random_world(3),
        kind(initial_noise=noise),
        SETTINGS | {"test_episodes": True},
    )
    result = td.study(world, [agent], runs=30, seed=5, **settings)
    runs = singles(world, agent, range(5, 35), **settings)
    for name in result.plan.measures:
        curves = np.array([run.history[name] for run in runs], float)
        assert_allclose(result.mean(name), [curves.mean(axis=0)], atol=1e-12)
        assert_allclose(result.summary(name), [curves.mean()], atol=1e-12)
        assert_allclose(
            result.margin(name)[0], stats.t.ppf(0.975, 29) * stats.sem(curves), atol=1e-7
        )
    assert result.steps == sum(run.step_count for run in runs)


def test_sweeps_bins_and_frames():
    field, sweep = [agents.Sarsa(), agents.QLearning()], {"alpha": [0.1, 0.5, 1], "slip": [0, 0.5]}
    world = worlds.from_text("SF\nHG")
    result = td.study(world, field, sweep=sweep, runs=4, points=5, **SETTINGS)
    assert result.mean().shape == (2, 3, 2, 5)
    runs = singles(world.replace(slip=0.5), agents.QLearning(alpha=0.5), range(4), **SETTINGS)
    lengths = np.mean([run.history["length"] for run in runs], axis=0)
    bins = [each.mean() for each in np.split(lengths, [2, 4, 7, 9])]
    assert_allclose(result.mean("length")[1, 1, 1], bins)
    row = "agent == 'Q-learning' and alpha == 0.5 and slip == 0.5"
    assert_allclose(result.curves_frame().query(row)["length"], bins)
    assert_allclose(result.to_frame().query(row)["length"], lengths.mean())
    layout = study_plots.plot(result)
    assert (len(layout), hv.render(layout) is not None) == (5, True)
    assert (
        layout.traverse(specs=[hv.HeatMap])[1].dframe()["value"].tolist()
        == result.summary()[1].ravel().tolist()
    )


def test_the_plots_hold_every_line_mark_and_interval():
    sweep = {"alpha": [0.5, 0.1], "n": list(range(1, 11))}
    result = td.study(worlds.Cliff(), [agents.NStepSarsa()], sweep=sweep, runs=3, episodes=5)
    view, mean = study_plots.against_setting(result), result.summary().ravel()
    assert len(hv.render(view).legend[0].items) == 10
    (marks,) = view.traverse(specs=[hv.Scatter])
    assert_allclose(marks.dimension_values(1), mean[marks["cell"]])
    assert marks.dimension_values(0).tolist() == [
        result.plan.cells[each].values["alpha"] for each in marks["cell"]
    ]
    last, margin = [19, 9], result.summary_margin().ravel()
    band = view.traverse(specs=[hv.Polygons])[0].split()[-1].dimension_values(1)
    assert_allclose(band[:4], [*(mean - margin)[last], *(mean + margin)[last[::-1]]])


def test_disastrous_first_episodes_do_not_flatten_a_learning_curve():
    result = td.study(worlds.Cliff(), [agents.QLearning()], gamma=1, runs=5)
    shown = hv.render(study_plots.learning_curves(result)).y_range
    assert result.mean().min() < shown.start < np.median(result.mean()) < shown.end


def test_measures_that_are_read_on_the_way():
    maze, agent = worlds.BlockingMaze(change_step=300), agents.DynaQ(initial_q=1)
    result = td.study(maze, [agent], runs=20, step_limit=900, points=3, measure="value_error")
    errors, totals = np.zeros((2, 20, 3))
    for seed, point in np.ndindex(20, 3):
        run = td.Run(maze, agent, seed=seed).seek(300 * (point + 1))
        truth = td.Truth.of(run)
        errors[seed, point] = truth.value_error(truth.learned_values(run))
        totals[seed, point] = run.successes
    assert_allclose(result.mean()[0], errors.mean(axis=0))
    assert_allclose(result.mean("cumulative_reward")[0], totals.mean(axis=0))
    assert_allclose(result.summary("episodes"), totals[:, -1].mean())


def test_diverged_runs_are_counted_and_left_out_aloud():
    world, agent = worlds.LongRandomWalk(), agents.TDLambda(lam=0.9, alpha=0.9)
    with pytest.warns(RuntimeWarning, match="Runs that diverged"):
        result = td.study(world, [agent], gamma=1, episodes=10, runs=40)
    sound = [
        run for run in singles(world, agent, range(40), gamma=1, episodes=10) if not run.diverged
    ]
    assert 0 < result.diverged[0] == 40 - len(sound) == 40 - result.runs[0] < 40
    assert_allclose(
        result.mean("length")[0], np.mean([run.history["length"] for run in sound], axis=0)
    )


def test_memory_does_not_grow_with_runs():
    def peak(runs):
        tracemalloc.start()
        td.study(worlds.MaximizationBias(), [agents.Sarsa()], episodes=500, runs=runs, workers=1)
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    peak(2)
    assert peak(4000)[0] < 2 * peak(40)[0] < 8 * 500 * 4000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sweep": {"alpah": [1]}}, "Did you mean 'alpha'"),
        ({"sweep": {"alpha": [2]}}, "alpha must be"),
        ({"sweep": {"alpha": 0.5}}, "list of values"),
        ({"sweep": {"alpha": [1], "epsilon": [1], "gamma": [1]}}, "at most two"),
        ({"step_limit": 9, "measure": "length"}, "under a step limit"),
        ({"runs": 0}, "runs must be"),
    ],
)
def test_a_bad_study_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        td.study(worlds.Cliff(), [agents.Sarsa()], **options)


def test_what_a_study_cannot_repeat_opens_whole_and_is_refused_when_run():
    world, agent, run = worlds.Cliff(), agents.Sarsa(), td.RunSettings()
    for whole, message in [
        (td.Experiment(world, agent, run, (), (agents.QLearning(),), True), "Same experience"),
        (td.Experiment(world, agent, run, (td.Action(3, 1),)), "taken by hand"),
        (
            td.Experiment(world, agent, run, (td.Change(3, world, agents.Sarsa(alpha=1)),)),
            "mid-run",
        ),
    ]:
        plan = td.load("#" + td.Document(whole, study=td.Study(whole)).fragment()).study
        assert plan.experiment == whole
        with hire(1) as hired, pytest.raises(ValueError, match=message):
            next(conduct(plan, hired))
    with pytest.raises(ValueError, match="Same experience"):
        td.study(world, [agent, agent], same_experience=True)


def test_unknown_success_is_not_recorded():
    world = worlds.TabularWorld(random_world(1).table)
    result = td.study(world, [agents.Sarsa()], runs=3, **SETTINGS)
    assert not [name for name in result.curves_frame() if "success" in name]
    assert len(study_table.table_frame(result)) == 1
    with pytest.raises(ValueError, match="success is unknown"):
        result.mean("success")
    with pytest.raises(ValueError, match="success is unknown"):
        td.study(world, [agents.Sarsa()], measure="success")


def test_a_swept_setting_and_a_measure_of_one_name_both_have_a_column():
    result = td.study(worlds.RandomWalk(), [agents.Sarsa()], sweep={"length": [3, 7]}, runs=2)
    assert result.to_frame()["swept_length"].tolist() == [3, 7]
    assert_array_equal(result.to_frame()["length"], result.summary("length")[0])


def values_to_sweep(part, name, setting):
    """The default, none if it may be off, and whichever of many others the setting takes."""
    others = [None, False, True, 0, 1e-05, 0.25, 7, (2, 3), Harmonic(3), InverseCount(), [0] * 48]
    others += [
        "SG",
        "s.\n#G",
        ["S.", ".G"],
        "0 1 0 0",
        {(0, 0): 2},
        *getattr(setting, "options", ()),
    ]
    values = [getattr(part, name)]
    for value in others:
        with contextlib.suppress(ValueError):
            part.replace(**{name: value})
            values.append(value)
    return values


def typed_again(plan):
    work, chosen = Work.of(td.Document(plan.experiment, study=plan)), []
    (box,) = (each for each in study_controls(work, chosen.append) if each.kind == "line")
    box.choose(box.value)
    return td.Study(plan.experiment, sweep=chosen[0].sweep)


def test_every_sweep_survives_a_file_a_link_and_the_pages_form():
    run, seen = td.RunSettings(), set()
    fields = [td.Experiment(kind(), agents.Sarsa(), run) for kind in worlds.WORLDS.values()]
    fields += [td.Experiment(worlds.Cliff(), kind(), run) for kind in agents.AGENTS.values()]
    for field in fields:
        for part in (field.world, field.agent, run):
            for name, setting in part.declared().items():
                if not setting.sweepable or setting in seen:
                    continue
                seen.add(setting)
                plan = td.Study(field, sweep={name: values_to_sweep(part, name, setting)})
                linked = td.load("#" + td.Document(field, study=plan).fragment()).study
                for twin in (linked, typed_again(linked)):
                    assert [c.experiment for c in twin.cells] == [c.experiment for c in plan.cells]
                    names = study_table.setting_names(td.StudyResult(twin, []))
                    assert len(set(names)) == len(plan.cells)
    assert len(seen) > 40


def test_sweeps_with_none_and_schedules_are_plotted_and_exported():
    sweep = {"target_epsilon": [None, 0.1], "temperature": [None, 0.5, Harmonic(3)]}
    result = td.study(worlds.Cliff(), [agents.Sarsa()], sweep=sweep, runs=2, episodes=3)
    layout = study_plots.plot(result)
    hv.render(layout)
    (heat,) = layout.traverse(specs=[hv.HeatMap])
    assert heat.dframe()["value"].tolist() == result.summary().ravel().tolist()
    assert heat.dframe().iloc[0, :2].tolist() == ["no target ε", "no temperature τ"]
    rows = [row.split(",")[1:3] for row in csv_files.summary_csv(result).split("\n")]
    assert (rows[1], rows[5]) == (["none", "none"], ["0.1", "0.5"])


def test_a_scheduler_with_no_workers_is_reported(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("tdcore.studies.workers.CLUSTER_PATIENCE", 0.5)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty,
        pytest.raises(ValueError, match="has had no workers"),
    ):
        td.study(worlds.Cliff(), [agents.Sarsa()], scheduler=empty.scheduler_address)


@pytest.fixture
def cluster():
    dask, port = str(Path(sys.executable).with_name("dask")), free_port()
    address, common = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    commands = [
        [dask, "scheduler", "--port", str(port), "--dashboard-address", "127.0.0.1:0", *common],
        *2 * [[dask, "worker", address, "--nthreads", "1", "--no-nanny", *common]],
    ]
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    yield address, processes[1:]
    for process in processes:
        process.kill()
        process.wait()
    experiment.AGENT_FILES.clear()


@pytest.mark.long
def test_every_kind_of_worker_gives_the_same_bits_even_if_one_is_killed(cluster):
    from distributed import Client

    address, workers = cluster
    own = td.load_agents(ROOT / "examples" / "my_agent.py")["hopeful"](hope=0.3)
    field = td.Experiment(
        random_world(1), agents.Sarsa(), td.RunSettings(**SETTINGS), rivals=(own,)
    )
    plan = td.Study(field, td.StudySettings(runs=3000), {"alpha": [0.1, 0.2, 0.3]})
    with Client(address, timeout=60) as client:
        client.wait_for_workers(2, timeout=60)

    results, killed_at = [], None
    for where in [(1, None), (2, None), (None, address)]:
        with hire(*where) as hired:
            for result in conduct(plan, hired):
                if where[1] and killed_at is None and result.progress[0]:
                    workers[0].kill()
                    killed_at = result.progress[0]
        results.append(result)
    assert killed_at < 18_000 == result.progress[0]
    for other, name in itertools.product(results[1:], plan.measures):
        assert_array_equal(other.mean(name), results[0].mean(name))
        assert_array_equal(other.margin(name), results[0].margin(name))
