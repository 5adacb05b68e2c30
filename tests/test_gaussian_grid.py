import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

import tdcore as td
from small_worlds import padded
from tdcore.worlds import Cell, GaussianGrid

LEFT, DOWN, RIGHT, UP = range(4)


def goals(world):
    return [(x, y) for y, x in np.argwhere(world.grid.cells == Cell.GOAL).tolist()]


def test_known_rewards():
    surface = GaussianGrid().grid.surface
    values = [surface[y, x] for x, y in [(10, 4), (9, 4), (6, 4), (0, 0)]]
    assert_allclose(values, [0.019894, 0.015831, -0.006682, -0.000530], atol=5e-7)


def test_the_surface_matches_scipy():
    world = GaussianGrid(
        mu=(6.5, 2), sigma=(3, 1.5), rho=-0.6, sigma_ratio=2.5, magnitude_ratio=0.7
    )
    covariance = np.array([[9, -2.7], [-2.7, 2.25]])
    points = [[(x, y) for x in range(15)] for y in range(10)]
    hill, moat = (multivariate_normal((6.5, 2), k * covariance).pdf(points) for k in (1, 2.5))
    assert_allclose(world.grid.surface, hill - 0.7 * moat, atol=1e-15)


def test_moves_walls_and_the_goal():
    world = GaussianGrid()
    table, surface = padded(world.table), world.grid.surface
    assert table.next_state[0, :, 0].tolist() == [0, 15, 1, 0]
    assert table.next_state[7 * 15 + 2, RIGHT] == 7 * 15 + 2
    assert table.reward[7 * 15 + 2, RIGHT] == surface[7, 2]
    assert table.next_state[8 * 15 + 2, RIGHT] == 8 * 15 + 3
    assert table.reward[4 * 15 + 9, RIGHT] == surface[4, 10] + 10
    assert table.terminated[4 * 15 + 9, :, 0].tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("settings", "expected", "note"),
    [
        ({}, [(10, 4)], ""),
        ({"mu": (10.5, 4)}, [(10, 4), (11, 4)], ""),
        ({"mu": (10.3, 4.2)}, [(10, 4)], ""),
        ({"goal_radius": 1}, [(10, 3), (9, 4), (10, 4), (11, 4), (10, 5)], ""),
        ({"mu": (10.4, 4.4)}, [(10, 4)], "the nearest, (10, 4)"),
        ({"mu": (3, 4)}, [(2, 4)], "the nearest, (2, 4)"),
        ({"mu": (0, 0)}, [(0, 0)], "The start is also a goal"),
    ],
)
def test_goals(settings, expected, note):
    world = GaussianGrid(**settings)
    assert goals(world) == expected
    assert len(world.notes()) == bool(note)
    assert note in "".join(world.notes())


def test_shrinking_keeps_mu_inside():
    assert GaussianGrid().replace(width=5).mu == GaussianGrid(width=5).mu == (4, 4)


@given(st.data())
def test_every_slider_position_gives_a_world_that_runs(data):
    world = GaussianGrid()
    for name in data.draw(st.permutations(list(world.declared()))):
        soft = world.declared()[name].softbounds
        if name in ("mu", "sigma"):
            spans = world.spans().get(name, (soft, soft))
            value = [data.draw(st.floats(*span)) for span in spans]
        else:
            value = data.draw((st.integers if name in ("width", "height") else st.floats)(*soft))
        world = world.replace(**{name: value})
    assert goals(world)
    assert np.isfinite(td.Run(world, td.agents.Sarsa(), episodes=2).finish().q).all()


def last_episodes(world):
    runs = (td.Run(world, td.agents.Sarsa(), seed=seed).finish() for seed in range(300))
    tails = [(run.history["terminated"][-50:], run.history["length"][-50:]) for run in runs]
    return np.mean(tails, axis=2).T


def test_every_seed_solves_the_default_grid():
    successes, lengths = last_episodes(GaussianGrid())
    assert successes.min() > 0.8
    assert np.median(lengths) == pytest.approx(22.6, abs=0.3)


def test_no_seed_crosses_a_tight_moat():
    successes, _ = last_episodes(GaussianGrid(sigma_ratio=2, magnitude_ratio=1))
    assert successes.max() <= 0.8
