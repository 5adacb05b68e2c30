"""The presets and lessons: ours, and then those in any folders that a lecturer has added."""

import functools
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

import tdcore as td
from tdcore import Document, Experiment
from tdcore.experiments import files
from tdcore.settings import look_up
from tdlab import lesson_text, material_files
from tdlab.asset_files import ASSETS
from tdlab.material_files import name_of, paths, unique

PICTURES = ASSETS / "pictures"  # of our own studies, by name; docs/make.py draws them
# The live plots' names
CURVES = ("length", "optimal", "return", "exploration", "error", "change")


@dataclass(frozen=True)
class Trial(Document):
    """An experiment that a lesson has the student try."""

    curves: tuple[str, ...] = ("return",)  # the plots that stay in view beside the text


class Lesson(NamedTuple):
    title: str
    parts: list[str | Trial]  # Markdown, and experiments to try
    folder: Path  # of its pictures


def add_folder(folder: Path) -> None:
    material_files.FOLDERS.append(folder)
    for cached in (by_name, presets, lessons):
        cached.cache_clear()
    presets(), lessons()


@functools.cache
def by_name() -> dict[str, Document]:
    documents: dict[str, Document] = {}
    for path in paths(".toml"):
        try:
            documents[unique(name_of(path).lower(), documents)] = td.load(path)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    return documents


@functools.cache
def presets() -> dict[str, Document]:
    """By title, in menu order. The page opens with the first."""
    documents: dict[str, Document] = {}
    for name, document in by_name().items():
        documents[unique(document.title or name, documents)] = document
    return documents


def is_built_in(title: str) -> bool:
    """Whether it is the title of one of our own presets, which come first."""
    return title in list(presets())[: _built_in_count()]


@functools.cache
def _built_in_count() -> int:
    return sum(path.is_relative_to(ASSETS) for path in paths(".toml"))


def everything() -> Iterator[tuple[str, Document]]:
    yield from presets().items()
    for title, lesson in lessons().items():
        yield from ((title, part) for part in lesson.parts if isinstance(part, Document))


def first_experiment() -> Experiment:
    return next(iter(presets().values())).experiment


def title_of(experiment: Experiment) -> str | None:
    """Of the preset that plays this experiment live."""
    live = (each for each in presets().items() if not each[1].study)
    return next((title for title, each in live if each.experiment == experiment), None)


def _adapted_preset(table: dict[str, Any]) -> Document:
    allowed = dict.fromkeys(("preset", "title", "about", "display", "curves"))
    for name in table:
        look_up(allowed, name, "part of a preset's block called")
    preset, display = look_up(by_name(), str(table["preset"]), "preset"), table.get("display", {})
    if not isinstance(display, dict):
        raise ValueError("display must be a table, as in: display = { routes = true }")
    return replace(
        preset,
        title=str(table.get("title", preset.title)),
        about=str(table.get("about", preset.about)),
        display={**preset.display, **display},
    )


def _read_try(block: str) -> Trial:
    """An experiment file, or a `preset` by name with words and display settings of its own."""
    table = tomllib.loads(block)
    curves = table.pop("curves", list(Trial.curves))
    if not isinstance(curves, list):
        raise ValueError('curves must be a list, as in: curves = ["length", "return"]')
    for name in curves:
        look_up(dict.fromkeys(CURVES), str(name), "curve")
    document = (
        _adapted_preset(table) if "preset" in table else files.read(tomli_w.dumps(table).encode())
    )
    if "error" in curves:  # which is only worked out on request
        document = replace(document, display={**document.display, "exact_curves": True})
    return Trial(**vars(document), curves=tuple(curves))


def _read_lesson(path: Path) -> Lesson:
    title, texts = lesson_text.split(path.read_text(encoding="utf-8-sig"))
    parts = [_read_try(text) if index % 2 else text for index, text in enumerate(texts)]
    return Lesson(title or name_of(path), parts, path.parent)


@functools.cache
def lessons() -> dict[str, Lesson]:
    found: dict[str, Lesson] = {}
    for path in paths(".md"):
        try:
            lesson = _read_lesson(path)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        found[unique(lesson.title, found)] = lesson
    return found
