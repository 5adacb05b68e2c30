"""Setting up the arrays of a run."""

import hashlib
import math
from functools import partial
from typing import Any, Self

import numpy as np

from tdcore.agents import Agent
from tdcore.backend.authorship import is_built_in
from tdcore.backend.records import Record, record
from tdcore.backend.watchdog import watched
from tdcore.learner import DIVERGENCE, STATUS_FIELDS, AdvisingRecord, CheckedLearner, Learner, Q
from tdcore.runs.loop import CURSOR_FIELDS, History, Log, Machine
from tdcore.runs.spare_arrays import spares_for
from tdcore.settings import Integer, Number, Settings, Switch
from tdcore.worlds import World

LEARNING, TESTING = range(2)  # random streams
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
        sweepable=False,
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


def _random_state(seed: int, stream: int) -> Any:
    """A hash of the seed, as NumPy's own seeding takes longer than a short run does."""
    digest = hashlib.sha256(b"%d %d" % (seed, stream)).digest()
    state = {"state": int.from_bytes(digest[:16]), "inc": int.from_bytes(digest[16:]) | 1}
    return {"bit_generator": "PCG64", "state": state, "has_uint32": 0, "uinteger": 0}


def seeded_random(seed: int, stream: int = LEARNING) -> np.random.Generator:
    random = np.random.Generator(np.random.PCG64(0))
    random.bit_generator.state = _random_state(seed, stream)
    return random


def reseed(machine: Machine, seed: int) -> None:
    machine.learner.random.bit_generator.state = _random_state(seed, LEARNING)
    if len(machine.log.history.test_total):
        machine.tester.random.bit_generator.state = _random_state(seed, TESTING)


def blank_history(agent: Agent, settings: RunSettings) -> History:
    episodes = settings.episodes
    scores = [np.zeros(episodes, dtype) for dtype in (np.int64, float, float, bool, bool)]
    tests = np.zeros((2, episodes if settings.test_episodes else 0))
    return History._make(
        [*scores, *tests, np.zeros(episodes, bool), *agent.rates(np.arange(episodes))]
    )


def new_machine(world: World, agent: Agent, settings: RunSettings) -> Machine:
    random, test_random = (seeded_random(settings.seed, stream) for stream in (LEARNING, TESTING))
    tables = agent.initial_tables(world, random)
    policy = agent.fixed_policy(world, settings.gamma)
    trusted = is_built_in(type(agent))
    make_memory = partial(agent.new_memory, world, settings.horizon)
    memory = make_memory() if trusted else watched(make_memory)
    cursor = record(CURSOR_FIELDS)
    now = record(STATUS_FIELDS, Record if trusted else AdvisingRecord)
    largest_reward = world.table.largest_reward if world.dynamics.solvable else 0.0
    now.value_limit = DIVERGENCE * (max(largest_reward, np.abs(tables).max()) or 1.0)

    learner = (Learner if trusted else CheckedLearner)(
        q=tables[Q],
        tables=tables,
        counts=np.zeros(tables.shape if agent.averages else (0, 0, 0), np.int64),
        visits=np.zeros(tables[Q].shape, np.int64),
        action_counts=world.action_counts,
        gamma=settings.gamma,
        learns_v=agent.learns_v,
        softmax="temperature" in agent.schedules(),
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
    return Machine(
        world=world.instance(),
        learner=learner,
        test_world=world.instance(),
        tester=learner._replace(random=test_random),
        horizon=settings.horizon,
        log=Log(cursor, blank_history(agent, settings), trail, np.array(world.goals), spares),
    )
