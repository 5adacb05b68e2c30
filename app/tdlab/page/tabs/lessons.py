"""The Lessons tab."""

import base64
import html
import mimetypes
from collections.abc import Sequence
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
from tdlab.page.tabs.base import Desk, Tab
from tdlab.page.widgets.controls import menu
from tdlab.page.widgets.form import Form
from tdlab.page.widgets.panes import button, column
from tdlab.playback.work import Work


def _math(tex: str, options: dict[str, Any]) -> str:
    return inline(rf"\displaystyle {tex}" if options["display_mode"] else tex)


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


class LessonsTab(Tab):
    title = "Lessons"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._form, self._body, self._shown = Form(desk.mailbox, "lessons"), column(), ""
        self._panel = region("reading", self._form.panel, self._body)
        self._trials: list[materials.Trial] = []
        self._curves = materials.Trial.curves

    def panels(self) -> list[Any]:
        return [self.desk.curves.panel, self._panel] if self._curves else [self._panel]

    def curves(self) -> Sequence[str]:
        return self._curves

    def show_work(self, work: Work) -> None:
        lessons = materials.lessons()
        title = work.lesson if work.lesson in lessons else next(iter(lessons))
        if title != self._shown:
            self._shown, lesson = title, lessons[title]
            titles, about = {each: each for each in lessons}, "They build on one another."
            self._form.show(
                [menu("lesson", "Lesson", about, titles, title, self.session.open_lesson)]
            )
            self._body.objects = [self._view(part, lesson.folder) for part in lesson.parts if part]
            self._trials = [part for part in lesson.parts if isinstance(part, materials.Trial)]
            self._curves = materials.Trial.curves
        # They stay when the student goes on to change the experiment, as lessons ask.
        tried = (each.curves for each in self._trials if each.experiment == work.experiment)
        self._curves = next(tried, self._curves)

    def _view(self, part: str | Document, folder: Path) -> pn.viewable.Viewable:
        look = {"stylesheets": [asset_files.text("lesson.css")], "sizing_mode": "stretch_width"}
        if isinstance(part, str):
            text = MARKDOWN.render(part, {"folder": folder})
            return pn.pane.HTML(text, disable_math=False, margin=(0, 8), **look)
        start = button(
            f"Try it: {part.title or part.experiment.agent.title}",
            lambda: self.session.open(part),
            icon="play_arrow",
            variant="contained",
            margin=8,
        )
        advice = pn.pane.HTML(f"<p>{html.escape(part.about)}</p>", margin=(0, 8), **look)
        return pn.Column(start, advice, css_classes=["trial"], margin=(4, 8), **look)
