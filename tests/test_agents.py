"""Every agent against the textbook loop, identities, hand calculations and exact values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import tdcore as td
from small_worlds import bandit, chain, deterministic, random_world
from tdcore import agents
from tdcore.agents import AGENTS
from tdcore.agents.monte_carlo import WholeEpisodes
from tdcore.exact.solver import policy_of
from tdcore.schedules import Exponential, Harmonic, InverseCount, Linear, StateCount
from textbook import Textbook

VALUELESS = (agents.RandomWalker, agents.GradientBandit)
LEARNERS = [kind for kind in AGENTS.values() if kind not in VALUELESS]
CONTROL = [kind for kind in LEARNERS if issubclass(kind, agents.ControlAgent)]
NEVER_BOOTSTRAP = (WholeEpisodes, agents.ActionValues)
CHOICES = {
    "check_ties": [True, False],
    "alpha": [0.2, Harmonic(3, start=0.4), InverseCount()],
    "epsilon": [0.4, Linear(1, 0.3, 10), StateCount(3)],
    "ucb": [None, None, None, Linear(2, 0.5, 10)],
    "sigma": [0.0, 0.3, 1.0],
    "baseline": [True, False],
    "behaviour_epsilon": [1.0, 0.4],
    "most_sweeps": [5000],
    "temperature": [None, None, Exponential(2, 0.9, 0.5)],
    "target_epsilon": [None, 0.0, 0.2],
    "learn_v": [True, False],
    "n": [1, 2, 3, 4, 20],
    "lam": [0.0, 0.6, 1.0],
    "first_visit": [True, False],
    "planning_steps": [1, 5],
    "kappa": [0.05],
    "theta": [0.01],
    "initial_q": [0.0, 2.0],
    "initial_noise": [0.5],
}


def has_gaps(world):
    return (world.offered[:, 1:] > world.offered[:, :-1]).any()


def learned(run):
    return run.q.ravel() if run.fixed_policy is None else run.v


def step(state, action, reward, next_state, next_action=0, terminated=False, truncated=False):
    return td.Step(0, state, action, reward, next_state, next_action, terminated, truncated)


def assert_adds_up(updates, gamma):
    """The recorded terms of each update account for its result."""
    for each in updates:
        if replay := each.replay:
            assert each.new == pytest.approx((replay.rewards + gamma * replay.ahead) / replay.steps)
        if each.target is None:
            continue
        rewards = [each.target] if each.gradient else each.rewards
        target = np.polyval([each.future or 0, *rewards[::-1]], gamma)
        ratio = each.later_ratio * np.prod([pi / b for pi, b in each.ratios])
        if each.scaled:
            assert each.scaled == pytest.approx((target, ratio))
            target, ratio = target * ratio, 1
        for reward, others, taken, below in each.branches:
            assert below == pytest.approx(target)
            target = reward + gamma * (others + taken * below)
        assert each.target == pytest.approx(target)
        compared = each.old if each.visited_value is None else each.visited_value - each.drift
        assert each.error == pytest.approx(target - compared)
        if each.visited_value is None:
            assert each.weight == pytest.approx(ratio)
        assert each.new == pytest.approx(
            each.old + each.alpha * each.weight * each.error - each.refund
        )
        if each.source and each.source.kind == "maximum":
            assert each.future == max(each.source.numbers)


@pytest.mark.parametrize("kind", AGENTS.values())
@given(data=st.data(), seed=st.integers(0, 10_000), gamma=st.sampled_from([0.5, 0.95, 1]))
def test_logged_transitions_teach_the_textbook_loop_the_same(kind, data, seed, gamma):
    options = {
        name: CHOICES.get(name) or list(each.options) for name, each in kind.declared().items()
    }
    world = random_world(seed, gaps=seed % 2)
    if "policy" in options:
        options["policy"] = ["random", tuple(world.offered.argmax(axis=1))]
    if kind is agents.GradientBandit:
        options["alpha"] = [0.2, Harmonic(3, start=2)]
    if kind is agents.BatchTD:  # at γ = 1, a batch without an ending has nowhere to settle
        options["theta"], gamma = [1e-12], min(gamma, 0.7)
    values = {name: data.draw(st.sampled_from(each)) for name, each in options.items()}
    agent = kind(**values | ({"ucb": None} if values.get("ucb") and values["temperature"] else {}))
    settings = {"gamma": gamma, "episodes": 25, "horizon": 7, "seed": seed}
    run = td.Run(world, agent, record_updates=True, **settings)
    book = Textbook(run)
    for each in run.steps():
        assert world.offered[each.state, each.action]
        book.learn(each, run.updates)
        assert_adds_up(run.updates, gamma)
    # UCB and gaps are each compiled apart, so one agent that uses all of a policy stands for them.
    if kind is agents.ExpectedSarsa or not (has_gaps(world) or "ucb" in agent.schedules()):
        compiled = td.Run(run.world, agent, compiled=True, **settings).finish()
        assert_array_equal(compiled.q, run.q)
        assert_array_equal(compiled.v, run.v)
    assert_allclose(run.q, book.q, rtol=1e-9, atol=1e-9)
    if run.v is not None:
        assert_allclose(run.v, book.v, rtol=1e-9, atol=1e-9)


@pytest.fixture(scope="module")
def every_world():
    return [each() for each in td.worlds.WORLDS.values()]


@pytest.mark.parametrize("kind", AGENTS.values())
def test_default_settings_diverge_in_no_world(kind, every_world):
    for world in every_world:
        apart = has_gaps(world) or world.dynamics.drawn  # which would have to be compiled anew
        length = {"step_limit": 600, "compiled": False} if apart else {"step_limit": 30_000}
        run = td.Run(world, kind(), gamma=world.usual_gamma, **length).finish()
        assert not run.diverged, world


def test_dropping_faded_traces_stays_close_to_dense_ones():
    agent = agents.SarsaLambda(alpha=0.1, epsilon=0.5, lam=0.8)
    run = td.Run(td.worlds.GaussianGrid(), agent, episodes=5, horizon=400)
    book = Textbook(run)
    for each in run.steps():
        book.learn(each, [])
    assert 0 < np.abs(run.q - book.q).max() < 1e-6


SARSA, Q_LEARNING, TD_ZERO = agents.Sarsa(), agents.QLearning(), agents.TDPrediction()
TRACES = ["accumulating", "replacing", "true-online"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (agents.NStepSarsa(n=1), SARSA),
        *((agents.SarsaLambda(lam=0, trace=trace), SARSA) for trace in TRACES),
        (agents.ExpectedSarsa(target_epsilon=0), Q_LEARNING),
        (agents.DynaQ(planning_steps=0), Q_LEARNING),
        (agents.DynaQPlus(planning_steps=0), Q_LEARNING),
        (agents.Sarsa(learn_v=True, initial_noise=1), agents.Sarsa(initial_noise=1)),
        (agents.TreeBackup(n=1, target_epsilon=0), agents.WatkinsQLambda(lam=0)),
        (agents.QSigma(sigma=0), agents.TreeBackup()),
        (agents.QSigma(sigma=0, target_epsilon=0.2), agents.TreeBackup(target_epsilon=0.2)),
        (agents.NStepTD(n=1), TD_ZERO),
        *((agents.TDLambda(lam=0, trace=trace), TD_ZERO) for trace in TRACES),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_identities(one, other, seed):
    world, settings = random_world(seed), {"episodes": 60, "horizon": 8, "seed": seed}
    runs = [td.Run(world, each.replace(alpha=0.3), **settings).finish() for each in (one, other)]
    assert learned(runs[0]).any()
    assert_allclose(learned(runs[0]), learned(runs[1]), atol=1e-12)


def test_true_online_with_lambda_one_averages_every_visits_return():
    world, settings = td.worlds.RandomWalk(), {"gamma": 1, "episodes": 50}
    traced = agents.TDLambda(lam=1, trace="true-online", alpha=InverseCount())
    plain = agents.MonteCarloPrediction(first_visit=False)
    assert_allclose(*(td.Run(world, each, **settings).finish().v for each in (traced, plain)))


@pytest.mark.parametrize("kind", LEARNERS)
def test_the_horizon_is_not_an_ending(kind):
    loop = deterministic([(0, 1, False)])
    agent = kind(alpha=0.5, **({"theta": 0} if "theta" in kind.declared() else {}))
    run = td.Run(loop, agent, gamma=0.9, horizon=1, episodes=3000).finish()
    assert learned(run) == pytest.approx(1 if issubclass(kind, NEVER_BOOTSTRAP) else 10, abs=0.05)


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_terminal_step_ignores_the_next_states_value(kind):
    agent = kind(alpha=0.5, initial_q=7, **({"kappa": 0} if "kappa" in kind.declared() else {}))
    assert learned(td.Run(bandit(0.3), agent).finish()) == pytest.approx(0.3, abs=1e-3)


def action_shares(agent, q, episodes=60_000):
    run = td.Run(bandit(0, 0, 0), agent, episodes=episodes)
    run.q[0] = q
    probabilities = run.action_probabilities(0)
    return probabilities, run.finish().visits[0] / episodes


# Double Q's Q is the mean of other tables, so it cannot be set from outside. With exploring starts,
# a bandit's one action is always random.
@pytest.mark.parametrize(
    "kind", [kind for kind in CONTROL if kind not in (agents.DoubleQLearning, agents.MonteCarloES)]
)
def test_exploration(kind):
    for shares in action_shares(kind(alpha=0, epsilon=0.1), [1, 0, 1]):
        assert_allclose(shares, [0.4833, 0.0333, 0.4833], atol=0.007)
    for shares in action_shares(kind(alpha=0, epsilon=0), [-1, -3, -2]):
        assert shares.tolist() == [1, 0, 0]
    for shares in action_shares(kind(alpha=0, temperature=2), 5000 + 2 * np.log([1, 2, 5])):
        assert_allclose(shares, [1 / 8, 2 / 8, 5 / 8], atol=0.007)
    for shares in action_shares(kind(alpha=0, temperature=0), [1, 0, 1]):
        assert_allclose(shares, [0.5, 0, 0.5], atol=0.007)


@pytest.mark.parametrize("kind", [agents.NStepSarsa, agents.TreeBackup, agents.NStepTD])
@pytest.mark.parametrize("scale", [1, 0.1])
def test_two_step_returns_on_a_chain(kind, scale):
    world = chain(*(scale * np.array([1, 2, 4])))
    run = td.Run(world, kind(n=2, alpha=1), gamma=0.5, episodes=1).finish()
    assert_allclose(learned(run), scale * np.array([2, 4, 4]))


def test_the_importance_ratio_leaves_out_the_first_action():
    world = deterministic(2 * [(1, 0, False)], 2 * [(1, 1, True)])
    agent = agents.NStepSarsa(n=2, alpha=0.1, epsilon=1, target_epsilon=0, learn_v=True)
    run = td.Run(world, agent, gamma=1)
    run.q[:, 1] = [1, -1]  # the greedy target takes action 1 and then 0, so ρ₀ = 0 and ρ₁ = 2
    run.feed(step(0, 0, 0, 1))
    run.feed(step(1, 0, 1, 1, terminated=True))
    assert run.q[0, 0] == pytest.approx(0.2)
    assert run.v.tolist() == pytest.approx([0, 0.2])


@pytest.mark.parametrize("kind", LEARNERS)
def test_credit_does_not_cross_a_truncated_episode(kind):
    world = deterministic([(2, 0, False)], [(1, 1, True)], [(2, 0, False)])
    run = td.Run(world, kind(alpha=1, **({"kappa": 0} if "kappa" in kind.declared() else {})))
    run.feed(step(0, 0, 0, 2, truncated=True))
    run.feed(step(1, 0, 1, 1, terminated=True))
    assert learned(run)[0] == 0 < learned(run)[1]


@pytest.mark.parametrize(("second_action", "credit"), [(0, 1), (1, 0)])
def test_watkins_cuts_traces_at_an_exploratory_action(second_action, credit):
    world = deterministic(2 * [(1, 0, False)], 2 * [(1, 1, True)])
    run = td.Run(world, agents.WatkinsQLambda(lam=1, alpha=1), gamma=1)
    run.q[1, 1] = -1
    run.feed(step(0, 0, 0, 1, second_action))
    run.feed(step(1, second_action, 1, 1, terminated=True))
    assert run.q[0, 0] == credit


@pytest.mark.parametrize(
    ("agent", "epsilon"),
    [
        (agents.Sarsa(epsilon=0.6), 0.6),
        (agents.Sarsa(epsilon=1, target_epsilon=0.3), 0.3),
        (agents.ExpectedSarsa(epsilon=0.6), 0.6),
        (agents.NStepSarsa(epsilon=0.8, target_epsilon=0.3, n=2), 0.3),
        (agents.TreeBackup(epsilon=1, target_epsilon=0.3), 0.3),
        (agents.QSigma(epsilon=0.8, target_epsilon=0.3, n=2), 0.3),
        (agents.SarsaLambda(epsilon=0.6, lam=0.5), 0.6),
        (agents.QLearning(epsilon=1), 0),
        (agents.DoubleQLearning(epsilon=1), 0),
        (agents.WatkinsQLambda(epsilon=1), 0),
    ],
)
def test_control_converges_to_its_exact_answer(agent, epsilon):
    world, agent = random_world(4), agent.replace(alpha=Harmonic(100, start=0.2))
    run = td.Run(world, agent, gamma=0.8, episodes=200_000, horizon=20).finish()
    exact = td.solve(world, gamma=0.8, epsilon=epsilon).q
    assert_allclose(run.q[world.offered], exact[world.offered], atol=0.04)
    truth = td.Truth.of(run)
    assert truth.epsilon == epsilon
    assert truth.value_error(truth.learned_values(run)) < 0.02


@pytest.mark.parametrize("kind", [kind for kind in LEARNERS if kind not in CONTROL])
def test_prediction_converges_to_a_given_policys_value(kind):
    world = random_world(5)
    policy = world.offered * [4, 3, 2, 1]
    policy = policy / policy.sum(axis=1, keepdims=True)
    settings = {"behaviour_epsilon": 0.2} if "behaviour_epsilon" in kind.declared() else {}
    agent = kind(policy=policy, alpha=Harmonic(100, start=0.1), **settings)
    episodes = 100_000 if kind is agents.BatchTD else 800_000
    run = td.Run(world, agent, gamma=0.8, episodes=episodes, horizon=500).finish()
    assert_allclose(run.v, td.evaluate(world, policy, gamma=0.8).v, atol=0.03)


@pytest.mark.parametrize(("kind", "follows_target"), [(agents.Sarsa, 0), (agents.NStepSarsa, 1)])
def test_v_is_the_value_of_the_policy_that_the_agent_says(kind, follows_target):
    world = random_world(4)
    agent = kind(epsilon=1, target_epsilon=0.5, learn_v=True, alpha=Harmonic(100, start=0.05))
    run = td.Run(world, agent, gamma=0.8, episodes=200_000, horizon=20).finish()
    assert agent.v_follows_target == follows_target
    policy = run.action_probabilities(target=follows_target)
    assert_allclose(run.v, td.evaluate(world, policy, gamma=0.8).v, atol=0.05)


def test_the_dice_of_dyna_and_double_q_are_fair():
    world = deterministic(3 * [(1, 0, False)], 3 * [(0, 1, False)])
    run = td.Run(world, agents.DynaQ(planning_steps=10_000), record_updates=True)
    for each in [step(0, 0, 0, 1), step(1, 2, 1, 0), step(0, 1, 0, 1)]:
        run.feed(each)
    pairs = [3 * each.state + each.action for each in run.updates]
    assert_allclose(np.bincount(pairs) / len(pairs), [0.25, 0.25, 0, 0, 0, 0.5], atol=0.02)

    run = td.Run(world, agents.DoubleQLearning(), episodes=50, record_updates=True).finish()
    assert_allclose(np.bincount([each.table for each in run.updates]), [1e4, 0, 5e3, 5e3], atol=200)


@pytest.mark.parametrize("kind", AGENTS.values())
def test_test_episodes_follow_the_learned_policy_and_change_nothing(kind):
    settings = {"gamma": 0.9, "episodes": 100, "horizon": 9}
    world = random_world(2)
    tested = td.Run(world, kind(), test_episodes=True, **settings).finish()
    assert_array_equal(learned(tested), learned(td.Run(world, kind(), **settings).finish()))

    frozen = {"alpha": 0, "epsilon": 0.7, "target_epsilon": 0.2, "initial_noise": 1}
    agent = kind(**{name: value for name, value in frozen.items() if name in kind.declared()})
    if kind is agents.BatchTD:  # its policy is fixed, so V need not settle
        agent = agent.replace(most_sweeps=1)
    run = td.Run(world, agent, test_episodes=True, **settings | {"episodes": 40_000}).finish()
    policy = run.action_probabilities(target=True)
    for name, gamma in [("test_return", 1), ("test_discounted_return", 0.9)]:
        exact = td.evaluate(world, policy, gamma=gamma, horizon=9).start_value
        assert run.history[name].mean() == pytest.approx(exact, abs=0.06)


@pytest.mark.parametrize(("kind", "value"), [(agents.BatchTD, 0.75), (agents.BatchMonteCarlo, 0)])
def test_you_are_the_predictor(kind, value):
    """Example 6.4: A, 0, B, 0; then B, 1 six times; and B, 0."""
    run = td.Run(chain(0, 1), kind(), gamma=1, compiled=False)
    run.feed(step(0, 0, 0, 1))
    for reward in [0, *6 * [1], 0]:
        run.feed(step(1, 0, reward, 1, terminated=True))
    assert run.v.tolist() == pytest.approx([value, 0.75])


@pytest.mark.parametrize(("sampling", "value"), [("ordinary", (4 * 3 + 0) / 2), ("weighted", 3)])
def test_importance_sampling_by_hand(sampling, value):
    world = deterministic(2 * [(1, 0, False)], 2 * [(1, 3, True)])
    agent = agents.OffPolicyMonteCarloPrediction(policy=[0, 0], sampling=sampling)
    run = td.Run(world, agent, gamma=1, compiled=False)
    for last in (0, 1):  # ρ is 2 × 2, and then 0
        run.feed(step(0, 0, 0, 1))
        run.feed(step(1, last, 3, 1, terminated=True))
    assert run.v[0] == value


def test_off_policy_prediction_behaves_by_its_mixture():
    agent = agents.OffPolicyMonteCarloPrediction(policy=[2], behaviour_epsilon=0.3)
    run = td.Run(bandit(0, 0, 1), agent, episodes=20_000).finish()
    for shares in (run.action_probabilities(0), run.visits[0] / 20_000):
        assert_allclose(shares, [0.1, 0.1, 0.8], atol=0.01)


def test_the_gradient_bandit_by_hand():
    run = td.Run(bandit(0, 0), agents.GradientBandit(alpha=0.5), compiled=False)
    run.feed(step(0, 0, 1, 0, terminated=True))
    assert not run.q.any()  # the first reward is its own baseline
    run.feed(step(0, 1, 5, 0, terminated=True))
    assert run.q[0].tolist() == [-0.5, 0.5]
    assert run.action_probabilities(0)[1] == pytest.approx(np.e / (1 + np.e))


def test_exploring_starts_are_even_over_the_pairs_that_can_be_reached():
    world = td.worlds.from_text("SFG#F")
    run = td.Run(world, agents.MonteCarloES(), horizon=1, episodes=16_000).finish()
    assert_allclose(run.visits[:2], 2000, atol=200)
    assert not run.visits[2:].any()


def test_a_tables_first_action_and_example_policy():
    world = random_world(1, gaps=True)
    first = [np.flatnonzero(row)[0] for row in world.offered]
    assert any(first)
    assert policy_of(world, 0.9, "first-action").argmax(axis=1).tolist() == first
    assert_array_equal(policy_of(world, 0.9, "example"), policy_of(world, 0.9, "random"))
    world.example_policy = first
    assert_array_equal(policy_of(world, 0.9, "example"), policy_of(world, 0.9, "first-action"))
