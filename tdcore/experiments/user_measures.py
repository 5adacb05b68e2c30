"""Measures of a user's own: functions of the run, given directly or in a Python file."""

import inspect
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from tdcore.experiments.user_files import UserFile, UserFileError, defined_in, load_file
from tdcore.measures import MEASURES, Measure, own_measure
from tdcore.settings import Choice

MEASURE_FILES: list[UserFile] = []
# With the other columns of a study's frames.
TAKEN = frozenset({*MEASURES, "agent", "runs", "diverged", "episode", "step", "sweep", "pull"})


def _is_measure(thing: Any, module: ModuleType) -> bool:
    if not inspect.isfunction(thing) or thing.__module__ != module.__name__:
        return False
    needed = [p.name for p in inspect.signature(thing).parameters.values() if p.default is p.empty]
    return needed == ["run"] and thing.__name__[0].isalpha()


def measures_in(module: ModuleType) -> list[Any]:
    found = [each for each in vars(module).values() if _is_measure(each, module)]
    if not found:
        raise UserFileError(
            f"{Path(str(module.__file__)).name} defines no measure: it needs a function such as "
            "`def best_value(run):` that returns a number"
        )
    return list(dict.fromkeys(found))


def load_measures(path: str | Path) -> dict[str, Callable[..., Any]]:
    """Run a file of the user's own, and let studies name its functions of `run`."""
    return load_file(path, measures_in, MEASURE_FILES, TAKEN)


def measures() -> dict[str, Measure]:
    """The built-in ones, and then those from users' files."""
    return MEASURES | {name: own_measure(f, name) for name, f in defined_in(MEASURE_FILES).items()}


def name_of(function: Callable[..., Any]) -> str:
    name = getattr(function, "__name__", "")
    name = name if name.isidentifier() else "measure"
    return f"my-{name}" if name.lower() in TAKEN else name


class MeasureChoice(Choice):
    """A measure's name, or a function of the run."""

    __slots__ = ()

    def allowed(self) -> str:
        own = "".join(f", {name!r}" for name in defined_in(MEASURE_FILES))
        return f"{super().allowed()}{own}, or a function of the run"

    def clean(self, value: Any) -> Any:
        own = defined_in(MEASURE_FILES)
        if callable(value):
            return next((name for name, each in own.items() if each is value), value)
        if isinstance(value, str) and value.strip().lower() in own:
            return value.strip().lower()
        return super().clean(value)
