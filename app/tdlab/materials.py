"""The presets and lessons: ours, and then those in any folders that a lecturer has added."""

import functools
import re
import tomllib
from collections.abc import Container, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import tdcore as td
from tdcore import Document, Experiment
from tdcore.experiments import files
from tdcore.settings import look_up
from tdlab.asset_files import ASSETS

FOLDERS = [ASSETS / "presets", ASSETS / "lessons"]
TRY_BLOCK = re.compile(r"^[ \t]*```try[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.M | re.S)


class Lesson(NamedTuple):
    title: str
    parts: list[str | Document]  # Markdown, and experiments to try
    folder: Path  # of its pictures


def add_folder(folder: Path) -> None:
    FOLDERS.append(folder)
    for cached in (by_name, presets, lessons):
        cached.cache_clear()
    presets(), lessons()


def _paths(suffix: str) -> list[Path]:
    inside = (path for folder in FOLDERS for path in sorted(folder.iterdir()))
    return [path for path in inside if path.suffix.lower() == suffix and path.name[0] != "."]


def _name(path: Path) -> str:
    """A number before the name only sets the order."""
    return re.sub(r"^\d+-", "", path.stem).lower()


def _unique(name: str, taken: Container[str]) -> str:
    return _unique(f"{name} (2)", taken) if name in taken else name


@functools.cache
def by_name() -> dict[str, Document]:
    documents: dict[str, Document] = {}
    for path in _paths(".toml"):
        try:
            documents[_unique(_name(path), documents)] = td.load(path)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    return documents


@functools.cache
def presets() -> dict[str, Document]:
    """By title, in menu order. The page opens with the first."""
    documents: dict[str, Document] = {}
    for name, document in by_name().items():
        documents[_unique(document.title or name, documents)] = document
    return documents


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


def _read_try(block: str) -> Document:
    """An experiment file, or a `preset` by name with a `title` and an `about` of its own."""
    table = tomllib.loads(block)
    if "preset" not in table:
        return files.read(block.encode())
    for name in table:
        look_up(
            dict.fromkeys(("preset", "title", "about")), name, "part of a preset's block called"
        )
    preset = look_up(by_name(), table.pop("preset"), "preset")
    return replace(
        preset,
        title=str(table.get("title", preset.title)),
        about=str(table.get("about", preset.about)),
    )


def _read_lesson(path: Path) -> Lesson:
    text = path.read_text(encoding="utf-8-sig")
    heading = re.match(r"\s*# (.+)\n", text)
    parts: list[str | Document] = list(TRY_BLOCK.split(text[heading.end() if heading else 0 :]))
    for index in range(1, len(parts), 2):
        parts[index] = _read_try(str(parts[index]))
    return Lesson(heading[1].strip() if heading else path.stem, parts, path.parent)


@functools.cache
def lessons() -> dict[str, Lesson]:
    found: dict[str, Lesson] = {}
    for path in _paths(".md"):
        try:
            lesson = _read_lesson(path)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        found[_unique(lesson.title, found)] = lesson
    return found
