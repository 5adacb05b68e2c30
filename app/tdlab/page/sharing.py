"""A tab's links, downloads and uploads."""

import threading
from collections.abc import Callable
from dataclasses import replace

from tdcore import Document
from tdcore.backend.stopping import stoppable
from tdcore.experiments import files
from tdcore.naming import agent_names
from tdlab import limits
from tdlab.page.curve_view import CurveView
from tdlab.page.grid_view import GridView
from tdlab.playback.activities import Activity, Episodes
from tdlab.playback.player import Player
from tdlab.plots import csv_files


def file_text(name: str, document: Document, activity: Activity) -> str:
    if name == "experiment.toml":
        return document.text()
    if name == "run.toml":
        return replace(document, position=activity.position, study=None).text()

    if not isinstance(activity, Episodes):
        raise ValueError("a planner has no episodes or action values to export")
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
    """`describe` gives the tab's document, and `open_document` replaces it."""

    def __init__(
        self,
        grid: GridView,
        curves: CurveView,
        player: Player,
        soon: Callable[..., None],
        describe: Callable[[], Document],
        open_document: Callable[[Document, bool], None],
    ) -> None:
        self._grid, self._curves, self._player = grid, curves, player
        self._soon, self._describe, self._open = soon, describe, open_document
        self._addressed: Document | None = None
        self._unwanted = threading.Event()  # of the document that is being read

    def stop_reading(self) -> None:
        self._unwanted.set()

    def refuse(self, problem: str) -> None:
        self._grid.ask("announce", f"Nothing was changed: {problem}")

    def write_address(self) -> None:
        if (document := self._describe()) != self._addressed:  # a long one is slow to write
            self._addressed = document
            self._grid.tell(address=document.fragment())

    def copy_link(self) -> None:
        self._grid.ask("copyLink")

    def open_link(self, fragment: str) -> None:
        self._receive(lambda: files.read_fragment(fragment), play_on=fragment.endswith("&play"))

    def upload(self, contents: bytes) -> None:
        self._receive(lambda: files.read(contents), play_on=False)

    def _receive(self, read: Callable[[], Document], play_on: bool) -> None:
        """On a thread of its own, as a large document would hold up every tab."""
        self.stop_reading()
        self._unwanted = unwanted = threading.Event()

        def show(document: Document) -> None:
            if not unwanted.is_set():
                self._open(document, play_on or not document.position)
                self._grid.ask("dismiss")

        def work() -> None:
            try:
                with stoppable(unwanted):
                    limits.check_document(document := read())
                    self._soon(show, document)
            except ValueError as error:
                self.refuse(str(error))

        threading.Thread(target=work, name="tdlab reader", daemon=True).start()

    def download(self, name: str) -> None:
        if name.endswith(".png"):
            self._grid.ask("savePicture", name, self._curves.figure_ids() * (name == "curves.png"))
            return
        document = self._describe()

        def write(activity: Activity) -> None:
            try:
                self._soon(self._grid.ask, "saveText", name, file_text(name, document, activity))
            except ValueError as error:
                self._soon(self._grid.ask, "announce", f"Nothing was saved: {error}")

        self._player.inspect(write)
