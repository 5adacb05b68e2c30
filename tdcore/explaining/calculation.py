"""A recorded update, written out with its numbers. In this file, `n` prints a number."""

import operator
from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce

from tdcore.explaining.arithmetic import (
    DIGITS,
    Line,
    Printed,
    Rounding,
    equation,
    number,
    result_digits,
    results,
    roundings,
)
from tdcore.learner import V
from tdcore.runs.journal import Entry, Gradient, Replay, Source, Update
from tdcore.worlds import World

TABLE_NAMES = ("Q", "V", "Q₁", "Q₂")


def state_name(world: World, state: int) -> str:
    return world.state_name(state)


def action_name(world: World, state: int, action: int) -> str:
    return world.action_name(state, action)


def table_name(entry: Entry | Update) -> str:
    return "H" if isinstance(entry, Update) and entry.gradient else TABLE_NAMES[entry.table]


def entry_name(world: World, entry: Entry | Update) -> str:
    table, place = table_name(entry), state_name(world, entry.state)
    if entry.table == V:
        return f"V[{place}]"
    return f"{table}[{place}, {action_name(world, entry.state, entry.action)}]"


def weight_name(update: Update) -> str:
    """What scales the update beside α: "z", "ρ", the gradient "g", or nothing."""
    if update.visited_value is not None:
        return "g" if update.gradient else "z"
    if update.scaled:  # its ρ is in the target
        return ""
    return "ρ" if update.ratios or update.weight != 1 else ""


def _total(terms: Iterable[Printed]) -> Printed:
    return reduce(operator.add, terms)


def _look_ahead(source: Source | None, future: float) -> list[Line]:
    if source and source.kind == "maximum":
        *first, last = map(number, source.numbers)
        values = [*(f"{each}," for each in first), f"{last})"]
        return [["max Q =", "max(", *values, f"= {number(future)}"]]
    if source and source.kind == "expectation":
        pairs = list(zip(source.chances, source.numbers, strict=True))
        return [equation("Σ π Q =", lambda n: _total(n(pi) * n(q) for pi, q in pairs), future)]
    return []


def _discounted(values: list[float], gamma: float, n: Rounding) -> Printed:
    later = (n(gamma) ** power * n(value) for power, value in enumerate(values[1:], start=1))
    return _total([n(values[0]), *later])


def _branch(branch: tuple[float, ...], gamma: float, n: Rounding) -> Printed:
    reward, others, taken, below = map(n, branch)
    return reward + n(gamma) * (others + taken * below).within("[]")


def _blend(blend: tuple[float, ...], n: Rounding) -> Printed:
    sigma, pi, *b = blend
    sampled = n(sigma)
    if b:
        sampled *= (n(pi) / n(b[0])).within("()") if b[0] else n(0)
    return sampled + (n(1) - n(sigma)).within("()") * n(pi)


def _target(update: Update, target: float, gamma: float) -> list[Line]:
    if update.gradient:
        return []
    if update.future is None:
        return [[f"G = {number(target)}"]]
    sums = [partial(_discounted, [*update.rewards, update.future], gamma)]
    sums += [partial(_branch, branch, gamma) for branch in update.branches]
    lines = _look_ahead(update.source, update.future)
    for level, (*_, weight, below) in enumerate(update.branches):
        lines.append(equation("G′ =", sums[level], below))
        if update.blends:
            lines.append(equation("w =", partial(_blend, update.blends[level]), weight))
    return [*lines, equation("G =", sums[-1], target)]


def _ratio(update: Update) -> Line:
    ratio = update.scaled[1] if update.scaled else update.weight
    if not all(b for _, b in update.ratios):  # only an action that was given can have had no chance
        return [f"ρ = {number(ratio)}"]

    def product(n: Rounding) -> Printed:
        factors = [(n(pi) / n(b)).within("()") for pi, b in update.ratios]
        later = [n(update.later_ratio)] if update.later_ratio != 1 else []
        return reduce(operator.mul, factors + later)

    return equation("ρ =", product, ratio)


def _slope(gradient: Gradient, n: Rounding) -> Printed:
    return n(int(gradient.taken)) - n(gradient.chance)


def _replayed(replay: Replay, gamma: float, n: Rounding) -> Printed:
    return (n(replay.rewards) + n(gamma) * n(replay.ahead)).within("[]") / n(replay.steps)


def _error(update: Update, n: Rounding) -> Printed:
    assert update.target is not None
    compared = update.old if update.visited_value is None else update.visited_value
    target = n(update.scaled[1]) * n(update.scaled[0]) if update.scaled else n(update.target)
    error = target - n(compared)
    return error + n(update.drift) if update.drift else error


def _new_value(update: Update, error: Printed, n: Rounding) -> Printed:
    assert update.alpha is not None
    rate = n(update.alpha) * n(update.weight) if weight_name(update) else n(update.alpha)
    new = n(update.old) + rate * error
    return new - n(update.alpha) * n(update.drift) if update.refund else new


def _bare_change(update: Update) -> tuple[str, str]:
    """With enough digits to tell the old value from the new."""
    pairs = ((n(update.old).text, n(update.new).text) for _, n in roundings())
    return next((pair for pair in pairs if pair[0] != pair[1]), (number(update.old),) * 2)


def write_out(update: Update, gamma: float) -> list[Line]:
    """The target G, any ratio ρ, the error δ and the new value. Each line is true as printed."""
    table, target, error = table_name(update), update.target, update.error
    if values := update.mean_of:

        def mean(n: Rounding) -> Printed:
            return _total(map(n, values)).within("()") / n(len(values))

        return [equation(f"{table} ←", mean, update.new)]
    if update.replay:
        return [equation(f"{table} ←", partial(_replayed, update.replay, gamma), update.new)]
    if target is None or error is None:
        return [[f"{table}: {' → '.join(_bare_change(update))}"]]
    gradient = update.gradient
    return [
        *_target(update, update.scaled[0] if update.scaled else target, gamma),
        *([_ratio(update)] if update.ratios else []),
        equation("δ =", partial(_error, update), error),
        *([equation("g =", partial(_slope, gradient), update.weight)] if gradient else []),
        equation(f"{table} ←", lambda n: _new_value(update, n(error), n), update.new),
    ]


def table_row(update: Update) -> dict[str, str]:
    """The update's numbers by their column, with the digits that make the row add up."""
    if update.error is None:
        return dict(zip(("old", "new"), _bare_change(update), strict=True))
    traced = update.visited_value is not None
    given = {
        "G": None if traced else update.target,  # a trace's δ is not G − old
        "old": update.old,
        "α": update.alpha,
        weight_name(update): update.weight,
        "drift": update.drift if update.refund else None,
    }
    if update.scaled:
        given |= {"G": None, "ρG": update.target}
    shown = {name: value for name, value in given.items() if name and value is not None}
    for digits, n in roundings():
        lengths = result_digits(digits)
        errors: Iterable[Printed] = [n(update.error)]
        if not traced:  # δ is both a result and a term
            either = [*lengths, *range(DIGITS + 1, digits + 1)]
            errors = results(_error(replace(update, scaled=()), n), update.error, either)
        for error in errors:
            for new in results(_new_value(update, error, n), update.new, lengths):
                worked = {"δ": error.text, "new": new.text}
                return {name: n(value).text for name, value in shown.items()} | worked
    rough = {"δ": f"≈ {number(update.error)}", "new": f"≈ {number(update.new)}"}
    return {name: number(value) for name, value in shown.items()} | rough
