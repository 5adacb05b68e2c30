import math
import pickle

import numpy as np
import param
import pytest
from numpy.testing import assert_allclose

import tdcore as td
from tdcore.agents import Sarsa
from tdcore.schedules import Exponential, Harmonic, InverseCount, Linear
from tdcore.settings import Choice, Integer, Number
from tdcore.worlds import GaussianGrid
from tdlab import limits


def run(**settings):
    return td.Run(GaussianGrid(), Sarsa(), **settings)


@pytest.mark.parametrize(
    ("make", "settings", "message"),
    [
        (Sarsa, {"alpha": 1.5}, "alpha must be a number from 0 to 1"),
        (Sarsa, {"epsilon": math.nan}, "epsilon must be a number from 0 to 1"),
        (Sarsa, {"epsilon": lambda k: 1}, "epsilon must be .* or a per-episode schedule"),
        (Sarsa, {"alpah": 0.1}, "Did you mean 'alpha'"),
        (Sarsa, {"alpha": Linear(0.5, 2)}, "alpha must be a number from 0 to 1"),
        (Sarsa, {"epsilon": InverseCount()}, "epsilon must be .* a per-episode schedule"),
        (td.agents.SarsaLambda, {"trace": "dutch"}, "trace must be one of 'accumulating'"),
        (Harmonic, {"c": 0}, "c must be a number from"),
        (GaussianGrid, {"width": 7.5}, "width must be a whole number from 2 to 1,000"),
        (GaussianGrid, {"width": True}, "width must be"),
        (GaussianGrid, {"rho": 1}, "rho must be a number from -0.999 to 0.999"),
        (GaussianGrid, {"sigma": (2, 0)}, "sigma must be two numbers"),
        (GaussianGrid, {"sigma": 2}, "sigma must be two numbers"),
        (GaussianGrid, {"mu": (15, 4)}, "mu must be inside the grid, with x from 0 to 14"),
        (run, {"gamma": "0.9"}, "gamma must be a number from 0 to 1"),
        (run, {"episodes": 10**12}, "episodes must be a whole number from 1 to"),
        (run, {"horizon": 0}, "horizon must be a whole number from 1 to"),
        (run, {"seed": -1}, "seed must be"),
    ],
)
def test_a_bad_setting_is_named_with_its_range(make, settings, message):
    with pytest.raises(ValueError, match=message):
        make(**settings)


def test_a_class_in_place_of_an_agent_is_explained():
    with pytest.raises(ValueError, match=r"such as Sarsa\(\)"):
        td.Run(GaussianGrid(), Sarsa)


def test_numpy_numbers_and_whole_floats_are_accepted():
    assert run(episodes=1e3, seed=np.int64(3), gamma=np.float32(0.5)).settings.episodes == 1000


def test_descriptions_are_values():
    agent = Sarsa(alpha=0.5)
    assert pickle.loads(pickle.dumps(agent)) == agent != agent.replace(alpha=0.25)
    with pytest.raises(TypeError):
        agent.alpha = 0.25


def test_each_episode_uses_its_scheduled_rates():
    agent = Sarsa(alpha=0.3, epsilon=Harmonic(10))
    history = td.Run(GaussianGrid(), agent, episodes=3).finish().history
    assert_allclose(history["epsilon"], [1, 10 / 11, 10 / 12])
    assert_allclose(history["alpha"], 0.3)


def test_linear_and_exponential_schedules():
    assert_allclose(Linear(1, 0.2, 4)([0, 1, 4, 9]), [1, 0.8, 0.2, 0.2])
    assert_allclose(Exponential(0.8, 0.5, 0.15)([0, 1, 2, 3]), [0.8, 0.4, 0.2, 0.15])
    assert (Harmonic().limit, Linear().limit, Exponential(floor=0.1).limit) == (0, 0.05, 0.1)


def test_initial_values():
    q = td.Run(GaussianGrid(), Sarsa(initial_q=5, initial_noise=0.5)).q
    assert 4.5 <= q.min() < 4.55
    assert 5.45 < q.max() <= 5.5
    assert not run().q.any()


@pytest.mark.parametrize("kind", [*td.agents.AGENTS.values(), *td.worlds.WORLDS.values()])
def test_every_setting_has_help_and_a_valid_default(kind):
    assert all(setting.doc and setting.label for setting in kind.declared().values())
    assert kind(**kind().values()) == kind()


def test_settings_are_params_own_kinds():
    declared = td.agents.SarsaLambda.declared() | td.RunSettings.declared()
    assert isinstance(declared["lam"], param.Number)
    assert isinstance(declared["seed"], param.Integer)
    assert isinstance(declared["test_episodes"], param.Boolean)
    assert declared["horizon"].get_soft_bounds() == (10, 20_000)
    assert declared["trace"].get_range()["True online"] == "true-online"


class Own(Sarsa):
    hope = Number(0.0, bounds=(0, 1))
    initial_hope = Number(0.0, bounds=(0, 1))
    initial_guess = Number(0.0, bounds=(0, 1), tunable=True)
    shape = Number(0.0, bounds=(0, 1), tunable=False, sweepable=False)
    n = Integer(1, bounds=(0, 1000))
    planning_steps = Integer(1, bounds=(0, 1000))
    depth = Integer(1, bounds=(0, 1000), tunable=True, page_limit=7)
    mood = Choice("calm", options={"calm": "Calm", "bold": "Bold"})


def test_a_declaration_says_what_a_run_can_go_on_with():
    changed = dict.fromkeys(["hope", "initial_hope", "initial_guess", "shape", "initial_q"], 0.5)
    changed |= {"n": 2, "planning_steps": 2, "depth": 2, "mood": "bold", "alpha": 0.5}
    fixed = Own().fixed_differences(Own(**changed, target_epsilon=0.1))
    assert set(fixed) == {"initial_hope", "initial_q", "shape", "n", "mood", "target_epsilon"}


@pytest.mark.parametrize(
    ("kind", "name", "most"),
    [
        (Own, "depth", 7),
        (Own, "n", 512),
        (Own, "planning_steps", 200),
        (td.agents.TreeBackup, "n", 512),
        (td.agents.DynaQ, "planning_steps", 200),
        (td.planning.ValueIteration, "most_sweeps", 100_000),
        (td.RunSettings, "episodes", 4_000_000),
        (td.RunSettings, "horizon", 20_000),
        (td.RunSettings, "step_limit", 10**10),
        (td.StudySettings, "runs", 100_000),
        (GaussianGrid, "width", 100),
        (GaussianGrid, "height", 100),
        (td.worlds.FrozenLake, "size", 100),
        (td.worlds.RandomWalk, "length", 98),
        (td.worlds.MaximizationBias, "gambles", 16),
    ],
)
def test_a_declaration_says_what_a_server_accepts(kind, name, most):
    limits.check_settings(kind(**{name: most}))
    with pytest.raises(ValueError, match=f"on this server {name} can be at most {most:,}, not"):
        limits.check_settings(kind(**{name: most + 1}))


@pytest.mark.parametrize("name", ["shape", "episodes", "step_limit", "test_episodes"])
def test_a_declaration_says_what_a_study_cannot_sweep(name):
    with pytest.raises(ValueError, match=f"{name} is the same throughout a study"):
        td.Study(td.Experiment(GaussianGrid(), Own(), td.RunSettings()), sweep={name: [1]})
