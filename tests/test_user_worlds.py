"""Worlds from a user's own file."""

import pickle
import subprocess
import sys

import pytest
from click.testing import CliRunner

import tdcore as td
from harness import ROOT
from tdcore.experiments import user_worlds
from tdcore.experiments.user_files import UserFileError
from tdlab.commands.cli import main
from viewer import Viewer

EXAMPLE = ROOT / "examples" / "my_world.py"
ENVIRONMENTS = """\
import gymnasium as gym
import tdcore as td


class Cliff(gym.Env):
    def __init__(self, length=3, pay=0.5, actions=2, twice=False, log="run.txt"):
        self.observation_space = gym.spaces.Discrete(length + 1)
        self.action_space = gym.spaces.Discrete(actions)
        self.length, self.pay = length, pay * (1 + twice) / length

    def reset(self, *, seed=None, options=None):
        self.place = 0
        return 0, {}

    def step(self, action):
        self.place += 1
        return self.place, self.pay, self.place == self.length, False, {}


big_lake = gym.make("FrozenLake-v1", map_name="8x8")
fair = td.worlds.Gambler(heads=0.5)
"""


@pytest.fixture(autouse=True)
def no_world_files():
    yield
    user_worlds.WORLD_FILES.clear()


@pytest.fixture
def write(tmp_path):
    def write_(text):
        (path := tmp_path / "mine.py").write_text(text)
        return path

    return write_


def experiment(world):
    return td.Experiment(world, td.agents.QLearning(), td.RunSettings(episodes=3, horizon=5))


def test_the_example_is_a_world_like_any_other():
    (kind,) = td.load_worlds(EXAMPLE).values()
    world = kind(grades=2, wear=1, price=1)
    assert td.solve(world, gamma=0.5).start_value == pytest.approx((10 - 0.5) / 0.75)
    assert td.load(f"#{td.Document(experiment(world)).fragment()}").experiment.world == world


def test_environments_and_variables_become_worlds(write):
    kinds = td.load_worlds(write(ENVIRONMENTS))
    titles = {name: kind.title for name, kind in kinds.items()}
    assert list(titles) == ["my-cliff", "big-lake", "fair"]
    assert len({kind.title for kind in user_worlds.worlds().values()}) == len(user_worlds.worlds())
    assert list(kinds["my-cliff"].declared()) == ["length", "pay", "env_actions", "twice"]
    world = kinds["my-cliff"](length=4, pay=3, env_actions=5, twice=True)
    assert world.offered.shape == (5, 5)
    assert experiment(world).start().finish().history["return"].tolist() == [6, 6, 6]
    assert (kinds["big-lake"]().states, kinds["big-lake"]().time_limit) == (64, 100)
    assert td.solve(kinds["fair"](), gamma=1).v[30] == pytest.approx(0.3)
    with pytest.raises(ValueError, match=r"mine.py, line 9 .*ZeroDivisionError"):
        experiment(world.replace(length=0)).start()


def test_a_worker_needs_only_what_it_is_sent(write):
    path = write(ENVIRONMENTS)
    sent = pickle.dumps(td.load_worlds(path)["my-cliff"](length=7))
    path.unlink()
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).states)"
    done = subprocess.run(
        [sys.executable, "-c", script], input=sent, capture_output=True, check=True
    )
    assert int(done.stdout) == 8


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1 - self.wear", "1 - self.waer", r"mine.py, line \d+ \(rows.*AttributeError"),
        ("1 - self.wear", "0.5", r"mine.py, line \d+ .*state 'new', action 'run'.* sum to 0.8"),
        ("return from", "from", "build must return a world"),
        ("def build", "def make", "Machine needs a `build`"),
        ("(Problem)", "", "mine.py defines no world"),
        ("rows = []", "rows = [", r"mine.py, line \d+: SyntaxError"),
    ],
)
def test_a_fault_in_the_file_is_named(write, old, new, message):
    with pytest.raises(UserFileError, match=message):
        td.load_worlds(write(EXAMPLE.read_text().replace(old, new)))


def test_an_environment_that_cannot_be_used_says_why(write):
    with pytest.raises(UserFileError, match="Cliff needs a default for length"):
        td.load_worlds(write(ENVIRONMENTS.replace("length=3", "length")))
    with pytest.raises(UserFileError, match=r"mine.py, pole: observations must be Discrete"):
        td.load_worlds(write("import gymnasium\npole = gymnasium.make('CartPole-v1')"))


def test_the_commands_know_a_world_only_from_a_named_file(tmp_path):
    def tdlab(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    td.save(experiment(td.load_worlds(EXAMPLE)["machine"]()), saved := tmp_path / "machine.toml")
    user_worlds.WORLD_FILES.clear()
    assert "there is no world 'machine'" in tdlab("run", saved).output
    assert "Machine replacement" in tdlab("list", "--worlds", EXAMPLE).output
    user_worlds.WORLD_FILES.clear()
    done = tdlab("run", saved, "--worlds", EXAMPLE, "--set", "grades=6", "--out", tmp_path / "out")
    assert done.exit_code == 0
    assert "worn 5" in (tmp_path / "out" / "values.csv").read_text()


def test_restart_takes_up_an_edited_world(write):
    path = write(EXAMPLE.read_text())
    world = td.load_worlds(path)["machine"](price=3)
    with Viewer(experiment(world)) as viewer:
        write(EXAMPLE.read_text().replace('"replace"', '"scrap"'))
        viewer.session.restart()
        viewer.until(lambda _: viewer.work.current.world is not world)
        now = viewer.work.current.world
        assert (now.action_names, now.price) == (["run", "scrap"], 3)
