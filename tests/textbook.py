"""Every algorithm again, as plainly as possible, learning from logged transitions.

Nothing here is shared with the engine: tables are dense, episodes are lists, and sums are written
out as in the book. Where an algorithm rolls its own dice (which table, which remembered pair), the
roll is read from the run's recorded updates.
"""

import math
from collections import Counter

import numpy as np

from tdcore.learner import Q1, Q2
from tdcore.schedules import InverseCount


class Textbook:
    def __init__(self, run):
        self.agent, self.gamma = run.agent, run.settings.gamma
        self.counts = run.world.offered.sum(axis=1)
        self.q = run.q.copy()
        self.v = None if run.v is None else run.v.copy()
        self.pair = {Q1: run.q.copy(), Q2: run.q.copy()}
        self.updates_made, self.visits = Counter(), Counter()
        self.model, self.last_tried, self.queue, self.time = {}, Counter(), {}, 0
        self.episode = []

    def learn(self, step, recorded):
        if not self.episode:
            self.k, self.chances, self.old = step.episode, [], 0.0
            self.z = np.zeros_like(self.q)
        self.episode.append(step)
        self.time += 1
        self.visits[step.state, step.action] += 1
        self.over, self.recorded = step.terminated or step.truncated, recorded
        getattr(self, type(self.agent).__name__)(step)
        if self.over:
            self.episode = []

    def alpha(self, *key):
        if isinstance(self.agent.alpha, InverseCount):
            self.updates_made[key] += 1
            return 1 / self.updates_made[key]
        return self.agent.alpha(self.k)

    def values(self, s):
        return self.q[s, : self.counts[s]]

    def soft(self, s, epsilon):
        best = self.values(s) == self.values(s).max()
        return epsilon / len(best) + (1 - epsilon) * best / best.sum()

    def b(self, s):
        if self.agent.temperature is None:
            return self.soft(s, self.agent.epsilon(self.k))
        weights = np.exp(self.values(s) / self.agent.temperature(self.k))
        return weights / weights.sum()

    def pi(self, s):
        epsilon = self.agent.target_epsilon
        return self.b(s) if epsilon is None else self.soft(s, epsilon)

    def move_q(self, s, a, target, rho=1):
        self.q[s, a] += self.alpha("q", s, a) * rho * (target - self.q[s, a])

    def move_v(self, s, target, rho=1):
        self.v[s] += self.alpha("v", s) * rho * (target - self.v[s])

    def bootstrap(self, step, value):
        return step.reward if step.terminated else step.reward + self.gamma * value

    def RandomWalker(self, step):
        pass

    def TDPrediction(self, step):
        if self.v is not None:
            self.move_v(step.state, self.bootstrap(step, self.v[step.next_state]))

    def Sarsa(self, step):
        s2 = step.next_state
        if self.agent.target_epsilon is None:
            target = self.bootstrap(step, self.q[s2, step.next_action or 0])
        else:
            possible = [self.bootstrap(step, q) for q in self.values(s2)[self.pi(s2) > 0]]
            target = min(possible, key=lambda each: abs(each - self.recorded[0].target))
        self.move_q(step.state, step.action, target)
        self.TDPrediction(step)

    def ExpectedSarsa(self, step):
        expected = self.pi(step.next_state) @ self.values(step.next_state)
        self.move_q(step.state, step.action, self.bootstrap(step, expected))
        self.TDPrediction(step)

    def QLearning(self, step):
        self.move_q(
            step.state, step.action, self.bootstrap(step, self.values(step.next_state).max())
        )

    def DoubleQLearning(self, step):
        s, a, s2, table = step.state, step.action, step.next_state, self.recorded[0].table
        this, other = self.pair[table], self.pair[Q1 + Q2 - table]
        target = self.bootstrap(step, other[s2, this[s2, : self.counts[s2]].argmax()])
        this[s, a] += self.alpha(table, s, a) * (target - this[s, a])
        self.q = (this + other) / 2

    # n-step methods

    def taus(self):
        t, n = len(self.episode) - 1, self.agent.n
        return [tau for tau in range(t + 1) if tau == t - n + 1 or (self.over and tau > t - n)]

    def n_step_return(self, tau, value):
        steps = self.episode[tau:]
        total = sum(self.gamma**i * each.reward for i, each in enumerate(steps))
        return total if steps[-1].terminated else total + self.gamma ** len(steps) * value

    def NStepTD(self, step):
        for tau in self.taus():
            self.move_v(self.episode[tau].state, self.n_step_return(tau, self.v[step.next_state]))

    def NStepSarsa(self, step):
        pairs = [(each.state, each.action) for each in self.episode]
        if not step.terminated:
            pairs.append((step.next_state, step.next_action))
        self.chances += [self.b(s)[a] for s, a in pairs[len(self.chances) :]]
        for tau in self.taus():
            ratios = [self.pi(s)[a] / b for (s, a), b in zip(pairs, self.chances, strict=True)]
            if self.agent.target_epsilon is None:
                ratios = []
            if self.v is not None:
                target = self.n_step_return(tau, self.v[step.next_state])
                self.move_v(pairs[tau][0], target, math.prod(ratios[tau : len(self.episode)]))
            target = self.n_step_return(tau, self.q[pairs[-1]])
            self.move_q(*pairs[tau], target, math.prod(ratios[tau + 1 :]))

    def tree_return(self, t):
        step = self.episode[t]
        leaves = self.values(step.next_state).copy()
        if t + 1 < len(self.episode):
            leaves[step.next_action] = self.tree_return(t + 1)
        return self.bootstrap(step, self.pi(step.next_state) @ leaves)

    def TreeBackup(self, step):
        for tau in self.taus():
            self.move_q(self.episode[tau].state, self.episode[tau].action, self.tree_return(tau))

    # Monte Carlo

    def returns(self, key):
        keys = [key(each) for each in self.episode]
        for t in reversed(range(len(keys) if self.over else 0)):
            if keys[t] not in keys[:t] or not self.agent.first_visit:
                yield keys[t], self.n_step_return(t, 0)

    def MonteCarlo(self, step):
        for (s, a), total in self.returns(lambda each: (each.state, each.action)):
            self.move_q(s, a, total)

    def MonteCarloPrediction(self, step):
        for s, total in self.returns(lambda each: each.state):
            self.move_v(s, total)

    # Traces

    def traced(self, step, w, z, at, next_value):
        x = np.zeros_like(w)
        x[at] = 1
        alpha, decay, value = self.alpha(at), self.gamma * self.agent.lam, w[at]
        next_value = 0 if step.terminated else next_value
        delta = step.reward + self.gamma * next_value - value
        if self.agent.trace == "true-online":
            # The form with α inside the trace, which also holds when α varies from step to step.
            z[...] = decay * z + alpha * (1 - decay * z[at]) * x
            w += (delta + value - self.old) * z - alpha * (value - self.old) * x
            self.old = next_value
            return
        z[...] = decay * z + x if self.agent.trace == "accumulating" else np.maximum(decay * z, x)
        for each in map(tuple, np.argwhere(z)):
            averaging = isinstance(self.agent.alpha, InverseCount)
            w[each] += (1 / self.updates_made[each,] if averaging else alpha) * delta * z[each]

    def TDLambda(self, step):
        self.traced(step, self.v, self.z[:, 0], (step.state,), self.v[step.next_state])

    def SarsaLambda(self, step):
        next_value = self.q[step.next_state, step.next_action or 0]
        self.traced(step, self.q, self.z, (step.state, step.action), next_value)

    def WatkinsQLambda(self, step):
        best = self.values(step.next_state).max()
        greedy = self.q[step.next_state, step.next_action or 0] == best
        self.traced(step, self.q, self.z, (step.state, step.action), best)
        self.z *= greedy

    # Planning

    def error(self, s, a, bonus=0):
        if (s, a) not in self.model:
            return bonus + self.gamma * self.values(s).max() - self.q[s, a]
        step = self.model[s, a]
        return bonus + self.bootstrap(step, self.values(step.next_state).max()) - self.q[s, a]

    def plan(self, s, a, bonus=0):
        averaging = isinstance(self.agent.alpha, InverseCount)
        alpha = 1 / max(self.visits[s, a], 1) if averaging else self.agent.alpha(self.k)
        self.q[s, a] += alpha * self.error(s, a, bonus)

    def planned_pairs(self, step):
        self.QLearning(step)
        self.model[step.state, step.action] = step
        self.last_tried[step.state, step.action] = self.time
        assert len(self.recorded) == 1 + self.agent.planning_steps
        return [(each.state, each.action) for each in self.recorded[1:]]

    def DynaQ(self, step):
        for pair in self.planned_pairs(step):
            assert pair in self.model
            self.plan(*pair)

    def DynaQPlus(self, step):
        for s, a in self.planned_pairs(step):
            assert s in {seen for seen, _ in self.model}
            assert a < self.counts[s]
            self.plan(s, a, self.agent.kappa * math.sqrt(self.time - self.last_tried[s, a]))

    def enqueue(self, pair):
        if abs(self.error(*pair)) > self.agent.theta:
            self.queue[pair] = max(abs(self.error(*pair)), self.queue.get(pair, 0))

    def PrioritizedSweeping(self, step):
        self.model[step.state, step.action] = step
        self.enqueue((step.state, step.action))
        for _ in range(self.agent.planning_steps):
            if self.queue:
                s, a = max(sorted(self.queue), key=self.queue.get)
                del self.queue[s, a]
                self.plan(s, a)
                for pair, outcome in self.model.items():
                    if outcome.next_state == s and not outcome.terminated:
                        self.enqueue(pair)
