"""HoloViews plots of a study's result, for the page, a report or a notebook."""

import itertools
from fractions import Fraction
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
from bokeh.models import NumeralTickFormatter

from tdcore import StudyResult
from tdcore.experiments.sweeping import is_joint
from tdcore.explaining.calculation import number
from tdcore.naming import told_apart
from tdlab import asset_files
from tdlab.plots import palette
from tdlab.plots.binning import lowest_worth_showing
from tdlab.plots.study_table import overall, setting_names, table_frame, value_names
from tdlab.plots.words import counted, heading, literal
from tdlab.summary import load_bokeh

MOST_CURVES, MOST_POINTS, MOST_TICKS = 10, 500, 7
FRAME = {"frame_width": 280, "frame_height": 260, "autohide_toolbar": True}
DASHES = ("solid", "dashed", "dotted", "dotdash", (12, 4))
TOOLTIPS = ["setting", "overall", "runs", "diverged"]
DETAILS = [*TOOLTIPS, "cell"]  # a click on a mark watches the setting with that number


class Line(NamedTuple):
    label: str
    x: Any
    mean: Any
    margin: Any
    colour: str
    dash: Any = "solid"


def plot(result: StudyResult, measure: str | None = None, *, title: str = "") -> hv.Layout:
    """The measure against what was swept, the learning curves, and a table."""
    views = [*plots(result, measure, title=title), table(result, measure)]
    return hv.Layout(views).cols(2).opts(shared_axes=False)


def plots(result: StudyResult, measure: str | None = None, *, title: str = "") -> list[Any]:
    """`title` is the study's name, which then heads each plot."""
    swept = len(result.plan.sweep)
    views = [against_setting(result, measure, title=title)] if swept else []
    curves = learning_curves(result, measure, title=title)
    views.insert(0 if _coloured_by_value(result) else len(views), curves)  # the more telling first
    if result.plan.unit == "pull" and not swept and not result.plan.by_steps:  # as the book does
        other = "optimal_actions" if (measure or result.plan.measure) == "return" else "return"
        views.append(learning_curves(result, other, title=title))
    return views + (heat_maps(result, measure, title=title) if swept == 2 else [])


def _measure(result: StudyResult, measure: str | None) -> Any:
    kind = result.plan.kind(measure)
    one_reward = kind.column == "total" and result.plan.unit == "pull"
    return kind._replace(title="Reward") if one_reward else kind


def _limits(result: StudyResult, measure: str | None, keep: Any = ()) -> tuple[float, float]:
    """The study's own range for its plots, widened to keep some values in view. NaN is none."""
    if measure not in (None, result.plan.measure):
        return np.nan, np.nan
    settings, known = result.plan.settings, [each for each in keep if np.isfinite(each)]
    low, high = (np.nan if end is None else end for end in (settings.plot_from, settings.plot_to))
    return np.min([low, *known]), np.max([high, *known])


def _finish(layers: list[Any], title: str, limits: tuple[float, float]) -> hv.Overlay:
    longest = max(len(each.label) for each in layers)
    return hv.Overlay(layers).opts(
        title=title,
        ylim=limits,
        show_grid=True,
        legend_position="bottom",
        legend_offset=(0, 0),
        legend_limit=len(layers),
        legend_cols=1 if longest > 20 else 2,
        legend_opts={
            "margin": 0,
            "border_line_alpha": 0,
            "stylesheets": [asset_files.text("plot_legend.css")],
        },
        fontsize={"title": "13px"},
        **FRAME,
    )


def _lines(lines: list[Line], axes: tuple[str, str]) -> list[Any]:
    """The intervals are one layer, as each layer is slow both to make and to show."""
    bands, curves = [], []
    for label, x, mean, margin, colour, dash in lines:
        curve = hv.Curve((x, mean), *axes, label=literal(label))
        curves.append(curve.opts(color=colour, line_dash=dash))
        if (known := np.isfinite(mean + margin)).any():
            x, low, high = x[known], (mean - margin)[known], (mean + margin)[known]
            outline = np.r_[x, x[::-1]], np.r_[low, high[::-1]]
            bands.append(dict(zip(axes, outline, strict=True), colour=colour))
    intervals = hv.Polygons(bands, list(axes), "colour")
    intervals.opts(color="colour", alpha=0.2, line_alpha=0, show_legend=False, padding=0.02)
    return [intervals, *curves] if bands else curves


def _rows(result: StudyResult) -> Any:
    """Setting numbers: a row runs through the first swept setting."""
    numbers = np.arange(len(result.plan.cells)).reshape(result.plan.shape)
    return np.moveaxis(numbers, 1, -1).reshape(-1, result.plan.shape[1])


def _coloured_by_value(result: StudyResult) -> bool:
    """Whether one agent is swept, and each of its values has a learning curve to tell apart."""
    return bool(result.plan.sweep) and len(result.plan.cells) == result.plan.shape[1] <= MOST_CURVES


def _styles(result: StudyResult) -> tuple[Any, Any]:
    """Each setting's colour in every plot, and a number for its dash among those that share it."""
    count = len(result.plan.cells)
    colours, dashes = np.array(palette.distinct(count)), np.zeros(count, int)
    if result.plan.sweep and not _coloured_by_value(result):
        rows = _rows(result)
        colours[rows] = np.array(palette.distinct(len(rows)))[:, None]
        if count <= MOST_CURVES:
            dashes[rows] = np.arange(rows.shape[1])
    return colours, dashes


def learning_curves(
    result: StudyResult, measure: str | None = None, *, title: str = ""
) -> hv.Overlay:
    load_bokeh()
    kind, points = _measure(result, measure), result.plan.points
    shown = list(range(len(result.plan.cells)))
    said = ["One run of each" if result.runs.max() < 2 else "Mean over runs, with 95% intervals"]
    if len(shown) > MOST_CURVES and result.plan.sweep:
        merit = result.summary(measure).ravel() * (-1 if kind.lower_is_better else 1)
        merit = np.where(np.isnan(merit) | (result.diverged.ravel() > 0), -np.inf, merit)
        best = [row[merit[row].argmax()] for row in _rows(result)]
        kept = sorted(best, key=lambda index: -merit[index])[:MOST_CURVES]
        shown = [index for index in best if index in kept]  # in the first plot's order
        label = _label(result, next(iter(result.plan.sweep)))
        said.append(
            f"Each at its best {label if label[:2].isupper() else label[0].lower() + label[1:]}"
        )

    every = slice(None, None, -(-points // MOST_POINTS))
    means, margins = (
        each.reshape(-1, points)[:, every]
        for each in (result.mean(measure), result.margin(measure))
    )
    axes, x = (_length_label(result), kind.title), result.x(measure)[every]
    if result.plan.experiment.planner:  # its line ends where it stopped
        stopped = result.summary("sweeps").reshape(-1, 1)
        past = np.append(0, x[:-1]) >= stopped
        means, margins = (np.where(past, np.nan, each) for each in (means, margins))
        wanted = ~past[shown].all(axis=0)
        x, means, margins = x[wanted], means[:, wanted], margins[:, wanted]
    names, (colours, dashes) = setting_names(result), _styles(result)
    lines = [
        Line(names[cell], x, means[cell], margins[cell], str(colours[cell]), DASHES[dashes[cell]])
        for cell in shown
    ]
    low, high = _limits(result, measure, means[shown, -1])
    known = np.append(means[shown][np.isfinite(means[shown])], 0)
    floor = lowest_worth_showing(known, known.max())
    if np.isnan(low) and known.min() < floor:
        low, high = floor, known.max() - floor / 20 if np.isnan(high) else high
    view = _finish(_lines(lines, axes), heading(title, *said), (low, high))
    view.opts(logx=result.plan.settings.log_points)
    return view.opts(xformatter=NumeralTickFormatter(format="0[.][0]a"))


def _length_label(result: StudyResult) -> str:
    unit = result.plan.unit
    return unit.capitalize() + (
        ", or a planner's sweep" if result.plan.experiment.planner and unit != "sweep" else ""
    )


def _label(result: StudyResult, key: str) -> str:
    return "Own setting" if is_joint(key) else str(result.plan.swept(key, 0)[0].label)


def _summary_title(result: StudyResult, measure: str | None) -> str:
    kind = _measure(result, measure)
    span = counted(result.plan.length, result.plan.unit)
    if result.plan.experiment.planner and kind.running_total and kind.planned:
        learners = "" if result.plan.unit == "sweep" else f", or after {span}"
        return f"{kind.title}, once planning stops{learners}"
    return f"{kind.title}, {'after' if kind.running_total else 'mean over'} {span}"


def _are_numbers(values: Any) -> bool:
    return all(isinstance(v, int | float | np.number) and not isinstance(v, bool) for v in values)


def _tick_texts(result: StudyResult, key: str, agent: int) -> list[str]:
    values = result.plan.swept(key, agent)[1]
    if _are_numbers(values):
        return told_apart(list(map(number, values)))
    return list(map(literal, value_names(result, key, agent)))


def _is_geometric(values: Any) -> bool:
    """Each is about the same multiple of the last, as in 1, 2, 4, 8 or 1, 3, 10, 30."""
    if len(values) < 4 or min(values) <= 0:
        return False
    gaps = np.diff(np.log(np.sort(values)))
    return bool(gaps.min() > 0.5 and gaps.max() < 1.4 * gaps.min())


def _power_of_two(value: float) -> str | None:
    return str(Fraction(value)) if np.log2(value).is_integer() else None


def _positions(result: StudyResult, key: str) -> tuple[Any, dict[str, Any]]:
    """Where each setting's value of the first sweep lies on an axis, and that axis's options."""
    plan = result.plan
    values = [plan.swept(key, agent)[1] for agent in range(plan.shape[0])]
    across = int(np.prod(plan.shape[2:]))
    if not all(map(_are_numbers, values)):
        names = zip(*(_tick_texts(result, key, agent) for agent in range(len(values))), strict=True)
        ticks = [" / ".join(dict.fromkeys(each)) for each in names]
        places = np.tile(np.arange(len(ticks)), len(values))
        return places.repeat(across), {"xticks": list(enumerate(ticks))}
    places = np.array(values, float).ravel().repeat(across)
    if not all(map(_is_geometric, values)):
        return places, {}
    marked = np.unique(places)
    marked = marked[:: -(-len(marked) // MOST_TICKS)].tolist()
    return places, {"logx": True, "xticks": [(x, _power_of_two(x) or number(x)) for x in marked]}


def _spans_decades(result: StudyResult, mean: Any, margin: Any) -> bool:
    """A planner's work or error may be orders of magnitude from a learner's."""
    lowest = (mean - np.nan_to_num(margin))[np.isfinite(mean)]
    planned = result.plan.experiment.planner is not None
    return bool(planned and len(lowest) and 0 < 100 * lowest.min() < lowest.max())


def _details(result: StudyResult, measure: str | None, cells: Any) -> list[Any]:
    """The columns of `DETAILS`, as the table has them."""
    rows = table_frame(result, measure).assign(overall=overall(result, measure)).iloc[cells]
    return [*(rows[name].to_numpy() for name in TOOLTIPS), cells]


def against_setting(
    result: StudyResult, measure: str | None = None, *, title: str = ""
) -> hv.Overlay:
    load_bokeh()
    name = next(iter(result.plan.sweep))
    axes = _label(result, name), _measure(result, measure).title
    x, scale = _positions(result, name)
    mean, margin = result.summary(measure).ravel(), result.summary_margin(measure).ravel()
    diverged = result.diverged.ravel()
    low, high = _limits(result, measure)
    margin = np.where(margin >= high - low, np.nan, margin)  # it would only flood the plot
    rows = np.array([row[np.argsort(x[row])] for row in _rows(result)])
    names, cells, (colours, _) = setting_names(result, leave_out=1), rows.ravel(), _styles(result)
    inks = [palette.GREY] if _coloured_by_value(result) else colours[rows[:, 0]].tolist()
    lines = [
        Line(names[row[0]], x[row], mean[row], margin[row], ink)
        for row, ink in zip(rows, inks, strict=True)
    ]
    colours = colours[cells]
    shapes = np.where(diverged[cells], "x", "circle")
    marks = hv.Scatter(
        (x[cells], mean[cells], shapes, colours, *_details(result, measure, cells)),
        axes[0],
        [axes[1], "shape", "colour", *DETAILS],
    ).opts(
        color="colour",
        marker="shape",
        size=7,
        line_width=2,
        nonselection_alpha=1,
        show_legend=False,
        tools=["tap"],
        hover_tooltips=TOOLTIPS,
    )
    crosses = "×: some runs diverged" if diverged.any() else ""
    words = heading(title, _summary_title(result, measure), crosses)
    view = _finish([*_lines(lines, axes), marks], words, (low, high))
    return view.opts(**scale, logy=bool(np.isnan(low)) and _spans_decades(result, mean, margin))


def heat_maps(
    result: StudyResult, measure: str | None = None, *, title: str = ""
) -> list[hv.Overlay]:
    load_bokeh()
    plan, summary = result.plan, result.summary(measure)
    size = summary[0].size
    known = summary[np.isfinite(summary)] if np.isfinite(summary).any() else np.zeros(1)
    low, high = plan.settings.plot_from, plan.settings.plot_to
    limits = known.min() if low is None else low, known.max() + 1e-12 if high is None else high
    views = []
    for agent, values in enumerate(summary):
        axes = told_apart([str(plan.swept(key, agent)[0].label) for key in plan.sweep])
        texts = [_tick_texts(result, key, agent) for key in plan.sweep]
        x, y = map(np.array, zip(*itertools.product(*texts), strict=True))
        cells, diverged = agent * size + np.arange(size), result.diverged[agent].ravel()
        heat = hv.HeatMap(
            (x, y, values.ravel(), *_details(result, measure, cells)), axes, ["value", *DETAILS]
        )
        heat.opts(cmap="viridis", clim=limits, colorbar=True, tools=["tap"], xrotation=45)
        heat.opts(hover_tooltips=TOOLTIPS, clipping_colors={"NaN": "transparent"})
        heat.opts(clabel="", colorbar_opts={"width": 10, "padding": 6})
        crosses = hv.Points((x[diverged > 0], y[diverged > 0]), axes)
        crosses.opts(marker="x", size=9, color=palette.MARK)
        layers = [heat, crosses] if diverged.any() else [heat]
        words = heading(title, f"{plan.cells[cells[0]].name}: {_measure(result, measure).title}")
        views.append(hv.Overlay(layers).opts(title=words, fontsize={"title": "13px"}, **FRAME))
    return views


def table(result: StudyResult, measure: str | None = None) -> hv.Table:
    load_bokeh()
    frame = table_frame(result, measure)

    def widen_names(plot: Any, _element: Any) -> None:
        for index, column in enumerate(plot.handles["table"].columns):
            column.width = (330, 70, 70, 130)[min(index, 3)]

    return hv.Table(frame).opts(
        hooks=[widen_names],
        index_position=None,
        width=90 + 130 * frame.shape[1],
        height=min(30 + 26 * len(frame), 300),
    )
