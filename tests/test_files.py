"""Experiment files and links."""

import base64
import contextlib
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tdcore as td
from harness import ROOT
from tdcore import agents, worlds
from tdcore.experiments import files
from tdcore.experiments.experiment import METHODS
from tdlab import limits, materials
from test_run import assert_same

SAMPLES = ROOT / "tests" / "samples"
SMALL = '''format = 1
[world]
kind = "text-grid"
map = """
S.
HG
"""
[agent]
kind = "sarsa"
alpha = 0.5
'''


def handled_run():
    run = td.Run(worlds.DynaMaze(), agents.SarsaLambda(epsilon=td.schedules.Linear()), episodes=30)
    run.advance(steps=500)
    run.change(world=worlds.paint(run.world, [(1, 1)], "wall"))
    run.act(0), run.act(1)
    run.advance(steps=100)
    run.change(agent=run.agent.replace(alpha=0.3))
    run.change(world=worlds.paint(run.world, [(4, 4)], -0.25))
    run.advance(steps=77)
    return run


def test_everything_registered_survives_a_file_and_a_link():
    plain = [
        td.Document(td.Experiment(world(), agent(), td.RunSettings()), title='"; <b>\n')
        for world, agent in zip(2 * [*worlds.WORLDS.values()], METHODS.values(), strict=False)
    ]
    for document in [*plain, *materials.presets().values()]:
        assert files.read(document.text().encode()) == document
        assert td.load(f"http://localhost:5006/#{document.fragment()}&at=7&play") == replace(
            document, position=7
        )


def test_a_saved_run_resumes_with_the_same_future(tmp_path):
    run = handled_run()
    td.save(run, tmp_path / "run.toml")
    resumed = td.load(tmp_path / "run.toml").resume()
    assert_same(resumed, run)
    assert_same(resumed.finish(), run.finish())


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "run.toml"
    path.write_text("old")
    with pytest.raises(UnicodeError):
        files.write_atomically(path, "new \ud800")
    with pytest.raises(ValueError, match="cannot be saved"):
        td.save(td.Run(worlds.TabularWorld(worlds.Cliff().table), agents.Sarsa()), path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("run.toml", "old")]


def test_what_format_1_stored_still_opens_and_plays_the_same():
    """These files must never be edited: users hold others like them."""
    expected = np.loadtxt(SAMPLES / "format-1-run-q.csv", delimiter=",")
    for source in (SAMPLES / "format-1-run.toml", (SAMPLES / "format-1-link.txt").read_text()):
        run = td.load(source).resume()
        assert (run.step_count, len(run.changes)) == (679, 2)
        np.testing.assert_allclose(run.finish().q, expected, rtol=1e-9)
    study = td.load(SAMPLES / "format-1-study.toml").study
    assert (study.shape, study.settings.runs, study.measure) == ((3, 10), 50_000, "return")


@given(
    start=st.sampled_from(["", "\ufeff", "# My experiment\n\n"]),
    line_end=st.sampled_from(["\n", "\r\n", "  \n\n", "\n\t"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
)
def test_a_file_as_editors_save_it_is_the_clean_file(start, line_end, case):
    read = files.read((start + case(SMALL).replace("\n", line_end)).encode()).experiment
    assert (read.world.layout.rows, read.agent) == (["SF", "HG"], agents.Sarsa(alpha=0.5))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("alpha", "alhpa", "Did you mean 'alpha'"),
        ("sarsa", "sarsaa", "Did you mean 'sarsa'"),
        ("sarsa", "os.system", "there is no agent"),
        ("[agent]", "[agnet]", "Did you mean 'agent'"),
        ("0.5", "0,5", r"not valid TOML.*line 10"),
        ("0.5", '"0.5"', "alpha must be a number"),
        ("0.5", '{ kind = "harmonic", k = 3 }', "no harmonic setting 'k'"),
        ("HG", "HGG", "row 2 has 3 cells"),
        ("format = 1", "", "must begin with"),
        ("format = 1", "format = 2", "needs a newer tdlab"),
        ("format = 1", "format = 1\nactions = [1]", "pairs of whole numbers"),
        ("format = 1", "format = 1\nrun = { episodes = 5_000_000 }", "at most 4,000,000"),
        ("format = 1", "format = 1\ndisplay = { pace = 3 }", "pace must be one of"),
        (
            "format = 1",
            "format = 1\nstudy = { runs = 99_999, sweep = { alpha = [0, 0.1, 0.2, 0.3, 1] } }",
            "in a study",
        ),
        (
            "format = 1",
            'format = 1\nchanges = [{ step = 3, agent = { kind = "dyna-q" } }]',
            "cannot change",
        ),
        ("format = 1", "format = 1\n" + "#" * files.LARGEST_FILE, "at most 2 MB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_file_is_refused_with_its_cause(old, new, message):
    with pytest.raises(ValueError, match=message):
        limits.check_document(files.read(SMALL.replace(old, new).encode()))


def test_a_bad_link_is_refused():
    whole = files.read(SMALL.encode()).fragment()
    for fragment in (whole[:-9], "x=%%%", "x=é", f"{whole}&at=z"):
        with pytest.raises(ValueError, match="damaged"):
            files.read_fragment(fragment)
    with pytest.raises(ValueError, match="at most 2 MB"):
        files.read_fragment("x=" + base64.urlsafe_b64encode(zlib.compress(bytes(10**8))).decode())
    with pytest.raises(ValueError, match="not UTF-8"):
        files.read(SMALL.encode("utf-16"))


ODD = [
    "-1",
    "1e400",
    "nan",
    "true",
    '"x"',
    "[]",
    "[[]]",
    "[1, 2]",
    '["a"]',
    "{}",
    "{ kind = 1 }",
    "1979-05-27",
    "9" * 30,
]


@settings(max_examples=600)
@given(data=st.data())
def test_any_odd_value_is_accepted_or_refused_plainly(data):
    lines = (
        (SAMPLES / data.draw(st.sampled_from(["format-1-run.toml", "format-1-study.toml"])))
        .read_text()
        .splitlines()
    )
    index = data.draw(st.sampled_from([i for i, line in enumerate(lines) if " = " in line]))
    lines[index] = f"{lines[index].split(' = ')[0]} = {data.draw(st.sampled_from(ODD))}"
    document = None
    with contextlib.suppress(ValueError):
        limits.check_document(read := files.read("\n".join(lines).encode()))
        document = read
    assert document is None or files.read(document.text().encode()) == document


def test_a_map_saved_when_spaces_were_never_floor_keeps_its_size(tmp_path):
    run = td.load(SAMPLES / "format-1-spaced-map.toml").resume()
    assert (run.q.shape, run.episode, run.q.sum()) == ((4, 8), 20, pytest.approx(5.778334462985155))
    for world in (run.world, worlds.from_text(run.world.map), worlds.FrozenLake(map=run.world.map)):
        td.save(td.Run(world, agents.Sarsa(), compiled=False), tmp_path / "run.toml")
        assert td.load(tmp_path / "run.toml").resume().world.states == (
            4 if world is run.world else 8
        )


def test_a_saved_run_of_an_optimal_policy_keeps_its_near_ties():
    run = td.load(SAMPLES / "format-1-near-ties.toml").resume()
    assert (run.episode, run.step_count, run.paths(1)[0].sum()) == (3, 3123, 2675939)
    assert (run.fixed_policy != td.solve(run.world, gamma=1).probabilities).any()
