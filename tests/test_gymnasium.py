"""Gymnasium environments as people make, subclass, wrap and patch them."""

import copy
import pickle
import threading

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from gymnasium.utils import EzPickle
from numpy.testing import assert_allclose, assert_array_equal

import tdcore as td
from tdcore import worlds
from tdcore.worlds import Cell, from_gymnasium
from tdlab.summary import summarise
from test_run import assert_same


def walk(world, **settings):
    """A random walker's finished run, and its steps."""
    run = td.Run(world, td.agents.RandomWalker(), compiled=False, **{"episodes": 30} | settings)
    return run, list(run.steps())


def firm_lake(kind=FrozenLakeEnv):
    return kind(is_slippery=False)


def goals_of(world):
    return np.flatnonzero(world.goals).tolist() if world.knows_success else None


class Corridor(gym.Env):
    """Five cells, with an exit at each end. The right one pays 1."""

    observation_space, action_space = spaces.Discrete(5), spaces.Discrete(2)
    slip, start = 0.2, 2

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.time = self.start, 0
        return self.place, {}

    def step(self, action):
        self.place += (2 * action - 1) * (-1 if self.np_random.random() < self.slip else 1)
        self.time += 1
        return self.finish(self.place, float(self.place == 4), self.place in (0, 4))

    def finish(self, place, reward, ended):
        return place, reward, ended, False, {}


def listed(place):
    place = min(max(place, 0), 4)
    return place, float(place == 4), place in (0, 4)


class ListedCorridor(Corridor):
    def __init__(self, **changes):
        self.initial_state_distrib = np.eye(5)[2]
        self.P = {
            s: {a: [(0.8, *listed(s + 2 * a - 1)), (0.2, *listed(s - 2 * a + 1))] for a in (0, 1)}
            for s in range(5)
        }
        vars(self).update(changes)


def variant(kind, **methods):
    return type("Variant", (kind,), methods)


BEST_IN_CORRIDOR = 1 / (1 + (0.2 / 0.8) ** 2)  # the gambler's ruin


# Goals and pictures


@pytest.mark.parametrize(
    ("name", "options", "prize"),
    [
        ("FrozenLake-v1", {}, 1),
        ("FrozenLake-v1", {"desc": ["SFHG", "GFFS"], "success_rate": 0.8}, 1),
        ("FrozenLake-v1", {"desc": ["SFH", "FFG"], "reward_schedule": (5, -3, -1)}, 5),
        ("Taxi-v4", {}, 20),
        ("Taxi-v4", {"is_rainy": True}, 20),
    ],
)
def test_a_success_is_an_episode_that_won_the_prize(name, options, prize):
    env = gym.make(name, **options)
    world = from_gymnasium(env)
    run, steps = walk(world, episodes=60 if "Taxi" in name else 400)
    won = [step.reward == prize for step in steps if step.terminated or step.truncated]
    assert 0 < sum(won) < len(won)
    assert run.history["success"].tolist() == won
    assert len(summarise(run)) == 2
    for state, action in np.ndindex(world.states, world.actions):
        theirs = [row[1] for row in env.unwrapped.P[state][action]]
        assert world.table.outcomes_of(state, action).next_state.tolist() == theirs


@pytest.mark.parametrize(
    ("env", "names"),
    [
        (firm_lake(), "left down right up"),
        (CliffWalkingEnv(), "up right down left"),
        (CliffWalkingEnv(is_slippery=True), "up right down left"),
        (TaxiEnv(is_rainy=True), "down up right left pick up drop off"),
    ],
)
def test_actions_have_gymnasiums_order_and_the_route_reaches_the_goal(env, names):
    world = from_gymnasium(env)
    assert " ".join(world.action_name(0, a) for a in range(world.actions)) == names
    assert world.goals[td.route(world, td.solve(world).policy)[-1]]


def test_the_slippery_lake_has_a_route_and_a_diagnosis():
    lake = from_gymnasium(gym.make("FrozenLake-v1"))
    route = td.route(lake, td.solve(lake).policy)
    assert (route[0], route[-1]) == (0, 15)
    walled = from_gymnasium(gym.make("FrozenLake-v1", desc=["SHG"]))
    assert "unreachable" in td.diagnose(walk(walled)[0])[0]


def test_pictures_show_the_cells_and_their_rewards():
    cliff = from_gymnasium(CliffWalkingEnv(is_slippery=True)).grid
    assert_array_equal(cliff.cells, worlds.Cliff().grid.cells)
    assert_array_equal(cliff.surface, worlds.Cliff().grid.surface)
    lake = from_gymnasium(FrozenLakeEnv(desc=["SFH", "FFG"], reward_schedule=(5, -3, -1))).grid
    assert lake.surface.tolist() == [[-1, -1, -3], [-1, -1, 5]]


def test_an_imported_lake_is_edited_with_its_own_slip():
    lake = from_gymnasium(FrozenLakeEnv(success_rate=0.8))
    assert_allclose(td.solve(worlds.as_map(lake)).v, td.solve(lake).v, atol=1e-6)


def test_given_goals_win():
    lake = from_gymnasium(firm_lake(), goals=[5])
    assert goals_of(lake) == [5]
    assert lake.grid.cells.flat[[5, 15]].tolist() == [Cell.GOAL, Cell.EXIT]
    for env in (Corridor(), ListedCorridor()):
        run, _ = walk(from_gymnasium(env, goals=[0]))
        assert_array_equal(run.history["success"], run.history["return"] == 0)
    cards = from_gymnasium(gym.make("Blackjack-v1"), goals=[(21, 10, 0)])
    assert goals_of(cards) == [cards.state_of((21, 10, 0))]
    with pytest.raises(ValueError, match="goals must be states from 0 to 4"):
        from_gymnasium(Corridor(), goals=[5])


@pytest.mark.parametrize("env", [Corridor(), ListedCorridor(), gym.make("Blackjack-v1")])
def test_without_goals_success_is_unknown(env):
    run, _ = walk(from_gymnasium(env))
    with pytest.raises(ValueError, match="success is unknown"):
        run.history["success"]


@pytest.mark.parametrize("kind", [Corridor, ListedCorridor])
def test_an_environment_may_report_success(kind):
    def finish(self, place, reward, ended):
        return place, reward, ended, False, {"is_success": True} if place == 4 else {}

    world = from_gymnasium(variant(kind, finish=finish)())
    run, _ = walk(world, test_episodes=True)
    assert_array_equal(run.history["success"], run.history["return"] == 1)
    assert world.dynamics.solvable == (kind is ListedCorridor)


def test_success_that_no_goal_describes_is_still_as_reported():
    def finish(self, place, reward, ended):
        return place, reward, ended, False, {"is_success": ended and self.time == 2}

    run, _ = walk(from_gymnasium(variant(ListedCorridor, finish=finish)()))
    assert_array_equal(run.history["success"], run.history["length"] == 2)


class Reshuffled(FrozenLakeEnv):
    def reset(self, **options):
        self.__init__(desc=["SFG", "FFH"] if self.desc[0, 2] == b"H" else ["SFH", "FFG"])
        return super().reset(**options)


class DeadlyCliff(CliffWalkingEnv):
    def step(self, action):
        state, reward, ended, *rest = super().step(action)
        return state, reward, ended or reward == -100, *rest


def lake_with_another_prize():
    env = firm_lake()
    env.P[2][2] = [(1.0, 3, 1, True)]
    return env


SPACES = {name: getattr(Corridor, name) for name in ("observation_space", "action_space")}


def lake_with_a_tunnel():
    env = firm_lake()
    env.P[0][0] = [(1.0, 14, 0, False)]
    return env


@pytest.mark.parametrize(
    ("env", "goals", "drawn"),
    [
        (wrappers.TransformReward(FrozenLakeEnv(), lambda r: r - 1), [15], True),
        (wrappers.TransformAction(firm_lake(), lambda a: 3 - a, None), [15], False),
        (wrappers.TransformAction(FrozenLakeEnv(), lambda a: (a + 1) % 4, None), [15], False),
        (wrappers.TransformObservation(firm_lake(), lambda s: 15 - s, None), None, False),
        (Reshuffled(desc=["SFG", "FFH"]), None, False),
        (DeadlyCliff(), [47], False),
        (lake_with_a_tunnel(), [15], False),
        (variant(FrozenLakeEnv, __init__=ListedCorridor.__init__, **SPACES)(), None, False),
        (lake_with_another_prize(), None, False),
        (wrappers.TransformReward(worlds.Cliff().to_gymnasium(), abs), [47], True),
        (TaxiEnv(fickle_passenger=True), goals_of(worlds.Taxi()), True),
    ],
)
def test_goals_and_picture_are_kept_only_while_true(env, goals, drawn):
    world = from_gymnasium(env)
    assert (goals_of(world), world.grid is not None) == (goals, drawn)
    assert len(summarise(walk(world, episodes=3)[0])) == 2


# Tables


def costly_step(self, action):
    state, reward, *rest = FrozenLakeEnv.step(self, action)
    return state, reward - 1, *rest


def patched_lake():
    env = firm_lake()
    step = env.step

    def costly(action):
        state, reward, *rest = step(action)
        return state, reward - 1, *rest

    env.step = costly
    return env


def patched_in_a_notebook():
    cell = {"env": firm_lake(), "costly_step": costly_step}
    exec("env.step = lambda action: costly_step(env, action)", cell)
    return cell["env"]


class CostlyLimit(wrappers.TimeLimit):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - 1, *rest


@pytest.mark.parametrize(
    "env",
    [
        firm_lake(variant(FrozenLakeEnv, step=costly_step)),
        patched_lake(),
        patched_in_a_notebook(),
        CostlyLimit(firm_lake(), 50),
    ],
)
def test_a_replaced_step_is_what_runs(env):
    world, table = from_gymnasium(env), firm_lake().P
    for step in walk(world, test_episodes=True)[1]:
        _, following, reward, _ = table[step.state][step.action][0]
        assert (step.next_state, step.reward) == (following, reward - 1)
    assert not hasattr(env.unwrapped, "s")  # the user's own was never touched
    with pytest.raises(ValueError, match="no table"):
        td.solve(world)


def test_a_replaced_reset_is_what_runs():
    def reset(self, **options):
        FrozenLakeEnv.reset(self, **options)
        self.s = 14
        return 14, {}

    run, _ = walk(from_gymnasium(firm_lake(variant(FrozenLakeEnv, reset=reset))))
    assert {path[0] for path in run.paths(30)} == {14}
    assert_array_equal(run.history["success"], run.history["return"])


@pytest.mark.parametrize(
    "env",
    [
        ListedCorridor(),
        ListedCorridor(lock=threading.Lock()),
        variant(ListedCorridor, step=gym.Env.step, reset=gym.Env.reset)(),
        gym.Wrapper(wrappers.RecordEpisodeStatistics(ListedCorridor())),
    ],
)
def test_a_table_that_is_true_is_solved(env):
    assert td.solve(from_gymnasium(env), gamma=1).start_value == pytest.approx(BEST_IN_CORRIDOR)


def ending_with(finish):
    return variant(ListedCorridor, finish=finish)()


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        (ListedCorridor(slip=0.17), "probabilities"),
        (ListedCorridor(slip=0), "probabilities"),
        (ListedCorridor(start=1), "reset does not follow"),
        (ending_with(lambda _, s, r, end: (s, r - (s == 0), end, False, {})), "does not list"),
        (ending_with(lambda x, s, r, end: (s, r, end or x.time > 8, False, {})), "does not list"),
        (ending_with(lambda _, s, r, end: (s, r, end, s == 1, {})), "truncates"),
    ],
)
def test_a_table_that_is_false_is_not(env, reason):
    with pytest.raises(ValueError, match=f"no table .*{reason}"):
        td.solve(from_gymnasium(env))


def test_a_fault_in_the_far_corner_of_a_slippery_lake_is_found():
    class Copied(gym.Env):
        def __init__(self, bonus):
            vars(self).update(vars(FrozenLakeEnv(map_name="8x8")), bonus=bonus)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.s = 0
            return 0, {}

        def step(self, action):
            state, reward, *rest = FrozenLakeEnv.step(self, action)
            return state, reward * self.bonus, *rest

    assert [from_gymnasium(Copied(bonus)).dynamics.solvable for bonus in (1, 2)] == [True, False]


class Tabling(gym.Wrapper):
    """As course packages add a table to an environment that has none."""

    def __init__(self, env, **attributes):
        super().__init__(env)
        vars(self).update(P=ListedCorridor().P, **attributes)


def with_start(**attributes):
    env = ListedCorridor(**attributes)
    del env.initial_state_distrib
    return env


class Scattered(Corridor):
    def reset(self, **options):
        super().reset(**options)
        self.place = int(self.np_random.choice([1, 2], p=[0.25, 0.75]))
        return self.place, {}


SCATTER = [0, 0.25, 0.75, 0, 0]
BEST_FROM_1 = (1 - 0.25) / (1 - 0.25**4)
BEST_SCATTERED = 0.25 * BEST_FROM_1 + 0.75 * BEST_IN_CORRIDOR


@pytest.mark.parametrize(
    ("env", "start", "value"),
    [
        (wrappers.TimeLimit(Tabling(Corridor()), 50), None, BEST_IN_CORRIDOR),
        (with_start(start=1), None, BEST_FROM_1),
        (Tabling(Scattered(), isd=SCATTER), None, BEST_SCATTERED),
        (Tabling(Scattered(), init_v=np.eye(5)[0], start_odds=SCATTER), None, BEST_SCATTERED),
        (Tabling(Scattered()), SCATTER, BEST_SCATTERED),
        (ListedCorridor(), 1, BEST_FROM_1),
    ],
)
def test_a_table_and_its_start_are_found_or_given(env, start, value):
    assert td.solve(from_gymnasium(env, start=start), gamma=1).start_value == pytest.approx(value)


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        (Tabling(Scattered()), "starts at random.*start="),
        (Tabling(wrappers.TransformReward(Corridor(), lambda r: 2 * r)), "does not list"),
        (wrappers.TransformReward(Tabling(Corridor()), float), "TransformReward may change"),
    ],
)
def test_a_wrappers_table_is_held_to_the_same_test(env, reason):
    with pytest.raises(ValueError, match=f"no table .*{reason}"):
        td.solve(from_gymnasium(env))


def test_a_start_is_never_silently_dropped():
    assert from_gymnasium(firm_lake(), start=14).table.start[14] == 1
    assert from_gymnasium(worlds.Cliff().to_gymnasium(), start=0).table.start[0] == 1
    with pytest.raises(ValueError, match=r"start= needs a table.*no P"):
        from_gymnasium(Corridor(), start=1)


# Spaces


class Yard(gym.Env):
    """Two switches. An action says which to turn on, and both on is the end."""

    def __init__(self, observation_space, observe, action_space=None):
        self.observation_space, self.observe = observation_space, observe
        self.action_space = action_space or spaces.MultiDiscrete([2, 2])

    def reset(self, *, seed=None, options=None):
        self.on = np.zeros(2, np.int8)
        return self.observe(*self.on), {}

    def step(self, action):
        assert self.action_space.contains(action)
        wanted = [action["a"], action["b"]] if isinstance(action, dict) else action
        self.on = self.on | np.array(wanted, np.int8)
        return self.observe(*self.on), -1.0 - 2 * wanted[0], self.on.all(), False, {}


TWO = spaces.Discrete(2)


@pytest.mark.parametrize(
    ("env", "end", "name"),
    [
        (Yard(spaces.MultiDiscrete([2, 3]), lambda *on: np.array(on)), 4, "(1, 1)"),
        (
            Yard(spaces.MultiDiscrete([2, 2], start=[5, -1]), lambda a, b: [a + 5, b - 1]),
            3,
            "(6, 0)",
        ),
        (
            Yard(spaces.MultiBinary([1, 2]), lambda *on: np.array([on]), spaces.MultiBinary(2)),
            3,
            "(1, 1)",
        ),
        (Yard(spaces.Box(0, 2, (2,), int), lambda *on: np.array(on)), 4, "(1, 1)"),
        (
            Yard(
                spaces.Dict(a=TWO, b=spaces.Tuple([spaces.Discrete(3), TWO])),
                lambda a, b: {"b": (2, b), "a": a},
                spaces.Dict(a=TWO, b=TWO),
            ),
            11,
            "(a=1, b[0]=2, b[1]=1)",
        ),
    ],
)
def test_every_finite_space_is_numbered(env, end, name):
    world = from_gymnasium(env, goals=[env.observe(1, 1)])
    assert (goals_of(world), world.state_name(end)) == ([end], name)
    run = td.Run(world, td.agents.QLearning(alpha=1, epsilon=1), gamma=1, episodes=200).finish()
    assert run.q[world.state_of(env.observe(0, 0))].tolist() == [-4, -4, -4, -3]
    assert run.history["success"].all()


def test_three_parts_are_two_axes_and_facets():
    cards = from_gymnasium(gym.make("Blackjack-v1"))
    state, scene = cards.state_of((14, 10, 1)), cards.scene
    assert scene.coordinates[state].tolist() == [14, 10]
    assert scene.facets[scene.facet[state]] == "Observation[2] = 1"


def test_a_space_that_is_not_finite_is_refused():
    with pytest.raises(ValueError, match=r"observations must be Discrete, .* not Box"):
        from_gymnasium(gym.make("CartPole-v1"))


def test_an_exported_world_keeps_its_gaps_and_names():
    rows = [("a", "x", "b", 1, 1), ("a", "y", "b", 1, 2), ("b", "y", "end", 1, 3)]
    env = worlds.from_transitions(rows, start="a").to_gymnasium(horizon=5)
    env.reset(seed=0)
    assert env.step(0)[4]["action_mask"].tolist() == [0, 1]
    assert env.step(0)[1] == 3
    assert from_gymnasium(env).state_names == ["a", "b", "end"]


# Time limits


def lengthened():
    env = gym.make("FrozenLake-v1")
    env._max_episode_steps = 500  # as many tutorials do
    return env


@pytest.mark.parametrize(
    ("env", "horizon"),
    [
        (Corridor(), 200),
        (wrappers.TimeLimit(Corridor(), 10), 10),
        (wrappers.TimeLimit(ListedCorridor(), 300), 300),
        (wrappers.TimeLimit(gym.make("FrozenLake-v1"), 500), 100),
        (wrappers.TimeLimit(gym.make("FrozenLake-v1"), 7), 7),
        (lengthened(), 500),
        (worlds.FrozenLake().to_gymnasium(horizon=9), 9),
        (ending_with(lambda x, s, r, end: (s, r, end, x.time >= 6, {})), 6),
    ],
)
def test_the_horizon_is_the_tightest_limit(env, horizon):
    assert walk(from_gymnasium(env), episodes=1)[0].settings.horizon == horizon


def test_a_changing_world_comes_back_with_a_limit_and_still_changes():
    maze = worlds.BlockingMaze(change_step=50)
    back = from_gymnasium(maze.to_gymnasium(horizon=40))
    assert walk(back, episodes=5)[1] == walk(maze, episodes=5, horizon=40)[1]


# Masks


class Stairs(gym.Env):
    """Three steps, each of which costs 1 + the action's number. An illegal action raises."""

    observation_space, action_space = spaces.Discrete(4), spaces.Discrete(3)

    def __init__(self, *legal, with_table=False):
        self.legal = [*legal, []]
        if with_table:
            self.initial_state_distrib = np.eye(4)[0]
            self.P = [
                {a: [(1, s + 1, -1 - a, s == 2)] for a in x} for s, x in enumerate(self.legal)
            ]

    def info(self):
        return {"action_mask": np.isin(range(3), self.legal[self.stair]).astype(np.int8)}

    def reset(self, *, seed=None, options=None):
        self.stair = 0
        return 0, self.info()

    def step(self, action):
        assert action in self.legal[self.stair]
        self.stair += 1
        return self.stair, -1 - action, self.stair == 3, False, self.info()


@pytest.mark.parametrize("kind", td.agents.AGENTS.values())
def test_no_agent_takes_a_masked_action(kind):
    table = {"with_table": kind.first_state is not None}  # exploring starts need one
    plain = from_gymnasium(Stairs([0, 1], [0], [0, 1, 2], **table))
    run = td.Run(plain, kind(), episodes=40, test_episodes=True).finish()
    assert not run.visits[[0, 1, 1], [2, 1, 2]].any()
    for mode in ("auto", "renumber"):
        gaps = from_gymnasium(Stairs([0, 2], [1], [1, 2], **table), action_mask=mode)
        steps = td.Run(gaps, kind(), episodes=40).steps()
        taken = {(step.state, -1 - step.reward) for step in steps}
        assert taken <= {(0, 0), (0, 2), (1, 1), (2, 1), (2, 2)}


@pytest.mark.parametrize(
    ("mode", "actions"), [("auto", [0, 2, 1, 1, 2]), ("renumber", [0, 1, 0, 0, 1])]
)
@pytest.mark.parametrize("with_table", [False, True])
def test_no_value_comes_from_a_masked_action(with_table, mode, actions):
    env = Stairs([0, 2], [1], [1, 2], with_table=with_table)
    world = from_gymnasium(env, action_mask=mode)
    assert np.nonzero(world.offered[:3])[1].tolist() == actions
    agent = td.agents.QLearning(alpha=1, epsilon=1)
    run = td.Run(world, agent, gamma=1, episodes=60, compiled=False).finish()
    assert run.q[:3][world.offered[:3]].tolist() == [-5, -7, -4, -2, -3]
    assert not with_table or td.solve(world, gamma=1).start_value == pytest.approx(-5)


@pytest.mark.long
@pytest.mark.parametrize("kind", [td.agents.QLearning, td.agents.TDPrediction])
def test_a_compiled_loop_steps_an_environment_to_the_same_bits(kind):
    for env in (gym.make("Blackjack-v1"), Stairs([0, 2], [1], [0, 1, 2]), Wilderness()):
        settings = {"episodes": 60, "horizon": 10, "test_episodes": True}
        compiled, plain = (
            td.Run(from_gymnasium(env), kind(), compiled=each, **settings).finish()
            for each in (True, False)
        )
        assert compiled.compiled
        assert_same(compiled, plain)
        assert_same(compiled.seek(30), plain.seek(30))


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_what_an_environment_raises_passes_through_a_compiled_loop(error):
    waiting = []

    def reward(paid):
        if waiting:
            raise waiting.pop()
        return paid

    world = from_gymnasium(wrappers.TransformReward(gym.make("Blackjack-v1"), reward))
    run = td.Run(world, td.agents.QLearning(), episodes=50, compiled=True).seek(20)
    waiting.append(error)
    with pytest.raises(error):
        run.finish()
    assert (run.step_count, run.compiled) == (20, True)
    assert_same(run.finish(), td.Run(world, run.agent, episodes=50).finish())


class Wilderness(gym.Env):
    """Too many states to visit ahead. Action 1 is legal only at the start."""

    observation_space, action_space = spaces.Discrete(10**5), spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return 0, {"action_mask": [1, 1, 1]}

    def step(self, action):
        assert action != 1 or self.place == 0
        ended, self.place = self.place > 0, int(self.np_random.integers(1, 10**5))
        return self.place, -1, ended, False, {"action_mask": [1, 0, 1]}


@pytest.mark.parametrize("agent", [td.agents.QLearning(epsilon=1), td.agents.TDPrediction()])
def test_a_mask_that_is_first_met_in_a_run_is_obeyed_too(agent):
    world = from_gymnasium(Wilderness())
    run = td.Run(world, agent, episodes=1000).finish()
    assert_allclose(run.visits[1:].sum(axis=0), [500, 0, 500], rtol=0.12)


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (Stairs([0], [], [0]), "state 1: action_mask allows nothing"),
        (
            variant(
                Corridor, finish=lambda x, *step: (*step, False, {"action_mask": [1, x.time < 3]})
            )(),
            "observation must also tell",
        ),
    ],
)
def test_a_mask_that_cannot_be_obeyed_is_refused(env, message):
    with pytest.raises(ValueError, match=message):
        from_gymnasium(env)


@pytest.mark.long
def test_taxis_mask_is_advice_unless_it_is_made_a_rule():
    taxi = from_gymnasium(gym.make("Taxi-v4"))
    assert td.solve(taxi, gamma=1).start_value == pytest.approx(7.93)
    assert taxi.offered.all()
    assert from_gymnasium(wrappers.TransformReward(TaxiEnv(), float)).offered.all()

    def step(self, action):
        assert self.action_mask(self.s)[action]
        return TaxiEnv.step(self, action)

    strict = variant(TaxiEnv, step=step)()
    assert -10 not in {step.reward for step in walk(from_gymnasium(strict), episodes=5)[1]}
    assert from_gymnasium(strict, action_mask="ignore").offered.all()
    legal = from_gymnasium(TaxiEnv(), action_mask="obey")
    assert legal.grid is not None
    assert td.solve(legal, gamma=1).start_value == pytest.approx(7.93)
    assert -10 not in {step.reward for step in walk(legal, episodes=5)[1]}


# Copies


class Rebuilt(Corridor, EzPickle):
    def __init__(self):
        EzPickle.__init__(self)
        self.start, self.handle = 2, threading.Lock()


@pytest.mark.parametrize("send", [lambda world: world, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_keeps_what_was_set_after_the_constructor(send):
    env = Rebuilt()
    env.start = 3
    run, _ = walk(send(from_gymnasium(wrappers.TimeLimit(env, 9))))
    assert {path[0] for path in run.paths(30)} == {3}


@pytest.mark.parametrize("horizon", [None, 25])
@pytest.mark.parametrize(
    "world",
    [
        worlds.FrozenLake(slippery=True),
        worlds.BlockingMaze(change_step=3),
        worlds.MaximizationBias(),
        from_gymnasium(FrozenLakeEnv()),
    ],
)
def test_an_exported_environment_pickles_in_the_middle_of_an_episode(world, horizon):
    def play(env, actions):
        results = []
        for action in actions:
            results.append(env.step(action)[:4])
            if any(results[-1][2:]):
                env.reset()
        return results

    env = pickle.loads(pickle.dumps(world.to_gymnasium(horizon)))
    actions = np.random.default_rng(0).integers(world.actions, size=200)
    env.reset(seed=0)
    play(env, actions[:5])
    twins = pickle.loads(pickle.dumps(env)), copy.deepcopy(env)
    assert play(env, actions) == play(twins[0], actions) == play(twins[1], actions)
