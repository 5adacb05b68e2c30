"""Every other feature, on a small and a large job, beside the time that the job's learning took."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import tdcore as td
from routes import RATES, TDLAB, row, seconds, side_by_side
from tdcore.backend.kernels import Kernel
from tdlab import summary
from tdlab.plots import csv_files, report

AGENT = td.agents.Sarsa(**RATES)
JOBS = {
    "12×7, 700 episodes": (td.worlds.GaussianGrid(width=12, height=7, mu=(8, 3)), 700),
    "38×22, 7,000": (td.worlds.GaussianGrid(width=38, height=22, mu=(25, 9), sigma=(6, 6)), 7000),
    "100×84, 70,000": (
        td.worlds.GaussianGrid(width=100, height=84, mu=(60, 30), sigma=(15, 15)),
        70_000,
    ),
}


def features(world, episodes, folder):
    start = partial(td.Run, world, AGENT, episodes=episodes, compiled=True)
    run, path, names = start().finish(), folder / "run.toml", ["SARSA"]
    study = partial(td.study, world, [AGENT], episodes=episodes, runs=3, points=100, workers=1)

    def explain_ten():
        for step in range(run.furthest_step - 10, run.furthest_step):
            run.seek(step + 1).explain()

    def write_report():
        table = csv_files.values_frame([run], names).head()
        report.as_html(td.load(path), "A run", "", table, list(summary.summarise(run)))

    yield "learning", lambda: start().finish()
    yield "with test episodes", lambda: start(test_episodes=True).finish()
    yield "through `episodes()`", lambda: list(start().episodes())
    yield "`seek` to the middle and back", lambda: run.seek(run.step_count // 2).finish()
    yield "`explain` ten steps in turn", explain_ten
    yield "`diagnose`", lambda: td.diagnose(run)
    yield "`save`", lambda: td.save(run, path)
    yield "`load` and `resume`", lambda: td.load(path).resume()
    yield "episodes as CSV", lambda: csv_files.as_csv(csv_files.history_frame([run], names))
    yield "values as CSV", lambda: csv_files.as_csv(csv_files.values_frame([run], names))
    yield "the report", write_report
    yield "a study of 3 runs, with every column", partial(study, test_episodes=True)
    for name, measure in td.measures.MEASURES.items():
        if measure.probe:
            yield f"a study of 3 runs, with `{name}`", partial(study, measure=name)
    command = [TDLAB, "run", path, "--out", folder / "out"]
    yield "`tdlab run`", partial(subprocess.run, command, check=True, capture_output=True)


def main():
    Kernel.always_compiled = True
    times = {}
    for world, episodes in JOBS.values():
        with tempfile.TemporaryDirectory() as folder:
            for name, work in features(world, episodes, Path(folder)):
                (spent,) = side_by_side(partial(seconds, work), repeats=3)
                times.setdefault(name, []).append(f"{spent * 1e3:,.1f}")
    row("milliseconds", *JOBS)
    print("|---" * 4 + "|")
    for name, cells in times.items():
        row(name, *cells)


if __name__ == "__main__":
    main()
