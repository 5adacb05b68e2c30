"""The grid, the plots and the open tab, as the session's work and frames have them."""

from typing import Any

import panel as pn

from tdcore.backend.caching import cached_property
from tdcore.worlds import World
from tdlab import asset_files
from tdlab.frames.frame import Frame
from tdlab.frames.tex import inline
from tdlab.page.curve_view import CellView
from tdlab.page.layout import region
from tdlab.page.summary_view import Portraits
from tdlab.page.tabs import TABS, Desk, Tab
from tdlab.page.widgets.panes import column
from tdlab.playback.work import FIRST_TAB, Work


class Workspace:
    """Whatever the first screen does not show is built when it is first needed."""

    def __init__(self, desk: Desk, summary: Portraits) -> None:
        self._desk, self._summary = desk, summary
        self._tabs: dict[str, Tab] = {}
        self._world: World | None = None
        self._cell_shown = False
        self._formulas = pn.pane.HTML(
            disable_math=False,
            sizing_mode="stretch_width",
            margin=0,
            stylesheets=[asset_files.text("formulas.css")],
        )
        stage = region("stage", desk.grid.panel, self._formulas, summary.maps)
        self._side, self._whole_page = region("side"), column()
        self._beside_grid = region("workspace", stage, self._side)
        self.panels = [self._beside_grid, self._whole_page, summary.dialog]
        self.tab = self._tab(FIRST_TAB)
        self._arrange()

    def _tab(self, title: str) -> Tab:
        if title not in self._tabs:
            self._tabs[title] = TABS[title](self._desk)
        return self._tabs[title]

    @cached_property
    def _cell(self) -> CellView:
        return CellView(self._desk.session.seek)

    def show_work(self, work: Work) -> None:
        tab = self._tab(work.tab if work.tab in TABS else FIRST_TAB)
        for each in self._tabs.values():
            each.show_work(work)
        if tab is not self.tab:
            self.tab = tab
            self._desk.grid.tell(brush=tab.paints, driving=tab.inspects)
            self._desk.session.player.look(inspecting=tab.inspects)
        self._arrange()
        if (world := work.current.world) is not self._world:
            self._world = world
            formulas = (f"<span>{inline(tex)}</span>" for tex in world.formulas())
            self._formulas.object = "".join(formulas)

    def _arrange(self) -> None:
        tab, panels = self.tab, self.tab.panels()
        if tab.shows_cell and self._cell_shown:
            panels = [*panels, self._cell.panel]
        room: Any = self._whole_page if tab.fills_page else self._side
        if room.objects != panels:  # or every plot would be laid out again
            room.objects = panels
        self._beside_grid.visible, self._whole_page.visible = not tab.fills_page, tab.fills_page

    def show_frame(self, frame: Frame) -> None:
        self._desk.grid.show(frame)
        if frame.charts:
            self._desk.curves.show(frame.charts)
        if frame.cell_chart:
            self._cell.show(frame.cell_chart)
        self.tab.show_frame(frame)
        if self._cell_shown != (frame.picture.get("selected", -1) >= 0):
            self._cell_shown = not self._cell_shown
            self._arrange()
        self._summary.close_with(frame.closing)

    def close(self) -> None:
        for tab in self._tabs.values():
            tab.close()
