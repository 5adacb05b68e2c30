"""The inspector's account of a step, as HTML with TeX in it."""

import html
import re
from functools import partial

from tdcore import Explanation, Run, Update
from tdcore.agents import Agent, RandomWalker
from tdcore.backend.authorship import is_built_in
from tdcore.explaining.arithmetic import Line, number
from tdcore.explaining.calculation import (
    TABLE_NAMES,
    action_name,
    entry_name,
    state_name,
    table_row,
    weight_name,
    write_out,
)
from tdcore.explaining.terms import change_terms, target_terms
from tdcore.learner import V
from tdcore.runs.journal import Decision
from tdlab.frames.tex import inline
from tdlab.plots import palette

WRITTEN_OUT, LISTED = 2, 60  # updates
COLUMNS = ("", "G", "old", "α", "ρ", "z", "δ", "drift", "new")
TEX = {"₁": "_1", "₂": "_2", "Σ": r"\sum ", "max": r"\max ", "←": r"\leftarrow ", "→": r"\to "}
TEX |= {"′": "'", "≈": r"\approx ", "×": r"\times "}
NOTHING_YET = "<p>Press Step, or drive with the arrow keys, to see the first update.</p>"
MOVING = "<p>Pause, or set the pace to every step, to see each update explained.</p>"
RACE_NOT_BEGUN = "<p>Press Step to see each racer's first update.</p>"
PLANNER = "<p>The inspector explains the steps of learning agents. This is a planner.</p>"


def _math(tex: str) -> str:
    return f"<span>{inline(tex)}</span>"


def _tex(piece: str) -> str:
    piece = re.sub(r"e([−+])0?(\d+)", r"·10^\1\2", piece).replace("^+", "^")
    piece = re.sub(r"\^(−?\d+)", r"^{\1}", re.sub(r"(?<=\d),(?=\d)", "{,}", piece))
    return re.sub("|".join(TEX), lambda found: TEX[found[0]], piece)


def _typeset(line: Line) -> str:
    return f"<div class='line'>{''.join(_math('{}' + _tex(piece)) for piece in line)}</div>"


def _how(run: Run, decision: Decision | None) -> str:
    if decision is None:
        return "the first agent's choice" if run.follows else "by hand"
    if run.agent.has_own_policy:
        return "by its own policy"
    if run.fixed_policy is not None:
        return "following its policy"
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
    name = partial(action_name, run.current_world, step.next_state)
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
    sentences = [
        f"<b>Step {run.step_count:,}.</b> In {state_name(world, step.state)} the agent took "
        f"<b>{action_name(world, step.state, step.action)}</b> ({how}), was paid "
        f"<b>{number(step.reward)}</b> and came to {state_name(world, step.next_state)}."
    ]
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
    if update.target is None:
        return ""
    table, weight = _tex(TABLE_NAMES[update.table]), weight_name(update)
    place = "(S)" if update.table == V else "(S, A)"
    target = run.agent.v_target_formula if update.table == V else run.agent.target_formula
    lines = [[f"G = {target}"]] if target else []
    if update.ratios:
        lines.append([r"\rho = \prod_t \pi(A_t|S_t) \,/\, b(A_t|S_t)"])
    error = rf"\delta = G - {table}{place}" + (r" + \text{drift}" if update.drift else "")
    if weight == "z":
        place = place.lower()
        weight += place
    refund = r" - \alpha \cdot \text{drift}" if update.refund else ""
    change = rf"{table}{place} \leftarrow {table}{place} + \alpha\, {weight}\, \delta{refund}"
    lines.append([error + r",\quad", change])
    rows = "".join(f"<div class='line'>{''.join(map(_math, line))}</div>" for line in lines)
    return f"<div class='rule'>{rows}</div>"


def _heading(run: Run, updates: list[Update], index: int) -> str:
    """An update reads the values as the step's earlier updates left them, so its place matters."""
    parts = [entry_name(run.current_world, updates[index])]
    if len(updates) > 1:
        parts.append(f"update {index + 1:,} of {len(updates):,}")
    if updates[index].planned:
        parts.append("planned from the model")
    return f"<h4>{' · '.join(parts)}</h4>"


def _terms(terms: list[str]) -> str:
    return f"<ul class='terms'>{''.join(f'<li>{html.escape(each)}</li>' for each in terms)}</ul>"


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
    lines += ["".join(f"<td>{row.get(name, '')}</td>" for name in heads) for row in rows]
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    which = f"The first {LISTED} of" if len(updates) > LISTED else "All"
    hint = " Click a cell of the grid to write out its own." if selectable else ""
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
    return f"<h3 style='border-color: {palette.RUNS[lane]}'>{html.escape(title)}</h3>"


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
            lines = lines[-1:]
        else:
            terms = target_terms(world, step, update, gamma) + terms
        parts += [_heading(run, updates, index), "" if formula == shown else formula]
        parts += [_terms(terms), *map(_typeset, lines)]
        shown = formula
    if len(updates) > WRITTEN_OUT:
        parts.append(_table(run, updates, selectable))
    return "".join(parts)
