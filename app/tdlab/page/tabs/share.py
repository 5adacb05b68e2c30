"""The Share tab: links, files and pictures."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from tdcore.experiments.files import LARGEST_FILE
from tdlab.page.widgets.fields import button, remark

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
    "The address bar keeps one too, so reloading loses no settings."
)
ABOUT_FILES = "<code>tdlab run</code> and the library read these files. A saved run resumes."


class ShareView:
    _status = ""  # of the latest upload

    def __init__(
        self,
        copy_link: Callable[[], None],
        download: Callable[[str], None],
        upload: Callable[[bytes], None],
        refuse: Callable[[str], None],
    ) -> None:
        chooser = pmui.FileInput(
            label="Open a TOML file",
            max_file_size=LARGEST_FILE,
            variant="outlined",
            size="small",
            margin=4,
        )

        def receive(event: object) -> None:
            if (contents := chooser.value) is not None:
                chooser.clear()
                upload(contents.encode() if isinstance(contents, str) else contents)

        def follow(message: Any) -> None:
            """A file that is too large never becomes a value, nor in some versions an empty one."""
            before, self._status = self._status, message.data["status"]
            if self._status == "error":
                refuse(f"an experiment can take at most {LARGEST_FILE // 10**6} MB")
            elif (before, self._status) == ("initializing", "finished"):
                upload(b"")

        chooser.on_msg(follow)
        chooser.param.watch(receive, "value")
        downloads = (button(label, partial(download, name)) for label, name in DOWNLOADS.items())
        self.panel = pn.Column(
            pn.FlexBox(button("Copy link", copy_link, variant="contained"), chooser),
            remark(ABOUT_LINKS),
            pn.FlexBox(*downloads),
            remark(ABOUT_FILES),
            sizing_mode="stretch_width",
            margin=0,
        )
