"""A result as one HTML file that needs nothing else."""

from typing import Any

import holoviews as hv
import jinja2
import pandas as pd
from bokeh.core import validation
from bokeh.core.validation.warnings import FIXED_SIZING_MODE
from bokeh.embed import components
from bokeh.resources import Resources

from tdcore import Document
from tdlab import asset_files


def as_html(
    document: Document, title: str, status: str, table: pd.DataFrame, views: list[Any]
) -> str:
    validation.silence(FIXED_SIZING_MODE)  # which mistakes a plot that is sized by its frame
    script, plots = components([hv.render(view) for view in views]) if views else ("", ())
    template = jinja2.Template(asset_files.text("report.html"), autoescape=True)
    return template.render(
        title=title,
        about=document.about,
        status=status,
        table=table,
        source=document.text(),
        bokeh=Resources("inline", components=["bokeh"]).js_raw,  # not every loaded model's scripts
        script=script,
        plots=plots,
    )
