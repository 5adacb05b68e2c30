"""Steps per CPU second: tdcore, a bare Numba loop and table-rl, on the same jobs."""

import collections
import itertools
import statistics
import time

import gymnasium as gym
import numpy as np
import table_rl

import bare_loop
import tdcore as td

ALPHA, EPSILON, GAMMA = 0.1, 0.1, 0.99
REPEATS = 5
PEERS = {"sarsa": table_rl.learners.SARSA, "q-learning": table_rl.learners.QLearning}


class TableEnv(gym.Env):
    """A deterministic world of ours, as cheaply as Python can step it."""

    def __init__(self, table):
        given = table.outcomes
        self.next_state, self.reward, self.ends = (
            column.reshape(table.offered.shape).tolist()
            for column in (given.next_state, given.reward, given.terminated)
        )

    def reset(self, *, seed=None, options=None):
        self.state = 0
        return 0, {}

    def step(self, action):
        state, self.state = self.state, self.next_state[self.state][action]
        return self.state, self.reward[state][action], self.ends[state][action], False, {}


def jobs():
    """Name, world, the peer's environment, horizon, and episodes for about 10 million steps."""
    lake = gym.make("FrozenLake-v1", map_name="8x8", max_episode_steps=200)
    yield "slippery 8×8 lake", td.worlds.from_gymnasium(lake), lake, 200, 200_000
    for world, horizon, episodes in [
        (td.worlds.GaussianGrid(), 200, 300_000),
        (td.worlds.GaussianGrid(width=100, height=100, mu=(70, 40), sigma=(15, 15)), 2000, 5000),
    ]:
        env = gym.wrappers.TimeLimit(TableEnv(world.table), horizon)
        yield f"Gaussian {world.width}×{world.height}", world, env, horizon, episodes


def rate(work):
    started = time.process_time()
    steps = work()
    return steps / (time.process_time() - started)


def run_peer(name, table, env, steps=20_000):
    explorer = table_rl.explorers.ConstantEpsilonGreedy(EPSILON, table.actions)
    step_size = table_rl.step_size_schedulers.ConstantStepSize(ALPHA)
    agent = PEERS[name](table.states, table.actions, step_size, explorer, discount=GAMMA)
    state, _ = env.reset(seed=0)
    for _ in range(steps):
        state, reward, terminated, truncated, _ = env.step(agent.act(state, True))
        agent.observe(state, reward, terminated, truncated, training_mode=True)
        if terminated or truncated:
            state, _ = env.reset()
    return steps


def measure(name, world, env, horizon, episodes, seed):
    agent = td.agents.AGENTS[name](alpha=ALPHA, epsilon=EPSILON)
    settings = {"gamma": GAMMA, "episodes": episodes, "horizon": horizon, "seed": seed}
    settings["compiled"] = True
    bulk, stepped = td.Run(world, agent, **settings), td.Run(world, agent, **settings)
    rates = (ALPHA, EPSILON, GAMMA)
    bare_q, bare = bare_loop.prepare(name, world.table, rates, episodes, horizon, seed)

    def step_through():
        collections.deque(itertools.islice(stepped.steps(), 200_000), maxlen=0)
        return stepped.step_count

    result = (
        rate(lambda: bulk.finish().step_count),
        rate(bare),
        rate(step_through),
        rate(lambda: run_peer(name, world.table, env)),
    )
    np.testing.assert_array_equal(bulk.q, bare_q, "the bare loop must do the very same job")
    return result


def main():
    print(
        "| world | agent | `finish()` | bare loop | `steps()` | table-rl "
        "| `finish()` ÷ table-rl | `finish()` ÷ bare | `steps()` ÷ table-rl |"
    )
    print("|---" * 9 + "|")
    for (title, *job), name in itertools.product(list(jobs()), PEERS):
        samples = [measure(name, *job, seed) for seed in range(REPEATS)]
        finish, bare, steps, peer = map(statistics.median, zip(*samples, strict=True))
        print(
            f"| {title} | {td.agents.AGENTS[name].title} | {finish / 1e6:.1f} M "
            f"| {bare / 1e6:.1f} M | {steps / 1e3:.0f} k | {peer / 1e3:.1f} k "
            f"| {finish / peer:,.0f}× | {finish / bare:.0%} | {steps / peer:.1f}× |",
            flush=True,
        )


if __name__ == "__main__":
    main()
