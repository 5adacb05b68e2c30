"""Pools whose jobs can be stopped, and which never hold up the end of the program."""

import atexit
import math
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from tdcore.backend.stopping import stoppable
from tdcore.studies.worker_process import GRACE_SECONDS, WorkerProcess, pack

IDLE_SECONDS = 60  # after which a pool's processes leave


class ThreadPool:
    def __init__(self, count: int) -> None:
        self._jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        for _ in range(count):
            self._add_thread(self._work)

    def _add_thread(self, work: Callable[[], None]) -> None:
        self._threads.append(threading.Thread(target=work, name="tdlab study", daemon=True))
        self._threads[-1].start()

    def submit(self, job: Any, stop: threading.Event) -> Future[Any]:
        """The future has what `job()` returns, or None if `stop` was set before it could."""
        future: Future[Any] = Future()
        self._jobs.put((job, stop, future))
        return future

    def close(self) -> None:
        """A thread that cannot stop yet is left to do so later."""
        for _ in self._threads:
            self._jobs.put(None)
        deadline = time.monotonic() + GRACE_SECONDS
        for thread in self._threads:
            thread.join(deadline - time.monotonic())

    def _work(self) -> None:
        while entry := self._next():
            job, stop, future = entry
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(None if stop.is_set() else self._do(job, stop))
                except BaseException as error:
                    future.set_exception(error)

    def _next(self) -> Any:
        return self._jobs.get()

    def _do(self, job: Any, stop: threading.Event) -> Any:
        with stoppable(stop):
            return job()
        return None


class ProcessPool(ThreadPool):
    """Each thread hands its jobs to a process of its own, which is replaced if it dies."""

    def __init__(self, count: int, niceness: int = 0, longest_job: float = math.inf) -> None:
        self._niceness, self._longest_job = niceness, longest_job
        self._processes: dict[int, WorkerProcess] = {}  # by thread
        self._hiring = threading.Lock()
        # At exit Python ends the processes and waits for them, so none may be replaced meanwhile.
        atexit.register(self._hiring.acquire, timeout=1)
        super().__init__(count)

    def submit(self, job: Callable[[], Any], stop: threading.Event) -> Future[Any]:
        return super().submit(pack(job), stop)

    def _next(self) -> Any:
        try:
            return self._jobs.get(timeout=IDLE_SECONDS)
        except queue.Empty:
            if process := self._processes.pop(threading.get_ident(), None):
                process.kill()
            return self._jobs.get()

    def _do(self, job: bytes, stop: threading.Event) -> Any:
        process = self._processes.get(threading.get_ident())
        if process is None or not process.alive:
            with self._hiring:
                process = self._processes[threading.get_ident()] = WorkerProcess(self._niceness)
        return process.do(job, stop, self._longest_job)
