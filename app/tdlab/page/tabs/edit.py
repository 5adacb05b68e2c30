"""The Edit tab: paint on the grid, or change its map or any other world's table as text."""

from dataclasses import replace
from typing import Any

from tdcore.worlds import TextGrid, World, as_map, paint, retyped
from tdcore.worlds.editing import BRUSHES
from tdlab.page.layout import region
from tdlab.page.tabs.base import Desk, Tab
from tdlab.page.tabs.edit_transitions import TransitionEditor
from tdlab.page.widgets.controls import Control, remark
from tdlab.page.widgets.form import Form
from tdlab.page.widgets.setting_controls import SettingControls, with_text_typed
from tdlab.playback.work import Work
from tdlab.typed_values import one_number

FIELDS = ("map", "slip", "wind", "gusty", "stay", "paid")
PAYMENTS = ("step_reward", "goal_reward", "hole_reward", "cliff_reward")
REWARD = "reward"
LARGEST_REWARD = 1e6
HELP = "Click or drag on the grid to paint. Z undoes and Y redoes."
LOST = "This world has rules that a map cannot hold, so painting keeps only its cells."


class EditTab(Tab):
    title = "Edit"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._brush, self._reward = "wall", -1.0
        self._form, self._made = Form(desk.mailbox, "editor"), SettingControls()
        self._transitions = TransitionEditor(desk, self._form)
        self._panel = region("reading", self._form.panel, self._transitions.chooser)
        self._drawn: tuple[World, TextGrid] | None = None

    def panels(self) -> list[Any]:
        return [self._panel]

    @property
    def paints(self) -> bool:  # type: ignore[override]
        return self.session.work.current.world.grid is not None

    @property
    def _map(self) -> TextGrid:
        world = self.session.work.current.world
        if not self._drawn or self._drawn[0] is not world:
            self._drawn = world, as_map(world)
        return self._drawn[1]

    def show_work(self, work: Work) -> None:
        if work.tab != self.title:
            return
        self._form.show(self._map_controls() if self.paints else self._transitions.controls())

    def _map_controls(self) -> list[Control]:
        world, drawn = self.session.work.current.world, self._map
        whole = world.grid and world.grid.surface is not None and not world.change
        kept = whole and world.actions == drawn.actions
        brushes = {"options": [name.capitalize() for name in (*BRUSHES, REWARD)]}
        controls = [
            remark("help", HELP if kept else f"{HELP} {LOST}"),
            Control("radios", "brush", "Brush", "", self._brush.capitalize(), self._pick, brushes),
        ]
        if self._brush == REWARD:
            about = "It is paid on top for a step into the cell. 0 erases it."
            controls.append(
                Control("number", REWARD, "Reward to paint", about, self._reward, self._set_reward)
            )
        names = [name for name in FIELDS + PAYMENTS if name in drawn.relevant()]
        fields = self._made.of("drawn", drawn, names, self._set_world)
        return controls + with_text_typed(
            fields, "map", lambda text: self._set_world(retyped(world, text))
        )

    def _pick(self, brush: str) -> None:
        if brush.lower() in (*BRUSHES, REWARD):
            self._brush = brush.lower()
            self.show_work(self.session.work)

    def _set_reward(self, text: str) -> None:
        reward = one_number(text, whole=False)
        if type(reward) not in (int, float) or not abs(reward) <= LARGEST_REWARD:
            raise ValueError(f"the reward must be a number within ±{LARGEST_REWARD:,.0f}")
        self._reward = float(reward)
        self.show_work(self.session.work)

    def _set_world(self, world: World) -> None:
        if world != self._map:
            self.session.adjust(replace(self.session.work.current, world=world))

    def stroke(self, cells: list[int]) -> None:
        if not self.paints:
            return
        grid = self._map.grid
        places = [divmod(cell, grid.width)[::-1] for cell in cells if 0 <= cell < grid.cells.size]
        brush = self._reward if self._brush == REWARD else self._brush
        self._set_world(paint(self._map, places, brush))
