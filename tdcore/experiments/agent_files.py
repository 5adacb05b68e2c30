"""Agents from a user's own Python file. Only a path from the command line may be given."""

import builtins
import functools
import hashlib
import inspect
import linecache
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from tdcore.agents import Agent
from tdcore.backend.watchdog import EndlessLoop, Exited, watched
from tdcore.exact.precision import NoExactAnswer
from tdcore.learner import NO_ACTION, Step
from tdcore.runs.loop import BadChoice

MODULE = "own_agent"


class AgentFileError(Exception):
    """The file could not be used. The message says where and why."""


def kind_name(kind: type) -> str:
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", kind.__name__).lower()


class Source(NamedTuple):
    """A file's text, and that of the files beside it which it imports."""

    filename: str
    texts: tuple[tuple[str, bytes], ...]  # by path

    def is_current(self) -> bool:
        paths = ((Path(path), text) for path, text in self.texts)
        return all(path.is_file() and path.read_bytes() == text for path, text in paths)

    def rebuild(self, name: str, values: dict[str, Any]) -> Agent:
        """An agent of the class with this name, for a worker that has only the text."""
        return next(kind for kind in _define_once(self).values() if kind.__name__ == name)(**values)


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


def _agents_in(module: ModuleType) -> list[type[Agent]]:
    classes = [each for each in vars(module).values() if inspect.isclass(each)]
    own = [each for each in classes if each.__module__ == module.__name__]
    kinds = [each for each in own if issubclass(each, Agent) and each.learn is not Agent.learn]
    for kind in kinds:
        kind().schedules()
    return kinds


def define_agents(source: Source) -> dict[str, type[Agent]]:
    """Run the source, and give the agents that it defines by their names in experiment files."""
    importer, path = _Importer(source.filename, dict(source.texts)), Path(source.filename)
    try:
        kinds = watched(lambda: _agents_in(importer.run(path)))
    except Exception as error:
        raise AgentFileError(describe_error(error)) from error
    if not kinds:
        raise AgentFileError(
            f"{path.name} defines no agent: it needs a subclass of "
            "tdcore.agents.ControlAgent or PredictionAgent with a `learn` function"
        )
    for kind in kinds:
        kind.source = Source(source.filename, tuple(importer.texts.items()))
    return {kind_name(kind): kind for kind in kinds}


_define_once = functools.cache(define_agents)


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


class AgentFile:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.agents: dict[str, type[Agent]] = {}

    def is_current(self) -> bool:
        return any(kind.source.is_current() for kind in self.agents.values())

    def load(self, taken: set[str]) -> dict[str, type[Agent]]:
        """As the file now stands. While it is unchanged, so are the classes.

        An agent whose name is `taken`, as by a student's own Sarsa, gets "my-" before it.
        """
        try:
            source = Source(str(self.path), ((str(self.path), self.path.read_bytes()),))
        except OSError as error:
            raise AgentFileError(f"Cannot read {self.path.name}: {error.strerror}") from None
        if not self.is_current():
            agents = {}
            for name, kind in define_agents(source).items():
                while name in taken:
                    name = f"my-{name}"
                agents[name] = kind
            self.agents = agents
        return self.agents
