"""`tdlab run` and `tdlab study`: work through an experiment, and write down what came of it."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from tqdm import tqdm

import tdcore as td
from tdcore import Document, Experiment, Run, RunSettings, Study, StudySettings
from tdcore.backend.recipes import why_no_compiler
from tdcore.backend.stopping import stoppable
from tdcore.experiments.experiment import methods
from tdcore.experiments.files import read_swept, read_value
from tdcore.explaining.calculation import number
from tdcore.naming import agent_names
from tdcore.planning import ValueIteration
from tdcore.settings import look_up
from tdcore.studies import conduct, hire
from tdcore.studies.failures import blaming, explain
from tdcore.worlds.own_problem import from_csv
from tdlab import materials
from tdlab.commands import console
from tdlab.commands.interruption import Interruption
from tdlab.commands.output_folder import OutputFolder
from tdlab.frames.captions import describe_sweep
from tdlab.playback import adjusting
from tdlab.playback.activities import Planning
from tdlab.plots import csv_files, study_table
from tdlab.plots.words import action_names, uncompiled_notes

RUN_FILES = ("episodes.csv", "values.csv", "experiment.toml", "report.html")
PLANNING_FILES = ("sweeps.csv", *RUN_FILES[1:])
MOST_STATES_TOLD = 30
STUDY_FILES = ("summary.csv", "curves.csv", "experiment.toml", "report.html")


def find(name: str) -> Document:
    """A link, a file, or a preset by its name. A table of transitions gets value iteration."""
    if "#x=" not in name and Path(name).suffix.lower() in (".csv", ".tsv"):
        world = from_csv(name)
        settings = RunSettings.of(world, gamma=world.usual_gamma)
        return Document(Experiment(world, ValueIteration(), settings), title=Path(name).name)
    if "#x=" in name or Path(name).is_file() or Path(name).suffix.lower() == ".toml":
        return td.load(name)
    return look_up(materials.by_name(), name.lower(), "file or preset")


def override(document: Document, values: dict[str, Any]) -> Document:
    if values and document.experiment.events:
        raise ValueError("this experiment has changes or actions in it, so edit its file instead")
    values = {name: read_value(value) for name, value in values.items()}
    sharing = values.pop("same_experience", document.experiment.same_experience)
    if not isinstance(sharing, bool):
        raise ValueError(f"same_experience must be true or false, not {sharing!r}")
    experiment = document.experiment
    if "agent" in values:
        kind = look_up(methods(), values.pop("agent"), "agent")
        experiment = replace(experiment, agent=adjusting.carried(kind, experiment.agent.chosen()))
    experiment = replace(experiment.with_settings(values), same_experience=sharing)
    return replace(document, experiment=experiment)


class Attempt:
    """Work, and then the writing of whatever came of it, however it ended."""

    def __init__(self, out: OutputFolder, signals: Interruption) -> None:
        self._out, self._signals = out, signals
        self._failure: Exception | None = None

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        """The first Ctrl-C asks for a stop at the next safe point, and a second one insists."""
        try:
            self._signals.postpone(1)
            try:
                yield
            finally:
                self._signals.postpone(math.inf)
        except KeyboardInterrupt:
            pass
        except Exception as error:
            self._failure = error

    def raise_failure(self) -> None:
        if self._failure is not None:
            reason = explain(self._failure)
            raise self._failure if reason is None else click.ClickException(reason)

    def write(self, name: str, text: Callable[[], str], partial: bool) -> None:
        """One file that cannot be made does not cost the others."""
        try:
            self._out.write(name, text(), partial)
        except Exception as error:
            self._failure = self._failure or error

    def numbers_are_safe(self) -> None:
        """Notes and plots can be slow, so Ctrl-C may insist again."""
        self._signals.postpone(1)

    def tell(self, table: pd.DataFrame, status: str, heading: str = "") -> None:
        """This comes last, as printing can fail too."""
        rows = table.map(lambda each: console.as_printed(str(each))).to_string(index=False)
        written = (f"Wrote {path}" for path in self._out.written)
        click.echo("\n".join(filter(None, [heading, rows, status, *written])))
        self.raise_failure()
        if self._out.trouble:
            raise click.ClickException(f"{self._out.trouble}. See above for where the results went")


def _score(run: Run, name: str) -> dict[str, Any]:
    row: dict[str, Any] = {"agent": name, "episodes": run.episode, "steps": run.step_count}
    recent = slice(-max(run.episode // 10, 1), None)
    for column in ("return", "test_return", "length", "success", "optimal_actions"):
        if column in run.history and run.episode:
            row[f"{column}, last 10%"] = number(run.history[column][recent].mean())
    return row


def _progress_bar(total: int | None, unit: str) -> Any:
    return tqdm(total=total, unit=f" {unit}", unit_scale=True, leave=False)


def _planned_table(planning: Planning) -> pd.DataFrame:
    """Each state's value and actions, or of many states the start's value alone."""
    world, sweep = planning.world, planning.sweep
    states = np.flatnonzero(world.acting).tolist()
    if len(states) > MOST_STATES_TOLD:
        value = number(world.table.start @ sweep.v, 6)
        return pd.DataFrame([{"agent": planning.planner.title, "value of the start": value}])
    columns = {
        "state": [world.state_name(each) for each in states],
        "value": [number(sweep.v[each], 6) for each in states],
    }
    if world.actions > 1:
        columns["action"] = [action_names(world, each, sweep.policy[each] > 0) for each in states]
    return pd.DataFrame(columns)


def _plan(document: Document, planning: Planning, out: OutputFolder, signals: Interruption) -> None:
    attempt, world, planner = Attempt(out, signals), planning.world, planning.planner

    def report() -> str:
        from tdlab import summary
        from tdlab.plots import report

        views = list(summary.sweep_maps(world, planning.sweep, planning.milestones))
        return report.as_html(saved, document.title or "A tdlab run", status, table, views)

    with out.tried(PLANNING_FILES):
        with attempt.working(), _progress_bar(None, "sweeps") as bar, stoppable(signals.overdue):
            while not planning.finished and not signals.number:
                planning.hurry(0.1)
                bar.update(planning.count - bar.n)

        partial, (sweeps, values, settings, html) = not planning.finished, PLANNING_FILES
        saved = replace(document, study=None, position=planning.count)
        frames = {
            sweeps: csv_files.sweeps_frame(planning.changes, planning.start_values),
            values: csv_files.planned_frame(world, planning.sweep),
        }
        for name, frame in frames.items():
            attempt.write(name, functools.partial(csv_files.as_csv, frame), partial)
        attempt.write(settings, saved.text, partial)
        attempt.numbers_are_safe()

        caption = describe_sweep(planner, planning.sweep, planning.finished)
        gamma = planning.experiment.settings.gamma
        told = [f"{'Partial. ' if partial else ''}{planner.title} at γ = {gamma:g} · {caption}."]
        if planning.experiment.rivals:
            told.append("It ran alone: `tdlab study` compares it with the rest.")
        status, table = " ".join([*told, *world.notes()]), _planned_table(planning)
        attempt.write(html, report, partial)
    attempt.tell(table, status)


def run(document: Document, out: OutputFolder, signals: Interruption) -> None:
    experiment, attempt = document.experiment, Attempt(out, signals)
    if experiment.planner:
        _plan(document, Planning(experiment, experiment.planner), out, signals)
        return
    mover = (experiment.race if experiment.rivals else experiment.start)(rewindable=False)
    runs = mover.runs if isinstance(mover, td.Race) else [mover]
    limit, names = experiment.settings.step_limit, agent_names(experiment.agents)
    length = (limit, "steps") if limit else (experiment.settings.episodes, "episodes")

    def report(saved: Document) -> str:
        from tdlab import summary
        from tdlab.plots import report

        views = [view for each in runs if each.episode for view in summary.summarise(each)]
        return report.as_html(saved, document.title or "A tdlab run", status, table, views)

    with out.tried(RUN_FILES):
        with (
            attempt.working(),
            _progress_bar(*length) as bar,
            stoppable(signals.overdue),
            blaming(),
        ):
            while not mover.finished and not signals.number:
                mover.advance(seconds=0.1)
                bar.update((runs[0].step_count if limit else runs[0].episode) - bar.n)
        if not runs[0].step_count:
            attempt.raise_failure()

        partial, position = not mover.finished, runs[0].step_count if len(runs) == 1 else None
        saved = replace(document, study=None, position=position)
        episodes, values, settings, html = RUN_FILES
        attempt.write(
            episodes, lambda: csv_files.as_csv(csv_files.history_frame(runs, names)), partial
        )
        attempt.write(
            values, lambda: csv_files.as_csv(csv_files.values_frame(runs, names)), partial
        )
        attempt.write(settings, saved.text, partial)
        attempt.numbers_are_safe()

        notes = dict.fromkeys(
            text
            for each in runs
            for text in td.diagnose(each) + uncompiled_notes(each.agent.title, each.why_uncompiled)
        )
        status = f"Partial: stopped after {runs[0].episode:,} episodes." if partial else "Finished."
        status, table = (
            " ".join([status, *experiment.world.notes(), *notes]),
            pd.DataFrame(map(_score, runs, names)),
        )
        attempt.write(html, lambda: report(saved), partial)
    attempt.tell(table, status)


def plan_study(
    document: Document,
    values: dict[str, Any],
    sweeps: dict[str, Any],
    without_changes: bool = False,
) -> Document:
    """A setting that is given one value is no longer swept."""
    old, declared = document.study, document.experiment.setting_names()
    if "agent" in values:
        declared |= look_up(methods(), values["agent"], "agent").declared()
    for name in values.keys() - {"same_experience", "agent"}:
        look_up(declared | StudySettings.declared(), name, "setting")
    if old and not old.experiment.events:  # the file itself leaves any changes out
        document = replace(document, experiment=old.experiment)
    if document.experiment.events and not without_changes:
        raise ValueError(
            "this experiment has mid-run changes or actions taken by hand, which a study cannot "
            "repeat. Give --without-changes to study its first settings throughout"
        )
    own = {name: value for name, value in values.items() if name in StudySettings.declared()}
    document = replace(document, experiment=replace(document.experiment, events=()), position=None)
    document = override(document, {name: v for name, v in values.items() if name not in own})
    sweep = {name: each for name, each in (old.sweep if old else {}).items() if name not in values}
    sweep |= {name: read_swept(declared.get(name), each) for name, each in sweeps.items()}
    settings = (
        old.settings
        if old
        else StudySettings(points=min(document.experiment.settings.episodes, 500))
    )
    plan = Study(document.experiment, settings.replace(**own), sweep)
    try:
        plan.check_runnable()
    except ValueError as error:
        raise ValueError(f"{error}. Here, give --set same_experience=false") from None
    return replace(document, study=plan)


def study(
    document: Document,
    out: OutputFolder,
    signals: Interruption,
    workers: int | None,
    scheduler: str | None,
) -> None:
    plan, attempt, result = document.study, Attempt(out, signals), None
    assert plan is not None
    total, source = plan.total_runs, document.text()

    def report(result: td.StudyResult) -> str:
        from tdlab import study_plots
        from tdlab.plots import report

        views = study_plots.plots(result) if result.progress[0] else []
        return report.as_html(document, document.title or "A tdlab study", status, table, views)

    with out.tried(STUDY_FILES):
        with (
            attempt.working(),
            hire(workers, scheduler) as hired,
            _progress_bar(total, "runs") as bar,
            contextlib.closing(conduct(plan, hired)) as results,
        ):
            for result in results:
                bar.update(result.progress[0] - bar.n)
                if signals.number:
                    break
        if result is None or not result.progress[0]:
            attempt.raise_failure()
        if result is None:
            return

        partial, (summary, curves, settings, html) = not result.complete, STUDY_FILES
        attempt.write(summary, lambda: csv_files.summary_csv(result), partial)
        attempt.write(curves, lambda: csv_files.curves_csv(result), partial)
        attempt.write(settings, lambda: source, partial)
        attempt.numbers_are_safe()

        status, table = study_table.progress(result, running=False), study_table.table_frame(result)
        status = " ".join([status, *uncompiled_notes("A study", why_no_compiler())])
        attempt.write(html, lambda: report(result), partial)
    attempt.tell(table, status, study_table.caption(result))
