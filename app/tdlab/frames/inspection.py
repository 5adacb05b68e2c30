"""The inspector's account of a step, as HTML with TeX in it."""

import html
import re

from tdcore import Explanation, Run, Update
from tdcore.agents import Agent, RandomWalker
from tdcore.backend.authorship import is_built_in
from tdcore.explaining.arithmetic import Line, number
from tdcore.explaining.calculation import (
    action_name,
    entry_name,
    state_name,
    table_name,
    table_row,
    weight_name,
    write_out,
)
from tdcore.explaining.terms import change_terms, target_terms
from tdcore.learner import V
from tdcore.runs.journal import Bound, Decision
from tdlab.frames.tex import inline
from tdlab.plots import palette

WRITTEN_OUT, LISTED = 2, 60  # updates
COLUMNS = ("", "G", "ρG", "old", "α", "ρ", "z", "g", "δ", "drift", "new")
TEX = {"₁": "_1", "₂": "_2", "Σ": r"\sum ", "max": r"\max ", "←": r"\leftarrow ", "→": r"\to "}
TEX |= {"′": "'", "≈": r"\approx ", "×": r"\times "}
BRANCH_RATIO = r"\rho = \pi(A'|S') \,/\, b(A'|S')"
REPLAY_RULE = [[r"V(S) \leftarrow \big[\sum R + \gamma \sum V(S')\big] \,/\, N"]]
GRADIENT_RULE = [
    [r"\delta = R - \text{baseline},\quad", r"g = 1_{a = A} - \pi(a)"],
    [r"H(a) \leftarrow H(a) + \alpha\, g\, \delta"],
]
NOTHING_YET = "<p>Press Step, or drive, to see the first update.</p>"
MOVING = "<p>Pause, or set the pace to every step, to see each update explained.</p>"
RACE_NOT_BEGUN = "<p>Press Step to see each racer's first update.</p>"


def named(text: str) -> str:
    """Text that may hold a user's names, which neither the browser nor MathJax is to read."""
    return html.escape(text).replace("\\", "&#92;").replace("$", "&#36;")


def _math(tex: str) -> str:
    return f"<span>{inline(tex)}</span>"


def _tex(piece: str) -> str:
    piece = re.sub(r"e([−+])0?(\d+)", r"·10^\1\2", piece).replace("^+", "^")
    piece = re.sub(r"\^(−?\d+)", r"^{\1}", re.sub(r"(?<=\d),(?=\d)", "{,}", piece))
    return re.sub("|".join(TEX), lambda found: TEX[found[0]], piece)


def typeset(line: Line) -> str:
    return f"<div class='line'>{''.join(_math('{}' + _tex(piece)) for piece in line)}</div>"


def rule(lines: list[list[str]]) -> str:
    """Each line is pieces of TeX."""
    rows = "".join(f"<div class='line'>{''.join(map(_math, line))}</div>" for line in lines)
    return f"<div class='rule'>{rows}</div>"


def _by_bound(bound: Bound) -> str:
    if not bound.tries:
        return "untried there, which UCB puts first"
    return (
        f"no action had a higher bound than its {number(bound.total)}, from Q = "
        f"{number(bound.value)}, c = {number(bound.c)}, t = {bound.time:,} and N = {bound.tries:,}"
    )


def _how(run: Run, decision: Decision | None) -> str:
    if decision is None:
        return "the first agent's choice" if run.follows else "by hand"
    if run.agent.has_own_policy:
        return "by its own policy"
    if run.fixed_policy is not None:
        if decision.explored is None:
            return "following its policy"
        return "exploring at random" if decision.explored else "following the evaluated policy"
    if decision.opening:
        return "at random, as an exploring start"
    if decision.bound:
        return _by_bound(decision.bound)
    if isinstance(run.agent, RandomWalker):
        return "at random"
    greedy = f"one of {decision.ties} tied greedy actions"
    if decision.ties == 1:
        greedy = "the greedy action"
    if decision.chance is not None:
        kind = greedy if decision.greedy else "not greedy"
        return f"{kind}, drawn by softmax with chance {number(decision.chance)}"
    if decision.explored:
        return "exploring at random" + (f", and hitting on {greedy}" if decision.greedy else "")
    return greedy


def _next_action(run: Run, explanation: Explanation) -> list[str]:
    step, decision, following, updates = explanation

    def name(action: int) -> str:
        return named(action_name(run.current_world, step.next_state, action))

    drawn = next((each.source.entry for each in updates if each.drawn and each.source), None)
    subject = "Its next action" if drawn else "Its next action A′"
    verb = "would have been" if step.truncated else "is"
    sentences = [f"{subject} {verb} <b>{name(step.next_action)}</b> ({_how(run, following)})."]
    if drawn:
        used = f"<b>{name(drawn.action)}</b>"
        sentences.append(f"The update's A′ is {used}, a separate draw from the target policy.")
    if decision is None and following and updates and not (step.truncated or run.finished):
        sentences.append(
            "Drive on, and this update is made again with a new draw."
            if drawn
            else "Drive another way, and this update is made again with that A′."
        )
    return sentences


def _move(run: Run, explanation: Explanation) -> str:
    step, decision, world = explanation.step, explanation.decision, run.current_world
    how = _how(run, decision)
    if decision and run.agent.chooses_before_update and run.episode_length > 1:
        how = f"chosen in the step before: {how}"  # and so before that step's update
    here, there = (named(state_name(world, each)) for each in (step.state, step.next_state))
    action = f"<b>{named(action_name(world, step.state, step.action))}</b> ({how})"
    paid = f"was paid <b>{number(step.reward)}</b>"
    sentences = [f"<b>Step {run.step_count:,}.</b>"]
    if world.states == 1:
        sentences.append(f"The agent took {action} and {paid}.")
    else:
        sentences.append(f"In {here} the agent took {action}, {paid} and came to {there}.")
    if step.terminated:
        sentences.append("The episode ended.")
    elif step.truncated:
        sentences.append("The episode was cut off at the horizon, which is not an ending.")
    if step.next_action is not None and run.agent.chooses_before_update:
        sentences += _next_action(run, explanation)
    return f"<p>{' '.join(sentences)}</p>"


def _no_update(agent: Agent) -> str:
    if not is_built_in(type(agent).learn):
        return "<p>No value changed in Q or V. The agent's own memory is not shown.</p>"
    why = agent.why_no_update
    return f"<p>No value changed: {why}.</p>" if why else "<p>No value changed.</p>"


def _formula(run: Run, update: Update) -> str:
    if update.replay:
        return rule(REPLAY_RULE)
    if update.gradient:
        return rule(GRADIENT_RULE)
    if update.target is None:
        return ""
    table, weight = _tex(table_name(update)), weight_name(update)
    place = "(S)" if update.table == V else "(S, A)"
    target = run.agent.v_target_formula if update.table == V else run.agent.target_formula
    lines = [[f"G = {target}"]] if target else []
    if update.ratios:
        lines.append([r"\rho = \prod_t \pi(A_t|S_t) \,/\, b(A_t|S_t)"])
    if "sigma" in run.agent.declared() and update.branches:
        lines.append([r"w = \sigma \rho + (1 - \sigma)\, \pi(A'|S'),\quad", BRANCH_RATIO])
    scaled = r"\rho\, G" if update.scaled else "G"
    error = rf"\delta = {scaled} - {table}{place}" + (r" + \text{drift}" if update.drift else "")
    if weight == "z":
        place = place.lower()
        weight += place
    refund = r" - \alpha \cdot \text{drift}" if update.refund else ""
    change = rf"{table}{place} \leftarrow {table}{place} + \alpha\, {weight}\, \delta{refund}"
    lines.append([error + r",\quad", change])
    return rule(lines)


def _heading(run: Run, updates: list[Update], index: int) -> str:
    """An update reads the values as the step's earlier updates left them, so its place matters."""
    parts = [named(entry_name(run.current_world, updates[index]))]
    if len(updates) > 1:
        parts.append(f"update {index + 1:,} of {len(updates):,}")
    if updates[index].planned:
        parts.append("planned from the model")
    return f"<h4>{' · '.join(parts)}</h4>"


def terms_list(terms: list[str]) -> str:
    return f"<ul class='terms'>{''.join(f'<li>{named(each)}</li>' for each in terms)}</ul>"


def _table(run: Run, updates: list[Update], selectable: bool) -> str:
    rows = [
        {"": entry_name(run.current_world, each)} | table_row(each) for each in updates[:LISTED]
    ]
    heads = [name for name in COLUMNS if any(name in row for row in rows)]
    alphas, common = {row.get("α") for row in rows}, ""
    if "α" in heads and len(alphas) == 1:  # the table is short of room
        heads.remove("α")
        common = f", with α = {alphas.pop()}"
    lines = ["".join(f"<th>{name}</th>" for name in heads)]
    lines += ["".join(f"<td>{named(row.get(name, ''))}</td>" for name in heads) for row in rows]
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    which = f"The first {LISTED} of" if len(updates) > LISTED else "All"
    place = "a cell of the grid" if run.current_world.scene.kind == "grid" else "a state"
    several = len({each.state for each in updates}) > 1 or run.current_world.scene.kind == "grid"
    hint = f" Click {place} to write out its own." if selectable and several else ""
    title = f"{which} {len(updates):,} updates{common}.{hint}"
    return f"<h4>{title}</h4><div class='rows'><table>{body}</table></div>"


def _chosen(explanation: Explanation, selected: int | None) -> list[int]:
    """The places of the `selected` state's updates, or failing that of those nearest the agent."""
    step, updates = explanation.step, explanation.updates
    places = list(range(len(updates)))
    if updates and updates[0].visited_value is not None:
        places.sort(key=lambda at: (updates[at].state != step.state, -updates[at].weight))
    return ([at for at in places if updates[at].state == selected] or places)[:WRITTEN_OUT]


def racer_heading(title: str, lane: int) -> str:
    return f"<h3 style='border-color: {palette.RUNS[lane]}'>{named(title)}</h3>"


def describe(
    run: Run, explanation: Explanation, selected: int | None, selectable: bool = True
) -> str:
    step, updates = explanation.step, explanation.updates
    world, gamma = run.current_world, run.settings.gamma
    parts, shown = [_move(run, explanation)], ""
    if not updates:
        parts.append(_no_update(run.agent))
    for index in _chosen(explanation, selected):
        update = updates[index]
        formula, lines = _formula(run, update), write_out(update, gamma)
        terms = change_terms(world, update)
        if shown and update.visited_value is not None:  # traces share G and δ
            lines = lines[-2:] if update.gradient else lines[-1:]
        else:
            terms = target_terms(world, step, update, gamma) + terms
        parts += [_heading(run, updates, index), "" if formula == shown else formula]
        parts += [terms_list(terms), *map(typeset, lines)]
        shown = formula
    if len(updates) > WRITTEN_OUT:
        parts.append(_table(run, updates, selectable))
    return "".join(parts)
