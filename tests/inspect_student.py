"""Checks an account of a step against tables and a diary of its own."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from inspect_reader import (
    NUMBER,
    assert_line_adds_up,
    assert_row_adds_up,
    operands,
    rounds_to,
    sides,
)
from tdcore import agents

ACTIONS = ["left", "down", "right", "up"]
EACH_ACTION = " ".join(rf"{name} = (\S+)" for name in ACTIONS)
PLACE = r"\(\d+, \d+\)"
ENTRY = rf"(?:Q[₁₂]?|V|H)\[{PLACE}(?:, \w+)?\]"


class Student:
    def __init__(self, run):
        self.run, self.agent, self.gamma = run, run.agent, run.settings.gamma
        self.tables = {name: run.q.copy() for name in ("Q", "Q₁", "Q₂")}
        self.tables["V"] = None if run.v is None else run.v.copy()[:, None]
        self.model, self.episode, self.q_at_choice, self.drift_from = {}, [], [], None
        self.past = []
        self.temperature = self.agent.schedules().get("temperature")

    def state(self, text):
        x, y = map(int, re.search(r"\((\d+), (\d+)\)", text).groups())
        return y * self.run.world.grid.width + x

    def place(self, entry):
        action = re.search(r", (\w+)\]", entry)
        table = entry.split("[")[0]
        assert (table == "H") == isinstance(self.agent, agents.GradientBandit)
        return table.replace("H", "Q"), self.state(entry), ACTIONS.index(action[1]) if action else 0

    def value(self, tables, entry):
        table, *index = self.place(entry)
        return tables[table][*index]

    def chances(self, row, target=False):
        epsilon = self.agent.values().get("target_epsilon") if target else None
        if target and isinstance(self.agent, agents.OffPolicyMonteCarlo):
            epsilon = 0
        if epsilon is None and self.temperature:
            weights = np.exp(row / self.temperature.value)
            return weights / weights.sum()
        epsilon = self.agent.epsilon.value if epsilon is None else epsilon
        return epsilon / 4 + (1 - epsilon) * (row == row.max()) / (row == row.max()).sum()

    def follow(self, step):
        """Gives the tables before each of the step's updates."""
        q = self.tables["Q"]
        if not self.episode or self.episode[-1].episode != step.episode:
            self.episode, self.q_at_choice = [], [q]
        elif not self.agent.chooses_before_update:
            self.q_at_choice.append(q)
        if self.agent.chooses_before_update:
            self.q_at_choice.append(q)
        self.episode.append(step)
        self.past.append(step)
        self.model[step.state, step.action] = step.reward, step.next_state, step.terminated
        moments = [self.tables]
        for each in self.run.explain().updates:
            name = ("Q", "V", "Q₁", "Q₂")[each.table]
            self.tables = self.tables | {name: self.tables[name].copy()}
            self.tables[name][each.state, each.action] = each.new
            moments.append(self.tables)
        assert (self.tables["Q"] == self.run.q).all()
        return moments

    def check_choice(self, words, how, q, state, action):
        assert words == ACTIONS[action]
        row = q[state]
        if isinstance(self.agent, agents.OffPolicyMonteCarloPrediction):
            assert how in ("exploring at random", "following the evaluated policy")
            assert self.run.fixed_policy[state, action] or how == "exploring at random"
            return
        if isinstance(self.agent, agents.MonteCarloES) and len(self.episode) == 1:
            assert how == "at random, as an exploring start"
            return
        if not (isinstance(self.agent, agents.ControlAgent) or self.temperature):
            assert how == ("at random" if self.run.v is None else "following its policy")
            return
        ties = (row == row.max()).sum()
        greedy = "the greedy action" if ties == 1 else f"one of {ties} tied greedy actions"
        assert (greedy in how) == (row[action] == row.max())
        if self.temperature:
            assert rounds_to(self.chances(row)[action], how.split("softmax with chance ")[1], 4)
        else:
            assert how in (
                greedy,
                "exploring at random",
                f"exploring at random, and hitting on {greedy}",
            )

    def check_words(self, words):
        step, time = self.episode[-1], len(self.episode) - 1
        move = rf"In ({PLACE}) the agent took (\w+) \((.*?)\), was paid (\S+) and came to ({PLACE})"
        here, action, how, reward, there = re.search(move, words).groups()
        assert (self.state(here), self.state(there)) == (step.state, step.next_state)
        assert rounds_to(step.reward, reward, 4)
        _, earlier, how = how.rpartition("chosen in the step before: ")
        assert bool(earlier) == (self.agent.chooses_before_update and time > 0)
        self.check_choice(action, how, self.q_at_choice[time], step.state, step.action)
        assert ("episode ended" in words, "cut off" in words) == (step.terminated, step.truncated)
        coming = re.search(r"Its next action(?: A′)? (is|would have been) (\w+) \((.*?)\)\.", words)
        assert bool(coming) == (step.next_action is not None)
        if coming:
            assert (coming[1] == "is") != step.truncated
            q = self.q_at_choice[-1]
            self.check_choice(coming[2], coming[3], q, step.next_state, step.next_action)

    def sampled(self, table, time, tables):
        """Off-policy Monte Carlo's π and b, for each action that weighs on this time's return."""
        for each in self.episode[time + (table == "Q") :]:
            state, action = each.state, each.action
            if table == "V":
                pi, epsilon = self.run.fixed_policy[state, action], self.agent.behaviour_epsilon
                yield pi, epsilon / 4 + (1 - epsilon) * pi
            else:
                pi = self.chances(tables["Q"][state], target=True)[action]
                yield pi, self.chances(self.q_at_choice[0][state])[action]

    def read_terms(self, terms, entry, words, tables):
        """Each number that a term gives must be the one that it names. Gives the true ones."""
        step, (table, *pair) = self.episode[-1], self.place(entry)
        known = SimpleNamespace(ahead=step, chances=None, row=None, ratios=[], branches=[])
        known.drift = known.z = known.visited = known.mean = known.future = None
        known.rewards, known.sigma, known.later, known.time = [step.reward], None, [], None
        known.pi = known.batch = known.mean_ratio = None

        def says(pattern):
            nonlocal found
            found = re.fullmatch(pattern.replace("#", f"({NUMBER})"), term)
            return found

        def same(values, printed):
            values, printed = np.atleast_1d(values), re.findall(NUMBER, printed)
            for value, text in zip(values, printed, strict=True):
                assert float(text) == pytest.approx(value, rel=5.1e-4, abs=1e-14), term

        found = None
        for term in terms:
            if says("γ = #"):
                same(self.gamma, found[1])
            elif says("α = #"):
                known.alpha = float(found[1])
                if known.mean_ratio:
                    assert known.alpha * known.mean_ratio == pytest.approx(
                        self.agent.alpha.value, rel=1e-3
                    )
                else:
                    assert self.agent.averages or known.alpha == self.agent.alpha.value
            elif says("α is the step size, #, over the running mean of its ratios, #"):
                same(self.agent.alpha.value, found[1])
                known.mean_ratio = float(found[2])
            elif says("With this one, its ratios add up to C = #"):
                known.c = float(found[1])
            elif says("α = 1 / C = #"):
                known.alpha = float(found[1])
                assert known.alpha * known.c == pytest.approx(1, rel=1e-3)
            elif says("ρ = 1"):
                assert known.time == len(self.episode) - 1
            elif says("The ratio of the actions after that one is #"):
                known.later = [float(found[1])]
                if table == "V":  # a greedy π moves on between one update and the next
                    _, *later = self.sampled(table, known.time, tables)
                    same(np.prod([pi / b for pi, b in later]), found[1])
            elif says("σ = #"):
                known.sigma = self.agent.sigma
                same(known.sigma, found[1])
            elif says("The baseline is #"):
                known.visited = np.mean([s.reward for s in self.past if s.state == step.state])
                same(known.visited, found[1])
            elif says(rf"π\((\w+) \| ({PLACE})\) = #, and it was (not )?taken"):
                action = ACTIONS.index(found[1])
                if [self.state(found[2]), action] == pair:
                    assert (action == step.action) != bool(found[4])
                    known.pi = (
                        int(action == step.action),
                        self.chances(tables["Q"][pair[0]])[action],
                    )
                    same(known.pi[1], found[3])
            elif says(r"The batch settled after \d+ sweeps?"):
                known.batch = [each for each in self.past if each.state == pair[0]]
            elif says("Steps from this state so far: N = #, with Σ R = #"):
                known.paid = sum(each.reward for each in known.batch)
                same([len(known.batch), known.paid], f"{found[1]} {found[2]}")
            elif says("In the last sweep they led to Σ V = #, where an ending counts as 0"):
                known.sum = sum(self.run.v[s.next_state] for s in known.batch if not s.terminated)
                assert float(found[1]) == pytest.approx(known.sum, rel=1e-3, abs=1e-4)
            elif says("z = #"):
                known.z = float(found[1])
            elif says("R = #"):
                same(step.reward, found[1])
            elif says(r"The latest (\d+) rewards, oldest first: (.*)"):
                steps = self.episode[-int(found[1]) :]
                known.rewards = [each.reward for each in steps]
                same(known.rewards, found[2])
                assert pair == [steps[0].state, 0 if table == "V" else steps[0].action]
            elif says(r"R = #, paid in step (\d+) of the episode"):
                visit, *later = self.episode[int(found[2]) - 1 :]
                assert pair == [visit.state, 0 if table == "V" else visit.action]
                known.rewards, known.time = [visit.reward], int(found[2]) - 1
                known.future = sum(each.reward * self.gamma**k for k, each in enumerate(later))
                same(visit.reward, found[1])
            elif says("The return of the steps after it is #"):
                same(known.future, found[1])
            elif says(rf"In the model, this action pays # and (?:leads to ({PLACE})|ends.*)"):
                reward, there, ends = self.model.get(tuple(pair), (0, pair[0], False))
                assert found[2] is None if ends else self.state(found[2]) == there
                known.ahead = step._replace(next_state=there, terminated=ends)
                known.rewards = [reward]
                same(reward, found[1])
            elif says("R = #, with a bonus of # in it"):
                known.rewards[0] += float(found[2])
                same(known.rewards, found[1])
            elif says("The next value counts as 0, as the episode ends there"):
                assert known.ahead.terminated
                known.future = 0
            elif says(rf"(Q[₁₂]?|π) in ({PLACE}): {EACH_ACTION}"):
                assert self.state(found[2]) == known.ahead.next_state
                if found[1] == "π":
                    shown = known.chances = self.chances(known.row, target=True)
                    known.future = known.chances @ known.row
                else:
                    assert found[1] == table
                    shown = known.row = tables[table][known.ahead.next_state]
                    known.future = known.row.max()
                same(shown, " ".join(found.groups()[2:]))
            elif says(rf"The next value is ({ENTRY}) = #(?:, for a best action of (\S+))?"):
                source, state, action = self.place(found[1])
                assert state == step.next_state
                if found[3]:
                    assert (found[3], {source, table}) == (table, {"Q₁", "Q₂"})
                    assert known.row[action] == known.row.max()
                    known.row = None
                elif table == "Q":
                    (named,) = re.findall(r"A′ (?:is|would have been) (\w+)", words)
                    assert (source, ACTIONS[action]) == ("Q", named)
                known.future = self.value(tables, found[1])
                same(known.future, found[2])
            elif says(rf"π\((\w+) \| ({PLACE})\) = # now, and b = # when it was chosen"):
                pairs = [each[1:3] for each in self.episode] + [step[4:6]]
                time = len(self.episode) - len(known.rewards) + len(known.ratios) + (table == "Q")
                if known.time is not None:
                    time = known.time + (table == "Q")
                state, action = pairs[time]
                assert (ACTIONS[action], state) == (found[1], self.state(found[2]))
                if known.time is None:
                    pi = self.chances(tables["Q"][state], target=True)[action]
                    known.ratios += [(pi, self.chances(self.q_at_choice[time][state])[action])]
                else:
                    known.ratios += [next(self.sampled(table, known.time, tables))]
                same(known.ratios[-1], f"{found[3]} {found[4]}")
            elif says(rf"One step earlier: R = #, π\((\w+) \| ({PLACE})\) = #, (.*)and Σ .* = #"):
                before = self.episode[-2 - len(known.branches)]
                state, action = before.next_state, before.next_action
                assert (ACTIONS[action], state) == (found[2], self.state(found[3]))
                pi = self.chances(tables["Q"][state], target=True)
                row, weight, blend = tables["Q"][state], pi[action], []
                if sigma := known.sigma:
                    ratio = []
                    if self.agent.target_epsilon is not None:
                        q = self.q_at_choice[-2 - len(known.branches)]
                        ratio = [weight, self.chances(q[state])[action]]
                    same(ratio[1:], found[5])
                    blend = [sigma, *ratio, 1, sigma, weight]
                    weight = sigma * (ratio[0] / ratio[1] if ratio else 1) + (1 - sigma) * weight
                others = pi @ row - weight * row[action]
                known.branches += [(before.reward, others, weight, blend)]
                same([before.reward, others, pi[action]], f"{found[1]} {found[6]} {found[4]}")
            elif says(rf"This step's own value is ({ENTRY}) = #"):
                assert self.place(found[1])[1:] == (step.state, 0 if table == "V" else step.action)
                known.visited = self.value(tables, found[1])
                same(known.visited, found[2])
            elif says("Its drift since the last step looked at it is #"):
                index = step.state, 0 if table == "V" else step.action
                known.drift = known.visited - self.drift_from[table][index]
                same(known.drift, found[1])
            elif says(rf"The new one is the mean of ({ENTRY}) = # and ({ENTRY}) = #"):
                assert [self.place(found[k]) for k in (1, 3)] == [("Q₁", *pair), ("Q₂", *pair)]
                known.mean = [self.value(tables, found[k]) for k in (1, 3)]
                same(known.mean, f"{found[2]} {found[4]}")
            else:
                assert says(rf"The old value is {re.escape(entry)} = #"), term
                known.old = float(found[1])
        return known

    def expected_lines(self, known, old):
        """The numbers that each line must be made of, given what the terms have named."""
        if known.mean:
            return [[*known.mean, 2]]
        if known.batch:
            return [[known.paid, self.gamma, known.sum, len(known.batch)]]
        reward = known.rewards[0]
        if known.pi:
            change = [old, known.alpha, known.pi[0] - known.pi[1], reward - known.visited]
            return [[reward, known.visited], known.pi, change]
        if isinstance(self.agent, agents.ActionValues):
            return [[], [reward, old], [old, known.alpha, reward - old]]
        lines, (total, *later) = [], [*known.rewards, known.future]
        if known.chances is not None:
            lines.append(np.column_stack([known.chances, known.row]).ravel())
        elif known.row is not None:
            lines.append(known.row)
        lines.append([total, *(x for value in later for x in (self.gamma, value))])
        total += sum(self.gamma**k * value for k, value in enumerate(later, 1))
        for reward, others, pi, blend in known.branches:
            lines += [*([blend] if blend else []), [reward, self.gamma, others, pi, total]]
            total = reward + self.gamma * (others + pi * total)
        weight = [] if known.z is None else [known.z]
        if known.ratios:
            lines.append([*np.ravel(known.ratios), *known.later])
            weight = [np.prod([pi / b for pi, b in known.ratios] + known.later)]
        if self.agent.values().get("sampling") == "ordinary":
            (ratio,) = weight or [1]
            return [*lines, [ratio, total, old], [old, known.alpha, ratio * total - old]]
        compared, drift = old if known.visited is None else known.visited, known.drift or 0
        lines.append([total, compared, *([drift] if drift else [])])
        return [*lines, [old, known.alpha, *weight, total - compared + drift]]

    def check_updates(self, shown, moments):
        gradient = isinstance(self.agent, agents.GradientBandit)
        traced = gradient or "lam" in self.agent.declared()
        for number, (heading, terms, lines) in enumerate(shown.sections):
            entry, place = re.match(rf"({ENTRY})(?: · update (\d+))?", heading).groups()
            index = int(place or 1) - 1
            if traced and number:  # it shares the first one's G and δ
                first = shown.sections[0]
                terms, lines = first.terms + terms, first.lines[: -len(lines)] + lines
                terms = [each for each in terms if "old value" not in each or entry in each]
            known = self.read_terms(terms, entry, shown.words, moments[0 if traced else index])
            old, new = (self.value(moments[index + after], entry) for after in (0, 1))
            assert known.old == pytest.approx(old, rel=5.1e-4)
            assert rounds_to(new, sides(lines[-1])[2])
            expected = self.expected_lines(known, old)
            if known.drift and entry in next(each for each in terms if "own value" in each):
                expected[-1] += [known.alpha, known.drift]
            for line, numbers in zip(lines, expected, strict=True):
                assert_line_adds_up(line)
                printed = list(map(float, operands(line)))
                assert printed == pytest.approx(list(numbers), rel=1e-3, abs=1e-5), line
        for row, before, after in zip(shown.rows, moments, moments[1:], strict=False):
            assert_row_adds_up(row)
            assert rounds_to(self.value(before, row[""]), row["old"], 4)
            assert rounds_to(self.value(after, row[""]), row["new"])
