"""One worker process, and its parent's hold on it.

Each has a pipe of its own, so it can die or be killed at any moment and harm no other. In a
library's pool they share queues, and one death ends everybody's work.
"""

import contextlib
import ctypes
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from typing import TYPE_CHECKING, Any

from tdcore.backend.stopping import stoppable
from tdcore.studies.failures import WorkerDied

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

STOP = b""  # any other message to a worker is a job
POLL_SECONDS = 0.05
GRACE_SECONDS = 0.25  # for a job to stop when asked, before its process is killed
PR_SET_PDEATHSIG = 1


def pack(thing: Any) -> bytes:
    """Unlike plain pickling, this can send a class that was defined in a notebook."""
    import cloudpickle  # this and the imports below wait until a process is wanted

    return bytes(cloudpickle.dumps(thing))


# In the worker


def _listen(parent: "Connection", jobs: queue.SimpleQueue[tuple[bytes, threading.Event]]) -> None:
    stop = threading.Event()
    with contextlib.suppress(EOFError, OSError):
        while True:
            if (message := parent.recv_bytes()) == STOP:
                stop.set()
            else:
                jobs.put((message, stop := threading.Event()))
    os._exit(0)  # the parent has gone


def _answer(job: bytes, stop: threading.Event) -> bytes:
    """The result and the error. A job that was stopped has neither."""
    try:
        with stoppable(stop):
            return pack((pickle.loads(job)(), None))
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        with contextlib.suppress(Exception):  # not every error can be sent
            pickle.loads(answer := pack((None, error)))
            return answer
        stand_in = RuntimeError(f"{type(error).__name__}: {error}")
        vars(stand_in).update(blame=getattr(error, "blame", None), __notes__=error.__notes__)
        return pack((None, stand_in))
    return pack((None, None))


def _serve(parent: "Connection", niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    if hasattr(os, "nice"):
        os.nice(niceness)
    if sys.platform == "linux":  # this works even if a job never lets the listener run
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    jobs: queue.SimpleQueue[tuple[bytes, threading.Event]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(parent, jobs), daemon=True).start()
    with contextlib.suppress(OSError):
        parent.send_bytes(b"ready")
        while True:
            answer = _answer(*jobs.get())
            with contextlib.suppress(OSError):
                print(end="", flush=True)  # what a user's rule printed, as a worker ends by a kill
            parent.send_bytes(answer)


# In the parent


class WorkerProcess:
    """It lives no longer than the thread that makes it."""

    def __init__(self, niceness: int) -> None:
        from multiprocessing import Pipe, resource_tracker

        import loky.backend.resource_tracker

        self._pipe, theirs = Pipe()
        self._ready = False
        # Unlike the standard kinds of process, loky's does not run the caller's script again.
        self._process = loky.backend.get_context("loky").Process(
            target=_serve, args=(theirs, niceness), daemon=True
        )
        if hasattr(signal, "pthread_sigmask"):
            # The worker inherits the mask, so Ctrl-C cannot break its imports. Starting a
            # tracker clears the mask, so they are started first.
            resource_tracker.ensure_running()
            loky.backend.resource_tracker.ensure_running()
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        with theirs:
            self._process.start()

    @property
    def alive(self) -> bool:
        return bool(self._process.is_alive())

    def kill(self) -> None:
        if self.alive:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._process.join()

    def do(self, job: bytes, stop: threading.Event, most_seconds: float) -> Any:
        """What the packed function returns or raises, or None if it was stopped."""
        try:
            answer = self._exchange(job, stop, most_seconds)
        except (EOFError, OSError):
            self.kill()
            code = self._process.exitcode or 0
            raise WorkerDied(
                signal.strsignal(-code) if code < 0 else f"exit status {code}"
            ) from None
        result, error = pickle.loads(answer) if answer else (None, None)
        if error is not None:
            raise error
        return result

    def _exchange(self, job: bytes, stop: threading.Event, most_seconds: float) -> bytes | None:
        pipe = self._pipe
        while not self._ready:
            if stop.is_set():
                return None
            self._ready = pipe.poll(POLL_SECONDS) and bool(pipe.recv_bytes())
        pipe.send_bytes(job)
        deadline = time.monotonic() + most_seconds
        while not pipe.poll(POLL_SECONDS):
            if stop.is_set():
                pipe.send_bytes(STOP)
                if not pipe.poll(GRACE_SECONDS):
                    self.kill()
                    return None
            elif time.monotonic() > deadline:
                self.kill()
                raise ValueError(
                    f"a worker gave no answer in {most_seconds:g} s, which is this server's limit. "
                    "Look for a loop that never ends"
                )
        return pipe.recv_bytes()
