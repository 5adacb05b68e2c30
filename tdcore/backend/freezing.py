"""A copy of a user's functions, with the outer variables that they read as they now stand.

Compiling fixes those variables, happens later, and perhaps in another process. So it works on this
copy, whose digest says when two are the same.
"""

import dis
import hashlib
import numbers
from collections.abc import Callable, Mapping
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tdcore.backend.authorship import is_library
from tdcore.backend.packing import portable_class

PLAIN = (numbers.Number, np.generic, str, bytes, type(None), type(...), np.dtype, np.ufunc)
CODE_PARTS = (
    *("co_code", "co_names", "co_varnames", "co_freevars", "co_cellvars", "co_flags"),
    *("co_argcount", "co_kwonlyargcount", "co_filename", "co_firstlineno", "co_linetable"),
)
UNSET = object()


def _with_inner(code: CodeType) -> list[CodeType]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [code, *(deeper for each in inner for deeper in _with_inner(each))]


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return UNSET


class Frozen:
    def __init__(self, thing: Any) -> None:
        self.portable = True  # unless it holds an object that no digest can describe
        self.obstacle = ""  # to compiling, if one is plain to see
        self._hash = hashlib.sha256()
        self._copies: dict[Any, Any] = {}
        self._variables: list[tuple[str, Callable[..., Any], tuple[Any, ...], Any]] = []
        self._arrays: list[tuple[str, Any, bytes]] = []
        self.copy = self._freeze(thing)
        self.digest = self._hash.hexdigest()

    def changed(self) -> str:
        """The name of a variable that has been set or written to since, if there is one."""
        for name, read, place, value in self._variables:
            if read(*place) is not value:
                return name
        for name, array, contents in self._arrays:
            if array.tobytes() != contents:
                return name
        return ""

    def _note(self, *facts: Any) -> None:
        self._hash.update(repr(facts).encode())

    def _freeze(self, value: Any, name: str = "", attributes: tuple[str, ...] = ()) -> Any:
        """`attributes` are those that might be looked up on a module."""
        if isinstance(value, PLAIN):
            self._note(type(value).__name__, value)
        elif isinstance(value, tuple):
            kind = portable_class(type(value)) if hasattr(value, "_fields") else tuple
            self._note(kind.__name__, getattr(kind, "_fields", len(value)))
            return getattr(kind, "_make", tuple)(self._freeze(v, name, attributes) for v in value)
        elif type(value) is np.ndarray and not value.dtype.hasobject:
            self._arrays.append((name, value, contents := value.tobytes()))
            self._note(value.dtype, value.shape, value.strides, hashlib.sha256(contents).digest())
            return value.copy("K")
        elif isinstance(value, ModuleType):
            return self._module(value, attributes)
        elif isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
            self._note(value.__name__, value._fields, vars(value).get("_field_defaults"))
            return portable_class(value)
        elif hasattr(value, "__qualname__") and is_library(getattr(value, "__module__", None)):
            self._note(value.__module__, value.__qualname__)
        elif isinstance(value, FunctionType):
            return self._function(value)
        else:
            if isinstance(value, list | dict | set | np.random.Generator):
                kind_name = type(value).__name__
                self.obstacle = f"`{name or 'a default'}` is a {kind_name} outside the function"
            self.portable = False
            self._note(id(value))
        return value

    def _is_new(self, original: Any, copy: Any) -> bool:
        is_new = self._copies.setdefault(original, copy) is copy
        self._note(list(self._copies).index(original))
        return is_new

    def _read(self, space: Mapping[str, Any], names: Any, attributes: Any) -> dict[str, Any]:
        frozen = {}
        for name in sorted(space.keys() & set(names)):
            self._variables.append((name, space.get, (name,), value := space[name]))
            self._note(name)
            frozen[name] = self._freeze(value, name, attributes)
        return frozen

    def _module(self, module: ModuleType, attributes: tuple[str, ...]) -> ModuleType:
        if is_library(module.__name__):
            self._note(module.__name__)
            return module
        if self._is_new((module, attributes), copy := ModuleType(f"users.{module.__name__}")):
            vars(copy).update(self._read(vars(module), attributes, attributes))
        return self._copies[module, attributes]

    def _function(self, function: FunctionType) -> FunctionType:
        code = function.__code__
        cells = tuple(CellType() for _ in code.co_freevars)
        if self._is_new(function, copy := FunctionType(code, {}, function.__name__, None, cells)):
            codes = _with_inner(code)
            for each in codes:
                constants = [c for c in each.co_consts if not isinstance(c, CodeType)]
                self._note(constants, *(getattr(each, part) for part in CODE_PARTS))
            orders = [order for each in codes for order in dis.get_instructions(each)]
            names = [order.argval for order in orders if order.opname == "LOAD_GLOBAL"]
            attributes = tuple(name for each in codes for name in each.co_names)
            copy.__globals__.update(self._read(function.__globals__, names, attributes))
            copy.__defaults__ = self._freeze(function.__defaults__)
            keywords = self._freeze(tuple((function.__kwdefaults__ or {}).items()))
            copy.__kwdefaults__ = dict(keywords) or None
            for name, old, new in zip(
                code.co_freevars, function.__closure__ or (), cells, strict=True
            ):
                self._variables.append((name, _contents, (old,), value := _contents(old)))
                new.cell_contents = self._freeze(value, name, attributes)
        return self._copies[function]
