"""Every algorithm again, as plainly as possible, learning from logged transitions.

Nothing here is shared with the engine: tables are dense, episodes are lists, and sums are written
out as in the book. Where an algorithm rolls its own dice (which table, which remembered pair), the
roll is read from the run's recorded updates.
"""

import math
from collections import Counter, defaultdict

import numpy as np

from tdcore.learner import Q1, Q2
from tdcore.schedules import InverseCount, StateCount


class Textbook:
    def __init__(self, run):
        self.agent, self.gamma = run.agent, run.settings.gamma
        self.offered, self.policy = run.world.offered, run.fixed_policy
        self.q = run.q.copy()
        self.v = None if run.v is None else run.v.copy()
        self.pair = {Q1: run.q.copy(), Q2: run.q.copy()}
        self.updates_made, self.visits = Counter(), np.zeros(self.q.shape, int)
        self.model, self.last_tried, self.queue, self.time = {}, Counter(), {}, 0
        self.episode, self.past, self.samples = [], [], defaultdict(list)
        self.mean_ratios = {}

    def learn(self, step, recorded):
        if not self.episode:
            self.k, self.chances, self.old = step.episode, [], 0.0
            self.z = np.zeros_like(self.q)
        self.episode.append(step)
        self.past.append(step)
        self.time += 1
        self.visits_at_choice = self.visits.copy()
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
        return self.q[s, self.offered[s]]

    def leaves(self, s):
        return np.where(self.offered[s], self.q[s], 0)

    def soft(self, s, epsilon, scores=None):
        offered, scores = self.offered[s], self.q[s] if scores is None else scores
        best = offered & (scores == scores[offered].max())
        return epsilon * offered / offered.sum() + (1 - epsilon) * best / best.sum()

    def b(self, s, visits=None):
        agent, tries = self.agent, (self.visits if visits is None else visits)[s]
        if agent.ucb is not None:
            c, t = agent.ucb(self.k), tries.sum() + 1
            bonuses = [c * math.sqrt(math.log(t) / n) if n else math.inf for n in tries]
            return self.soft(s, 0, self.leaves(s) + bonuses)
        if agent.temperature is not None:
            exponents = (self.q[s] - self.values(s).max()) / agent.temperature(self.k)
            weights = self.offered[s] * np.exp(exponents)
            return weights / weights.sum()
        if isinstance(agent.epsilon, StateCount):
            return self.soft(s, agent.epsilon.n0 / (agent.epsilon.n0 + tries.sum()))
        return self.soft(s, agent.epsilon(self.k))

    def pairs(self, step):
        """This episode's, and `chances` has the b that each had when it was chosen."""
        pairs = [(each.state, each.action) for each in self.episode]
        if step.next_action is not None:
            pairs.append((step.next_state, step.next_action))
        self.chances += [self.b(s, self.visits_at_choice)[a] for s, a in pairs[len(self.chances) :]]
        return pairs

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
            possible = [self.bootstrap(step, q) for q in self.q[s2, self.pi(s2) > 0]]
            target = min(possible, key=lambda each: abs(each - self.recorded[0].target))
        self.move_q(step.state, step.action, target)
        self.TDPrediction(step)

    def ExpectedSarsa(self, step):
        expected = self.pi(step.next_state) @ self.leaves(step.next_state)
        self.move_q(step.state, step.action, self.bootstrap(step, expected))
        self.TDPrediction(step)

    def QLearning(self, step):
        self.move_q(
            step.state, step.action, self.bootstrap(step, self.values(step.next_state).max())
        )

    def DoubleQLearning(self, step):
        s, a, s2, table = step.state, step.action, step.next_state, self.recorded[0].table
        this, other = self.pair[table], self.pair[Q1 + Q2 - table]
        target = self.bootstrap(step, other[s2, this[s2].argmax()])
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
        pairs = self.pairs(step)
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
        leaves = self.leaves(step.next_state)
        if t + 1 < len(self.episode):
            leaves[step.next_action] = self.tree_return(t + 1)
        return self.bootstrap(step, self.pi(step.next_state) @ leaves)

    def TreeBackup(self, step):
        for tau in self.taus():
            self.move_q(self.episode[tau].state, self.episode[tau].action, self.tree_return(tau))

    def QSigma(self, step):
        pairs, sigma = self.pairs(step), self.agent.sigma
        for tau in self.taus():
            total = step.reward if step.terminated else self.q[pairs[-1]]
            for k in range(len(pairs) - 1, tau, -1):
                s, a = pairs[k]
                pi = self.pi(s)
                rho = 1 if self.agent.target_epsilon is None else pi[a] / self.chances[k]
                correction = (sigma * rho + (1 - sigma) * pi[a]) * (total - self.q[s, a])
                total = self.episode[k - 1].reward + self.gamma * (correction + pi @ self.leaves(s))
            self.move_q(*pairs[tau], total)

    # Bandits

    def ActionValues(self, step):
        self.move_q(step.state, step.action, step.reward)

    def GradientBandit(self, step):
        s = step.state
        baseline = np.mean([each.reward for each in self.past if each.state == s])
        gain = self.agent.alpha(self.k) * (step.reward - self.agent.baseline * baseline)
        pi = np.exp(self.q[s]) / np.exp(self.q[s]).sum()
        for a in np.flatnonzero(self.offered[s]):
            self.q[s, a] += gain * (1 - pi[a]) if a == step.action else -gain * pi[a]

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

    MonteCarloES = MonteCarlo

    def sample(self, values, keys, t, rho):
        """Equations 5.5 and 5.6, from all the returns so far."""
        key, total, weighted = keys[t], self.n_step_return(t, 0), self.agent.sampling == "weighted"
        if (self.agent.first_visit and key in keys[:t]) or (weighted and rho == 0):
            return
        self.samples[key].append((rho, total))
        ratios, returns = np.transpose(self.samples[key])
        if isinstance(self.agent.alpha, InverseCount):
            values[key] = ratios @ returns / (ratios.sum() if weighted else len(ratios))
        else:
            alpha, mean = self.agent.alpha(self.k), self.mean_ratios.get(key, 1)
            self.mean_ratios[key] = (1 - alpha) * mean + alpha * rho if weighted else 1
            weighted_sum = (1 - alpha) * mean * values[key] + alpha * rho * total
            values[key] = weighted_sum / self.mean_ratios[key]

    def OffPolicyMonteCarlo(self, step):
        pairs, rho = self.pairs(step), 1
        for t, (s, a) in reversed(list(enumerate(pairs if self.over else []))):
            self.sample(self.q, pairs, t, rho)
            rho *= self.soft(s, 0)[a] / self.chances[t]

    def OffPolicyMonteCarloPrediction(self, step):
        epsilon, pi = self.agent.behaviour_epsilon, self.policy
        b = epsilon / self.offered.sum(axis=1, keepdims=True) + (1 - epsilon) * pi
        ratios = [pi[each[1:3]] / b[each[1:3]] for each in self.episode]
        for t in reversed(range(len(ratios) if self.over else 0)):
            self.sample(self.v, [each.state for each in self.episode], t, math.prod(ratios[t:]))

    # Batches

    def BatchMonteCarlo(self, step):
        for s, total in self.returns(lambda each: each.state):
            self.samples[s].append(total)
            self.v[s] = np.mean(self.samples[s])

    def BatchTD(self, step):
        """The V at which the TD errors of all the steps so far add up to 0 in every state."""
        if self.over:
            unseen = ~self.visits.any(axis=1)
            matrix, paid = np.diag(1.0 * unseen), unseen * self.v
            for each in self.past:
                matrix[each.state, each.state] += 1
                matrix[each.state, each.next_state] -= self.gamma * (not each.terminated)
                paid[each.state] += each.reward
            self.v = np.linalg.solve(matrix, paid)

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
            assert self.offered[s, a]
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
