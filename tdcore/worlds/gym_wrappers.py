"""An environment's wrappers: what they leave alone, their time limits, and copying them."""

import contextlib
import copy
import functools
import itertools
from collections.abc import Iterable
from types import CellType, FunctionType, MethodType, SimpleNamespace
from typing import Any

import gymnasium
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import EzPickle

# Any other wrapper might change the dynamics behind the table's back.
HARMLESS = (
    gymnasium.Wrapper,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.TimeLimit,
)
UNCOPYABLE = (TypeError, ValueError, RuntimeError, copy.Error)


def layers(env: Any) -> list[Any]:
    """From the outermost wrapper to the environment itself."""
    return [env, *layers(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


def acts_as(layer: Any, kind: type, methods: Iterable[str] = ("step", "reset")) -> bool:
    """Whether neither a subclass nor the instance has replaced these methods of `kind`."""
    return all(
        getattr(layer, name, 0) == MethodType(getattr(kind, name), layer) for name in methods
    )


def meddling_wrapper(env: Any, inner: Any) -> Any:
    """The first wrapper round the layer `inner` that may change what happens, or None."""
    outer = itertools.takewhile(lambda each: each is not inner, layers(env))
    return next((each for each in outer if not any(acts_as(each, k) for k in HARMLESS)), None)


def time_limit(env: Any) -> int | None:
    """The tightest one."""
    limits = [_own_limit(each) for each in layers(env) if isinstance(each, wrappers.TimeLimit)]
    if limits:
        return min(limits)
    return getattr(getattr(env, "spec", None), "max_episode_steps", None)


def _own_limit(wrapper: Any) -> int:
    """A TimeLimit shows its limit only in a spec, and has a spec only if what it wraps has."""
    detached = copy.copy(wrapper)
    detached.env = SimpleNamespace(spec=EnvSpec("limited"))
    return int(detached.spec.max_episode_steps)


class Original:
    """A user's environment, which is never stepped, and which loses nothing when copied."""

    def __init__(self, env: Any, attributes: Iterable[tuple[Any, dict[str, Any]]] = ()) -> None:
        self.env = env
        for layer, values in attributes:
            vars(layer).update(values)

    def __reduce__(self) -> Any:
        """EzPickle calls the constructor again, and would forget whatever was set after it."""
        rebuilt = [each for each in layers(self.env) if isinstance(each, EzPickle)]
        return Original, (self.env, [(each, _copyable(each)) for each in rebuilt])

    def copy(self, shared: Iterable[Any] = ()) -> Any:
        """The horizon belongs to the run, so the copy has no time limits."""
        try:
            twin = copy.deepcopy(self, {id(each): each for each in shared}).env
        except UNCOPYABLE as error:
            raise ValueError(
                f"each run steps its own copy of {self.env}, which cannot be copied: {error}"
            ) from error
        twins = {id(old): new for old, new in zip(layers(self.env), layers(twin), strict=True)}
        for layer in layers(twin):
            functions = {k: v for k, v in vars(layer).items() if callable(v)}
            vars(layer).update({name: _redirected(each, twins) for name, each in functions.items()})

        holder = SimpleNamespace(env=twin)
        for layer in (holder, *layers(twin)[:-1]):
            while acts_as(layer.env, wrappers.TimeLimit):
                layer.env = layer.env.env
        return holder.env

    def trial(self) -> Any:
        """A copy to try things on, which draws nothing and shares what cannot be copied."""
        core = self.env.unwrapped
        own = vars(core) if isinstance(core, EzPickle) else _copyable(core)
        twin = self.copy(shared=[value for name, value in vars(core).items() if name not in own])
        if getattr(twin.unwrapped, "render_mode", None) == "human":
            twin.unwrapped.render_mode = None
        return twin


def _copyable(layer: Any) -> dict[str, Any]:
    """Its attributes, but for such things as a file or a simulator's handle."""
    kept = {}
    for name, value in vars(layer).items():
        with contextlib.suppress(*UNCOPYABLE):
            copy.deepcopy(value, {id(layer): layer})
            kept[name] = value
    return kept


def _redirected(value: Any, twins: dict[int, Any]) -> Any:
    """`deepcopy` shares functions, so one such as a patched `step` would work the original."""
    if id(value) in twins:
        return twins[id(value)]
    if isinstance(value, MethodType):
        return MethodType(_redirected(value.__func__, twins), _redirected(value.__self__, twins))
    if not isinstance(value, FunctionType):
        return value
    twins[id(value)] = value  # a function may refer to itself

    def cell(old: CellType) -> CellType:
        if old == CellType():  # its variable has no value yet
            return old
        new = _redirected(old.cell_contents, twins)
        return old if new is old.cell_contents else CellType(new)

    names = value.__globals__
    used = {name: names[name] for name in value.__code__.co_names if name in names}
    moved = {k: _redirected(v, twins) for k, v in used.items() if id(_owner(v)) in twins}
    function = FunctionType(
        value.__code__,
        names | moved if moved else names,
        value.__name__,
        tuple(_redirected(each, twins) for each in value.__defaults__ or ()),
        tuple(map(cell, value.__closure__ or ())),
    )
    function.__kwdefaults__ = {
        name: _redirected(each, twins) for name, each in (value.__kwdefaults__ or {}).items()
    }
    twins[id(value)] = functools.update_wrapper(function, value)
    return function


def _owner(value: Any) -> Any:
    return value.__self__ if isinstance(value, MethodType) else value
