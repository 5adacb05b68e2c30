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
from tdcore.runs.journal import Entry, Replay, Source, Update
from tdcore.worlds import World


def _each_action(world: World, symbol: str, source: Source, values: Sequence[float]) -> str:
    assert source.row is not None
    state, pairs = source.row.state, zip(source.actions, values, strict=True)
    named = (f"{action_name(world, state, action)} = {number(value)}" for action, value in pairs)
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
        yield _each_action(world, TABLE_NAMES[row.table], source, source.numbers)
        if source.chances:
            yield _each_action(world, "π", source, source.chances)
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
    if update.later_ratio != 1:
        yield f"The ratio of the actions after that one is {number(update.later_ratio)}"
    if update.blends:
        yield f"σ = {number(update.blends[0][0])}"
    for level, (reward, others, weight, _) in enumerate(update.branches):
        chance, *behaviour = update.blends[level][1:] if update.blends else [weight]
        given = _given(world, update.taken[level])
        parts = [f"R = {number(reward)}", f"π{given} = {number(chance)}"]
        parts += [f"b = {number(each)} when it was chosen" for each in behaviour]
        parts += ["which makes ρ count as 0"] if behaviour == [0] else []
        rest = "Σ π Q − w Q" if update.blends else "Σ π Q of the other actions"
        yield f"One step earlier: {', '.join(parts)}, and {rest} there = {number(others)}"


def _replay(replay: Replay, gamma: float) -> list[str]:
    sweeps = f"{replay.sweeps:,} sweep{'' if replay.sweeps == 1 else 's'}"
    return [
        f"The batch {'settled' if replay.settled else 'had not yet settled'} after {sweeps}",
        f"γ = {number(gamma)}",
        f"Steps from this state so far: N = {replay.steps:,}, with Σ R = {number(replay.rewards)}",
        f"In the last sweep they led to Σ V = {number(replay.ahead)}, where an ending counts as 0",
    ]


def target_terms(world: World, step: Step, update: Update, gamma: float) -> list[str]:
    """Those of G, ρ and δ, which all of a step's traces share."""
    if update.replay:
        return _replay(update.replay, gamma)
    if update.gradient:
        return [
            f"R = {number(step.reward)}",
            f"The baseline is {number(update.visited_value or 0)}",
        ]
    terms = []
    if update.future is not None:
        terms += [f"γ = {number(gamma)}", *_rewards(world, update)]
        terms += _future(world, step, update, update.future)
    elif update.rewards:
        terms += _rewards(world, update)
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
    if update.mean_ratio:
        size, mean = map(number, update.mean_ratio)
        terms.append(f"α is the step size, {size}, over the running mean of its ratios, {mean}")
    if update.weights is not None:
        terms.append(f"With this one, its ratios add up to C = {number(update.weights)}")
    if update.alpha is not None:
        terms.append(f"α = {'' if update.weights is None else '1 / C = '}{number(update.alpha)}")
    if update.gradient:
        chance, taken = update.gradient
        given = _given(world, Entry(update.table, update.state, update.action))
        terms.append(f"π{given} = {number(chance)}, and it was {'' if taken else 'not '}taken")
    elif update.scaled and not update.ratios:
        terms.append(f"ρ = {number(update.scaled[1])}")
    elif weight_name(update) and not update.ratios:
        terms.append(f"{weight_name(update)} = {number(update.weight)}")
    return terms
