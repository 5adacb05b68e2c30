"""The yardsticks for the wider family: the loops a student would write, in NumPy and Gymnasium."""

import collections

import numpy as np


class Plain:
    """Each method plays one episode and gives its number of steps."""

    def __init__(self, env, alpha, epsilon, gamma, target_epsilon=None, n=10, lam=0.9, seed=0):
        self.env, self.alpha, self.epsilon, self.gamma = env, alpha, epsilon, gamma
        self.target_epsilon = epsilon if target_epsilon is None else target_epsilon
        self.n, self.lam, self.random = n, lam, np.random.default_rng(seed)
        self.q = np.zeros((env.observation_space.n, env.action_space.n))
        self.v = np.zeros(len(self.q))
        self.seen, self.batch, self.starts = np.zeros(len(self.q)), [], None
        env.reset(seed=seed)

    def choose(self, state, epsilon):
        if self.random.random() < epsilon:
            return self.random.integers(self.q.shape[1])
        return self.random.choice(np.flatnonzero(self.q[state] == self.q[state].max()))

    def policy(self, state, epsilon):
        best = self.q[state] == self.q[state].max()
        return epsilon / len(best) + (1 - epsilon) * best / best.sum()

    def transitions(self, epsilon=None, starts=None):
        epsilon = self.epsilon if epsilon is None else epsilon
        state, _ = self.env.reset()
        if starts is not None:
            state = self.env.unwrapped.s = self.random.choice(starts)
        action, over, self.steps = self.choose(state, epsilon if starts is None else 1), False, 0
        while not over:
            following, reward, ended, cut, _ = self.env.step(action)
            next_action, over = self.choose(following, epsilon), ended or cut
            self.steps += 1
            yield state, action, reward, following, next_action, ended, over
            state, action = following, next_action

    def test(self):
        return sum(each[2] for each in self.transitions(self.target_epsilon))

    def expected_sarsa(self):
        q, v = self.q, self.v
        for s, a, r, s2, _, ended, _ in self.transitions():
            future = 0 if ended else self.policy(s2, self.target_epsilon) @ q[s2]
            q[s, a] += self.alpha * (r + self.gamma * future - q[s, a])
            v[s] += self.alpha * (r + self.gamma * v[s2] * (not ended) - v[s])

    def windows(self, epsilon=None):
        """The last n steps, and at the end of the episode each shorter tail."""
        window = collections.deque()
        for step in self.transitions(epsilon):
            window.append((*step, self.chance(step)))
            while len(window) == self.n or (step[-1] and window):
                yield window
                window.popleft()

    def chance(self, step):
        off_policy = self.target_epsilon != self.epsilon
        return self.policy(step[0], self.epsilon)[step[1]] if off_policy else None

    def discounted(self, window, future):
        for step in reversed(window):
            future = step[2] + self.gamma * future
        return future

    def n_step_sarsa(self, learn_v=False):
        for window in self.windows():
            (s, a, *_), (_, _, _, s2, a2, ended, *_) = window[0], window[-1]
            ratios = [1.0]
            if self.target_epsilon != self.epsilon:
                pairs = [(each[0], each[1], each[-1]) for each in window]
                pairs += [] if ended else [(s2, a2, self.chance((s2, a2)))]
                ratios = [self.policy(x, self.target_epsilon)[y] / b for x, y, b in pairs]
            if learn_v:
                target = self.discounted(window, 0 if ended else self.v[s2])
                self.v[s] += self.alpha * np.prod(ratios[: len(window)]) * (target - self.v[s])
            target = self.discounted(window, 0 if ended else self.q[s2, a2])
            ratio = np.prod(ratios[1:]) if len(ratios) > 1 else 1
            self.q[s, a] += self.alpha * ratio * (target - self.q[s, a])

    def n_step_td(self):
        for window in self.windows(epsilon=1):
            s, (_, _, _, s2, _, ended, *_) = window[0][0], window[-1]
            target = self.discounted(window, 0 if ended else self.v[s2])
            self.v[s] += self.alpha * (target - self.v[s])

    def tree_backup(self):
        for window in self.windows():
            target = None
            for _, _, r, s2, a2, ended, *_ in reversed(window):
                leaves = self.q[s2].copy()
                if target is not None:
                    leaves[a2] = target
                target = r + (0 if ended else self.gamma * self.policy(s2, self.epsilon) @ leaves)
            s, a, *_ = window[0]
            self.q[s, a] += self.alpha * (target - self.q[s, a])

    def q_sigma(self, sigma=0.5):
        for window in self.windows():
            target = None
            for _, _, r, s2, a2, ended, *_ in reversed(window):
                pi = self.policy(s2, self.epsilon)
                future = 0 if ended else pi @ self.q[s2]
                if target is not None:
                    future += (sigma + (1 - sigma) * pi[a2]) * (target - self.q[s2, a2])
                target = r + self.gamma * future
            s, a, *_ = window[0]
            self.q[s, a] += self.alpha * (target - self.q[s, a])

    def action_values(self):
        for s, a, r, *_ in self.transitions():
            self.q[s, a] += self.alpha * (r - self.q[s, a])

    def gradient_bandit(self):
        (s, _), over, self.steps = self.env.reset(), False, 0
        while not over:
            pi = np.exp(self.q[s] - self.q[s].max())
            pi /= pi.sum()
            a = self.random.choice(len(pi), p=pi)
            s2, r, ended, cut, _ = self.env.step(a)
            self.seen[s] += 1
            self.v[s] += (r - self.v[s]) / self.seen[s]
            self.q[s] += self.alpha * (r - self.v[s]) * ((np.arange(len(pi)) == a) - pi)
            s, over, self.steps = s2, ended or cut, self.steps + 1

    def off_policy_monte_carlo(self):
        steps = [(*step[:3], self.policy(step[0], self.epsilon)) for step in self.transitions()]
        total, ratio = 0.0, 1.0
        for s, a, r, b in reversed(steps):
            total = r + self.gamma * total
            self.q[s, a] += self.alpha * ratio * (total - self.q[s, a])
            ratio *= self.policy(s, 0)[a] / b[a]
            if ratio == 0:
                break

    def off_policy_prediction(self):
        """Of the random policy, which is also the one that is followed, as by default."""
        returns, total, ratio = {}, 0.0, 1.0
        pi = b = np.full(self.q.shape[1], 1 / self.q.shape[1])
        for s, a, r, *_ in reversed(list(self.transitions(1))):
            returns[s] = total, ratio = r + self.gamma * total, ratio * pi[a] / b[a]
        for s, (total, ratio) in returns.items():
            self.v[s] += self.alpha * ratio * (total - self.v[s])

    def batch_monte_carlo(self):
        total = 0.0
        for s, _, r, *_ in reversed(list(self.transitions(1))):
            total = r + self.gamma * total
            self.seen[s] += 1
            self.v[s] += (total - self.v[s]) / self.seen[s]

    def batch_td(self, theta=1e-6, most_sweeps=200):
        self.batch += [(s, r, s2, not ended) for s, _, r, s2, _, ended, _ in self.transitions(1)]
        s, r, s2, goes_on = map(np.array, zip(*self.batch, strict=True))
        counts = np.maximum(np.bincount(s, minlength=len(self.v)), 1)
        for _ in range(most_sweeps):
            errors = r + self.gamma * self.v[s2] * goes_on - self.v[s]
            change = np.bincount(s, errors, len(self.v)) / counts
            self.v += change
            if np.abs(change).max() <= theta:
                break

    def exploring_starts(self):
        if self.starts is None:
            self.starts = np.flatnonzero(np.isin(self.env.unwrapped.desc, (b"S", b"F")))
        self.monte_carlo(starts=self.starts)

    def monte_carlo(self, predict=False, starts=None):
        returns, total = {}, 0.0
        for s, a, r, *_ in reversed(list(self.transitions(1 if predict else None, starts))):
            returns[s if predict else (s, a)] = total = r + self.gamma * total
        table = self.v if predict else self.q
        for key, total in returns.items():
            table[key] += self.alpha * (total - table[key])

    def traces(self, predict=False, watkins=False):
        table = self.v if predict else self.q
        z = np.zeros_like(table)
        for s, a, r, s2, a2, ended, _ in self.transitions(1 if predict else None):
            here, there = (s, s2) if predict else ((s, a), (s2, a2))
            future = table[s2].max() if watkins else table[there]
            decay = self.gamma * self.lam * (not watkins or table[there] == future)
            z[here] += 1
            table += self.alpha * (r + self.gamma * future * (not ended) - table[here]) * z
            z *= decay
