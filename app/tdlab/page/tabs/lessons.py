"""The Lessons tab."""

import base64
import html
import mimetypes
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import panel as pn
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from tdcore import Document
from tdlab import asset_files, materials
from tdlab.frames.tex import inline
from tdlab.page.layout import region
from tdlab.page.widgets.fields import Field, button, column, menu


def _math(tex: str, options: dict[str, Any]) -> str:
    return inline(r"\displaystyle " * options["display_mode"] + tex)


def _image(renderer: Any, tokens: Any, index: int, options: Any, env: dict[str, Any]) -> str:
    """A picture in the lesson's folder goes into the page, as the folder is not served."""
    path = env["folder"] / unquote(tokens[index].attrs["src"])
    kind = mimetypes.guess_type(path)[0] or ""
    if kind.startswith("image/") and path.is_file():
        contents = base64.b64encode(path.read_bytes()).decode()
        tokens[index].attrs["src"] = f"data:{kind};base64,{contents}"
    return str(renderer.image(tokens, index, options, env))


# Panel's own Markdown pane takes TeX's backslashes for escapes.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
MARKDOWN.use(dollarmath_plugin, renderer=_math, allow_digits=False)  # $5 and $10 are not maths
MARKDOWN.add_render_rule("image", _image)


class LessonsView:
    def __init__(self, open_document: Callable[[Document], None]) -> None:
        self._open, self._body = open_document, column()
        titles = {title: title for title in materials.lessons()}
        first = next(iter(titles))
        chooser = Field(self._show, menu("Lesson", "They build on one another.", titles, first))
        self.panel = region("reading", chooser.view, self._body)
        self._show(first)

    def _show(self, title: str) -> None:
        lesson = materials.lessons()[title]
        self._body.objects = [self._view(part, lesson.folder) for part in lesson.parts if part]

    def _view(self, part: str | Document, folder: Path) -> pn.viewable.Viewable:
        look = {"stylesheets": [asset_files.text("lesson.css")], "sizing_mode": "stretch_width"}
        if isinstance(part, str):
            text = MARKDOWN.render(part, {"folder": folder})
            return pn.pane.HTML(text, disable_math=False, margin=(0, 8), **look)
        start = button(
            f"Try it: {part.title or part.experiment.agent.title}",
            lambda: self._open(part),
            icon="play_arrow",
            variant="contained",
            margin=8,
        )
        advice = pn.pane.HTML(f"<p>{html.escape(part.about)}</p>", margin=(0, 8), **look)
        styles = {"background": "#5b84e022", "border-radius": "4px"}
        return pn.Column(start, advice, styles=styles, sizing_mode="stretch_width", margin=(4, 8))
