"""The grid, the plots and the open tab, as the session's work and frames have them."""

from collections.abc import Sequence
from typing import Any

import panel as pn

from tdcore.backend.caching import cached_property
from tdcore.worlds import World
from tdlab import asset_files
from tdlab.frames.frame import Frame
from tdlab.frames.tex import inline
from tdlab.page.curve_view import CellView
from tdlab.page.layout import Needs, region
from tdlab.page.summary_view import SummaryView
from tdlab.page.tabs import TABS, Desk, Tab
from tdlab.page.widgets.panes import column
from tdlab.playback.lanes import scene_shape
from tdlab.playback.work import FIRST_TAB, Work


class Workspace:
    """Whatever the first screen does not show is built when it is first needed."""

    def __init__(self, desk: Desk, summary: SummaryView) -> None:
        self._desk, self._summary = desk, summary
        self._tabs: dict[str, Tab] = {}
        self._world: World | None = None
        self._curves: Sequence[str] | None = None
        self._cell_shown = self._presenting = False
        self._mode = False, False  # whether the pointer paints, and whether it drives
        self._formulas = pn.pane.HTML(
            disable_math=False,
            sizing_mode="stretch_width",
            margin=0,
            stylesheets=[asset_files.text("formulas.css")],
        )
        self._side, self._whole_page = region("side"), column()
        self.parts = {
            "stage": region("stage", desk.grid.panel),
            "extras": region("extras", self._formulas, summary.maps),
            "side": self._side,
            "whole_page": self._whole_page,
        }
        self.tab = self._tab(FIRST_TAB)
        self._arrange()

    def _tab(self, title: str) -> Tab:
        if title not in self._tabs:
            self._tabs[title] = TABS[title](self._desk)
        return self._tabs[title]

    @cached_property
    def _cell(self) -> CellView:
        cell = CellView(self._desk.session.seek)
        cell.emphasise(self._presenting)
        return cell

    def _emphasise(self, on: bool) -> None:
        self._desk.curves.emphasise(on)
        if "_cell" in vars(self):
            self._cell.emphasise(on)

    def show_work(self, work: Work) -> None:
        tab = self._tab(work.tab if work.tab in TABS else FIRST_TAB)
        for each in self._tabs.values():
            each.show_work(work)
        if tab is not self.tab:
            self.tab = tab
            self._desk.session.player.look(inspecting=tab.inspects)
        if (mode := (tab.paints, tab.inspects)) != self._mode:
            self._mode = mode
            self._desk.grid.tell(brush=tab.paints, driving=tab.inspects)
        self._arrange()
        if tab.curves() != self._curves:
            self._curves = tab.curves()
            self._desk.mailbox.post(self._desk.curves.show_only, self._curves)
        if work.presenting != self._presenting:
            self._presenting = work.presenting
            self._desk.mailbox.post(self._emphasise, work.presenting)
        if (world := work.current.world) is not self._world:
            self._world = world
            formulas = (f"<span>{inline(tex)}</span>" for tex in world.formulas())
            self._formulas.object = "".join(formulas)

    def needs(self, work: Work) -> Needs:
        rows, columns = scene_shape(work.current.world)
        return Needs(
            columns=columns,
            rows=rows,
            grids=1 if work.current.planner else len(work.current.agents),
            tab=self.tab.title,
            fills_page=self.tab.fills_page,
            wordy=self.tab.title != FIRST_TAB,
            with_maps=work.display.policy_maps,
            presenting=work.presenting,
        )

    def _arrange(self) -> None:
        tab, panels = self.tab, self.tab.panels()
        if tab.shows_cell and self._cell_shown:
            panels = [*panels, self._cell.panel]
        room: Any = self._whole_page if tab.fills_page else self._side
        if room.objects != panels:  # or every plot would be laid out again
            room.objects = panels

    def show_frame(self, frame: Frame) -> None:
        self._desk.grid.show(frame)
        if frame.charts:
            self._desk.curves.show(frame.charts)
        if frame.cell_chart:
            self._cell.show(frame.cell_chart)
        self.tab.show_frame(frame)
        learns = not self._desk.session.work.current.planner
        if self._cell_shown != (learns and frame.picture.get("selected", -1) >= 0):
            self._cell_shown = not self._cell_shown
            self._arrange()
        self._summary.close_with(frame.closing)

    def close(self) -> None:
        for tab in self._tabs.values():
            tab.close()
