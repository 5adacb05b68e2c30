"""The Lessons tab."""

import html
from collections.abc import Callable
from typing import Any

import panel as pn
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from tdcore import Document
from tdlab import materials, resources
from tdlab.fields import Field, button, column, menu
from tdlab.tex import inline


def _math(tex: str, options: dict[str, Any]) -> str:
    return inline(r"\displaystyle " * options["display_mode"] + tex)


# Panel's own Markdown pane takes TeX's backslashes for escapes.
MARKDOWN = (
    MarkdownIt("commonmark", {"html": False}).enable("table").use(dollarmath_plugin, renderer=_math)
)


class LessonsView:
    def __init__(self, open_document: Callable[[Document], None]) -> None:
        self._open, self._body = open_document, column()
        titles = {title: title for title in materials.lessons()}
        first = next(iter(titles))
        chooser = Field(self._show, menu("Lesson", "They build on one another.", titles, first))
        self.panel = resources.region("reading", chooser.view, self._body)
        self._show(first)

    def _show(self, title: str) -> None:
        self._body.objects = [self._view(part) for part in materials.lessons()[title].parts if part]

    def _view(self, part: str | Document) -> pn.viewable.Viewable:
        look = {"stylesheets": [resources.text("lesson.css")], "sizing_mode": "stretch_width"}
        if isinstance(part, str):
            return pn.pane.HTML(MARKDOWN.render(part), disable_math=False, margin=(0, 8), **look)
        start = button(
            f"Try it: {part.title}",
            lambda: self._open(part),
            icon="play_arrow",
            variant="contained",
            margin=8,
        )
        advice = pn.pane.HTML(f"<p>{html.escape(part.about)}</p>", margin=(0, 8), **look)
        styles = {"background": "#5b84e022", "border-radius": "4px"}
        return pn.Column(start, advice, styles=styles, sizing_mode="stretch_width", margin=(4, 8))
