"""Agents from a user's own Python file. Only a path from the command line may be given."""

import functools
import inspect
import linecache
import re
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from tdcore.agents import Agent
from tdcore.compiling import compilable
from tdcore.learner import NO_ACTION

MODULE = "own_agent"


class AgentFileError(Exception):
    """The file could not be used. The message says where and why."""


def kind_name(kind: type) -> str:
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", kind.__name__).lower()


def define_agents(filename: str, source: bytes) -> dict[str, type[Agent]]:
    """Run the source, and give the agents that it defines by their names in experiment files."""
    module = ModuleType(MODULE)
    module.__file__ = filename
    linecache.checkcache(filename)
    try:
        exec(compile(source, filename, "exec"), vars(module))
        own = [each for each in vars(module).values() if getattr(each, "__module__", "") == MODULE]
        kinds = [each for each in own if inspect.isclass(each) and issubclass(each, Agent)]
        kinds = [kind for kind in kinds if kind.learn is not Agent.learn]
        for kind in kinds:
            kind().schedules()
    except Exception as error:
        raise AgentFileError(describe_error(error)) from error
    if not kinds:
        raise AgentFileError(
            f"{Path(filename).name} defines no agent: it needs a subclass of "
            "tdcore.agents.ControlAgent or PredictionAgent with a `learn` function"
        )
    for helper in filter(inspect.isfunction, own):
        compilable(helper)
    for kind in kinds:
        kind.source = filename, source
    return {kind_name(kind): kind for kind in kinds}


_define_once = functools.cache(define_agents)


def rebuild(filename: str, source: bytes, name: str, values: dict[str, Any]) -> Agent:
    kinds = _define_once(filename, source).values()
    return next(kind for kind in kinds if kind.__name__ == name)(**values)


def _own_lines(error: BaseException) -> list[tuple[str, int]]:
    frames = traceback.walk_tb(error.__traceback__)
    return [(f.f_code.co_filename, n) for f, n in frames if f.f_globals.get("__name__") == MODULE]


def is_users_fault(error: BaseException) -> bool:
    return bool(_own_lines(error))


def describe_error(error: BaseException) -> str:
    """The error, with the deepest line of the user's own code that led to it."""
    where, text = "", str(error)
    if isinstance(error, SyntaxError):
        where, text = f"{Path(error.filename or '').name}, line {error.lineno}: ", error.msg
    for path, line in _own_lines(error)[-1:]:
        where = f"{Path(path).name}, line {line} ({linecache.getline(path, line).strip()}): "
    if str(NO_ACTION) in text:
        text = (
            "this step has no next_action. There is one only if the agent sets "
            "chooses_before_update = True and the step did not terminate"
        )
    return f"{where}{type(error).__name__}: {text}"


class AgentFile:
    def __init__(self, path: Path) -> None:
        self.path, self._source = path.resolve(), b""
        self.agents: dict[str, type[Agent]] = {}

    def load(self, taken: set[str]) -> dict[str, type[Agent]]:
        """As the file now stands. While it is unchanged, so are the classes.

        An agent whose name is `taken`, as by a student's own Sarsa, gets "my-" before it.
        """
        try:
            source = self.path.read_bytes()
        except OSError as error:
            raise AgentFileError(f"Cannot read {self.path.name}: {error.strerror}") from None
        if source != self._source or not self.agents:
            agents = {}
            for name, kind in define_agents(str(self.path), source).items():
                while name in taken:
                    name = f"my-{name}"
                agents[name] = kind
            self.agents, self._source = agents, source
        return self.agents
