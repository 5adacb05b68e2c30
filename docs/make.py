"""Rebuilds the settings reference, the book's figures, their cards and the README's recording.

PYTHONPATH=tests python docs/make.py [settings] [figures] [cards] [recording] [PRESET ...]

With presets named, only their figures and cards are drawn again.
"""

import io
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import tdcore as td
from tdcore.experiments.experiment import METHODS
from tdcore.schedules import SCHEDULES
from tdcore.settings import look_up
from tdcore.studies import conduct, hire
from tdlab import materials
from tdlab.display import Display

DOCS = Path(__file__).parent
NARROW = {"width": 400, "height": 900}  # so that a long legend wraps within its figure
CARD, CARD_RUNS, CARD_EPISODES, CARD_POINTS = (200, 100), 500, 200_000, 100


def settings_page():
    lines = ["# Settings", "", "Made by `docs/make.py` from the declarations in the code."]
    sections = {
        "Runs, studies and the page": {
            "run": td.RunSettings,
            "study": td.StudySettings,
            "display": Display,
        },
        "Worlds": td.worlds.WORLDS,
        "Agents": METHODS,
        "Schedules": SCHEDULES,
    }
    for heading, kinds in sections.items():
        lines += ["", f"## {heading}"]
        described = set()
        for name, kind in kinds.items():
            declared = kind.declared()
            shared = [
                f"`{key}`"
                for key, each in declared.items()
                if (key, repr(each.default), each.allowed(), each.doc) in described
            ]
            lines += ["", f"### `{name}`: {kind.title}", ""]
            lines += [f"As above: {', '.join(shared)}.", ""] if shared else []
            rows = [
                f"| `{key}` | `{each.default!r}` | {each.allowed()} | {each.doc} |"
                for key, each in declared.items()
                if f"`{key}`" not in shared
            ]
            lines += (
                ["| setting | default | accepts | meaning |", "|---|---|---|---|", *rows]
                if rows
                else []
            )
            lines += [] if declared else ["It has no settings."]
            described |= {
                (key, repr(each.default), each.allowed(), each.doc)
                for key, each in declared.items()
            }
    return "\n".join(lines).replace("\n\n\n", "\n\n").rstrip() + "\n"


def settings():
    (DOCS / "settings.md").write_text(settings_page(), encoding="utf-8")


def studies():
    return {name: preset for name, preset in materials.by_name().items() if preset.study}


def chosen_studies():
    return {name: each for name, each in studies().items() if name in sys.argv} or studies()


def photograph(page, name, study, folder):
    from harness import TDLAB

    command = [TDLAB, "study", name, "--out", folder]
    output = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    print(name, next(line for line in output.splitlines() if "Finished" in line), flush=True)
    page.goto(Path(folder, "report.html").as_uri())
    page.wait_for_timeout(1000)
    shown = -1 if study.sweep and len(study.experiment.agents) > 1 and len(study.cells) <= 10 else 0
    page.locator(".bk-Figure").nth(shown).screenshot(path=DOCS / "figures" / f"{name}.png")
    page.goto("about:blank")


def figures():
    from playwright.sync_api import sync_playwright

    from harness import launch

    lines = [
        "# The book's figures",
        "",
        "Each is an ordinary study at full size, drawn here by `docs/make.py`. They are also in",
        "the page's Study tab, where you can change them. Bands are 95% intervals over seeds.",
    ]
    (DOCS / "figures").mkdir(exist_ok=True)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        page = launch(playwright).new_page(viewport=NARROW)
        for name, preset in chosen_studies().items():
            photograph(page, name, preset.study, folder)
    for name, preset in studies().items():
        lines += ["", f"## {preset.title}", "", preset.about, "", f"    tdlab study {name}", ""]
        lines.append(f"![{preset.title}](figures/{name}.png)")
    (DOCS / "figures.md").write_text("\n".join(lines) + "\n", encoding="utf-8")


def card(study):
    """The figure's lines alone, as an SVG that suits either theme. It needs fewer runs."""
    import holoviews as hv
    from bokeh.models import LogScale

    from tdlab import study_plots

    runs = min(study.settings.runs, CARD_RUNS, max(CARD_EPISODES // study.length, 1))
    study = replace(study, settings=study.settings.replace(runs=runs))
    with hire(1) as workers:
        *_, result = conduct(study, workers)
    many = len(study.cells) > study_plots.MOST_CURVES
    view = study_plots.plots(result)[0] if many else study_plots.learning_curves(result)
    figure, (width, height), lines = hv.render(view), CARD, []
    x_scale, y_scale = (
        np.log if isinstance(each, LogScale) else np.array
        for each in (figure.x_scale, figure.y_scale)
    )
    across = x_scale([figure.x_range.start, figure.x_range.end])
    up = y_scale([figure.y_range.start, figure.y_range.end])
    for curve in view.traverse(specs=[hv.Curve]):
        x, y = curve.dframe().dropna().to_numpy().T
        x = width * (x_scale(x) - across[0]) / (across[1] - across[0])
        y = y_scale(y)
        y = np.clip(height * (up[1] - y) / (up[1] - up[0]), -20 * height, 20 * height)
        every = slice(None, None, -(-len(x) // CARD_POINTS))
        points = " ".join(f"{a:.0f},{b:.1f}" for a, b in zip(x[every], y[every], strict=True))
        lines.append(f'<polyline stroke="{curve.opts.get().kwargs["color"]}" points="{points}"/>')
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" fill="none" '
            'stroke-width="1.6" stroke-linejoin="round">',
            f'<path stroke="#8888" d="M0 0V{height}H{width}"/>',
            *lines,
            "</svg>\n",
        ]
    )


def cards():
    materials.PICTURES.mkdir(exist_ok=True)
    for name, preset in chosen_studies().items():
        (materials.PICTURES / f"{name}.svg").write_text(card(preset.study), encoding="utf-8")


def recording():
    from PIL import Image
    from playwright.sync_api import sync_playwright

    from harness import Server, Tab, launch

    with sync_playwright() as playwright, Server() as server:
        tab, pictures = Tab(launch(playwright), server.url).wait_until_moving(), []
        while tab.episode() < 170:
            picture = Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")
            pictures.append(picture.resize((1025, 576), Image.Resampling.LANCZOS))
            tab.page.wait_for_timeout(350)
    colours = pictures[len(pictures) // 2].quantize(128, Image.Quantize.FASTOCTREE)
    first, *rest = (each.quantize(palette=colours, dither=Image.Dither.NONE) for each in pictures)
    first.save(DOCS / "recording.gif", save_all=True, append_images=rest, duration=300, loop=0)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (settings, figures, cards, recording)}
    for word in sys.argv[1:]:
        look_up(parts | studies(), word, "part or study")
    usual = [figures, cards] if sys.argv[1:] else parts.values()
    for make in [each for name, each in parts.items() if name in sys.argv] or usual:
        make()
