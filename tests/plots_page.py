"""A page with the gallery and a study's plots, apart from the rest of the Study tab.

It has the presets in the folder that it is served from.
"""

from dataclasses import replace
from pathlib import Path

import panel as pn
import panel_material_ui as pmui

from tdcore.studies import conduct, hire
from tdlab import materials, study_plots
from tdlab.page.widgets.gallery import FigureGallery
from tdlab.page.widgets.plot_box import FittedPlots
from tdlab.plots import rendering

if Path.cwd() not in materials.FOLDERS:
    materials.add_folder(Path.cwd())
plots, runs = FittedPlots(), [1]


def draw(title):
    """Each time with one more run, as a study that is under way does."""
    runs[0] += 1
    plan = materials.presets()[title].study
    plan = replace(plan, settings=plan.settings.replace(runs=runs[0]))
    with hire(plan, 1) as workers:
        *_, result = conduct(plan, workers)
    name = f"{title}, {runs[0]} runs"
    plots.show(rendering.render(lambda: study_plots.plots(result, title=name)))


main = pn.Column(plots.panel, FigureGallery(draw).panel, sizing_mode="stretch_width")
pmui.Page(main=[main]).servable()
