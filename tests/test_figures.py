"""The studies of chapters 2 and 5, and of batch updating and planning, show what is said of them.

They have fewer runs here. The levels are read off another implementation's plots, so are rough.
"""

from dataclasses import replace

import numpy as np
import pytest

from tdcore.studies import conduct, hire
from tdlab import limits, materials

BEST_ARM = 1.53875  # the mean of the largest of ten standard normal draws


def figure(name, runs, **settings):
    plan = materials.by_name()[name].study
    limits.fit_study(plan)
    experiment = plan.experiment.with_settings(settings)
    plan = replace(plan, experiment=experiment, settings=plan.settings.replace(runs=runs))
    with hire(1) as workers:
        *_, result = conduct(plan, workers)
    return result


def late(result, measure=None):
    return result.mean(measure)[..., -100:].mean(axis=-1)


def test_figure_2_2():
    result = figure("figure-2-2", 1000)
    assert late(result, "optimal_actions") == pytest.approx([0.8, 0.6, 0.37], abs=0.05)
    assert late(result)[:2].min() > late(result)[2] + 0.2


def test_figure_2_3():
    result = figure("figure-2-3", 1000)
    optimist, realist = result.mean()
    assert optimist[20:60].mean() < realist[20:60].mean() - 0.05
    assert late(result)[0] > late(result)[1] + 0.05


def test_figure_2_4():
    result = figure("figure-2-4", 2000)
    ucb = result.mean()[0]
    assert result.mean("optimal_actions")[0, :10].sum() == pytest.approx(1)
    assert ucb[10] > max(ucb[9], ucb[11], ucb[12]) + 0.1
    assert late(result)[0] > late(result)[1] + 0.05


def test_figure_2_5():
    slow, fast, slow_bare, fast_bare = late(figure("figure-2-5", 300))
    assert min(slow - slow_bare, fast - fast_bare) > 0.25


def test_figure_2_6():
    result = figure("figure-2-6", 200)
    # The luck of so few testbeds is taken out by going through the regret.
    rewards = BEST_ARM - result.summary("regret") / 1000
    assert rewards.max(axis=1) == pytest.approx([1.31, 1.40, 1.50, 1.45], abs=0.03)
    assert np.argsort(result.summary().max(axis=1)).tolist() == [0, 1, 3, 2]
    assert set(result.summary().argmax(axis=1)) <= {3, 4, 5}


def test_figure_5_3():
    result = figure("figure-5-3", 1000, episodes=10)
    ordinary, weighted = result.mean()
    assert (ordinary > weighted).all()
    assert (ordinary[-1], weighted[-1]) == (
        pytest.approx(1.2, rel=0.35),
        pytest.approx(0.45, rel=0.15),
    )
    assert figure("figure-5-3", 10).mean()[:, -1].max() < 0.003


def test_figure_6_2():
    td, monte_carlo = figure("figure-6-2", 100).mean()
    assert (td[-1], monte_carlo[-1]) == pytest.approx((0.04, 0.057), abs=0.008)
    assert (td[5:] < monte_carlo[5:]).all()


def test_planning_against_learning():
    result = figure("planning-and-learning", 3)
    assert (np.diff(result.summary("sweeps")[:2]) > 0).all()
    for measure in ("backups", "final_error"):
        *planners, learner = result.summary(measure)
        assert (learner > 5 * np.max(planners, axis=0)).all()
