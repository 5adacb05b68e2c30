"""Short runs against one long one, two cores against one, and rewinding."""

import statistics
import time

import numpy as np

import tdcore as td

RATES = {"alpha": 0.5, "epsilon": 0.1}


def short_runs():
    print("| 20,000 short runs | steps a run | of a long run's speed | two cores ÷ one |")
    print("|---" * 4 + "|")
    lake = td.worlds.FrozenLake(slippery=True)
    for world, gamma, episodes in [(td.worlds.Cliff(), 1, 100), (lake, 0.99, 125)]:
        agent, samples = td.agents.Sarsa(**RATES), []
        td.Run(world, agent, compiled=True)
        for workers in (1, 2):  # the processes start, and take up the compiled code
            td.study(world, [agent], runs=50_000, episodes=episodes, workers=workers)
        for _ in range(5):
            run, began = td.Run(world, agent, gamma=gamma, episodes=10**6), time.process_time()
            long_rate = run.finish().step_count / (time.process_time() - began)
            settings, began = (
                {"gamma": gamma, "episodes": episodes, "runs": 20_000},
                time.process_time(),
            )
            one = td.study(world, [agent], workers=1, **settings)
            short_rate = one.steps / (time.process_time() - began)
            two = td.study(world, [agent], workers=2, **settings)
            samples.append((short_rate / long_rate, one.seconds / two.seconds))
        kept, gain = map(statistics.median, zip(*samples, strict=True))
        print(
            f"| {world.title} | {one.steps / 20_000:,.0f} | {kept:.0%} | {gain:.2f}× |", flush=True
        )


def rewinding():
    print("\n| 100 million steps, 100×100 | `seek`, median | worst of 30 | checkpoints |")
    print("|---" * 4 + "|")
    world = td.worlds.GaussianGrid(width=100, height=100, mu=(70, 40), sigma=(15, 15))
    for name in (
        "sarsa",
        "q-learning",
        "double-q-learning",
        "monte-carlo",
        "n-step-sarsa",
        "sarsa-lambda",
        "dyna-q",
    ):
        agent = td.agents.AGENTS[name](alpha=0.1, epsilon=0.1)
        run = td.Run(
            world, agent, episodes=10**6, horizon=2000, step_limit=10**8, compiled=True
        ).finish()
        assert run.step_count == 10**8
        delays = []
        for step in np.random.default_rng(0).integers(10**8, size=30):
            began = time.perf_counter()
            run.seek(step)
            delays.append(time.perf_counter() - began)
        print(
            f"| {agent.title} | {statistics.median(delays):.2f} s | {max(delays):.2f} s "
            f"| {run.checkpoint_bytes / 1e6:.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    short_runs()
    rewinding()
