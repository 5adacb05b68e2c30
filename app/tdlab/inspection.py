"""The inspector's account of a step, as HTML with TeX in it."""

import re

from tdcore import Explanation, Run, Update
from tdcore.calculation import Line, action_name, entry_name, number, state_name, write_out
from tdcore.journal import Decision
from tdcore.learner import V
from tdlab.tex import inline

WRITTEN_OUT, LISTED = 2, 60  # updates
TEX = {"₁": "_1", "₂": "_2", "Σ": r"\sum ", "max": r"\max ", "←": r"\leftarrow ", "→": r"\to "}
NOTHING_YET = "<p>Press Step, or drive with the arrow keys, to see the first update.</p>"
MOVING = "<p>Pause, or set the pace to every step, to see each update explained.</p>"
ALONE = "<p>The inspector explains one learning agent. This is a race or a planner.</p>"


def _math(tex: str) -> str:
    return f"<span>{inline(tex)}</span>"


def _typeset(line: Line) -> str:
    def tex(piece: str) -> str:
        piece = re.sub(r"e([−+])0?(\d+)", r"·10^\1\2", piece).replace("^+", "^")
        piece = re.sub(r"\^(−?\d+)", r"^{\1}", re.sub(r"(?<=\d),(?=\d)", "{,}", piece))
        return "{}" + re.sub("|".join(TEX), lambda found: TEX[found[0]], piece)

    return f"<div class='line'>{''.join(_math(tex(piece)) for piece in line)}</div>"


def _how(decision: Decision | None) -> str:
    if decision is None:
        return "by hand"
    if decision.explored:
        return "exploring at random" + ", and hitting on a greedy action" * decision.greedy
    if decision.greedy:
        return "a greedy action"
    return "exploring"


def _move(run: Run, explanation: Explanation) -> str:
    (step, decision, following, _), world = explanation, run.current_world
    predicts = run.fixed_policy is not None
    how = "following its policy" if predicts and decision else _how(decision)
    text = (
        f"<b>Step {run.step_count:,}.</b> In {state_name(world, step.state)} the agent took "
        f"<b>{action_name(world, step.state, step.action)}</b> ({how}), was paid "
        f"<b>{number(step.reward)}</b> and came to {state_name(world, step.next_state)}."
    )
    if step.next_action is not None:
        name = action_name(world, step.next_state, step.next_action)
        text += f" Its next action A′ is <b>{name}</b> ({_how(following)})."
        if decision is None and following and not step.truncated:
            text += " Drive another way, and this update is made again with that A′."
    if step.terminated:
        text += " The episode ended, so the next value counts as 0."
    elif step.truncated:
        text += " The episode was cut off at the horizon, which is not an ending."
    return f"<p>{text}</p>"


def _formula(run: Run, update: Update) -> str:
    if update.target is None:
        return ""
    name = "V(S)" if update.table == V else "Q(S, A)"
    target = run.agent.v_target_formula if update.table == V else run.agent.target_formula
    lines = [[f"G = {target}"]] * bool(target)
    rate = r"\alpha"
    if update.ratios:
        lines.append([r"\rho = \prod_t \pi(A_t|S_t) \,/\, b(A_t|S_t)"])
        rate += r"\, \rho"
    error = rf"\delta = G - {name}" + r" + \text{drift}" * bool(update.drift)
    if update.visited_value is not None:
        name, rate = name.replace("S", "s").replace("A", "a"), r"\alpha\, z" + name[1:].lower()
    refund = r" - \alpha \cdot \text{drift}" * bool(update.refund)
    lines.append([error + r",\quad", rf"{name} \leftarrow {name} + {rate}\, \delta{refund}"])
    rows = "".join(f"<div class='line'>{''.join(map(_math, line))}</div>" for line in lines)
    return f"<div class='rule'>{rows}</div>"


def _heading(run: Run, update: Update) -> str:
    remark = " · planned from the model" * update.planned
    if update.bonus:
        remark += f", with a bonus of {number(update.bonus)} in R"
    return f"<h4>{entry_name(run.current_world, update)}{remark}</h4>"


def _table(run: Run, updates: list[Update]) -> str:
    traced = updates[0].visited_value is not None
    heads = ["", "z" if traced else "G", "δ", "old", "new"]
    rows = []
    for each in updates[:LISTED]:
        numbers = (each.weight if traced else each.target, each.error, each.old, each.new)
        cells = ["" if value is None else number(value, 3) for value in numbers]
        rows.append(
            "".join(f"<td>{cell}</td>" for cell in [entry_name(run.current_world, each), *cells])
        )
    body = "".join(f"<tr>{row}</tr>" for row in ["".join(f"<th>{h}</th>" for h in heads), *rows])
    more = f", the first {LISTED}" * (len(updates) > LISTED)
    title = f"All {len(updates):,} updates{more}. Click a cell to see its own written out."
    return f"<h4>{title}</h4><table>{body}</table>"


def describe(run: Run, explanation: Explanation, selected: int | None) -> str:
    """Updates of the `selected` state are written out, or failing that those nearest the agent."""
    step, updates = explanation.step, explanation.updates
    parts = [_move(run, explanation)]
    if not updates:
        parts.append("<p>No value changed: this agent had nothing to update yet.</p>")
    chosen = [each for each in updates if each.state == selected]
    if not chosen and updates and updates[0].visited_value is not None:
        chosen = sorted(updates, key=lambda each: (each.state != step.state, -each.weight))
    shown = ""
    for update in (chosen or updates)[:WRITTEN_OUT]:
        formula = _formula(run, update)
        parts += [_heading(run, update), formula * (formula != shown)]
        lines = write_out(update, run.settings.gamma)
        shared = formula == shown and update.visited_value is not None  # traces share G and δ
        parts += map(_typeset, lines[-1:] if shared else lines)
        shown = formula
    if len(updates) > WRITTEN_OUT:
        parts.append(_table(run, updates))
    return "".join(parts)
