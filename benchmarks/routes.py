"""The ways in that a newcomer meets first, each beside what they would otherwise do."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import gymnasium as gym

import family
import student_loop
import tdcore as td
from student_loop import ALPHA, EPSILON, GAMMA
from tdcore.backend.seeding import seeded_random
from tdcore.learner import update
from tdcore.policies import best_value

RATES, REPEATS = {"alpha": ALPHA, "epsilon": EPSILON}, 5
PYTHON, TDLAB = sys.executable, str(Path(sys.executable).with_name("tdlab"))
FIRST_RUN = f"""
import tdcore as td
agent = td.agents.QLearning(**{RATES})
td.Run(td.worlds.Cliff(), agent, episodes=10**4, step_limit=15_000).finish()
"""
STUDY = """
import os, sys, time, tdcore as td
runs, cores, workers = map(eval, sys.argv[1:])
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
began = time.perf_counter()
agent = td.agents.Sarsa(alpha=0.5, epsilon=0.1)
td.study(td.worlds.Cliff(), [agent], gamma=1, episodes=100, runs=runs, workers=workers)
print(time.perf_counter() - began)
"""


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def side_by_side(*measures, repeats=REPEATS):
    samples = [[measure() for measure in measures] for _ in range(repeats)]
    return [statistics.median(each) for each in zip(*samples, strict=True)]


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def from_start_to_exit(*command):
    with tempfile.TemporaryDirectory() as empty:
        variables = os.environ | {"NUMBA_CACHE_DIR": empty}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        return seconds(
            partial(subprocess.run, command, env=variables, check=True, capture_output=True)
        )


def starting():
    libraries = "importing NumPy and Gymnasium", (PYTHON, "-c", "import numpy, gymnasium")
    for title, command, (name, yardstick) in [
        ("`import tdcore`", (PYTHON, "-c", "import tdcore"), libraries),
        ("`tdlab list`", (TDLAB, "list"), libraries),
        (
            "a new process and an empty cache, 15,000 steps",
            (PYTHON, "-c", FIRST_RUN),
            ("the plain script", (PYTHON, student_loop.__file__)),
        ),
    ]:
        measures = (partial(from_start_to_exit, *each) for each in (command, yardstick))
        ours, theirs = side_by_side(*measures, repeats=11)
        row(title, f"{ours:.2f} s", f"{ours / theirs:.2f}× the time of {name}")


class Listing(td.agents.ControlAgent):
    """Q-learning that cannot be compiled, for the list in its memory."""

    def new_memory(self, world, horizon):
        return []

    @staticmethod
    def learn(learner, step):
        future = 0.0 if step.terminated else best_value(learner, step.next_state)
        update(learner, step.state, step.action, step.reward + learner.gamma * future)


def _compare(title, env, start, steps, **plain):
    def ours():
        return seconds(start(gamma=GAMMA, episodes=steps, step_limit=steps).finish) / steps

    def theirs():
        return seconds(lambda: student_loop.q_learning(env, 20_000, **plain)) / 20_000

    fast, slow = side_by_side(ours, theirs)
    row(title, f"{fast * 1e6:.3g} µs a step", f"{slow / fast:.3g}× the plain loop's speed")


def _beside_the_environment_alone(name, env, agent, steps=20_000):
    """It is given the very actions that the agent takes."""
    world, settings = td.worlds.from_gymnasium(env), {"episodes": steps, "step_limit": steps}
    start = partial(td.Run, world, agent, gamma=GAMMA, compiled=True, **settings)
    actions = [step.action for step in start().steps()]

    def alone():
        env.reset(seed=int(seeded_random(0).integers(2**32)))
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    ours, theirs = side_by_side(lambda: seconds(start().finish), partial(seconds, alone), repeats=9)
    share = f"{theirs / ours:.0%} of the speed of the environment alone"
    row(f"{name}, with no table, compiled", f"{ours / steps * 1e6:.3g} µs a step", share)


def stepping():
    agent, cliff = td.agents.QLearning(**RATES), gym.make("CliffWalking-v1")
    halved = gym.wrappers.TransformReward(cliff, lambda reward: reward / 2)
    for name, env in [("a wrapped cliff", halved), ("Blackjack", gym.make("Blackjack-v1"))]:
        for compiled, how in [(True, "compiled"), (False, "as Python")]:
            start = partial(td.Run, td.worlds.from_gymnasium(env), agent, compiled=compiled)
            _compare(f"{name}, with no table, {how}", env, start, 20_000)
        _beside_the_environment_alone(name, env, agent)
    for name, env in [("cliff", cliff), ("lake", gym.make("FrozenLake8x8-v1"))]:
        world, pair = td.worlds.from_gymnasium(env), [agent, td.agents.Sarsa(**RATES)]
        start = partial(td.Run, world, agent, compiled=False)
        _compare(f"`compiled=False`, {name}", env, start, 20_000)
        start = partial(td.Run, world, Listing(**RATES))
        _compare(f"an agent that does not compile, {name}", env, start, 20_000)
        start = partial(td.Race, world, pair, same_experience=True, compiled=True)
        _compare(f"two with the same experience, {name}", env, start, 3_000_000, with_sarsa=True)


def _seconds_a_step(world, agent):
    run = td.Run(world, agent, gamma=GAMMA, episodes=10**4, step_limit=10**4, compiled=False)
    return seconds(run.finish) / run.step_count


def others_as_python():
    env = gym.make("FrozenLake8x8-v1")
    for name in ("monte-carlo", "n-step-sarsa", "sarsa-lambda"):
        agent = family.agent_called(name)
        ours = partial(_seconds_a_step, td.worlds.from_gymnasium(env), agent)
        spent, rate = side_by_side(ours, partial(family.plain_rate, env, family.PLAIN[name], 0))
        ratio = f"{1 / spent / rate:.3g}× the plain loop's speed"
        row(f"`compiled=False`, {agent.title}, lake", f"{spent * 1e6:.3g} µs a step", ratio)


def _study_seconds(*arguments):
    return float(subprocess.check_output([PYTHON, "-c", STUDY, *map(str, arguments)]))


def studying():
    _study_seconds(15_000, 2, 1)  # which fills the cache
    for runs, cores in [(10, 1), (15_000, 1), (10, 2), (1500, 2), (15_000, 2), (150_000, 2)]:
        measures = (partial(_study_seconds, runs, cores, workers) for workers in (None, 1))
        default, one = side_by_side(*measures, repeats=3 if runs < 10**5 else 1)
        title = f"a study of {runs:,} short runs in a new process, on {cores} of the cores"
        row(title, f"{default:.2f} s", f"{one / default:.2f}× the speed of `workers=1`")


if __name__ == "__main__":
    row("route", "takes", "which is")
    print("|---|---|---|")
    for part in sys.argv[1:] or ("starting", "stepping", "others_as_python", "studying"):
        globals()[part]()
