"""A user's Gymnasium class as a kind of world, with a setting for each number that it takes."""

import functools
import inspect
import math
from numbers import Integral, Real
from typing import Any

from tdcore.settings import Integer, Number, Setting, Switch
from tdcore.worlds import World, from_gymnasium
from tdcore.worlds.base import Problem

REACH = 4  # a slider goes to this many times its default
LARGEST = 10**9


def _setting(parameter: inspect.Parameter) -> Setting | None:
    """Text is never one: a link could then hand the user's code a path or an expression."""
    default, label = parameter.default, parameter.name.replace("_", " ").capitalize()
    if isinstance(default, bool):
        return Switch(default, label=label)
    if not isinstance(default, Real) or not abs(float(default)) <= LARGEST / REACH:
        return None
    value, bounds = float(default), (-LARGEST, LARGEST)
    if isinstance(default, Integral) and parameter.annotation not in (float, "float"):
        most = max(REACH * abs(int(value)), 10)
        span = (-most if value < 0 else min(int(value), 1), most)
        return Integer(
            int(value), bounds=bounds, softbounds=span, step=1, page_limit=most, label=label
        )
    reach = 1 if 0 <= value <= 1 else max(REACH * abs(value), 1)
    step = 10.0 ** math.floor(math.log10(reach) - 2)
    softbounds = (-reach if value < 0 else 0, reach)
    return Number(value, bounds=bounds, softbounds=softbounds, step=step, label=label)


def _parameters(kind: type) -> list[inspect.Parameter]:
    named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return [each for each in inspect.signature(kind).parameters.values() if each.kind in named]


def arguments_needed(kind: type) -> list[str]:
    return [each.name for each in _parameters(kind) if each.default is each.empty]


def problem_parts(kind: type) -> dict[str, Any]:
    """The settings and the `build` of a `Problem` that stands for the class."""
    settings, arguments = {}, {}
    for parameter in _parameters(kind):
        if setting := _setting(parameter):
            name = parameter.name
            if hasattr(Problem, name) or name in ("kind", "title"):
                name = f"env_{name}"
            settings[name], arguments[name] = setting, parameter.name

    # An environment is played before it is trusted, and a study asks for it in every job.
    @functools.lru_cache(maxsize=4)
    def made(*values: Any) -> World:
        return from_gymnasium(kind(**dict(zip(arguments.values(), values, strict=True))))

    return settings | {"build": lambda self: made(*(getattr(self, name) for name in settings))}
