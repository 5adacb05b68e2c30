"""What the plots beside the grid show."""

import bisect
import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tdcore import Change, Experiment, Run, Solution
from tdcore.explaining.calculation import number
from tdcore.explaining.truth import has_no_estimate
from tdcore.naming import agent_names
from tdlab.display import Display
from tdlab.frames import earlier_runs
from tdlab.frames.captions import shown_rates
from tdlab.frames.earlier_runs import Record
from tdlab.playback.activities import Learning, Planning, Racing
from tdlab.playback.background_solver import BackgroundSolver
from tdlab.playback.lanes import acts_on_q
from tdlab.playback.twin_run import Point, state_values
from tdlab.plots import palette
from tdlab.plots.binning import Binner, Curves, coarse_binner, phases
from tdlab.plots.words import counted, literal

RATES = {"epsilon": "Exploration ε", "temperature": "Temperature τ", "ucb": "Confidence c"}
OPTIMAL = "optimal_actions"
MEASURES = Display.declared()["measure"].options


class Line(NamedTuple):
    x: Any
    y: Any
    colour: str
    dash: str = "solid"
    sets_range: bool = True


class Chart(NamedTuple):
    name: str  # by which a lesson asks for it
    title: str
    lines: list[Line]
    band: tuple[Any, Any, Any] = ((), (), ())  # x, lowest, highest


class Key(NamedTuple):
    """An entry in the return plot's legend."""

    colour: str
    dash: str
    text: str
    details: Sequence[tuple[str, str]] = ()  # each a dash and its text


class Charts(NamedTuple):
    counted: str  # what the x axis counts
    span: int
    charts: list[Chart]  # the second has the legend
    keys: list[Key]
    comparing: bool = False  # the return plot needs more room
    clearable: bool = False
    marks: Sequence[float] = ()  # the episodes in which something was changed


def _binned(name: str, title: str, curves: Curves, column: str, colour: str) -> Chart:
    x, mean, low, high = (
        curves.columns[each] for each in ("episode", column, f"{column}_low", f"{column}_high")
    )
    chart = Chart(name, title, [Line(x, mean, colour)])
    return chart._replace(band=(x, low, high)) if curves.width > 1 else chart


def _add_level(chart: Chart, span: int, level: float, solver: BackgroundSolver) -> Key:
    chart.lines.append(Line([0, span], [level, level], palette.GREY, "dotted"))
    text, caveat = f"exact for {solver.truth.label}: {number(level)}", solver.caveat
    details = [("", f"only for comparison: {caveat}")] if caveat else []
    if solver.truth.starts_anywhere:
        details.append(("", "from the world's own start; training episodes begin anywhere"))
    if solver.answer and (best := solver.answer.best_within_horizon) is not None:
        heedful = f"one that heeds it has a discounted return of {number(best)}"
        details.append(("", f"this policy ignores the horizon; {heedful}"))
    return Key(palette.GREY, "dotted", text, details)


def _error_chart(x: Any, errors: Any) -> Chart:
    return Chart("error", "Value error (RMS)", [Line(x, errors, palette.GREEN)])


class Scores:
    """One run's history in bins, kept up to date cheaply while the run only moves on."""

    def __init__(self, run: Run) -> None:
        self._run = run
        rates = shown_rates(run)  # a per-state ε is NaN, and has no curve
        self.rate = next((name for name in RATES if math.isfinite(rates.get(name, math.nan))), None)
        self._fine = Binner(("length", *MEASURES, *filter(None, [self.rate])))
        rewards = (name for name in run.history if name.endswith("return"))
        self.judged = OPTIMAL in run.history
        self._coarse = coarse_binner(run, ("length", *rewards, *([OPTIMAL] if self.judged else [])))
        self._steps_after = functools.cache(run.steps_after)

    def changes(self) -> list[tuple[int, Change]]:
        """Each that the run has ever passed, with its episode, even if it is now wound back."""
        run, known = self._run, self._run.changes
        if run.step_count < run.furthest_step:
            episodes = range(1, run.furthest_episode + 1)
            known += [
                (bisect.bisect_right(episodes, each.step, key=self._steps_after), each)
                for each in run.events
                if isinstance(each, Change) and run.step_count < each.step <= run.furthest_step
            ]
        return known

    def fine(self) -> Curves:
        return self._fine.reduce(self._run.history, self._run.settings.episodes)

    def record(self, colour: str, experiment: Experiment | None = None) -> Record:
        run = self._run
        curves = self._coarse.reduce(run.history, run.settings.episodes)
        remark = f"diverged in episode {run.episode + 1:,}" if run.diverged else ""
        if not run.finished:
            remark = counted(run.episode, "episode")
        experiment = experiment or Experiment.of(run)
        return Record(experiment, colour, curves.columns, self._coarse.totals(), remark)


def _first_chart(records: list[Record], judged: bool) -> Chart:
    """A bandit's episodes are all one pull long. A pull is best or not, so its bins are wide."""
    name, title = ("optimal", "Share of best actions") if judged else ("length", "Episode length")
    column = OPTIMAL if judged else "length"
    lines = [Line(each.columns["episode"], each.columns[column], each.colour) for each in records]
    return Chart(name, title, lines)


def _exact_columns(points: list[Point], episodes: int) -> Any:
    return np.reshape([point for point in points if point[0] <= episodes], (-1, 3)).T


def learning_charts(
    learning: Learning,
    scores: Scores,
    colour: str,
    display: Display,
    solver: BackgroundSolver,
    points: list[Point] | None,
    kept: list[Record],
) -> Charts:
    run, measure, curves = learning.run, display.measure, scores.fine()
    span = max(
        [
            curves.span,
            run.furthest_episode,
            *(math.ceil(each.columns["episode"][-1]) for each in kept),
        ]
    )
    keys: list[Key] = []
    returns = _binned("return", MEASURES[measure], curves, measure, palette.BLUE)
    comparing = bool(display.keep_runs or run.settings.test_episodes or kept)
    if comparing:
        records = [*kept, scores.record(colour)]
        among = [each.experiment for each in records]
        returns, keys = _compare(
            records, [earlier_runs.name(each, among) for each in among], measure
        )

    charts = [_binned("length", "Episode length", curves, "length", palette.PURPLE), returns]
    if scores.judged:
        charts[0] = _first_chart([scores.record(palette.PURPLE)], judged=True)
    if scores.rate:
        charts.append(
            _binned("exploration", RATES[scores.rate], curves, scores.rate, palette.ORANGE)
        )
    if points is not None and not has_no_estimate(run):
        episodes, errors, values = _exact_columns(points, run.episode)
        charts.append(_error_chart(episodes, errors))
        if acts_on_q(run):
            # A greedy policy that loops can lose far more than any episode does.
            returns.lines.append(Line(episodes, values, palette.GREEN, sets_range=False))
            latest = f": {number(values[-1])}" if np.isfinite(values[-1:]).any() else ""
            keys.append(Key(palette.GREEN, "solid", f"exact for the greedy policy{latest}"))

    known = scores.changes()
    changes = [change for _, change in known]
    for before, change in list(
        zip([run.origin, *(each[1:] for each in changes)], changes, strict=False)
    )[-2:]:
        keys.append(Key(palette.MARK, "dashed", earlier_runs.describe_change(before, change)))
    if solver.answer and solver.answer.levels and not run.world.drifts:
        keys.append(_add_level(returns, span, solver.answer.levels[measure], solver))
    marks = [episode + 0.5 for episode, _ in known]
    return Charts("Episode", span, charts, keys, comparing, bool(kept), marks)


def race_charts(
    racing: Racing, scores: list[Scores], display: Display, solver: BackgroundSolver
) -> Charts:
    records = [
        each.record(colour, racing.experiment)
        for each, colour in zip(scores, palette.RUNS, strict=False)
    ]
    names = agent_names([run.agent for run in racing.runs])
    shared = racing.experiment.same_experience
    returns, keys = (_compare_sharing if shared else _compare)(records, names, display.measure)
    first = _first_chart(records[:1] if shared else records, scores[0].judged)
    span = max(each.fine().span for each in scores)
    if solver.answer and solver.answer.levels and not racing.experiment.world.drifts:
        level = _add_level(returns, span, solver.answer.levels[display.measure], solver)
        keys.append(level._replace(details=()))  # a caveat would be the first racer's alone
    return Charts("Episode", span, [first, returns], keys, True)


def cell_chart(run: Run, state: int, points: list[Point], solution: Solution | None) -> Charts:
    """A state's values over time, with the true ones dotted. Of many actions, the best now."""
    now = (run.step_count, *state_values(run, state))
    steps, *values = np.array([*(point for point in points if point[0] < now[0]), now]).T
    span, predicts = 16 * 2 ** (run.furthest_step // 16).bit_length(), run.fixed_policy is not None
    lines, details = [], []
    solution = None if has_no_estimate(run) or run.world.drifts else solution
    actions = np.flatnonzero(run.world.offered[state]).tolist()
    best = np.argsort(-np.array(now[1:]), kind="stable")[: len(palette.RUNS)]
    for at, colour in zip(np.sort(best), palette.RUNS, strict=False):
        action = actions[at]
        lines.append(Line(steps, values[at], colour))
        details.append(
            Key(colour, "solid", "V" if predicts else run.world.action_name(state, action))
        )
        if solution:
            true = solution.v[state] if predicts else solution.q[state, action]
            lines.append(Line([0, span], [true, true], colour, "dotted"))
    symbol = "V" if predicts else "Q" if run.agent.learns_q else "H"
    title = literal(f"{symbol} at {run.world.state_name(state)}")
    if len(best) < len(values):
        title += f": the highest {len(best)} of {len(values)}"
    truths = [Key(palette.GREY, "dotted", "true")] if solution else []
    return Charts("Step", span, [Chart("cell", title, lines)], details + truths)


def _compare(records: list[Record], names: list[str], measure: str) -> tuple[Chart, list[Key]]:
    """Training is solid and test dashed, with the sum over all episodes as the area."""
    lines, keys = [], []
    for (_, colour, columns, totals, remark, _), text in zip(records, names, strict=True):
        details = []
        for name, word, dash in phases(measure):
            if name in totals:
                lines.append(Line(columns["episode"], columns[name], colour, dash))
                details.append((dash, f"{word} AUC {number(totals[name])}"))
        keys.append(Key(colour, "", f"{text} ({remark})" if remark else text, details))
    return Chart("return", MEASURES[measure], lines), keys


def _compare_sharing(
    records: list[Record], names: list[str], measure: str
) -> tuple[Chart, list[Key]]:
    """Only the first agent acts, so the others have no training curve, but only their tests."""
    actor, *pupils = records
    shown, titles = [actor], [f"{names[0]}, which acts for all"]
    for pupil, name in zip(pupils, names[1:], strict=True):
        if tests := {key: sum_ for key, sum_ in pupil.totals.items() if key.startswith("test_")}:
            shown.append(pupil._replace(totals=tests))
            titles.append(name)
    return _compare(shown, titles, measure)


def planning_charts(planning: Planning, solver: BackgroundSolver) -> Charts:
    history = {"change": np.array(planning.changes), "start": np.array(planning.start_values)}
    span, keys = 10 * 2 ** (planning.count // 10).bit_length(), []
    curves = Binner(tuple(history)).reduce(history, span)
    several = np.count_nonzero(planning.world.table.start) > 1
    title = "Mean value of the starts" if several else "Value of the start"
    start = _binned("return", title, curves, "start", palette.BLUE)
    if solver.answer and solver.answer.solution:
        keys.append(_add_level(start, span, solver.answer.solution.start_value, solver))
    change = _binned("change", "Largest change", curves, "change", palette.PURPLE)
    return Charts("Sweep", span, [change, start], keys)
