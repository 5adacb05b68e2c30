"""The planners, their captions, and going on to the next episode in slices."""

import itertools
import json
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tdcore as td
from small_worlds import random_world
from tdcore import agents, worlds
from tdcore.backend.stopping import stoppable
from tdcore.experiments import files
from tdcore.planning import PolicyIteration, ValueIteration
from tdlab.frames.captions import describe_sweep
from tdlab.playback import activities

SAVED = (Path(__file__).parent / "samples" / "format-1-planners.jsonl").read_text().splitlines()
PAYS_FOR_EVER = (
    "gaussian-grid",
    "jump-grid",
    "recycling-robot",
    "forest",
    "car-rental",
    "own-problem",
)
SLOW_UNDISCOUNTED = "discount-grid"  # the safest way takes very many steps
PROBLEMS = [
    pytest.param(kind(), gamma, id=f"{name}-{gamma}")
    for name, kind in worlds.WORLDS.items()
    for gamma in {kind.usual_gamma, *([] if name in (*PAYS_FOR_EVER, SLOW_UNDISCOUNTED) else [1])}
]
PLANNERS = {
    "value": ValueIteration(),
    "policy": PolicyIteration(),
    "one-sweep": PolicyIteration(evaluation_sweeps=1),
    "exact": PolicyIteration(exact_evaluation=True),
    "endless-start": PolicyIteration(policy="first-action"),
    "endless-start-exact": PolicyIteration(policy="first-action", exact_evaluation=True),
}
CLIFF = worlds.Cliff()


def experiment(world, agent, rivals=(), same_experience=False, **settings):
    return td.Experiment(world, agent, td.RunSettings(**settings), (), rivals, same_experience)


@pytest.mark.long
@pytest.mark.parametrize("planner", PLANNERS.values(), ids=PLANNERS)
@pytest.mark.parametrize(("world", "gamma"), PROBLEMS)
def test_the_optimum_is_reached_well_within_a_minute_at_the_default_pace(planner, world, gamma):
    *_, last = itertools.islice(planner.sweeps(world, gamma), 450)
    best, places = td.solve(world, gamma=gamma).v, world.standable
    assert last.converged
    assert_allclose(last.v[places], best[places], atol=1e-3)
    assert (last.v[~places].any(), last.q[world.offered & ~places[:, None]].any()) == (False, False)
    for policy in (last.policy, last.policy.argmax(axis=1)):
        assert_allclose(td.evaluate(world, policy, gamma=gamma).v[places], best[places], atol=1e-7)


@pytest.mark.parametrize("planner", PLANNERS.values(), ids=PLANNERS)
def test_where_every_action_ties_the_final_policy_goes_to_the_goal(planner):
    maze = worlds.DynaMaze()
    *_, last = planner.sweeps(maze, 1)
    run = td.Run(maze, agents.TDPrediction(policy=last.policy), episodes=5, compiled=False).finish()
    assert run.successes == 5
    assert all(len(set(path)) == len(path) for path in run.paths(5))


@pytest.mark.parametrize("planner", PLANNERS.values(), ids=PLANNERS)
def test_barred_actions_are_never_planned_for(planner):
    world = random_world(4, gaps=True)
    *_, last = planner.sweeps(world, 0.9)
    assert_allclose(last.q, td.solve(world, gamma=0.9).q, atol=5e-3)
    assert_array_equal(last.policy[~world.offered], np.zeros(max((~world.offered).sum(), 1)))


def test_a_sweep_says_what_it_read_and_followed():
    world = random_world(4, gaps=True)
    first, *sweeps = PolicyIteration(evaluation_sweeps=2).sweeps(world, 0.9)
    assert first.read is None
    for sweep in sweeps:
        v = np.zeros(world.states)
        for s, a, p, onto, r, ends, _ in zip(*world.table.outcomes, strict=True):
            v[s] += sweep.followed[s, a] * p * (r + 0.9 * sweep.read[onto] * (not ends))
        assert_allclose(sweep.v, v, atol=1e-12)


@pytest.mark.parametrize("planner", PLANNERS.values(), ids=PLANNERS)
def test_values_that_settle_slowly_get_there_too(planner):
    world = worlds.WORLDS[SLOW_UNDISCOUNTED]()
    *_, last = planner.replace(theta=1e-8).sweeps(world, 1)
    assert last.converged
    assert_allclose(last.v, td.solve(world, gamma=1).v, atol=1e-6)


def test_ties_between_shortest_routes_stay():
    *_, last = ValueIteration().sweeps(worlds.CornerGrid(), 1)
    assert last.policy[5].tolist() == [0.5, 0, 0, 0.5]


@pytest.mark.parametrize("kind", [ValueIteration, PolicyIteration])
def test_the_inside_of_a_thick_wall_does_not_keep_values_from_settling(kind):
    *_, last = kind().sweeps(worlds.from_text("S.###\n..###\n.G###", step_reward=-1), 1)
    assert (last.converged, last.v[0]) == (True, -1)


def test_evaluation_is_limited_or_skipped():
    limited = PolicyIteration(evaluation_sweeps=3).sweeps(CLIFF, 1)
    assert [each.improvements for each in itertools.islice(limited, 8)] == [0, 0, 0, 0, 1, 1, 1, 2]
    _, first, *_ = PolicyIteration(exact_evaluation=True).sweeps(worlds.CornerGrid(), 1)
    assert_allclose(first.v[:8], [0, -14, -20, -22, -14, -18, -20, -20], atol=1e-9)


def test_a_starting_policy_is_named_or_given_and_is_saved():
    best = td.solve(CLIFF, gamma=1)
    for policy in ("optimal", best.policy, best.probabilities):
        text = td.Document(experiment(CLIFF, PolicyIteration(policy=policy))).text()
        first, *_, last = files.read(text.encode()).experiment.agent.sweeps(CLIFF, 1)
        assert_array_equal(first.policy, best.probabilities)
        assert (last.improvements, last.v[36]) == (0, -13)
    with pytest.raises(ValueError, match="48 actions"):
        next(PolicyIteration(policy=[0, 1]).sweeps(CLIFF))


@pytest.mark.parametrize("line", SAVED, ids=range(len(SAVED)))
def test_what_the_first_release_saved_sweeps_as_it_did(line):
    saved = json.loads(line)
    opened = td.load(saved["link"])
    assert opened == files.read(saved["file"].encode()) == files.read(opened.text().encode())
    world, planner = opened.experiment.world, opened.experiment.agent
    sweeps = list(planner.sweeps(world, opened.experiment.settings.gamma))
    assert [each.improvements for each in sweeps] == saved["improvements"]
    assert_allclose([world.table.start @ each.v for each in sweeps], saved["start_values"], 1e-10)
    assert np.count_nonzero(sweeps[-1].policy, axis=1).tolist() == saved["last_actions"]


@pytest.mark.parametrize(
    ("planner", "sweeps", "caption"),
    [
        (ValueIteration(), 99, "Sweep 15 · largest change 0 · settled"),
        (ValueIteration(most_sweeps=3), 99, "largest change 1 · stopped before it settled"),
        (PolicyIteration(), 100, "Sweep 100 · policy improved 0 times"),
        (PolicyIteration(), 101, "Sweep 101 · policy changed 1 time"),
        (PLANNERS["exact"], 2, "policy improved 1 time · evaluated exactly"),
        (PLANNERS["endless-start-exact"], 1, "no exact values, so swept · largest change 1"),
    ],
)
def test_captions(planner, sweeps, caption):
    planning = activities.start(experiment(CLIFF, planner, gamma=1))
    planning.head_for(sweeps, np.inf)
    assert caption in describe_sweep(planning.planner, planning.sweep, planning.finished)


def test_planning_can_be_called_off():
    signal, numbers = threading.Event(), []
    with stoppable(signal):
        for sweep in PolicyIteration().sweeps(CLIFF, 1):
            numbers.append(sweep.number)
            if sweep.number == 2:
                signal.set()
    assert numbers == [0, 1, 2]


def go_to_next_goal(activity, seconds):
    reached, slices = activity.next_goal(), 0
    while not reached():
        activity.toward(reached, seconds)
        slices += 1
    activity.toward(reached, seconds)  # which must not go past it
    return slices


@pytest.mark.parametrize("seconds", [0, 60])
def test_a_planners_next_episode_is_its_next_improvement(seconds):
    planning = activities.start(experiment(CLIFF, PolicyIteration(evaluation_sweeps=20), gamma=1))
    assert go_to_next_goal(planning, seconds) == (1 if seconds else 21)
    go_to_next_goal(planning, seconds)
    assert (planning.count, planning.sweep.improvements) == (41, 2)
    for _ in range(20):
        go_to_next_goal(planning, seconds)
    assert planning.finished


@pytest.mark.parametrize("seconds", [0, 60])
@pytest.mark.parametrize(("rivals", "shared"), [(0, False), (2, False), (2, True)])
def test_long_episodes_are_played_in_slices_that_end_together(rivals, shared, seconds):
    field = tuple(agents.Sarsa(epsilon=0.5 / (1 + each)) for each in range(rivals))
    setting = experiment(CLIFF, agents.Sarsa(), field, shared, episodes=3, horizon=400)
    activity = activities.start(setting)
    for episode in (1, 2, 3, 3):
        slices = go_to_next_goal(activity, seconds)
        assert {(run.episode, run.state) for run in activity.runs} == {(episode, None)}
        assert episode > 1 or (slices > 1) == (seconds == 0)
