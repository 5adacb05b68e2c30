"""The Edit tab: paint on the grid, or change the same map as text."""

from collections.abc import Callable

import panel as pn
import panel_material_ui as pmui

from tdcore.worlds import TextGrid, World, as_map, paint
from tdcore.worlds.editing import BRUSHES
from tdlab.page.layout import region
from tdlab.page.widgets.fields import button, remark
from tdlab.page.widgets.forms import Form

MOST_UNDONE = 100
FIELDS = ("map", "slip", "wind", "step_reward", "goal_reward", "hole_reward", "cliff_reward")
HELP = "Click or drag on the grid to paint. Z undoes and Y redoes."
LOST = " This world has rules that a map cannot hold, so painting keeps only its cells."


class Editor:
    def __init__(self, world: World, changed: Callable[[World], None]) -> None:
        self._changed, self._history, self._place = changed, [world], 0
        self._brush = pmui.RadioBoxGroup(
            options={name.capitalize(): name for name in [*BRUSHES, "reward"]},
            value="wall",
            inline=True,
            label="Brush",
            sizing_mode="stretch_width",
            margin=(0, 10),
        )
        self._reward = pmui.FloatInput(
            label="Reward to paint (0 erases)",
            value=-1,
            start=-1e6,
            end=1e6,
            step=0.5,
            size="small",
            visible=self._brush.param.value.rx() == "reward",
            sizing_mode="stretch_width",
            margin=(8, 8),
        )
        self._undo = button("Undo", lambda: self.move(-1), icon="undo")
        self._redo = button("Redo", lambda: self.move(1), icon="redo")
        self._help, self._form = remark(), Form(changed)
        buttons = pn.Row(self._undo, self._redo, margin=0)
        parts = (self._help, self._brush, self._reward, buttons, self._form.view)
        self.panel = region("reading", *parts)
        self._refresh()

    @property
    def _world(self) -> World:
        return self._history[self._place]

    def show(self, world: World) -> None:
        """Any change of world can be undone, wherever it was made."""
        if world != self._world:
            self._history = [*self._history[: self._place + 1], world][-MOST_UNDONE:]
            self._place = len(self._history) - 1
            self._refresh()

    def _refresh(self) -> None:
        world, drawn = self._world, as_map(self._world)
        for each in self._history:
            if each is not world:
                each.release()
        whole = world.grid and world.grid.surface is not None and not world.change
        self._help.object = HELP + LOST * (not whole or world.actions != drawn.actions)
        self._form.show(drawn, FIELDS)
        self._undo.disabled = self._place == 0
        self._redo.disabled = self._place == len(self._history) - 1

    def move(self, by: int) -> None:
        if 0 <= self._place + by < len(self._history):
            self._place += by
            self._refresh()
            self._changed(self._world)

    def stroke(self, cells: list[int]) -> None:
        drawn: TextGrid = as_map(self._world)
        grid = drawn.grid
        places = [divmod(cell, grid.width)[::-1] for cell in cells if 0 <= cell < grid.cells.size]
        brush = self._reward.value or 0.0 if self._brush.value == "reward" else self._brush.value
        painted = paint(drawn, places, brush)
        if painted != drawn:
            self._changed(painted)
