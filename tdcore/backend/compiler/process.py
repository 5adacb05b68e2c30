"""A process that compiles one recipe into the disk cache."""

import contextlib
import os
import pickle
import sys
import threading

from tdcore.backend.recipes import REFUSED


def _leave_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    recipe = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    from tdcore.backend.compiler.engine_compiler import Refused, build, cache_folder

    # Other processes may want the same, as a study's workers do. They wait, and find it stored.
    lock, status = cache_folder(recipe) / f"{recipe.name}.lock", 0
    with lock.open("w") as turn:
        with contextlib.suppress(ImportError, OSError):
            import fcntl

            fcntl.flock(turn, fcntl.LOCK_EX)
        try:
            build(recipe)
        except Refused as refusal:
            os.write(1, str(refusal).encode())
            status = REFUSED
    with contextlib.suppress(OSError):
        lock.unlink()
    os._exit(status)  # without the second that Numba takes to tidy up
