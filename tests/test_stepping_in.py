"""Whatever is done to a run from outside is kept, or refused: never silently lost."""

import gc
import pickle
import tracemalloc
import weakref

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import tdcore as td
from tdcore import agents, worlds
from tdcore.experiments import files
from tdcore.runs import checkpoints, loop
from tdlab import limits
from test_run import assert_same

ROOM = worlds.from_text("SFF\nFFF\nFFG", step_reward=-1, slip=0.2)
SETTINGS = {"gamma": 0.9, "episodes": 300, "horizon": 9}


@given(deeds=st.lists(st.sampled_from(["feed", "act", "play", "write"]), max_size=10))
def test_a_run_that_cannot_be_rewound_learns_the_same(deeds):
    runs = [td.Run(ROOM, agents.Sarsa(), rewindable=each, **SETTINGS) for each in (True, False)]
    for number, deed in enumerate(deeds):
        for run in runs:
            if deed == "feed":
                run.feed(td.Step(0, run.state or 0, 1, 5.0, 4, 2, False, False))
            elif deed == "act":
                run.act(number % 4)
            elif deed == "write":
                run.q[4] += number
            else:
                run.advance(steps=2)
        assert_same(*runs)
    twin = td.Experiment.of(runs[0].finish()).start().finish()
    assert_same(runs[1].finish(), twin)
    assert_same(runs[0].seek(0).finish(), twin)


@pytest.mark.parametrize("rewindable", [True, False])
def test_a_run_that_was_fed_is_not_saved(rewindable, tmp_path):
    run = td.Run(ROOM, agents.Sarsa(), rewindable=rewindable)
    run.feed(td.Step(0, 0, 1, 5.0, 3, 2, False, False))
    run.act(0), run.act(0)
    with pytest.raises(ValueError, match="cannot be saved"):
        td.save(run, tmp_path / "run.toml")


def test_a_step_that_cannot_be_taken_again_is_refused():
    cards = worlds.from_gymnasium(gym.wrappers.TransformReward(ROOM.to_gymnasium(), float))
    run = td.Run(cards, agents.Sarsa(), rewindable=False)
    run.feed(td.Step(0, 0, 1, 5.0, 8, None, True, False))
    run.advance(steps=1)
    with pytest.raises(ValueError, match="rewindable=False"):
        run.act(0)


@pytest.mark.parametrize(
    "write",
    [
        lambda run: run.q.__setitem__((0, 1), 7),
        lambda run: run.q[0].__setitem__(1, 7),
        lambda run: run.q.reshape(3, 3, 4).__iadd__(7),
        lambda run: run.q.fill(7),
        lambda run: np.copyto(run.q, 7),
        lambda run: np.add.at(run.q, (0, 1), 7),
        lambda run: np.clip(run.q, 7, 8, out=run.q),
        lambda run: run.v.__setitem__(0, 7),
        lambda run: run.visits.__setitem__(0, 7000),
    ],
)
def test_a_write_is_replayed_and_is_not_dropped_from_a_file(write, tmp_path):
    def arrays():
        return np.concatenate([run.q.ravel(), run.v, run.visits.ravel()])

    run = td.Run(ROOM, agents.Sarsa(learn_v=True), **SETTINGS).seek(20)
    before = arrays()
    write(run)
    written = arrays()
    assert (written != before).any()
    with pytest.raises(ValueError, match="written to"):
        td.save(run, tmp_path / "run.toml")
    run.explain()
    assert_array_equal(arrays(), written)
    run.finish()
    last = arrays()
    for step, expected in ((20, written), (10**6, last)):
        run.seek(3).seek(step)
        assert_array_equal(arrays(), expected)


def test_live_arrays_are_otherwise_plain():
    run = td.Run(ROOM, agents.Sarsa(), **SETTINGS).finish()
    for copy in (run.q.copy(), run.q + 1, run.q[[0, 1]], pickle.loads(pickle.dumps(run.q))):
        copy[0] = 3
    run.q[0] = run.q[0]
    assert (run.events, type(run.q.max()), repr(run.q)[:6]) == ((), np.float64, "array(")
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(run.q)[0] = 1
    with pytest.raises(AttributeError):
        run.q = np.ones(run.q.shape)
    gc.disable()
    gone = weakref.ref(run)
    del run
    gc.enable()
    assert gone() is None


def test_ctrl_c_in_the_middle_of_a_step_changes_nothing(monkeypatch):
    run, keep_score = td.Run(ROOM, agents.Sarsa(), compiled=False, **SETTINGS), loop.keep_score

    def interrupted(log, *others):
        if log.cursor.steps == 50:
            monkeypatch.undo()
            raise KeyboardInterrupt
        keep_score(log, *others)

    monkeypatch.setattr(loop, "keep_score", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run.finish()
    assert run.step_count == 50
    assert_same(run.finish(), td.Run(ROOM, agents.Sarsa(), **SETTINGS).finish())


def test_nothing_is_nothing():
    for same in (False, True):
        race = td.Race(ROOM, [agents.Sarsa(), agents.QLearning()], same_experience=same)
        race.advance(episodes=0)
        race.advance(steps=0)
        assert [run.step_count for run in race.runs] == [0, 0]
    assert td.Run(ROOM, agents.Sarsa()).finish().seek(0).episode_length == 0


@given(st.lists(st.integers(0, 700), min_size=1, max_size=6))
def test_each_episode_has_the_rate_of_its_time_however_the_run_got_there(stops):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoints, "FIRST_STRETCH", 1e-9)
        events = [td.Change(7 * k, ROOM, agents.Sarsa(alpha=k / 100)) for k in range(1, 60)]
        run = td.Run(ROOM, agents.Sarsa(alpha=0), events=events, horizon=1, episodes=600)
        for stop in stops:
            episodes = np.arange(run.seek(stop).episode)
            assert_array_equal(run.history["alpha"], np.minimum(episodes // 7, 59) / 100)
        run.act(0) if not run.finished else None
        assert (run.finish().history["alpha"][len(episodes) :] == run.agent.alpha.value).all()


def painted(world, count):
    run = td.Run(world, agents.Sarsa(), horizon=50)
    for index in range(count):
        run.advance(steps=3)
        run.change(world=worlds.paint(run.world, [(5 + index % 90, 20 + index // 90)], "wall"))
    return run


@pytest.mark.long
@pytest.mark.parametrize(
    "world",
    [worlds.FrozenLake(size=100, slippery=True), worlds.GaussianGrid(width=100, height=100)],
)
def test_edits_of_a_large_map_take_little_memory(world):
    run = painted(world, 1)
    tracemalloc.start()
    run = painted(run.world, 50)
    run.seek(20).seek(150)
    used = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert used - run.checkpoint_bytes < 9e6  # checkpoints come by the clock, and have their limit


@pytest.mark.long
def test_a_much_painted_map_is_saved_small_and_opens_everywhere(tmp_path):
    run = painted(worlds.FrozenLake(size=100), 210)
    run.change(world=worlds.paint(run.world, [(9, y) for y in range(100)], 0.5))
    run.advance(steps=1)
    run.change(world=worlds.paint(run.world, [(9, 50), (9, 7)], 0))
    td.save(run, tmp_path / "run.toml")
    document = td.load(tmp_path / "run.toml")
    assert document.experiment == td.Experiment.of(run)
    limits.check_document(files.read_fragment(document.fragment()))


def test_the_pages_limits_do_not_bind_the_library(tmp_path):
    events = [td.Change(k, ROOM, agents.Sarsa(alpha=k / 2000)) for k in range(1001)]
    run = td.Run(ROOM, agents.Sarsa(), events=events).seek(1200)
    document = td.Document(td.Experiment.of(run), 1200, about="long " * 500_000)
    document.save(tmp_path / "run.toml")
    assert td.load(tmp_path / "run.toml") == document == td.load(f"#{document.fragment()}")
    assert_same(document.resume(), run)
    with pytest.raises(ValueError, match="at most 1,000 changes"):
        document.text(files.FROM_BROWSER)


def test_checking_a_links_worlds_builds_no_table():
    lakes = [worlds.FrozenLake(size=100, map_seed=k) for k in range(20)]
    events = tuple(td.Change(k, lake, agents.Sarsa()) for k, lake in enumerate(lakes))
    limits.check_document(
        td.Document(td.Experiment(lakes[0], agents.Sarsa(), td.RunSettings(), events))
    )
    assert not any({"layout", "grid", "table"} & vars(lake).keys() for lake in lakes)


@pytest.mark.parametrize("kind", [*worlds.WORLDS.values(), lambda: worlds.FrozenLake(size=5)])
def test_a_worlds_outline_is_that_of_its_table(kind):
    world = kind()
    assert world.outline == worlds.TabularWorld(world.table, world.grid).outline


@pytest.mark.parametrize("edits", ["3", "[[0, 9999, 'S']]", "[[2, 3, 'S'], [0, 1, 'S']]", "[[0]]"])
def test_bad_edits_are_refused(edits):
    text = td.Document(td.Experiment(ROOM, agents.Sarsa(), td.RunSettings())).text()
    text += f"[[changes]]\nstep = 1\nworld = {{ kind = 'text-grid', map.edits = {edits} }}"
    with pytest.raises(ValueError, match="edits must be"):
        files.read(text.encode())
