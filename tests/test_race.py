"""Races, with and without shared experience."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import tdcore as td
from harness import ROOT
from small_worlds import random_world
from tdcore import agents
from tdcore.experiments import files
from tdcore.runs import tape
from tdlab.frames.captions import describe_race
from test_run import assert_same
from viewer import Viewer

SETTINGS = {"gamma": 0.9, "episodes": 60, "horizon": 9, "seed": 3}


def test_each_racer_learns_what_it_would_alone_and_they_keep_level():
    world, field = random_world(1), [agents.Sarsa(), agents.DynaQ(), agents.MonteCarlo()]
    race = td.Race(world, field, **SETTINGS)
    race.advance(steps=25)
    assert {run.step_count for run in race.runs} == {25}
    race.advance(episodes=10)
    assert len({run.episode for run in race.runs}) == 1
    while not race.finished:
        race.advance(seconds=1e-5)
    for run, agent in zip(race.runs, field, strict=True):
        assert_same(run, td.Run(world, agent, **SETTINGS).finish())


@pytest.mark.parametrize("leader", [agents.Sarsa(), agents.QLearning(), agents.DynaQ()])
def test_the_same_experience_is_the_leaders(leader):
    world = random_world(2)
    field = [leader, agents.QLearning(), agents.Sarsa(), agents.NStepSarsa(n=1)]
    race = td.Race(world, field, same_experience=True, **SETTINGS)
    alone, pupil = (td.Run(world, each, **SETTINGS) for each in field[:2])
    chosen = None
    for step in alone.steps():
        pupil.feed(step)
        race.advance(steps=1)
        assert {run.last_step[:5] for run in race.runs} == {step[:5]}
        assert chosen in (None, step.action)
        chosen = None if step.truncated else race.runs[2].last_step.next_action
    assert race.finished
    assert_same(race.runs[0], alone)
    assert_same(race.runs[1], pupil)
    assert_allclose(race.runs[2].q, race.runs[3].q)
    race.extend(5)
    assert {run.episode for run in race.finish().runs} == {65}


SAMPLER = agents.OffPolicyMonteCarloPrediction


@pytest.mark.parametrize(
    "field",
    [
        [agents.QLearning(epsilon=0.1), agents.OffPolicyMonteCarlo(epsilon=0.1)],
        [agents.RandomWalker(), agents.QSigma(target_epsilon=0)],
        [SAMPLER(policy="optimal", behaviour_epsilon=0.2), SAMPLER(policy="optimal")],
    ],
)
def test_ratios_are_not_taken_against_a_policy_that_did_not_act(field):
    with pytest.raises(ValueError, match="divides by its own chance"):
        td.Race(random_world(2), field, same_experience=True)
    with pytest.raises(ValueError, match="divides by its own chance"):
        td.Experiment(random_world(2), field[0], td.RunSettings(), (), (field[1],), True)


def test_a_sampler_follows_a_leader_that_acts_as_it_would():
    world = td.worlds.from_transitions([("a", "x", "end", 1, 3), ("a", "y", "end", 1, 1)])
    field = [agents.QLearning(epsilon=1), SAMPLER(policy="optimal", sampling="ordinary")]
    leader, pupil = td.Race(world, field, same_experience=True, episodes=50).finish().runs
    assert pupil.v[0] == pytest.approx(3 * 2 * leader.visits[0, 0] / 50)


PAIR = [agents.QLearning(alpha=0.5), agents.Sarsa(alpha=0.5)]
SAVED = (ROOT / "tests" / "samples" / "format-1-races.jsonl").read_text().splitlines()


@pytest.mark.parametrize("saved", [json.loads(line) for line in SAVED])
def test_format_1_races_play_as_they_did(saved):
    """Their episodes are cut off, where a pupil's A′ is drawn for it."""
    race = files.read(saved["file"].encode()).experiment.race().finish()
    assert [float(abs(run.q).sum()).hex() for run in race.runs[1:]] == saved["q_sums"]


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3))
def test_a_compiled_race_has_the_same_bits(seed):
    settings = SETTINGS | {"seed": seed, "test_episodes": True, "same_experience": True}
    compiled, plain = (
        td.Race(random_world(seed), PAIR, compiled=each, **settings).finish().runs
        for each in (True, False)
    )
    for one, other in zip(compiled, plain, strict=True):
        assert one.compiled
        assert_same(one, other)


@given(steps=st.lists(st.integers(1, 150), min_size=1, max_size=4), shared=st.booleans())
def test_a_race_is_rewound_and_explained(steps, shared):
    def start():
        return td.Race(random_world(2), PAIR, same_experience=shared, **SETTINGS)

    race = start().finish()
    for step in steps:
        (fresh := start()).advance(steps=step - 1)
        before = fresh.runs[1].q.copy()
        fresh.advance(steps=1)
        race.seek(step)
        explanation = race.runs[1].explain()
        (update,), place = explanation.updates, explanation.step[1:3]
        assert (update.old, update.new) == (before[place], fresh.runs[1].q[place])
        assert (explanation.decision is None) == shared
        for one, other in zip(race.runs, fresh.runs, strict=True):
            assert_same(one, other)
    for one, other in zip(race.finish().runs, start().finish().runs, strict=True):
        assert_same(one, other)


def test_a_pupil_is_rewound_past_what_the_tape_holds():
    def start():
        settings = {"horizon": 20, "episodes": 10**5, "step_limit": 5 * tape.LENGTH}
        return td.Race(td.worlds.Cliff(), PAIR, same_experience=True, compiled=True, **settings)

    race = start().finish()
    for step in (3 * tape.LENGTH + 1, 7, tape.LENGTH, 4 * tape.LENGTH - 1):
        (fresh := start()).advance(steps=step)
        assert_same(race.seek(step).runs[1], fresh.runs[1])


@pytest.mark.parametrize("limit", range(20, 26))
def test_a_race_that_is_made_longer_is_as_if_it_always_had_been(limit):
    field = [each.replace(epsilon=1, initial_noise=1) for each in PAIR]
    short, long = (
        td.Race(random_world(2), field, same_experience=True, step_limit=each, **SETTINGS).finish()
        for each in (limit, limit + 30)
    )
    short.extend(steps=30)
    assert_same(short.finish().runs[1], long.runs[1])


def test_what_a_race_refuses():
    race = td.Race(random_world(2), PAIR, same_experience=True, **SETTINGS).seek(3)
    with pytest.raises(ValueError, match="must be a whole number, not"):
        race.seek([1, 2])
    with pytest.raises(ValueError, match="steps of a race's leader"):
        race.runs[1].act(0)
    with pytest.raises(ValueError, match="cannot be saved"):
        td.Experiment.of(race.runs[1])


def standing(viewer):
    viewer.settle()
    return viewer.look(lambda race: [(run.episode, run.step_count) for run in race.runs])


@pytest.mark.parametrize("shared", [False, True])
def test_a_tab_rewinds_and_inspects_a_race(shared):
    settings = td.RunSettings(episodes=12, horizon=30)
    world = td.worlds.from_text("SFF\nFFG", step_reward=-1)
    experiment = td.Experiment(world, PAIR[0], settings, (), (PAIR[1],), shared)
    library = experiment.race().finish().runs
    with Viewer(experiment, pace="fast") as viewer:
        session, end = viewer.session, standing(viewer)
        session.seek_episode(5)
        assert standing(viewer) == [(5, run.steps_after(5)) for run in library]
        session.step_back()
        back = [(4, run.steps_after(5) - 1) for run in library]
        assert standing(viewer) == back

        viewer.reload()
        assert standing(viewer) == back
        viewer.player.look(inspecting=True)
        frame = viewer.until(lambda frame: frame.inspection)
        assert re.findall(r"<h3.*?>(.*?)<", frame.inspection) == [
            f"{name} · episode 5" for name in ("Q-learning", "SARSA")
        ]
        assert re.findall(r"Step (\d+)\.", frame.inspection) == [str(step) for _, step in back]
        assert ("the first agent's choice" in frame.inspection) == shared
        assert ("by hand" in frame.inspection, frame.actions) == (False, [])
        assert all(lane["changed"] for lane in frame.picture["lanes"])
        assert frame.picture["timeline"] == [back[0][1], end[0][1], []]

        session.seek(end[0][1])
        assert standing(viewer) == end

        session.step_back()
        viewer.settle()
        session.adjust(experiment.with_settings({"alpha": 0.2}))
        viewer.until("started again, as a race cannot be changed on the way")


def test_the_status_gives_the_range_of_the_racers_episodes():
    race = td.Race(td.worlds.Cliff(), PAIR, horizon=5).seek([5, 11])
    assert describe_race(race.runs, False) == "Episode 1 to 3 of 500 · 16 steps in all, by 2 agents"
    assert describe_race(race.seek(4).runs, False).startswith("Episode 1 of 500")
