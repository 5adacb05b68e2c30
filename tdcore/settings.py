"""Settings, each declared once: validation, widgets and reference tables read the declaration."""

import copy
import difflib
import math
import reprlib
from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import param

Span = tuple[float, float]
Found = TypeVar("Found")


def _hint(name: Any, names: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(str(name).lower(), list(names), n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names)}."


def look_up(known: Mapping[str, Found], name: Any, noun: str) -> Found:
    """A misspelt name gets the nearest right one."""
    if not isinstance(name, str) or name not in known:
        raise ValueError(f"there is no {noun} {reprlib.repr(name)}. {_hint(name, known)}")
    return known[name]


class Setting(param.Parameter):
    """A parameter that can say what it accepts.

    Its own fields are in `metadata`, as slots here would clash with those of param's subclasses.
    """

    __slots__ = ()
    metadata: dict[str, Any]

    def __init__(
        self,
        default: Any,
        *,
        switch: tuple[str, Any] | None = None,
        formerly: Any = None,
        group: str | None = None,
        page_limit: int | None = None,
        tunable: bool | None = None,
        sweepable: bool = True,
        **options: Any,
    ) -> None:
        options["metadata"] = {
            **(options.get("metadata") or {}),
            "switch": switch,
            "formerly": formerly,
            "group": group,
            "page_limit": page_limit,
            "tunable": tunable,
            "sweepable": sweepable,
        }
        super().__init__(default=default, **options)

    def _field(self, name: str) -> Any:
        return self.metadata[name]

    @property
    def switch(self) -> tuple[str, Any] | None:
        """For an optional setting: the switch's label, and the value it first turns on with."""
        return self._field("switch")

    @property
    def formerly(self) -> Any:
        """What held before the setting existed, if that was not its default."""
        return self._field("formerly")

    @property
    def group(self) -> str | None:
        """Its place in the page's sidebar, if that is not the usual one for its owner."""
        return self._field("group")

    @property
    def page_limit(self) -> int | None:
        """The most that a server accepts, if that is less than the library does."""
        return self._field("page_limit")

    @property
    def tunable(self) -> bool:
        """Whether an agent can go on learning with another value. Unless said, a `Number` can."""
        said = self._field("tunable")
        return type(self) is Number if said is None else said

    @property
    def sweepable(self) -> bool:
        """Whether it may differ within a study."""
        return self._field("sweepable")

    def assume(self, **fields: Any) -> None:
        """Fill in the fields that the declaration left unsaid."""
        unsaid = {name: value for name, value in fields.items() if self._field(name) is None}
        self.metadata = self.metadata | unsaid

    def _validate(self, val: Any) -> None:
        """Param's hook for subclasses. `clean` has the only say, as it takes pairs and tables."""

    def with_default(self, default: Any) -> Self:
        """A copy, for a subclass that differs in nothing else."""
        twin = copy.copy(self)
        twin.default = default
        return twin

    def allowed(self) -> str:
        """The accepted values, in words that follow "must be"."""
        raise NotImplementedError

    def clean(self, value: Any) -> Any:
        """`value` in its standard form. Raises TypeError or ValueError if it is not accepted."""
        raise NotImplementedError


class Number(Setting, param.Number):
    """A finite number within `bounds`, ends included. A slider covers `softbounds`."""

    __slots__ = ()
    bounds: Span
    softbounds: Span
    noun = "a number"

    if not TYPE_CHECKING:
        # Param's numbers may be generators, and looking for one slows every read.
        __get__ = param.Parameter.__get__

    def __init__(
        self,
        default: Any,
        *,
        bounds: Span,
        softbounds: Span | None = None,
        step: float | None = None,
        **options: Any,
    ) -> None:
        """With no `step`, the slider moves through 1, 2, 5, 10, …"""
        softbounds = softbounds or bounds
        super().__init__(default, bounds=bounds, softbounds=softbounds, step=step, **options)

    def allowed(self) -> str:
        low, high = (f"{end:,.15g}" for end in self.bounds)
        return f"{self.noun} from {low} to {high}"

    def clean(self, value: Any) -> Any:
        low, high = self.bounds
        if isinstance(value, bool) or not isinstance(value, Real):
            raise TypeError
        if not low <= float(value) <= high:
            raise ValueError
        return float(value)


class Integer(Number, param.Integer):
    __slots__ = ()
    noun = "a whole number"

    def clean(self, value: Any) -> int:
        if super().clean(value) != math.floor(value):
            raise ValueError
        return int(value)


class Pair(Number):
    """An x and a y."""

    __slots__ = ()
    noun = "two numbers (x, y), each"

    def clean(self, value: Any) -> tuple[float, float]:
        x, y = value
        return super().clean(x), super().clean(y)


class Switch(Setting, param.Boolean):
    __slots__ = ()

    def allowed(self) -> str:
        return "True or False"

    def clean(self, value: Any) -> bool:
        if value not in (True, False):
            raise ValueError
        return bool(value)


class Text(Setting, param.String):
    """Typed text, which its owner reads. A list of rows is accepted too."""

    __slots__ = ()

    def allowed(self) -> str:
        return "text"

    def clean(self, value: Any) -> str:
        return value if isinstance(value, str) else "\n".join("".join(row) for row in value)


class Choice(Setting, param.Selector):
    """One of a few words. `options` maps each to the text that a menu shows."""

    __slots__ = ("options",)

    def __init__(self, default: str | None, *, options: Mapping[str, str], **others: Any) -> None:
        self.options = options
        super().__init__(default, objects=list(options), allow_None=default is None, **others)
        self.names = {text: name for name, text in options.items()}

    def allowed(self) -> str:
        return "one of " + ", ".join(map(repr, self.options))

    def clean(self, value: Any) -> str:
        if not isinstance(value, str) or value.strip().lower() not in self.options:
            raise ValueError
        return value.strip().lower()


class Settings(param.Parameterized):
    """An unchangeable, validated description, which any number of runs may share."""

    title: ClassVar[str]
    _declared: ClassVar[dict[str, Setting]]

    def __init__(self, **values: Any) -> None:
        declared = self.declared()
        super().__init__(**{name: self._clean(declared, name, v) for name, v in values.items()})

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for setting in vars(cls).values():
            if isinstance(setting, Setting):
                setting.constant, setting.per_instance = True, False

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        if "_declared" not in vars(cls):
            everything = cls.param.objects(instance=False).items()
            cls._declared = {name: each for name, each in everything if isinstance(each, Setting)}
        return dict(cls._declared)

    @classmethod
    def _clean(cls, declared: Mapping[str, Setting], name: str, value: Any) -> Any:
        if name not in declared:
            raise ValueError(f"{cls.__name__} has no setting {name!r}. {_hint(name, declared)}")
        setting = declared[name]
        if value is None and setting.default is None:
            return None
        try:
            return setting.clean(value)
        except (TypeError, ValueError, OverflowError):
            raise ValueError(
                f"{name} must be {setting.allowed()}, not {reprlib.repr(value)}"
            ) from None

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.declared()}

    def chosen(self) -> dict[str, Any]:
        """The values that are not defaults."""
        declared = self.declared()
        return {name: v for name, v in self.values().items() if v != declared[name].default}

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        return type(self)(**self.values() | changes)

    def relevant(self) -> list[str]:
        """The settings that have an effect, given the others."""
        return list(self.declared())

    def spans(self) -> dict[str, tuple[Span, Span]]:
        """The x and y ranges of any pair whose limits depend on the other settings."""
        return {}

    def __reduce__(self) -> Any:
        """For the workers of a study, which are sent the settings and nothing derived from them."""
        return partial(type(self), **self.values()), ()

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and other.values() == self.values()

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in self.values().items())
        return f"{type(self).__name__}({values})"

    __str__ = __repr__
