"""Experiment files and links. They hold settings and numbers only, and nothing in them is run."""

import base64
import os
import tempfile
import tomllib
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import tomli_w

from tdcore.backend.stopping import stop_point
from tdcore.experiments.experiment import Experiment, methods
from tdcore.experiments.file_limits import FROM_BROWSER, FROM_DISK, Limits
from tdcore.experiments.study_plan import Study, StudySettings
from tdcore.experiments.text_edits import edited, long_texts_as_edits, new_characters, texts_of
from tdcore.experiments.user_worlds import worlds
from tdcore.runs.events import Action, Change, Event, Writing
from tdcore.runs.machine import RunSettings
from tdcore.runs.run import Run
from tdcore.schedules import SCHEDULES
from tdcore.settings import Integer, Setting, Settings, look_up

FORMAT = 1
LARGEST_FILE = FROM_BROWSER.bytes
TYPES: dict[str, type] = {
    "format": int,
    "position": object,
    **dict.fromkeys(("title", "about"), str),
    **dict.fromkeys(("world", "agent", "run", "display", "study"), dict),
    **dict.fromkeys(("rivals", "changes", "actions"), list),
    "same_experience": bool,
}
TYPE_NAMES = {
    int: "a whole number",
    str: "text",
    dict: "a table",
    list: "a list",
    bool: "true or false",
}


# Steps; or a planner's sweeps; or for a race each agent's steps, or the episodes of all.
Position = int | tuple[int, ...]
LEAVE_OUT = "leave_out_changes"


class Count(Settings):
    step = Integer(0, bounds=(0, 10**15))
    action = Integer(0, bounds=(0, 10**6))
    position = Integer(0, bounds=(0, 10**15))


@dataclass(frozen=True)
class Document:
    """Everything that a file or a link holds."""

    experiment: Experiment
    position: Position | None = None  # at which a saved run stands
    study: Study | None = None
    display: Mapping[str, Any] = field(default_factory=dict)  # the page checks these
    title: str = ""
    about: str = ""

    def resume(self) -> Run:
        """The run, played again as far as its saved position."""
        steps = self.position[0] if isinstance(self.position, tuple) else self.position
        return self.experiment.start().seek(steps or 0)

    def text(self, limits: Limits = FROM_DISK) -> str:
        """What could not be read again within these limits is refused."""
        text = tomli_w.dumps(_describe(self, limits), multiline_strings=True)
        limits.require(bytes=len(text.encode()))
        return text

    def fragment(self) -> str:
        """What follows the # of a link."""
        return "x=" + base64.urlsafe_b64encode(
            zlib.compress(self.text().encode(), 9)
        ).decode().rstrip("=")

    def save(self, path: str | Path) -> None:
        write_atomically(path, self.text())


def write_atomically(path: str | Path, text: str) -> None:
    """Whatever happens meanwhile, the path holds either its old contents or all of the new."""
    path = Path(path)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".tdlab-") as folder:
        with (Path(folder) / path.name).open("w", encoding="utf-8", newline="") as draft:
            draft.write(text)
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)


def save(what: Run | Experiment | Study, path: str | Path) -> None:
    """A run is saved as the way to play it again, so it resumes with the same future."""
    if isinstance(what, Run):
        Document(Experiment.of(what), what.step_count).save(path)
    elif isinstance(what, Study):
        Document(what.experiment, study=what).save(path)
    else:
        Document(what).save(path)


def load(source: str | Path) -> Document:
    """From a file's path, or from a link."""
    if isinstance(source, str) and "#x=" in source:
        return read_fragment(source.partition("#")[2], FROM_DISK)
    FROM_DISK.require(bytes=Path(source).stat().st_size)
    return read(Path(source).read_bytes(), FROM_DISK)


def read_fragment(fragment: str, limits: Limits = FROM_BROWSER) -> Document:
    """An `at` beside the `x` gives the position."""
    parts = parse_qs(fragment.strip().removeprefix("#")[: 2 * limits.bytes])
    unpacker = zlib.decompressobj()
    try:
        contents = unpacker.decompress(
            base64.urlsafe_b64decode(parts["x"][0] + "=="), limits.bytes + 1
        )
        counts = [int(each) for each in parts["at"][0].split(",")] if "at" in parts else []
        position = {"position": counts if len(counts) > 1 else counts[0]} if counts else {}
        if not unpacker.eof and len(contents) <= limits.bytes:
            raise ValueError
    except (KeyError, ValueError, zlib.error):
        raise ValueError("the link is damaged: it may have been cut short on the way") from None
    return _document(_parse(contents, limits) | position, limits)


def read(contents: bytes, limits: Limits = FROM_BROWSER) -> Document:
    return _document(_parse(contents, limits), limits)


# Reading


def _parse(contents: bytes, limits: Limits) -> dict[str, Any]:
    if not contents.strip():
        raise ValueError("the file is empty")
    limits.require(bytes=len(contents))
    try:
        return _folded(tomllib.loads(contents.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise ValueError("the file is not UTF-8 text: save it again with that encoding") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"the file is not valid TOML: {error}") from None


def _folded(part: Any) -> Any:
    """Names count the same in any letter case."""
    if isinstance(part, list):
        return [_folded(each) for each in part]
    if not isinstance(part, dict):
        return part
    folded = {name.lower(): _folded(value) for name, value in part.items()}
    if len(folded) < len(part):
        raise ValueError(f"one of {', '.join(part)} is given twice, in different letter case")
    return folded


def _checked(table: Any, types: Mapping[str, type], what: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise ValueError(f"{what} must be a table")
    for name, value in table.items():
        if not isinstance(value, look_up(types, name, f"part of {what} called")):
            raise ValueError(f"{name} must be {TYPE_NAMES[types[name]]}")
    return table


def read_value(value: Any) -> Any:
    """A table stands for a schedule."""
    return _build(SCHEDULES, value, "schedule") if isinstance(value, dict) else value


def read_swept(setting: Setting | None, values: list[Any]) -> list[Any]:
    """TOML has no None, so a word stands for an optional setting that is off.

    With no `setting`, each value may be a list, of an entry for each agent's own.
    """
    if setting is None and any(isinstance(each, list) for each in values):
        return [read_swept(None, v) if isinstance(v, list) else read_value(v) for v in values]
    optional = setting is None or setting.default is None
    return [None if optional and str(v).lower() == "none" else read_value(v) for v in values]


def _build(registry: Mapping[str, Any], table: Any, noun: str) -> Any:
    if not isinstance(table, dict) or not isinstance(table.get("kind"), str):
        raise ValueError(f'the {noun} needs a kind, as in: kind = "{next(iter(registry))}"')
    kind = look_up(registry, table["kind"].strip().lower(), noun)
    names = {name.lower(): name for name in kind.declared()}  # a user's may have capitals
    values = {
        look_up(names, name, f"{table['kind']} setting"): read_value(value)
        for name, value in table.items()
        if name != "kind"
    }
    former = _former_values(kind, values)
    built = kind(**former | values)
    # Where a former value has no effect, the default keeps the file equal to its preset.
    telling = {name: former[name] for name in built.relevant() if name in former} if former else {}
    return built if telling == former else kind(**telling | values)


def _former_values(kind: type[Settings], values: Mapping[str, Any]) -> dict[str, Any]:
    """A saved table lists every setting that there was, so one that it lacks did not yet exist."""
    declared = kind.declared()
    former = {name: each.formerly for name, each in declared.items() if each.formerly is not None}
    first = {name for name, each in declared.items() if each.default is not None} - former.keys()
    return {n: v for n, v in former.items() if n not in values} if first <= values.keys() else {}


def _changed_world(table: dict[str, Any], before: Settings) -> Any:
    for name, text in texts_of(before).items():
        if isinstance(table.get(name), dict):
            table[name] = edited(text, _checked(table[name], {"edits": list}, name).get("edits"))
        elif table.get(name) == text:
            table[name] = text  # one copy serves
    return _build(worlds(), table, "world")


def _events(file: dict[str, Any], world: Any, agent: Any, limits: Limits) -> tuple[Event, ...]:
    events: list[Event] = []
    characters = 0
    limits.require(changes=len(file.get("changes", ())))
    for table in file.get("changes", ()):
        stop_point()
        _checked(table, {"step": int, "world": dict, "agent": dict}, "a change")
        if "world" in table:
            before, world = world, _changed_world(table["world"], world)
            limits.require(characters=(characters := characters + new_characters(before, world)))
        agent = _build(methods(), table["agent"], "agent") if "agent" in table else agent
        events.append(Change(Count(step=table.get("step")).step, world, agent))
    step, action = (Count.declared()[name].clean for name in ("step", "action"))
    try:
        events += [Action(step(at), action(taken)) for at, taken in file.get("actions", ())]
    except (TypeError, ValueError):
        raise ValueError("actions must be pairs of whole numbers: [step, action]") from None
    return tuple(sorted(events, key=lambda each: each.step))


def _document(file: dict[str, Any], limits: Limits) -> Document:
    if isinstance(file.get("format"), int) and file["format"] > FORMAT:
        raise ValueError(f"the file has format {file['format']}, which needs a newer tdlab")
    _checked(file, TYPES, "an experiment")
    if file.get("format") != FORMAT:
        raise ValueError(f"the file must begin with the line: format = {FORMAT}")
    world, agent = (
        _build(worlds(), file.get("world"), "world"),
        _build(methods(), file.get("agent"), "agent"),
    )
    experiment = Experiment(
        world,
        agent,
        RunSettings.of(world, **_known(RunSettings, file.get("run", {}))),
        _events(file, world, agent, limits),
        tuple(_build(methods(), each, "rival") for each in file.get("rivals", ())),
        file.get("same_experience", False),
    )
    position = _position(file["position"], experiment) if "position" in file else None
    study = _study(dict(file["study"]), experiment, position) if "study" in file else None
    words = (file.get(name, "") for name in ("title", "about"))
    return Document(experiment, position, study, file.get("display", {}), *words)


def _position(given: Any, experiment: Experiment) -> Position:
    apart = experiment.rivals and not experiment.same_experience
    if apart and isinstance(given, list) and len(given) == len(experiment.agents):
        return tuple(Count(position=each).position for each in given)
    return int(Count(position=given).position)


def _study(table: dict[str, Any], experiment: Experiment, position: Position | None) -> Study:
    sweep, leave_out = table.pop("sweep", {}), table.pop(LEAVE_OUT, False)
    if not isinstance(sweep, dict):
        raise ValueError("sweep must be a table, as in: sweep = { alpha = [0.1, 0.5] }")
    if not isinstance(leave_out, bool):
        raise ValueError(f"{LEAVE_OUT} must be {TYPE_NAMES[bool]}")
    if leave_out:
        experiment = experiment.at(position if isinstance(position, int) else 0)
    sweep = {
        name: read_swept(experiment.setting_names().get(name), v) if isinstance(v, list) else v
        for name, v in sweep.items()
    }
    return Study(experiment, StudySettings(**_known(StudySettings, table)), sweep)


def _known(kind: type[Settings], table: dict[str, Any]) -> dict[str, Any]:
    for name in table:
        look_up(kind.declared(), name, f"{kind.title.lower()} setting")
    return table


# Writing. Every setting is written, so that a file means the same if a default changes.


def plain_value(value: Any) -> Any:
    if value is None:
        return "none"
    if isinstance(value, Settings):
        return _table(value, SCHEDULES)
    if isinstance(value, tuple):
        return list(map(plain_value, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _values(settings: Settings) -> dict[str, Any]:
    return {
        name: plain_value(value) for name, value in settings.values().items() if value is not None
    }


def _table(settings: Settings, registry: Mapping[str, Any]) -> dict[str, Any]:
    # A user's file may have been loaded again since, which makes new classes of the same names.
    ours = type(settings).__module__, type(settings).__qualname__
    for name, kind in registry.items():
        if (kind.__module__, kind.__qualname__) == ours:
            return {"kind": name} | _values(settings)
    raise ValueError(f"{settings!r} cannot be saved, as a file can name only what is registered")


def _describe(document: Document, limits: Limits) -> dict[str, Any]:
    experiment, study = document.experiment, document.study
    world, agent, changes, actions = experiment.world, experiment.agent, [], []
    characters = 0
    for event in experiment.events:
        if isinstance(event, Change):
            change: dict[str, Any] = {"step": event.step}
            if event.world is not world and event.world != world:
                characters += new_characters(world, event.world)
                edits, world = long_texts_as_edits(world, event.world), event.world
                change["world"] = _table(world, worlds()) | edits
            if event.agent is not agent and event.agent != agent:
                change["agent"] = _table(agent := event.agent, methods())
            changes.append(change)
        elif isinstance(event, Action):
            actions.append(list(event))
        elif isinstance(event, Writing):
            raise ValueError("a run whose values were written to from outside cannot be saved")
        else:
            raise ValueError("a run that was fed steps from elsewhere cannot be saved")
    limits.require(changes=len(changes), characters=characters)

    file: dict[str, Any] = {
        "format": FORMAT,
        "title": document.title,
        "about": document.about,
        "same_experience": experiment.same_experience,
        "actions": actions,
        "world": _table(experiment.world, worlds()),
        "agent": _table(experiment.agent, methods()),
        "rivals": [_table(each, methods()) for each in experiment.rivals],
        "run": _values(experiment.settings),
        "changes": changes,
        "display": dict(document.display),
    }
    if study:
        if callable(study.settings.measure):
            raise ValueError(
                "a study that measures a function cannot be saved, as a file holds no code. "
                "Put the function in a Python file, and give that to load_measures"
            )
        sweep = {name: list(map(plain_value, values)) for name, values in study.sweep.items()}
        file["study"] = _values(study.settings) | {"sweep": sweep}
        if experiment.events and not study.experiment.events:
            file["study"][LEAVE_OUT] = True
    position = {} if document.position is None else {"position": document.position}
    return {name: part for name, part in file.items() if part} | position
