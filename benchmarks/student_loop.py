"""The loop that a student would write. As a script, it takes 15,000 steps on the cliff."""

import gymnasium as gym
import numpy as np

ALPHA, EPSILON, GAMMA = 0.1, 0.1, 0.99


def q_learning(env, steps, with_sarsa=False):
    """`with_sarsa`, a second table learns from the same steps."""
    space, actions = env.observation_space, env.action_space.n
    shape = [each.n for each in space] if isinstance(space, gym.spaces.Tuple) else [space.n]
    (q, other), random, last = np.zeros((2, *shape, actions)), np.random.default_rng(0), None
    state, _ = env.reset(seed=0)
    for _ in range(steps):
        action = random.integers(actions) if random.random() < EPSILON else q[state].argmax()
        following, reward, ended, cut, _ = env.step(action)
        future = 0 if ended else q[following].max()
        q[state][action] += ALPHA * (reward + GAMMA * future - q[state][action])
        if with_sarsa:
            if last:
                s, a, r = last
                other[s][a] += ALPHA * (r + GAMMA * other[state][action] - other[s][a])
            if ended:
                other[state][action] += ALPHA * (reward - other[state][action])
            last = None if ended or cut else (state, action, reward)
        state = env.reset()[0] if ended or cut else following
    return q


if __name__ == "__main__":
    q_learning(gym.make("CliffWalking-v1"), 15_000)
