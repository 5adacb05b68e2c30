"""What an agent is said to head for, against what it learns; and what the notes claim."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import tdcore as td
from small_worlds import OwnChoice, OwnRule, deterministic, random_world
from tdcore import agents, worlds
from tdcore.agents import AGENTS, ControlAgent
from tdcore.explaining.truth import has_no_estimate
from tdcore.schedules import Harmonic, Linear, StateCount

CONTROL = [kind for kind in AGENTS.values() if issubclass(kind, ControlAgent)]
CONTROL.remove(agents.ActionValues)  # which makes no claim beyond a bandit
TINY_MAZE = worlds.from_text("SF\nFH\nFG", hole_reward=-1, step_reward=-0.1)
EXPLORATIONS = {
    "lasting ε": {"epsilon": 0.5},
    "fading ε": {"epsilon": Linear(1, 0, 60_000)},
    "ε by state": {"epsilon": StateCount(100)},
    "UCB": {"ucb": 2},
    "lasting τ": {"temperature": Linear(2, 0.7, 1000)},
    "target ε under softmax": {"temperature": 2, "target_epsilon": 0.3},
}


def gap(run):
    """Between the learned and the true value of the start."""
    truth = td.Truth.of(run)
    return abs(truth.learned_values(run) @ run.world.table.start - truth.solution.start_value)


def long_run(world, agent, horizon=1000):
    agent = agent.replace(alpha=Harmonic(100, start=0.3))
    settings = {"gamma": 0.8, "episodes": 100_000, "horizon": horizon, "rewindable": False}
    return td.Run(world, agent, **settings).finish()


@pytest.mark.parametrize(
    ("kind", "exploration"),
    [
        pytest.param(kind, settings, id=f"{kind.title}, {name}")
        for kind in CONTROL
        for name, settings in EXPLORATIONS.items()
        if set(settings) <= set(kind.declared())
        and (name != "UCB" or kind is agents.ExpectedSarsa)  # compiled apart
    ],
)
def test_every_agent_gets_to_what_it_is_said_to_head_for(kind, exploration):
    agent = kind(**exploration, **({"kappa": 0} if kind is agents.DynaQPlus else {}))
    run = long_run(TINY_MAZE, agent)
    assert td.Truth.of(run).caveat == ""
    assert gap(run) < 0.02


@pytest.mark.long
@pytest.mark.parametrize(
    ("world", "agent", "horizon", "reason"),
    [
        (TINY_MAZE, agents.MonteCarlo(epsilon=0.5), 3, "Monte Carlo sees no reward beyond"),
        (worlds.LongRandomWalk(length=3, left_reward=1), agents.MonteCarloPrediction(), 3, "Monte"),
        (TINY_MAZE, agents.QLearning(epsilon=1), 2, "the horizon keeps the agent from"),
        (TINY_MAZE, agents.DynaQPlus(epsilon=0.1, kappa=0.1), 1000, "bonus"),
        (
            TINY_MAZE,
            agents.Sarsa(epsilon=0, target_epsilon=0.5, initial_q=-2),
            1000,
            "stops trying",
        ),
        (random_world(4), agents.PrioritizedSweeping(epsilon=0.1, theta=1), 9, "last outcome"),
        (TINY_MAZE, agents.ActionValues(), 1000, "only each step's own reward"),
        (TINY_MAZE, OwnRule(epsilon=0.5), 1000, "unknown"),
    ],
)
def test_no_claim_is_made_for_an_agent_that_ends_elsewhere(world, agent, horizon, reason):
    run = long_run(world, agent, horizon)
    assert reason in td.Truth.of(run).caveat
    assert gap(run) > 0.04
    assert td.Truth.of(run, optimal=True).caveat == ""


def test_caveats_that_need_no_long_run():
    def caveat(world, agent, **settings):
        return td.Truth.of(td.Run(world, agent, compiled=False, **settings)).caveat

    slippery = worlds.FrozenLake(slippery=True)
    assert "learns nothing" in caveat(TINY_MAZE, agents.RandomWalker())
    assert "unknown" in caveat(TINY_MAZE, OwnChoice())
    assert "last outcome" in caveat(slippery, agents.DynaQ())
    assert "last outcome" in caveat(worlds.MaximizationBias(), agents.DynaQ())
    assert caveat(slippery, agents.DynaQ(planning_steps=0)) == ""
    assert caveat(worlds.DynaMaze(), agents.DynaQ()) == ""
    assert caveat(worlds.Bandit(), agents.ActionValues()) == ""
    assert "drift" in caveat(worlds.Bandit(drift=0.01), agents.ActionValues())
    assert "UCB" in caveat(TINY_MAZE, agents.OffPolicyMonteCarlo(ucb=2))
    assert "UCB" in caveat(TINY_MAZE, agents.NStepSarsa(ucb=2, target_epsilon=0.5))
    assert caveat(TINY_MAZE, agents.QSigma(ucb=2, target_epsilon=0.5, sigma=0)) == ""
    far_end = worlds.from_text("GSFFFF")  # the start is one step from the goal, and the end five
    assert "cuts episodes off" in caveat(far_end, agents.MonteCarloES(), horizon=4)
    assert caveat(far_end, agents.MonteCarloES(), horizon=5) == ""

    run = td.Run(worlds.DynaMaze(), agents.QLearning(initial_q=5, epsilon=1), gamma=1).finish()
    assert "keeps a high initial value" in td.Truth.of(run).caveat
    assert gap(run) == 4


@pytest.mark.parametrize(
    ("world", "gamma", "temperature"),
    [
        (worlds.Cliff(), 1, 0.01),
        (worlds.Cliff(), 1, 100),
        (worlds.GaussianGrid(), 0.99, 0.1),
        (worlds.Taxi(), 0.99, 1),
        (worlds.MaximizationBias(), 1, 0.1),
        (worlds.from_text("SG#F", step_reward=-1), 1, 1),
    ],
)
def test_the_softmax_policy_is_that_of_its_own_values(world, gamma, temperature):
    truth = td.Truth(world, gamma=gamma, temperature=temperature)
    policy, live = truth.solution.probabilities, truth.live_states
    q = td.evaluate(world, policy, gamma=gamma).q
    assert_allclose(policy[live], softmax(q[live] / temperature, axis=1), atol=1e-7)


def test_softmax_sarsa_on_the_cliff():
    agent = agents.ExpectedSarsa(temperature=3, alpha=1)
    run = td.Run(worlds.Cliff(), agent, gamma=0.95, episodes=3000).finish()
    truth = td.Truth.of(run)
    assert truth.label == "the policy that is the softmax of its own values (τ = 3)"
    worth = td.evaluate(run.world, run.action_probabilities(), gamma=0.95).start_value
    assert truth.expected_return == pytest.approx(worth)
    assert gap(run) < 1e-6


def test_two_softmax_policies_are_owned_up_to():
    """Staying is worth 10 to an agent that always stays, and little to one that may fall."""
    world = deterministic([(0, 1, False), *9 * [(0, 0, True)]])
    low, high = (
        td.Run(world, agents.ExpectedSarsa(temperature=1, initial_q=each), gamma=0.9).finish()
        for each in (0, 10)
    )
    assert "more than one" in td.Truth.of(low).caveat
    assert gap(low) < 0.01 < 5 < gap(high)


def test_the_level_is_that_of_a_policy_that_cannot_see_the_horizon():
    lake = worlds.FrozenLake(map_name="4x4", slippery=True)
    run = td.Run(lake, agents.QLearning(), gamma=0.99, horizon=20)
    own, anyones = td.Truth.of(run), td.Truth.of(run, optimal=True)
    assert own.expected_return == pytest.approx(own.greedy_value(own.solution.q.round(8)))
    assert own.expected_return < anyones.expected_return - 0.003


def notes(world, agent=None, **settings):
    return " ".join(td.diagnose(td.Run(world, agent or agents.Sarsa(), **settings).finish()))


def test_loitering_is_named_only_where_it_is_strictly_better_within_the_horizon():
    assert notes(worlds.LongRandomWalk(), agents.Sarsa(epsilon=0.1), gamma=1) == ""
    assert notes(worlds.from_text("SFG", goal_reward=0)).count("loitering") == 0
    stingy = worlds.GaussianGrid(goal_bonus=1)
    assert notes(stingy, horizon=30).startswith("The goal has never been found")
    assert notes(stingy, horizon=200).startswith("The best policy never ends")
    assert "loitering pays more" in notes(worlds.from_text("SFG", goal_reward=-1))
    # The shortest way is dear, and the way round still beats five steps of loitering.
    detour = worlds.from_text("FSFG\n#FFF", cell_rewards="0 0 0.2\n2 0 -5", goal_reward=2)
    assert "loitering" not in notes(detour, horizon=5)
    assert "loitering" in notes(detour, horizon=50)


def test_nothing_is_said_of_a_goal_where_there_is_none_or_it_is_unknown():
    endless = deterministic([(0, 1, False)])
    ending = deterministic([(0, -1, False), (0, -1000, True)])
    for world in (endless, worlds.TabularWorld(endless.table), worlds.TabularWorld(ending.table)):
        assert notes(world, gamma=0.9) == ""


def test_a_goal_that_was_found_and_lost_is_noted():
    run = td.Run(worlds.GaussianGrid(magnitude_ratio=0), agents.Sarsa()).finish()
    assert run.successes == 3
    assert np.flatnonzero(run.history["success"]).max() < 400
    assert td.diagnose(run)[0].startswith("The goal was found 3 times, but not in the last 100")


def test_no_advice_is_given_that_cannot_be_taken():
    lake = worlds.FrozenLake()
    assert "exploration" not in notes(lake, agents.TDPrediction(policy=64 * [0]), episodes=30)
    with pytest.raises(ValueError, match="unbounded") as refusal:
        td.Run(worlds.GaussianGrid(), agents.TDPrediction(policy="optimal"), gamma=1)
    assert "horizon" not in str(refusal.value)


def test_loitering_is_not_blamed_for_costs_that_never_end():
    table = worlds.Table([0.5, 0.5], [[[0, 1]], [[1, 1]]], -1, [[[1, 0]], [[0, 0]]], [1, 0])
    said = notes(worlds.TabularWorld(table, goals=[0]), gamma=1, episodes=5)
    assert "unbounded, because an episode can go on for ever" in said


@pytest.mark.parametrize("epsilon", [0.01, 0.1])
def test_a_soft_policy_does_not_dawdle_where_its_actions_all_but_tie(epsilon):
    walk = td.worlds.LongRandomWalk()
    truth = td.Truth.of(td.Run(walk, td.agents.Sarsa(epsilon=epsilon), gamma=1))
    assert truth.expected_return == pytest.approx(1)
    assert td.route(walk, truth.solution.policy) == list(range(10, 21))
    assert truth.best_within_horizon is None


def test_a_target_that_the_horizon_costs_dearly_says_so():
    world = td.worlds.GaussianGrid(goal_bonus=1)
    truth = td.Truth.of(td.Run(world, td.agents.QLearning(), horizon=30))
    assert truth.best_within_horizon == td.solve(world, horizon=30).start_value
    assert truth.best_within_horizon > 5 * truth.expected_return


def test_preferences_are_no_estimate():
    run = td.Run(worlds.Bandit(), agents.GradientBandit(), episodes=20).finish()
    truth = td.Truth.of(run)
    assert has_no_estimate(run)
    assert truth.is_optimal
    assert np.isnan(truth.learned_values(run)).all()


@pytest.mark.parametrize("exploration", [{"epsilon": 0.3}, {"temperature": 1}])
def test_barred_actions_have_no_part_in_the_learned_values(exploration):
    world = random_world(3, gaps=True)
    run = td.Run(world, agents.Sarsa(initial_q=2, **exploration))
    assert not world.offered.all()
    assert_allclose(td.Truth.of(run).learned_values(run), 2)


def test_a_world_without_a_table_has_a_refusal():
    world = worlds.from_gymnasium(gym.make("Blackjack-v1"))
    run = td.Run(world, agents.TDPrediction(), episodes=5).finish()
    truth = td.Truth.of(run)
    assert (truth.solution, truth.caveat, td.diagnose(run)) == (None, "", [])
    assert "no table" in str(truth.refusal)
    assert np.isnan(truth.value_error(truth.learned_values(run)))
    with pytest.raises(ValueError, match="exploring starts need"):
        td.Run(world, agents.MonteCarloES())
