"""Worlds from a user's own Python file, and the worlds that an experiment can name."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from tdcore.backend.watchdog import watched
from tdcore.experiments.environment_classes import arguments_needed, problem_parts
from tdcore.experiments.user_files import (
    UserFile,
    UserFileError,
    classes_in,
    defined_in,
    describe_error,
    is_users_fault,
    kind_name,
    load_file,
)
from tdcore.worlds import WORLDS, World, from_gymnasium
from tdcore.worlds.base import USERS_OWN, Problem

WORLD_FILES: list[UserFile] = []


def worlds() -> dict[str, type[World]]:
    """The built-in ones, and then the user's own as they were last loaded."""
    return WORLDS | defined_in(WORLD_FILES)


def load_worlds(path: str | Path) -> dict[str, type[World]]:
    """Run a file of the user's own, and let experiments name the worlds in it.

    They are its subclasses of `Problem`, `World` or `gymnasium.Env`, and any world or environment
    that it keeps in a variable.
    """
    defined = load_file(path, worlds_in, WORLD_FILES, WORLDS)
    titles = {kind.title for name, kind in worlds().items() if name not in defined}
    for kind in defined.values():
        while kind.title in titles:  # a menu knows them by their titles
            kind.title += " (yours)"
        titles.add(kind.title)
    return defined


def worlds_in(module: ModuleType) -> list[type[World]]:
    filename = Path(str(module.__file__)).name
    # A file that has not loaded Gymnasium has no environments, and need not wait for it.
    gymnasium = sys.modules.get("gymnasium")
    environment, wrapper = (gymnasium.Env, gymnasium.Wrapper) if gymnasium else ((), ())

    kinds, unusable = [], []
    for each in classes_in(module):
        if each.__name__.startswith("_") or issubclass(each, wrapper):
            continue
        if issubclass(each, Problem) and each.build is Problem.build:
            unusable.append((each, "needs a `build` method that returns its world"))
        elif issubclass(each, World):
            kinds.append(each)
        elif issubclass(each, environment) and (needed := arguments_needed(each)):
            advice = f"needs a default for {needed[0]}, or an instance of it in a variable"
            unusable.append((each, advice))
        elif issubclass(each, environment):
            kinds.append(_problem(module, each.__name__, problem_parts(each)))

    variables = {name: each for name, each in vars(module).items() if not name.startswith("_")}
    instances = [each for each in variables.values() if isinstance(each, environment)]
    for name, each in variables.items():
        if isinstance(each, (World, environment)):
            kinds.append(_problem(module, name, _parts_for(each)))

    for kind, advice in unusable:
        used = kind.__subclasses__() or any(isinstance(x.unwrapped, kind) for x in instances)
        if not used:
            raise UserFileError(f"{filename}: {kind.__name__} {advice}")
    if not kinds:
        raise UserFileError(
            f"{filename} defines no world: it needs a subclass of tdcore.worlds.Problem or "
            "gymnasium.Env, or a world or an environment in a variable"
        )
    for kind in kinds:
        _adopt(kind, f"{filename}, {kind.__name__}")
    return kinds


def _problem(module: ModuleType, name: str, parts: dict[str, Any]) -> type[World]:
    return type(name, (Problem,), {"__module__": module.__name__} | parts)


def _parts_for(given: Any) -> dict[str, Any]:
    if isinstance(given, World):
        return (
            {"build": lambda _: given, "usual_gamma": given.usual_gamma}
            | {name: staticmethod(getattr(given, name)) for name in ("rules", "notes", "formulas")}
            | {"example_policy": given.example_policy}
        )
    made = functools.cache(lambda: from_gymnasium(given))
    return {"build": lambda _: made()}


def _adopt(kind: Any, where: str) -> None:
    """Give it a place in the menu, and try it with its defaults."""
    if "title" not in vars(kind):
        kind.title = kind_name(kind).replace("-", " ").capitalize()
    kind.chapter = USERS_OWN
    if issubclass(kind, Problem):
        kind.build = _explaining_faults(kind.build, where)
    try:
        kind().outline  # noqa: B018
    except BuildError as error:
        raise UserFileError(str(error)) from error
    except NotImplementedError:
        raise UserFileError(f"{where}: it needs a `table`, or to be a Problem") from None


class BuildError(ValueError):
    """As for any settings that a world refuses, so the page shows it beside the control."""


def _explaining_faults(build: Callable[[Any], Any], where: str) -> Callable[[Any], World]:
    def checked(self: Any) -> World:
        try:
            world = watched(lambda: build(self))
            if not isinstance(world, World) and hasattr(world, "unwrapped"):
                world = from_gymnasium(world)
        except BuildError:
            raise
        except Exception as error:
            told = describe_error(error) if is_users_fault(error) else f"{where}: {error}"
            raise BuildError(told) from error
        return world

    return checked
