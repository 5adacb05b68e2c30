"""Races, with and without shared experience."""

import pytest
from numpy.testing import assert_allclose

import tdcore as td
from small_worlds import random_world
from tdcore import agents
from test_run import assert_same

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
