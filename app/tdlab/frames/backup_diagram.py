"""A backup as a small SVG diagram. It lies on its side, so that there is room for names."""

from tdcore.explaining.arithmetic import number
from tdcore.explaining.backup import Backup, Branch, shown_of
from tdcore.worlds import World
from tdlab.frames.inspection import named
from tdlab.plots.words import shortened

WIDTH, ROW, MOST_ROWS = 360, 17, 16
ROOT_X, ACTION_X, FORK_X, OUTCOME_X = 8, 36, 130, 160


def _label(x: float, y: float, name: str, more: str = "") -> str:
    short = shortened(name)
    return f"<text x='{x}' y='{y}'><title>{named(name)}</title>{named(short)}{more}</text>"


def _outcomes(world: World, branch: Branch, y: float, top: float) -> list[str]:
    parts = [f"<path d='M{ACTION_X} {y}H{FORK_X}'/>"]
    for row, term in enumerate(branch.terms):
        end = top + ROW * row
        node = f"<circle cx='{OUTCOME_X}' cy='{end}' r='5'/>"
        if term.future is None:
            node = f"<rect x='{OUTCOME_X - 5}' y='{end - 5}' width='10' height='10'/>"
        numbers = f"<tspan> p {number(term.probability, 3)}, r {number(term.reward, 3)}</tspan>"
        label = _label(OUTCOME_X + 9, end + 4, world.state_name(term.next_state), numbers)
        parts += [f"<path d='M{FORK_X} {y}L{OUTCOME_X - 5} {end}'/>", node, label]
    if branch.folded:
        end = top + ROW * len(branch.terms)
        parts.append(f"<path class='more' d='M{FORK_X} {y}L{OUTCOME_X - 5} {end}'/>")
        parts.append(_label(OUTCOME_X, end + 4, f"{branch.folded:,} more"))
    return parts


def diagram(world: World, found: Backup) -> str:
    """Open circles are states, solid ones actions and squares endings, as in the book."""
    branches = found.branches[: shown_of(len(found.branches))]
    parts, heights, rows = [], [], 0.3
    for branch in branches:
        needed = len(branch.terms) + bool(branch.folded)
        opened = rows + needed <= MOST_ROWS
        top, taken = ROW * (rows + 0.7), needed if opened else 1
        y = round(top + ROW * (taken - 1) / 2, 1)
        own = _outcomes(world, branch, y, round(top, 1)) if opened else []
        own.append(f"<circle class='action' cx='{ACTION_X}' cy='{y}' r='3.5'/>")
        own.append(_label(ACTION_X + 6, y - 4, world.action_name(found.state, branch.action)))
        best = found.maximises and number(branch.value) == number(branches[0].value)
        parts.append(f"<g class='{'best' if best else ''}'>{''.join(own)}</g>")
        heights.append(y)
        rows += taken + 0.3
    if folded := len(found.branches) - len(branches):
        heights.append(y := round(ROW * (rows + 0.7), 1))
        parts.append(_label(ACTION_X + 4, y + 4, f"{folded:,} more"))
        rows += 1
    middle = round((heights[0] + heights[-1]) / 2, 1)
    stems = "".join(f"M{ROOT_X + 6} {middle}L{ACTION_X} {y}" for y in heights)
    return (
        f"<svg class='backup' role='img' aria-label='Backup diagram' "
        f"viewBox='0 0 {WIDTH} {ROW * (rows + 0.3):.0f}'><path d='{stems}'/>"
        f"<circle cx='{ROOT_X}' cy='{middle}' r='6'/>{''.join(parts)}</svg>"
    )
