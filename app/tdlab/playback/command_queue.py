"""How other threads tell a player what to do, and break into what it is doing."""

import contextlib
import functools
import queue
import threading
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

from tdcore.backend.stopping import stoppable

Arguments = ParamSpec("Arguments")
Method = Callable[Concatenate[Any, Arguments], None]
Work = Callable[[], None]


class CommandQueue:
    """Any thread may put a command in. The player's thread carries them out in order."""

    def __init__(self) -> None:
        self._waiting: queue.SimpleQueue[Work] = queue.SimpleQueue()
        self.halt = threading.Event()  # set while an urgent command waits
        self._replaced = self._latest = threading.Event()

    def put(self, work: Work) -> None:
        self._waiting.put(work)

    def put_urgent(self, work: Work) -> None:
        self.halt.set()
        self.put(lambda: setattr(self, "halt", threading.Event()))
        self.put(work)

    def put_replacing(self, work: Work) -> None:
        earlier, self._latest = self._latest, (signal := threading.Event())
        earlier.set()
        self.put(lambda: setattr(self, "_replaced", signal))
        self.put(work)

    def empty(self) -> bool:
        return self._waiting.empty()

    def do(self, work: Work) -> None:
        """It is called off if a replacing command comes."""
        with stoppable(self._replaced):
            work()

    def obey(self, wait: float | None) -> None:
        """Carry out the waiting commands. If there are none, wait this long for one."""
        with contextlib.suppress(queue.Empty):
            self.do(self._waiting.get(timeout=wait))
        while not self.empty():
            self.do(self._waiting.get())


def _queued(
    method: Method[Arguments], put: Callable[[CommandQueue, Work], None]
) -> Method[Arguments]:
    @functools.wraps(method)
    def enqueue(player: Any, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        put(player.commands, functools.partial(method, player, *args, **kwargs))

    return enqueue


def command(method: Method[Arguments]) -> Method[Arguments]:
    """A call returns at once, and the method runs later on the player's thread."""
    return _queued(method, CommandQueue.put)


def urgent(method: Method[Arguments]) -> Method[Arguments]:
    """A command that breaks into learning, so that it is heard even if a user's agent is stuck."""
    return _queued(method, CommandQueue.put_urgent)


def replacing(method: Method[Arguments]) -> Method[Arguments]:
    """A command that calls off whatever is under way, since it has no use for the result."""
    return _queued(method, CommandQueue.put_replacing)
