"""`tdlab run` and `tdlab study`: work through an experiment, and write down what came of it."""

import contextlib
import itertools
import os
import signal
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import pandas as pd
from tqdm import tqdm

import tdcore as td
from tdcore import Document, Run, Study, StudySettings
from tdcore.calculation import number
from tdcore.files import read_value, write_atomically
from tdcore.naming import agent_names
from tdcore.settings import look_up
from tdcore.studies import conduct, hire
from tdlab import exports, materials, study_table

INTERRUPTED = 130


def find(name: str) -> Document:
    """A link, a file, or a preset by its name."""
    if "#x=" in name or Path(name).is_file() or Path(name).suffix.lower() == ".toml":
        return td.load(name)
    return look_up(materials.by_name(), name.lower(), "file or preset")


def override(document: Document, values: dict[str, Any]) -> Document:
    if values and document.experiment.events:
        raise ValueError("this experiment has changes or actions in it, so edit its file instead")
    experiment = document.experiment.with_settings({n: read_value(v) for n, v in values.items()})
    return replace(document, experiment=experiment)


@contextlib.contextmanager
def _ctrl_c() -> Iterator[threading.Event]:
    """The first Ctrl-C asks for a stop at the next safe point, and a second one insists."""
    pressed = threading.Event()

    def note(*_: Any) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, usual)


class Output:
    """A folder of results. Unless one is named it is new, so that no earlier one is overwritten."""

    def __init__(self, named: Path | None, source: str) -> None:
        fresh = (Path("tdlab-results", str(count)) for count in itertools.count(1))
        self._folder = named or next(each for each in fresh if not each.exists())
        self._source = os.path.realpath(source)

    def create(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def write(self, files: dict[str, str], partial: bool) -> None:
        for name, text in files.items():
            path = self._folder / (f"partial-{name}" if partial else name)
            if os.path.realpath(path) == self._source:  # which is the user's own work
                path = path.with_name(f"as-run-{path.name}")
            write_atomically(path, text)
            click.echo(f"Wrote {path}")


def _score(run: Run, name: str) -> dict[str, Any]:
    row: dict[str, Any] = {"agent": name, "episodes": run.episode, "steps": run.step_count}
    recent = slice(-max(run.episode // 10, 1), None)
    for column in ("return", "test_return", "length", "success"):
        if column in run.history and run.episode:
            row[f"{column}, last 10%"] = number(run.history[column][recent].mean())
    return row


def run(document: Document, out: Output) -> int:
    experiment = document.experiment
    mover = experiment.race() if experiment.rivals else experiment.start(rewindable=False)
    runs = mover.runs if isinstance(mover, td.Race) else [mover]
    limit, names = experiment.settings.step_limit, agent_names(experiment.agents)
    out.create()
    total, unit = (limit, " steps") if limit else (experiment.settings.episodes, " episodes")
    with _ctrl_c() as pressed, tqdm(total=total, unit=unit, unit_scale=True, leave=False) as bar:
        while not mover.finished and not pressed.is_set():
            mover.advance(seconds=0.1)
            bar.update((runs[0].step_count if limit else runs[0].episode) - bar.n)

    partial = not mover.finished
    status = f"Partial: stopped after {runs[0].episode:,} episodes." if partial else "Finished."
    status = " ".join([status, *dict.fromkeys(text for each in runs for text in td.diagnose(each))])
    table = pd.DataFrame(map(_score, runs, names))
    click.echo(f"{table.to_string(index=False)}\n{status}")
    saved = replace(document, study=None, position=runs[0].step_count if len(runs) == 1 else None)
    files = {
        "episodes.csv": exports.as_csv(exports.history_frame(runs, names)),
        "values.csv": exports.as_csv(exports.values_frame(runs, names)),
        "experiment.toml": saved.text(),
    }
    out.write(files, partial)

    from tdlab import report, summary

    views = [view for each in runs for view in summary.summarise(each)]
    html = report.as_html(saved, document.title or "A tdlab run", status, table, views)
    out.write({"report.html": html}, partial)
    return INTERRUPTED if partial else 0


def plan_study(document: Document, values: dict[str, Any], sweeps: dict[str, Any]) -> Document:
    """A setting that is given one value is no longer swept."""
    old = document.study
    for name in values:
        look_up(document.experiment.setting_names() | StudySettings.declared(), name, "setting")
    own = {name: value for name, value in values.items() if name in StudySettings.declared()}
    document = replace(document, experiment=replace(document.experiment, events=()), position=None)
    document = override(document, {name: v for name, v in values.items() if name not in own})
    sweep = {name: each for name, each in (old.sweep if old else {}).items() if name not in values}
    settings = (
        old.settings
        if old
        else StudySettings(points=min(document.experiment.settings.episodes, 500))
    )
    return replace(
        document,
        study=Study(
            document.experiment,
            settings.replace(**own),
            sweep | {name: list(map(read_value, each)) for name, each in sweeps.items()},
        ),
    )


def study(document: Document, out: Output, workers: int | None, scheduler: str | None) -> int:
    plan = document.study
    assert plan is not None
    total = len(plan.cells) * plan.settings.runs
    out.create()
    with (
        contextlib.suppress(InterruptedError),
        hire(plan, workers, scheduler) as hired,
        _ctrl_c() as pressed,
        tqdm(total=total, unit=" runs", unit_scale=True, leave=False) as bar,
    ):
        for result in conduct(plan, hired):
            bar.update(result.progress[0] - bar.n)
            if pressed.is_set():
                raise InterruptedError  # which sends the workers home

    partial, status = not result.complete, study_table.progress(result, running=False)
    table = study_table.table_frame(result)
    click.echo(
        f"{td.measures.MEASURES[plan.measure].title}\n{table.to_string(index=False)}\n{status}"
    )
    files = {
        "summary.csv": exports.as_csv(result.to_frame()),
        "curves.csv": exports.as_csv(result.curves_frame()),
        "experiment.toml": document.text(),
    }
    out.write(files, partial)

    from tdlab import report, study_plots

    views = study_plots.plots(result)
    html = report.as_html(document, document.title or "A tdlab study", status, table, views)
    out.write({"report.html": html}, partial)
    return INTERRUPTED if partial else 0
