"""A recorded update, written out with its numbers."""

from tdcore.journal import Source, Update
from tdcore.learner import V
from tdcore.worlds import World

TABLE_NAMES = ("Q", "V", "Q₁", "Q₂")
Line = list[str]  # in pieces, between which it may be broken


def number(value: float, digits: int = 4) -> str:
    text = f"{value:,.0f}" if 10**digits <= abs(value) < 1e6 else f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−").replace("inf", "∞")


def _term(value: float) -> str:
    return f"({number(value)})" if value < 0 else number(value)


def state_name(world: World, state: int) -> str:
    grid = world.grid
    if grid is None or grid.sheets > 1:
        return f"state {state}"
    return f"({state % grid.width}, {state // grid.width})"


def action_name(world: World, state: int, action: int) -> str:
    moves = world.grid.moves_in(state // world.grid.sheets) if world.grid else ()
    return moves[action].name if action < len(moves) else f"action {action}"


def entry_name(world: World, update: Update) -> str:
    table, place = TABLE_NAMES[update.table], state_name(world, update.state)
    if update.table == V:
        return f"V[{place}]"
    return f"{table}[{place}, {action_name(world, update.state, update.action)}]"


def _source(source: Source, future: float) -> Line:
    kind, numbers = source
    result = f"= {number(future)}"
    if kind == "maximum":
        *first, last = map(number, numbers)
        return ["max Q =", "max(", *(f"{each}," for each in first), f"{last})", result]
    if kind == "softmax":
        return ["Σ π Q =", f"{_term(numbers[0])} / {_term(numbers[1])}", result]
    epsilon, best, count, total = map(_term, numbers)
    return ["Σ π Q =", f"(1 − {epsilon}) × {best}", f"+ {epsilon} / {count} × {total}", result]


def _target(update: Update, gamma: float) -> list[Line]:
    assert update.target is not None
    if update.future is None:
        return [[f"G = {number(update.target)}"]]
    lines = [_source(update.source, update.future)] if update.source else []
    first, *later = [*update.rewards, update.future]
    terms = [
        f"+ {number(gamma)}{f'^{power}' * (power > 1)} × {_term(value)}"
        for power, value in enumerate(later, start=1)
    ]
    sums = [["G =", number(first), *terms]]
    for reward, others, taken, below in update.branches:
        sums[-1].append(f"= {number(below)}")
        inside = f"[{_term(others)} + {number(taken)} × {_term(below)}]"
        sums.append(["G =", number(reward), f"+ {number(gamma)} × {inside}"])
    sums[-1].append(f"= {number(update.target)}")
    return lines + sums


def write_out(update: Update, gamma: float) -> list[Line]:
    """The target G, any ratio ρ, the error δ and the new value. Only recorded numbers appear."""
    table = TABLE_NAMES[update.table]
    if update.target is None or update.error is None or update.alpha is None:
        return [[f"{table}: {number(update.old)} → {number(update.new)}"]]
    lines = _target(update, gamma)
    if update.ratios:
        fractions = [f"× ({number(pi)} / {number(b)})" for pi, b in update.ratios]
        lines.append(["ρ =", fractions[0][2:], *fractions[1:], f"= {number(update.weight)}"])

    traced = update.visited_value is not None
    compared = update.old if update.visited_value is None else update.visited_value
    drift = [f"+ {_term(update.drift)}"] * bool(update.drift)
    error = f"{number(update.target)} − {_term(compared)}"
    lines.append(["δ =", error, *drift, f"= {number(update.error)}"])
    weight = f" × {number(update.weight)}" * bool(traced or update.ratios or update.weight != 1)
    change = f"+ {number(update.alpha)}{weight} × {_term(update.error)}"
    refund = [f"− {_term(update.refund)}"] * bool(update.refund)
    return [*lines, [f"{table} ← {number(update.old)}", change, *refund, f"= {number(update.new)}"]]
