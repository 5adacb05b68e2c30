"""Whole experiments, against the results of a separate plain implementation."""

import numpy as np
import pytest
from scipy import stats

import tdcore as td
from tdcore import agents

PRACTICAL = {"gamma": 0.9, "episodes": 3000, "horizon": 100, "test_episodes": True}
LAKE, CLIFF = td.worlds.FrozenLake(), td.worlds.Cliff()


@pytest.mark.parametrize(("target_epsilon", "test_reward"), [(None, 0.51), (0.01, 0.995)])
def test_the_lake_practical(target_epsilon, test_reward):
    agent = agents.ExpectedSarsa(alpha=0.1, epsilon=0.5, target_epsilon=target_epsilon)
    histories = [
        td.Run(LAKE, agent, seed=seed, **PRACTICAL).finish().history for seed in range(300)
    ]
    first = np.array([np.append(each["success"], True).argmax() for each in histories])
    # Until then the agent walks at random, so the wait is geometric.
    wait = stats.geom(td.evaluate(LAKE, gamma=1, horizon=100).start_value, loc=-1)
    assert stats.kstest(first, wait.cdf).pvalue > 0.01
    # The separate implementation's percentiles came from 100 seeds, so they are this rough.
    shares = [np.mean(first <= episode) for episode in (40, 376, 1260)]
    assert shares == pytest.approx([0.1, 0.5, 0.9], abs=0.07)
    in_time = [each for each, found in zip(histories, first, strict=True) if found < 1500]
    assert len(in_time) / 300 == pytest.approx(0.92, abs=0.05)
    assert np.mean([each["return"][-300:] for each in in_time]) == pytest.approx(0.51, abs=0.02)
    tests = [each["test_return"][-300:].mean() for each in in_time]  # a rare seed is slow
    assert np.mean(tests) == pytest.approx(test_reward, abs=0.02)
    assert np.median(tests) == pytest.approx(test_reward, abs=0.004 if target_epsilon else 0.02)


def test_ten_steps_of_importance_sampling_diverge():
    agent = agents.NStepSarsa(n=10, alpha=0.1, epsilon=0.5, target_epsilon=0.01, learn_v=True)
    runs = [td.Run(LAKE, agent, seed=seed, **PRACTICAL).finish() for seed in range(20)]
    assert all(run.diverged for run in runs if run.successes > 100)
    diverged = [run for run in runs if run.diverged]
    assert len(diverged) >= 18
    assert all(np.isfinite(run.q).all() for run in runs)
    assert "diverged" in td.diagnose(diverged[0])[0]


@pytest.mark.parametrize(
    ("kind", "alpha", "interim", "asymptotic"),
    [
        (agents.Sarsa, 0.1, -139.3, -21.9),
        (agents.Sarsa, 1, -72.3, -1000),
        (agents.ExpectedSarsa, 0.1, -134.1, -21.0),
        (agents.ExpectedSarsa, 1, -44.2, -20.7),
        (agents.QLearning, 0.1, -150.0, -50.8),
        (agents.QLearning, 1, -74.7, -50.6),
    ],
)
def test_figure_6_3(kind, alpha, interim, asymptotic):
    def mean_return(episodes, runs):
        agent, settings = kind(alpha=alpha, epsilon=0.1), {"gamma": 1, "episodes": episodes}
        finished = (td.Run(CLIFF, agent, seed=seed, **settings).finish() for seed in range(runs))
        return np.mean([run.history["return"].mean() for run in finished])

    assert mean_return(100, 600) == pytest.approx(interim, rel=0.03)
    tolerance = 0.25 if asymptotic == -1000 else 0.015
    assert mean_return(100_000, 2) == pytest.approx(asymptotic, rel=tolerance)
