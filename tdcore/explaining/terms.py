"""Says which entry, reward or chance each number in a written-out update is."""

from collections.abc import Iterator, Sequence

from tdcore.explaining.calculation import (
    TABLE_NAMES,
    action_name,
    entry_name,
    number,
    state_name,
    weight_name,
)
from tdcore.learner import Q1, Q2, Step
from tdcore.runs.journal import Entry, Update
from tdcore.worlds import World


def _each_action(world: World, symbol: str, state: int, values: Sequence[float]) -> str:
    named = (f"{action_name(world, state, a)} {number(value)}" for a, value in enumerate(values))
    return f"{symbol} in {state_name(world, state)}: {', '.join(named)}"


def _given(world: World, taken: Entry) -> str:
    return f"({action_name(world, taken.state, taken.action)} | {state_name(world, taken.state)})"


def _rewards(world: World, update: Update) -> Iterator[str]:
    rewards = ", ".join(map(number, update.rewards))
    if outcome := update.outcome:
        place = state_name(world, outcome.next_state)
        leads = "ends the episode" if outcome.terminated else f"leads to {place}"
        yield f"In the model, this action pays {number(outcome.reward)} and {leads}"
    if update.bonus:
        yield f"R = {rewards}, with a bonus of {number(update.bonus)} in it"
    elif update.source and update.source.kind == "return":
        yield f"R = {rewards}, paid in step {update.source.time + 1:,} of the episode"
    elif len(update.rewards) > 1:
        yield f"The latest {len(update.rewards):,} rewards, oldest first: {rewards}"
    elif not outcome:
        yield f"R = {rewards}"


def _future(world: World, step: Step, update: Update, future: float) -> Iterator[str]:
    source, value = update.source, number(future)
    if source is None:
        # A user's rule may be replaying some other step.
        reaches_back = len(update.rewards) > 1 or update.branches or weight_name(update) == "z"
        of_this_step = update.state == step.state or reaches_back
        ends = update.outcome.terminated if update.outcome else of_this_step and step.terminated
        if future == 0 and ends:
            yield "The next value counts as 0, as the episode ends there"
        else:
            yield f"The rule's own next value is {value}"
        return
    if row := source.row:
        yield _each_action(world, TABLE_NAMES[row.table], row.state, source.numbers)
        if source.chances:
            yield _each_action(world, "π", row.state, source.chances)
    if source.kind == "return":
        yield f"The return of the steps after it is {value}"
    elif source.entry:
        why = f", for a best action of {TABLE_NAMES[row.table]}" if row else ""
        yield f"The next value is {entry_name(world, source.entry)} = {value}{why}"


def _actions_taken(world: World, update: Update) -> Iterator[str]:
    for taken, (pi, b) in zip(update.taken, update.ratios, strict=False):
        given = _given(world, taken)
        nothing = ", which makes ρ count as 0" if b == 0 else ""
        yield f"π{given} = {number(pi)} now, and b = {number(b)} when it was chosen{nothing}"
    for taken, (reward, others, pi, _) in zip(update.taken, update.branches, strict=False):
        yield (
            f"One step earlier: R = {number(reward)}, π{_given(world, taken)} = {number(pi)}, "
            f"and Σ π Q of the other actions there = {number(others)}"
        )


def target_terms(world: World, step: Step, update: Update, gamma: float) -> list[str]:
    """Those of G, ρ and δ, which all of a step's traces share."""
    terms = []
    if update.future is not None:
        terms += [f"γ = {number(gamma)}", *_rewards(world, update)]
        terms += _future(world, step, update, update.future)
    terms += _actions_taken(world, update)
    if update.visited_value is not None:
        visited = entry_name(world, Entry(update.table, step.state, step.action))
        terms.append(f"This step's own value is {visited} = {number(update.visited_value)}")
    if update.drift:
        terms.append(f"Its drift since the last step looked at it is {number(update.drift)}")
    return terms


def change_terms(world: World, update: Update) -> list[str]:
    """Those of the last line."""
    terms = [f"The old value is {entry_name(world, update)} = {number(update.old)}"]
    if update.mean_of:
        tables = (Entry(table, update.state, update.action) for table in (Q1, Q2))
        named = zip(tables, update.mean_of, strict=True)
        both = " and ".join(f"{entry_name(world, each)} = {number(value)}" for each, value in named)
        terms.append(f"The new one is the mean of {both}")
    if update.alpha is not None:
        terms.append(f"α = {number(update.alpha)}")
    if weight_name(update) and not update.ratios:
        terms.append(f"{weight_name(update)} = {number(update.weight)}")
    return terms
