"""The inspector's account of a planner's backup, as HTML with TeX in it."""

from tdcore.explaining.arithmetic import number
from tdcore.explaining.backup import Backup, Branch, shown_of, write_branch, write_result
from tdcore.planning import Sweep
from tdcore.worlds import World
from tdlab.frames.backup_diagram import diagram
from tdlab.frames.inspection import named, rule, terms_list, typeset
from tdlab.plots.words import counted

NOT_BEGUN = "<p>Press Step to see a state's backup in the first sweep.</p>"
MOVING = "<p>Pause, or set the pace to every step, to see each sweep's backup.</p>"
ACTION_VALUE = [r"q(a) = \sum_{s', r} p(s', r | s, a)\,", r"[r + \gamma V(s')]"]


def nothing_to_back_up(world: World, state: int) -> str:
    name = named(world.state_name(state))
    return f"<p>No step begins in {name}, so it has no backup. Click another state.</p>"


def _opening(world: World, sweep: Sweep, found: Backup, in_place: bool) -> str:
    how = "Every V(s′) is from before this sweep."
    if sweep.exact:
        how = "The policy's values were solved for all at once, and this is their equation."
    elif in_place:
        how = (
            "The sweep is in place, so the states that come before this one give their new values."
        )
    return (
        f"<p><b>Sweep {sweep.number:,}.</b> The value of <b>{named(world.state_name(found.state))}"
        f"</b> was {number(found.old)} and is now <b>{number(found.new)}</b>. {how}</p>"
    )


def _branch(world: World, state: int, branch: Branch, gamma: float) -> str:
    heading = named(world.action_name(state, branch.action))
    if branch.chance is not None:
        heading += f" · π = {number(branch.chance)}"
    terms = [
        "the episode ends" + ("" if term.next_state == state else f" in {name}")
        if term.future is None
        else f"V[{name}] = {number(term.future)}"
        for term in branch.terms
        for name in [world.state_name(term.next_state)]
    ]
    if branch.folded:
        terms.append(f"{counted(branch.folded, 'more outcome')} add {number(branch.rest)}")
    return f"<h4>{heading}</h4>{terms_list(terms)}{typeset(write_branch(branch, gamma))}"


def _result(world: World, found: Backup, sign: str) -> str:
    folded = len(found.branches) - shown_of(len(found.branches))
    fate = "are worth no more than these" if found.maximises else "make up the last term"
    terms = [f"{counted(folded, 'more action')} {fate}"] if folded else []
    heading = f"<h4>V[{named(world.state_name(found.state))}]</h4>"
    return heading + terms_list(terms) + typeset(write_result(found, sign))


def describe(world: World, gamma: float, sweep: Sweep, found: Backup, in_place: bool) -> str:
    sign, arrow = ("=", "=") if sweep.exact else ("←", r"\leftarrow")
    over_actions = r"\max_a" if found.maximises else r"\sum_a \pi(a|s)\,"
    written = found.branches[: shown_of(len(found.branches))]
    parts = [
        _opening(world, sweep, found, in_place),
        rule([ACTION_VALUE, [f"V(s) {arrow} {over_actions} q(a)"]]),
        diagram(world, found),
        *(_branch(world, found.state, each, gamma) for each in written),
        _result(world, found, sign),
        "<p>Click another state to see its backup.</p>" if world.acting.sum() > 1 else "",
    ]
    return "".join(parts)
