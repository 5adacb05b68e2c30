"""Every agent on a small and a large lake, and the lake practical. Agents may be named."""

import statistics
import sys
import time
from functools import partial

import gymnasium as gym
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import bare_loop
import tdcore as td
from plain_loops import Plain

RATES = {"alpha": 0.1, "epsilon": 0.1}
GAMMA, REPEATS = 0.99, 5
BATCH = 100  # episodes, as in Figure 6.2
SETTINGS = RATES | {"n": 10, "lam": 0.9, "planning_steps": 10}
PLAIN = {
    "monte-carlo": Plain.monte_carlo,
    "n-step-sarsa": Plain.n_step_sarsa,
    "tree-backup": Plain.tree_backup,
    "sarsa-lambda": Plain.traces,
    "watkins-q-lambda": partial(Plain.traces, watkins=True),
    "monte-carlo-prediction": partial(Plain.monte_carlo, predict=True),
    "n-step-td": Plain.n_step_td,
    "td-lambda": partial(Plain.traces, predict=True),
    "q-sigma": Plain.q_sigma,
    "action-values": Plain.action_values,
    "gradient-bandit": Plain.gradient_bandit,
    "monte-carlo-es": Plain.exploring_starts,
    "off-policy-monte-carlo": Plain.off_policy_monte_carlo,
    "off-policy-monte-carlo-prediction": Plain.off_policy_prediction,
    "batch-monte-carlo": Plain.batch_monte_carlo,
}


def seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def median(sample):
    return statistics.median(sample(seed) for seed in range(REPEATS))


def report(job, fast, slow):
    print(f"| {job} | {fast * 1e3:.1f} ms | {slow:.2f} s | {slow / fast:,.0f}× |", flush=True)


def our_rate(world, agent, seed):
    run = td.Run(world, agent, gamma=GAMMA, episodes=10**6, seed=seed, compiled=True)
    spent = seconds(lambda: run.advance(seconds=0.3))
    assert not run.diverged
    return run.step_count / spent


def bare_rate(world, seed):
    rates, horizon = (*RATES.values(), GAMMA), world.time_limit
    episodes = 60_000_000 // horizon  # about as many steps as `our_rate` takes
    _, loop = bare_loop.prepare("q-learning", world.table, rates, episodes, horizon, seed)
    started = time.process_time()
    return loop() / (time.process_time() - started)


def plain_rate(env, episode, seed):
    plain, steps, started = Plain(env, **RATES, gamma=GAMMA, seed=seed), 0, time.process_time()
    while time.process_time() - started < 0.3:
        episode(plain)
        steps += plain.steps
    return steps / (time.process_time() - started)


def batch_ratio(world, env, agent, seed):
    """An episode costs more as the batch grows, so both play the same number."""
    run = td.Run(world, agent, gamma=GAMMA, episodes=BATCH, seed=seed, compiled=True)
    plain = Plain(env, **RATES, gamma=GAMMA, seed=seed)
    return seconds(lambda: [plain.batch_td() for _ in range(BATCH)]) / seconds(run.finish)


def agent_called(name):
    kind = td.agents.AGENTS[name]
    return kind(**{key: value for key, value in SETTINGS.items() if key in kind.declared()})


def describe(name, world, env, bare):
    agent = agent_called(name)
    rate = median(partial(our_rate, world, agent))
    if name == "batch-td":
        ratio = f"{median(partial(batch_ratio, world, env, agent)):,.0f}× plain"
    elif name in PLAIN:
        ratio = f"{rate / median(partial(plain_rate, env, PLAIN[name])):,.0f}× plain"
    elif name.startswith("dyna"):
        one_step = median(partial(our_rate, world, td.agents.QLearning(**RATES)))
        ratio = f"plans at {rate * agent.planning_steps / one_step:.0%} of Q-learning"
    else:
        ratio = "" if "planning_steps" in agent.declared() else f"{rate / bare:.0%} of bare"
    return f"{rate / 1e6:.1f} M | {ratio}"


def every_agent(names):
    large = generate_random_map(100, 0.99, seed=0)
    envs = [
        gym.make("FrozenLake-v1", map_name="8x8", max_episode_steps=200),
        gym.make("FrozenLake-v1", desc=large, max_episode_steps=1000),
    ]
    jobs = [
        (world := td.worlds.from_gymnasium(env), env, median(partial(bare_rate, world)))
        for env in envs
    ]
    print("| agent | 8×8 | | 100×100 | |\n" + "|---" * 5 + "|")
    for name in names:
        kind = td.agents.AGENTS[name]
        print(f"| {kind.title} | {' | '.join(describe(name, *job) for job in jobs)} |", flush=True)


def practical():
    env, lake = (
        gym.make("FrozenLake8x8-v1", is_slippery=False, max_episode_steps=100),
        td.worlds.FrozenLake(),
    )
    rates, off = {"alpha": 0.1, "epsilon": 0.5}, {"target_epsilon": 0.01}
    forms = [
        (td.agents.ExpectedSarsa, Plain.expected_sarsa, [{}, off]),
        (
            td.agents.NStepSarsa,
            partial(Plain.n_step_sarsa, learn_v=True),
            [{"n": 10}, {"n": 4} | off],
        ),
    ]

    def ours(kind, experiments):
        for each in experiments:
            agent = kind(learn_v=True, **rates, **each)
            run = td.Run(
                lake, agent, gamma=0.9, episodes=3000, seed=4, test_episodes=True, compiled=True
            )
            assert run.finish().successes > 500

    def theirs(episode, experiments):
        for each in experiments:
            plain, score = Plain(env, gamma=0.9, seed=1, **rates, **each), 0
            for _ in range(3000):
                episode(plain)
                score += plain.test()
            assert score > 500

    for kind, episode, experiments in forms:
        work = partial(ours, kind, experiments)
        work()
        fast, slow = (
            median(lambda _, work=work: seconds(work)),
            seconds(partial(theirs, episode, experiments)),
        )
        report(f"the practical, {kind.title}", fast, slow)


if __name__ == "__main__":
    every_agent(sys.argv[1:] or td.agents.AGENTS)
    if not sys.argv[1:]:
        print("\n| job | tdcore | plain | ratio |\n|---|---|---|---|")
        practical()
