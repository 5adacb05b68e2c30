"""A tab's address bar, links, downloads and uploads."""

import contextlib
import json
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from tdcore.backend.stopping import stoppable
from tdcore.experiments import files
from tdcore.naming import agent_names
from tdlab import limits
from tdlab.page.grid_view import GridView
from tdlab.playback import addresses
from tdlab.playback.activities import Activity, Episodes, Planning
from tdlab.playback.session import Session
from tdlab.playback.work import Work
from tdlab.plots import csv_files

Read = TypeVar("Read")
MOST_DRAFTS = 8


def _toml(name: str, work: Work) -> str:
    if name == "run.toml":
        return work.run_document().text()
    document = work.document()
    # The position says which settings a study has, if it leaves the run's changes out.
    left_out = document.study and document.study.experiment != document.experiment
    return (document if left_out else replace(document, position=None)).text()


def _csv(name: str, activity: Activity) -> str:
    if isinstance(activity, Planning):
        if name == "values.csv":
            return csv_files.as_csv(csv_files.planned_frame(activity.world, activity.sweep))
        return csv_files.as_csv(csv_files.sweeps_frame(activity.changes, activity.start_values))
    assert isinstance(activity, Episodes)
    names = agent_names(activity.experiment.agents)
    if name == "values.csv":
        return csv_files.as_csv(csv_files.values_frame(activity.runs, names))
    if sum(run.episode for run in activity.runs) > limits.MOST_EXPORTED:
        raise ValueError(
            f"the page exports at most {limits.MOST_EXPORTED:,} episodes: "
            "download the experiment, and give it to `tdlab run`"
        )
    return csv_files.as_csv(csv_files.history_frame(activity.runs, names))


class Sharing:
    def __init__(self, session: Session, grid: GridView, soon: Callable[..., None]) -> None:
        self._session, self._grid, self._soon = session, grid, soon
        self._writer = addresses.AddressWriter()
        self._written: tuple[str, int, str] | None = None  # the entry, `_answered` and the address
        self._serial = 0  # of the address, so that the browser pairs a place with the right one
        self._answered = 0  # how many of the browser's own addresses have been dealt with
        self._unwanted = threading.Event()  # of the document that is being read

    def refuse(self, problem: object) -> None:
        self._grid.ask("announce", f"Nothing was changed: {problem}")

    # The address bar

    def write_address(self) -> None:
        work = self._session.work
        try:
            address = self._writer.write(work)
        except ValueError:  # a user's agent has left its file, so no link can name it
            address = self._written[2] if self._written else ""
        if (written := (self._session.history.key, self._answered, address)) != self._written:
            self._written, self._serial = written, self._serial + 1
            self._grid.tell(address=json.dumps([*written, *self.place()]))
        drafts = self._session.drafts.typed_worlds(apart_from=work.current.world)
        self._grid.tell(drafts=" ".join(self._writer.write_drafts(drafts)))

    def recover_drafts(self, fragments: str) -> None:
        """The browser kept them through a reload."""

        def work() -> None:
            for fragment in fragments.split()[:MOST_DRAFTS]:
                with contextlib.suppress(ValueError):  # nobody has asked for it
                    self._soon(self._session.drafts.recover, addresses.read_draft(fragment))

        threading.Thread(target=work, name="tdlab draft reader", daemon=True).start()

    def place(self) -> tuple[int, str]:
        return self._serial, addresses.place(self._session.work)

    def follow_browser(self, count: int, address: str, key: str, loading: bool) -> None:
        """The browser has been sent to an address: by a link, by Back or Forward, or a reload."""

        def answer() -> None:
            self._answered = max(self._answered, count)
            self.write_address()

        def read() -> Work:
            work = addresses.read(address)
            self._writer.write(work)  # so that it is packed here, and not on the server's thread
            return work

        def take_up(work: Work) -> None:
            self._answered = count
            # An entry from before a reload is not a later one, from which Undo could return.
            self._session.take_up(work, forget_present=loading or bool(key))

        if key in self._session.history:
            self.stop_reading()
            self._answered = count
            self._session.return_to(key)
            self.write_address()
        else:
            self._receive(read, take_up, answer)

    # Links and files

    def copy_link(self) -> None:
        try:
            self._grid.ask("copyLink", addresses.link(self._session.work))
        except ValueError as error:
            self._grid.ask("announce", f"There is no link: {error}")

    def upload(self, contents: bytes) -> None:
        def read() -> files.Document:
            limits.check_document(document := files.read(contents))
            return document

        self._receive(read, self._session.open, lambda: None)

    def stop_reading(self) -> None:
        self._unwanted.set()

    def _receive(
        self, read: Callable[[], Read], use: Callable[[Read], None], after: Callable[[], None]
    ) -> None:
        """On a thread of its own, as a large document would hold up every tab."""
        self.stop_reading()
        self._unwanted = unwanted = threading.Event()

        def deliver(found: Read) -> None:
            if not unwanted.is_set():
                use(found)
                self._grid.ask("dismiss")

        def work() -> None:
            try:
                with stoppable(unwanted):
                    self._soon(deliver, read())
            except ValueError as error:
                self._soon(self.refuse, error)
            self._soon(after)

        threading.Thread(target=work, name="tdlab reader", daemon=True).start()

    def save(self, name: str, write: Callable[[], str]) -> None:
        """From any thread."""
        try:
            self._soon(self._grid.ask, "saveText", name, write())
        except ValueError as error:
            self._soon(self._grid.ask, "announce", f"Nothing was saved: {error}")

    def download(self, name: str) -> None:
        if name.endswith(".toml"):
            self.save(name, lambda: _toml(name, self._session.work))
        else:
            if name == "episodes.csv" and self._session.work.experiment.planner:
                name = "sweeps.csv"
            self._session.player.inspect(lambda each: self.save(name, lambda: _csv(name, each)))
