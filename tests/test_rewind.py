"""Going back, changing things on the way, driving by hand, and explaining a step."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import tdcore as td
from small_worlds import chain, padded, random_world
from tdcore import agents, worlds
from tdcore.explaining.calculation import write_out
from tdcore.runs import checkpoints, timeline
from tdcore.runs.checkpoints import Checkpoints
from test_run import assert_same, every_agent
from textbook import Textbook

SETTINGS = {"gamma": 0.9, "episodes": 40, "horizon": 9, "test_episodes": True}
ROOM = worlds.from_text("SFF\nFFF\nFFG", step_reward=-1, slip=0.2)
LEFT, DOWN, RIGHT, UP = range(4)


@pytest.fixture(scope="module", autouse=True)
def frequent_checkpoints():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoints, "FIRST_STRETCH", 1e-9)
        patch.setattr(checkpoints, "MOST_COPIES", 6)
        patch.setattr(timeline, "BURST_SECONDS", 2e-6)
        yield


def assert_same_moment(one, other):
    assert_same(one, other)
    assert_array_equal(one.visits, other.visits)
    assert (one.last_step, one.agent, one.world) == (other.last_step, other.agent, other.world)
    assert [each.tolist() for each in one.paths(5)] == [each.tolist() for each in other.paths(5)]


@every_agent
@settings(max_examples=15)
@given(seed=st.integers(0, 999), stops=st.lists(st.integers(0, 300), min_size=1, max_size=5))
def test_seeking_gives_the_whole_learner_and_the_same_future(kind, seed, stops):
    world = random_world(seed)

    def start():
        return td.Run(world, kind(initial_noise=0.1), seed=seed, **SETTINGS)

    run = start().finish()
    live = run.q
    for stop in stops:
        straight = start()
        straight.advance(steps=stop)
        assert_same_moment(run.seek(stop), straight)
    assert_same_moment(run.finish(), start().finish())
    assert live is run.q


@pytest.mark.long
@every_agent
@settings(max_examples=15)
@given(data=st.data())
def test_whatever_is_done_to_a_run_is_replayed(kind, data):
    run = td.Run(ROOM, kind(), **SETTINGS)
    for _ in range(8):
        deed = data.draw(st.sampled_from(["play", "seek", "act", "world", "alpha", "explain"]))
        number = data.draw(st.integers(0, 30))
        if deed == "play":
            run.advance(steps=number)
        elif deed == "seek":
            run.seek(number)
        elif deed == "act":
            assert run.act(number % 4).action == number % 4
        elif deed == "world":
            run.change(world=worlds.paint(ROOM, [(number % 3, 1)], "wall"))
        elif deed == "alpha" and "alpha" in kind.declared() and not run.agent.averages:
            run.change(agent=run.agent.replace(alpha=number / 300))
        elif run.step_count:
            assert run.explain().step == run.last_step
        twin = td.Experiment.of(run).start()
        twin.advance(steps=run.step_count)
        assert_same_moment(run, twin)
    run.extend(5)
    assert_same_moment(run.finish().seek(0).finish(), td.Experiment.of(run).start().finish())


def test_a_change_takes_effect_at_once_and_a_branch_forgets_the_old_future():
    run = td.Run(chain(1, 2, 4), agents.Sarsa(alpha=1), gamma=0, episodes=3)
    run.advance(steps=1)
    run.change(agent=agents.Sarsa(alpha=0.5))
    run.advance(steps=1)
    run.change(world=chain(1, 2, 10))
    run.advance(steps=1)
    assert run.q.ravel().tolist() == [1, 1, 5]
    assert td.Truth.of(run).solution.v.tolist() == [1, 2, 10]
    assert (run.finish().seek(0).agent.alpha.value, run.furthest_step) == (1, 9)

    run.seek(1).change(agent=agents.Sarsa(alpha=0.25))
    assert (run.furthest_step, len(run.events)) == (1, 1)
    assert run.seek(3).q.ravel().tolist() == [1, 0.5, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"agent": agents.QLearning()}, "kind of agent"),
        ({"agent": agents.NStepSarsa(n=5)}, "cannot change n "),
        ({"agent": agents.NStepSarsa(target_epsilon=0)}, "target_epsilon"),
        ({"agent": agents.NStepSarsa(alpha=td.schedules.InverseCount())}, "1/N"),
        ({"world": worlds.from_text("SFFFFFFFG")}, "same states"),
    ],
)
def test_a_change_that_would_corrupt_the_learner_is_refused(change, message):
    run = td.Run(ROOM, agents.NStepSarsa())
    with pytest.raises(ValueError, match=message):
        run.change(**change)
    assert run.events == ()


def test_a_wall_that_rises_under_the_agent_is_no_ending():
    run = td.Run(ROOM.replace(slip=0), agents.QLearning())
    run.act(RIGHT)
    run.change(world=worlds.paint(run.world, [(1, 0)], "wall"))
    assert run.act(DOWN)[3:7] == (-1, 4, None, False)


@pytest.mark.parametrize(
    "agent",
    [
        agents.Sarsa(initial_noise=1),
        agents.QLearning(initial_noise=1),
        agents.WatkinsQLambda(initial_noise=1),
        agents.NStepSarsa(initial_noise=1, target_epsilon=0.5, alpha=0.1),
        agents.TreeBackup(initial_noise=1),
    ],
)
def test_driving_teaches_the_route_that_was_driven(agent):
    run, actions = td.Run(ROOM, agent, horizon=7), np.random.default_rng(0).integers(4, size=60)
    book = Textbook(run)
    for action in actions:
        run.act(action)
    driven = run.q.copy()
    steps = [each for each, _ in zip(run.seek(0).steps(), actions, strict=False)]
    run.seek(60)
    assert [each.action for each in steps] == actions.tolist()
    for each, following in zip(steps, actions[1:], strict=False):
        assert each.next_action in (None, following) or each.truncated
    for each in steps:
        book.learn(each, [])
    assert_allclose(driven, book.q)
    with pytest.raises(ValueError, match="action must be a whole number from 0 to 3"):
        run.act(4)


def test_a_world_without_a_table_is_rewound_from_its_start():
    run = td.Run(worlds.from_gymnasium(gym.make("Blackjack-v1")), agents.Sarsa(), episodes=50)
    steps = list(run.steps())
    assert list(run.seek(20).steps()) == steps[20:]
    assert run.explain().step == steps[-1]


def test_runs_share_one_budget(monkeypatch):
    monkeypatch.setattr(Checkpoints, "shared_bytes", 200_000)
    runs = [td.Run(worlds.GaussianGrid(), agents.Sarsa(), episodes=30).finish() for _ in range(5)]
    assert 0 < sum(run.checkpoint_bytes for run in runs) <= 200_000
    assert_same(runs[0].seek(3000), runs[4].seek(3000))


@pytest.mark.parametrize("kind", [agents.Sarsa, agents.QLearning])
def test_an_explanation_knows_whether_the_step_explored(kind):
    run = td.Run(ROOM, kind(epsilon=0.4, alpha=0, initial_noise=1), horizon=9)
    decisions = []
    for _ in range(400):
        run.advance(steps=1)
        step, decision, following, _ = run.explain()
        assert decision.action == step.action
        assert decision.greedy == (step.action == run.q[step.state].argmax())
        assert decision.greedy or decision.explored
        assert (following and following.action) == step.next_action
        decisions.append(decision)
    assert np.mean([each.explored for each in decisions]) == pytest.approx(0.4, abs=0.07)
    run.act(0)
    assert run.explain().decision is None


def written(run):
    lines = (write_out(each, run.settings.gamma) for each in run.explain().updates)
    return [[" ".join(line) for line in each] for each in lines]


def test_calculations_by_hand():
    world = chain(1, 2, -4)
    run = td.Run(world, agents.NStepSarsa(n=2, alpha=0.1, initial_q=8), gamma=0.5).seek(2)
    assert written(run) == [
        ["G = 1 + 0.5 × 2 + 0.5^2 × 8 = 4", "δ = 4 − 8 = −4", "Q ← 8 + 0.1 × (−4) = 7.6"]
    ]
    run = td.Run(world, agents.SarsaLambda(lam=0.5, alpha=0.1), gamma=0.5).seek(2)
    assert [each[-2:] for each in written(run)] == [
        ["δ = 2 − 0 = 2", "Q ← 0 + 0.1 × 1 × 2 = 0.2"],
        ["δ = 2 − 0 = 2", "Q ← 0.1 + 0.1 × 0.25 × 2 = 0.15"],
    ]
    agent = agents.NStepSarsa(n=1, alpha=0.1, epsilon=1, target_epsilon=0.2)
    run = td.Run(ROOM.replace(slip=0), agent, gamma=1)
    run.act(RIGHT), run.act(LEFT), run.act(DOWN)
    assert "ρ = (0.3167 / 0.25) = 1.267" in written(run.seek(2))[0]


@pytest.mark.parametrize(
    "kind",
    [
        *(k for k in worlds.WORLDS.values() if k().outline.shape),
        lambda: worlds.FrozenLake(slippery=True),
    ],
)
def test_a_grid_becomes_the_same_world_as_a_map(kind):
    world = kind()
    drawn = worlds.as_map(world)
    assert drawn.grid.cells.shape == world.grid.cells.shape
    if world.actions == drawn.actions and world.grid.surface is not None:
        ours, theirs = padded(drawn.table), padded(world.table)
        assert_array_equal(ours.next_state, theirs.next_state)
        for name in ("reward", "probability", "start", "terminated"):
            live = td.Truth(world, gamma=1).live_states
            assert_allclose(getattr(ours, name)[live], getattr(theirs, name)[live])


def test_painting():
    drawn = worlds.paint(ROOM, [(0, 0), (1, 0)], "hole")
    assert drawn.map == "SH.\n...\n..G"
    assert worlds.paint(drawn, [(0, 2), (1, 2)], "start").map == "SH.\n...\nSSG"
    paid = worlds.paint(worlds.paint(drawn, [(0, 1), (1, 1)], 3), [(1, 1)], 0)
    assert (paid.cell_rewards, paid.table.outcomes_of(0, DOWN).reward[0]) == ("0 1 3.0", 2)
    assert (
        worlds.from_text("SG", cell_rewards="\n(1, 0): −2\n").table.expected_reward[0, RIGHT] == -1
    )
    for text, message in [("0 0", "line 1 must be"), ("\n2 0 1", "outside"), ("0 0 nan", "from")]:
        with pytest.raises(ValueError, match=message):
            worlds.from_text("SG", cell_rewards=text)


def test_after_driving_the_compiled_loop_takes_over_again(monkeypatch):
    run = td.Run(ROOM, agents.Sarsa())
    run.act(RIGHT)
    monkeypatch.setattr(run.timeline, "go_in_python", None)
    assert run.finish().episode == 500
