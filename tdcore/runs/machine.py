"""Setting up the arrays of a run."""

import math
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdcore.agents import Agent
from tdcore.backend.authorship import is_built_in
from tdcore.backend.records import Record, record
from tdcore.backend.seeding import LEARNING, TESTING, restart, seeded_random
from tdcore.backend.watchdog import watched
from tdcore.learner import DIVERGENCE, STATUS_FIELDS, AdvisingRecord, CheckedLearner, Learner, Q, V
from tdcore.runs.loop import CURSOR_FIELDS, History, Log, Machine
from tdcore.runs.spare_arrays import spares_for
from tdcore.settings import Integer, Number, Settings, Switch
from tdcore.worlds import World

PATHS_KEPT = 50
LONGEST_TRAIL = 2**16


class RunSettings(Settings):
    title = "Run"

    episodes = Integer(
        500,
        bounds=(1, 10**8),
        softbounds=(10, 10**6),
        page_limit=4_000_000,  # whose history takes 170 MB
        sweepable=False,
        label="Episodes",
        doc="How many episodes the run lasts.",
    )
    horizon = Integer(
        200,
        bounds=(1, 10**7),
        softbounds=(10, 20_000),
        page_limit=20_000,
        group="World",
        label="Horizon",
        doc="An episode is cut off after this many steps. Its last update still bootstraps.",
    )
    gamma = Number(
        0.99,
        bounds=(0, 1),
        step=0.001,
        label="Discount γ",
        doc="A reward that is t steps away counts γᵗ times as much as one now.",
    )
    seed = Integer(
        0,
        bounds=(0, 2**32 - 1),
        step=1,
        label="Seed",
        doc="The same settings and seed give the same run, at any speed.",
    )
    test_episodes = Switch(
        False,
        sweepable=False,
        label="Test episodes",
        doc="After each episode, follow the learned policy for one more, without learning.",
    )
    step_limit = Integer(
        None,
        bounds=(1, 10**15),
        softbounds=(100, 10**7),
        page_limit=10**10,
        sweepable=False,
        switch=("Limit the steps in all", 3000),
        label="Step limit",
        doc="If given, the run also ends after this many steps in all.",
    )

    @classmethod
    def of(cls, world: World, /, **values: Any) -> Self:
        """With the world's own time limit as the horizon, unless one is given."""
        if values.get("horizon") is None:
            values["horizon"] = world.time_limit or cls.horizon
        return cls(**values)


class Keeping(NamedTuple):
    """What the history holds."""

    judged: bool = False  # each episode's regret and its share of optimal actions
    window: int | None = None  # the most episodes, if not all


def reseed(machine: Machine, world: World, seed: int) -> None:
    restart(machine.learner.random, seed, LEARNING)
    if len(machine.log.history.test_total):
        restart(machine.tester.random, seed, TESTING)
    world.draw(machine.world, seed)


def blank_history(agent: Agent, settings: RunSettings, keeping: Keeping) -> History:
    episodes = min(settings.episodes, keeping.window or settings.episodes)
    scores = [np.zeros(episodes, dtype) for dtype in (np.int64, float, float, bool, bool)]
    tests, verdicts = (
        np.zeros((2, episodes if wanted else 0))
        for wanted in (settings.test_episodes, keeping.judged)
    )
    return History._make(
        [*scores, *tests, *verdicts, np.zeros(episodes, bool), *agent.rates(np.arange(episodes))]
    )


def first_tables(world: World, agent: Agent, random: np.random.Generator) -> NDArray[np.float64]:
    """A barred action's Q is −inf, so that a user's max or argmax passes it over."""
    tables = agent.initial_tables(world, random)
    if world.dynamics.solvable:  # otherwise the masks are met on the way
        for number, table in enumerate(tables):
            table[~world.offered & (number != V)] = -np.inf
    return tables


def new_machine(world: World, agent: Agent, settings: RunSettings, keeping: Keeping) -> Machine:
    random, test_random = (seeded_random(settings.seed, stream) for stream in (LEARNING, TESTING))
    tables = first_tables(world, agent, random)
    policy = agent.fixed_policy(world, settings.gamma)
    trusted = is_built_in(type(agent))
    make_memory = partial(agent.new_memory, world, settings.horizon)
    memory = make_memory() if trusted else watched(make_memory)
    cursor = record(CURSOR_FIELDS)
    now = record(STATUS_FIELDS, Record if trusted else AdvisingRecord)
    largest_reward = world.table.largest_reward if world.dynamics.solvable else 0.0
    largest_value = np.abs(tables).max(where=tables > -np.inf, initial=0)
    now.value_limit = DIVERGENCE * (max(largest_reward, largest_value) or 1.0)

    learner = (Learner if trusted else CheckedLearner)(
        q=tables[Q],
        tables=tables,
        counts=np.zeros(tables.shape if agent.averages else (0, 0, 0), np.int64),
        visits=np.zeros(tables[Q].shape, np.int64),
        action_counts=world.action_counts,
        menus=world.menus,
        gamma=settings.gamma,
        learns_v=agent.learns_v,
        softmax="temperature" in agent.schedules(),
        gaps=len(world.menus) > 1 or None,
        ucb="ucb" in agent.schedules() or None,
        n0=agent.n0,
        target_epsilon=agent.target,
        policy=np.zeros((0, 0)) if policy is None else np.array(policy, order="C"),
        settings=agent.numbers(),
        memory=memory,
        now=now,
        clock=cursor,
        random=random,
        journal=None,
    )
    marks = min(PATHS_KEPT * (settings.horizon + 1), LONGEST_TRAIL)
    trail = np.zeros(2 ** math.ceil(math.log2(marks)), np.uint32)
    spares = () if trusted else spares_for(learner, settings.test_episodes)
    world.draw(instance := world.instance(), settings.seed)
    history, regrets = blank_history(agent, settings, keeping), np.zeros((0, 0))
    return Machine(
        world=instance,
        learner=learner,
        test_world=instance if world.dynamics.copyable else world.instance(),
        tester=learner._replace(random=test_random),
        horizon=settings.horizon,
        log=Log(cursor, history, trail, np.array(world.goals), regrets, spares),
    )
