"""How a study's work can fail, and how that is told."""

import contextlib
from collections.abc import Iterator

from tdcore.experiments.user_files import describe_error, is_users_fault


class WorkerDied(RuntimeError):
    """A worker's process ended in the middle of a job."""


@contextlib.contextmanager
def blaming() -> Iterator[None]:
    """Notes the user's own line on an error, as a traceback cannot leave its process."""
    try:
        yield
    except (Exception, SystemExit) as error:
        ordinary = error if isinstance(error, Exception) else RuntimeError("sys.exit() was called")
        if is_users_fault(error):
            vars(ordinary)["blame"] = describe_error(error)
        if ordinary is error:
            raise
        raise ordinary from error


def explain(error: BaseException) -> str | None:
    """What to tell the user, or None if the fault is tdlab's own."""
    if is_users_fault(error):
        return describe_error(error)
    foreseen = isinstance(error, ValueError | OSError | WorkerDied)
    return getattr(error, "blame", str(error) if foreseen else None)
