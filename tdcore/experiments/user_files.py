"""Running a user's own Python file. Only a path from the command line may be given."""

import builtins
import functools
import hashlib
import inspect
import linecache
import re
import sys
import traceback
from collections.abc import Callable, Collection
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from tdcore.backend.watchdog import EndlessLoop, Exited, watched
from tdcore.exact.precision import NoExactAnswer
from tdcore.learner import NO_ACTION, Step
from tdcore.runs.loop import BadChoice

MODULE = "own_agent"
Finder = Callable[[ModuleType], list[Any]]  # picks the classes or functions wanted from a module


class UserFileError(Exception):
    """The file could not be used. The message says where and why."""


def kind_name(kind: Any) -> str:
    """The name of a class or function in experiment files."""
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", kind.__name__)
    return words.lower().replace("_", "-")


def classes_in(module: ModuleType) -> list[Any]:
    """Those that it defines, as opposed to imports."""
    classes = dict.fromkeys(each for each in vars(module).values() if inspect.isclass(each))
    return [each for each in classes if each.__module__ == module.__name__]


class Source(NamedTuple):
    """A file's text, and that of the files beside it which it imports. A worker needs no more."""

    filename: str
    texts: tuple[tuple[str, bytes], ...]  # by path
    finder: Finder

    def is_current(self) -> bool:
        paths = ((Path(path), text) for path, text in self.texts)
        return all(path.is_file() and path.read_bytes() == text for path, text in paths)

    def run(self) -> list[Any]:
        """What the finder picks, each with its `source` set."""
        importer, path = _Importer(self.filename, dict(self.texts)), Path(self.filename)
        try:
            found = watched(lambda: self.finder(importer.run(path)))
        except UserFileError:
            raise
        except Exception as error:
            raise UserFileError(describe_error(error)) from error
        for each in found:
            each.source = self._replace(texts=tuple(importer.texts.items()))
        return found

    def find(self, name: str) -> Any:
        """The class or function with this `__name__`. Each process runs the text only once."""
        return next(each for each in _run_once(self) if each.__name__ == name)

    def rebuild(self, name: str, values: dict[str, Any]) -> Any:
        return self.find(name)(**values)


_run_once = functools.cache(Source.run)


class _Importer:
    """Runs a file with imports of its own, so that two students' helpers.py never meet."""

    def __init__(self, filename: str, texts: dict[str, bytes]) -> None:
        self._path, self.texts = Path(filename), texts
        self._modules: dict[Path, ModuleType] = {}

    def run(self, path: Path) -> ModuleType:
        if path in self._modules:
            return self._modules[path]
        name = f"{MODULE}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
        self._modules[path] = module = ModuleType(name)
        hooked = vars(builtins) | {"__import__": self._import}
        vars(module).update(__file__=str(path), __builtins__=hooked)
        if str(path) not in self.texts:
            self.texts[str(path)] = path.read_bytes()
        linecache.checkcache(str(path))
        sys.modules[name] = module  # a dataclass looks its module up
        try:
            exec(compile(self.texts[str(path)], path, "exec", dont_inherit=True), vars(module))
        finally:
            sys.modules.pop(name, None)
        return module

    def _import(self, name: str, *others: Any, **options: Any) -> Any:
        path = self._path.with_name(f"{name}.py")
        beside = path != self._path and (str(path) in self.texts or path.is_file())
        if beside and name not in sys.stdlib_module_names:
            return self.run(path)
        return builtins.__import__(name, *others, **options)


def _own_lines(error: BaseException) -> list[tuple[str, int]]:
    return [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).startswith(f"{MODULE}_")
    ]


def is_users_fault(error: BaseException) -> bool:
    return isinstance(error, EndlessLoop | Exited | BadChoice) or bool(_own_lines(error))


def _advice(error: BaseException) -> str:
    if str(NO_ACTION) in str(error):
        return (
            "this step has no next_action. There is one only if the agent sets "
            "chooses_before_update = True and the step did not terminate"
        )
    if "negative integer powers" in str(error):
        return "NumPy gives no negative power of a whole number. Write 2.0 ** -n for 2 ** -n"
    if isinstance(error, NameError) and error.name == "self":
        return "there is no self here. Write learner.settings.NAME, or learner.memory"
    if isinstance(error, AttributeError) and isinstance(error.obj, Step):
        return f"a step has no `{error.name}`. It has {', '.join(Step._fields)}"
    return ""


def describe_error(error: BaseException) -> str:
    """The error, with the deepest line of the user's own code that led to it."""
    if isinstance(error, NoExactAnswer) and not _own_lines(error):
        return f"There is no exact answer: {error}"
    where, text = "", _advice(error) or str(error)
    for path, line in _own_lines(error)[-1:]:
        where = f"{Path(path).name}, line {line} ({linecache.getline(path, line).strip()}): "
    if isinstance(error, SyntaxError):
        where, text = f"{Path(error.filename or '').name}, line {error.lineno}: ", error.msg
    return f"{where}{type(error).__name__}: {text}"


class UserFile:
    def __init__(self, path: Path, finder: Finder) -> None:
        self.path, self._finder = path.resolve(), finder
        self.defined: dict[str, Any] = {}

    def is_current(self) -> bool:
        return any(each.source.is_current() for each in self.defined.values())

    def load(self, taken: Collection[str]) -> dict[str, Any]:
        """As the file now stands. While it is unchanged, so are the classes.

        One whose name is `taken`, as by a student's own Sarsa, gets "my-" before it.
        """
        try:
            texts = ((str(self.path), self.path.read_bytes()),)
        except OSError as error:
            raise UserFileError(f"Cannot read {self.path.name}: {error.strerror}") from None
        if not self.is_current():
            defined = {}
            for each in Source(str(self.path), texts, self._finder).run():
                name = kind_name(each)
                while name in taken or name in defined:
                    name = f"my-{name}"
                defined[name] = each
            self.defined = defined
        return self.defined


def load_file(
    path: str | Path, finder: Finder, files: list[UserFile], built_in: Collection[str]
) -> dict[str, Any]:
    """Run the file, or run it again if it has changed, and keep it among `files`."""
    file = next((each for each in files if each.path == Path(path).resolve()), None)
    file = file or UserFile(Path(path), finder)
    others = (name for each in files if each is not file for name in each.defined)
    defined = file.load({*built_in, *others})
    if file not in files:
        files.append(file)
    return defined


def defined_in(files: list[UserFile]) -> dict[str, Any]:
    return {name: each for file in files for name, each in file.defined.items()}
