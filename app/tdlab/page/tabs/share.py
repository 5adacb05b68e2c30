"""The Share tab: links, files and pictures."""

from functools import partial
from typing import Any

import panel as pn

from tdcore.experiments.files import LARGEST_FILE
from tdlab.page.layout import region
from tdlab.page.tabs.base import Desk, Tab
from tdlab.page.widgets.file_button import file_button
from tdlab.page.widgets.panes import button, remark
from tdlab.playback.work import SHARE_TAB

DOWNLOADS = {
    "Experiment (TOML)": "experiment.toml",
    "Run so far (TOML)": "run.toml",
    "Curves (CSV)": "episodes.csv",
    "Values (CSV)": "values.csv",
    "Grid (PNG)": "grid.png",
    "Curves (PNG)": "curves.png",
}
ABOUT_LINKS = (
    "A link holds the world, the agents, the seed, any changes on the way and the current step. "
    "The address bar keeps one too, so reloading loses nothing."
)
ABOUT_FILES = "<code>tdlab run</code> and the library read these files. A saved run resumes."


class ShareTab(Tab):
    title = SHARE_TAB

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        chooser = file_button("Open a TOML file", LARGEST_FILE, desk.sharing.upload)
        copy = button("Copy link", desk.sharing.copy_link, variant="contained")
        downloads = (
            button(text, partial(self._download, name)) for text, name in DOWNLOADS.items()
        )
        self._panel = region(
            "tools",
            pn.FlexBox(copy, chooser),
            remark(ABOUT_LINKS),
            pn.FlexBox(*downloads),
            remark(ABOUT_FILES),
        )

    def panels(self) -> list[Any]:
        return [self._panel, self.desk.curves.panel]

    def _download(self, name: str) -> None:
        if name.endswith(".png"):
            plots = self.desk.curves.figure_ids() if name == "curves.png" else []
            self.desk.grid.ask("savePicture", name, plots)
        else:
            self.desk.sharing.download(name)
