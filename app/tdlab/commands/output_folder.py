"""Where a command writes its results."""

import contextlib
import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from tdcore.experiments.files import write_atomically

BYTE_ORDER_MARK = "\ufeff"  # without which Excel does not read a CSV as UTF-8


def _new_folder() -> Path:
    Path("tdlab-results").mkdir(exist_ok=True)
    for count in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            (folder := Path("tdlab-results", str(count))).mkdir()
            break
    return folder


class OutputFolder:
    """Unless one is named it is new, so that no earlier one is overwritten."""

    _folder: Path

    def __init__(self, named: Path | None, source: str) -> None:
        self._named, self._source = named, os.path.realpath(source)
        self.written: list[Path] = []
        self.trouble = ""  # why the results went elsewhere

    @contextlib.contextmanager
    def tried(self, names: Iterable[str]) -> Iterator[None]:
        """Refuses now what could not be written after the work, and leaves no empty folder."""
        is_new = not (self._named and os.path.lexists(self._named))
        try:
            self._folder = self._named or _new_folder()
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder, prefix=".tdlab-") as trial:
                write_atomically(Path(trial, "trial"), "trial")
        except OSError as error:
            where = self._named or "tdlab-results"
            raise ValueError(f"cannot write to {where}: {error.strerror}") from None
        for name, partial in itertools.product(names, (False, True)):
            if (path := self._path(name, partial)).is_dir():
                raise ValueError(f"cannot write {path}, as a folder has that name")
        try:
            yield
        finally:
            if is_new:
                with contextlib.suppress(OSError):
                    self._folder.rmdir()

    def _path(self, name: str, partial: bool) -> Path:
        path = self._folder / (f"partial-{name}" if partial else name)
        if os.path.realpath(path) == self._source:  # which is the user's own work
            return path.with_name(f"as-run-{path.name}")
        return path

    def write(self, name: str, text: str, partial: bool) -> None:
        if name.endswith(".csv"):
            text = BYTE_ORDER_MARK + text
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path(name, partial), text)
        except OSError as error:  # it has filled up or gone since it was tried
            self.trouble = f"cannot write {self._path(name, partial)}: {error.strerror}"
            self._folder = Path(tempfile.mkdtemp(prefix="tdlab-results-"))
            write_atomically(self._path(name, partial), text)
        self.written.append(self._path(name, partial))
