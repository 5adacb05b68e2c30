"""The Edit tab's part for a world with no grid: its transitions as text, typed or uploaded."""

import threading
from collections.abc import Callable
from dataclasses import replace

from tdcore.worlds import World
from tdcore.worlds.own_problem import OwnProblem, as_problem, csv_text
from tdlab.page.tabs.base import Desk
from tdlab.page.widgets.controls import Control, button, remark
from tdlab.page.widgets.file_button import file_button
from tdlab.page.widgets.form import LONGEST_TEXT, Form, sentence
from tdlab.page.widgets.setting_controls import SettingControls

KEY = "listed"
TABLE = f"{KEY}.transitions"
MOST_SHOWN = 2000  # outcomes of another world; more are slow to write out, and no use by hand
HELP = (
    "A line for each outcome. A state with no lines ends the episode, and 1/3 or 25% will do for "
    "a number. Z undoes and Y redoes."
)
BECOMES = "A change makes this your own problem."
LOST = "The text keeps the mean of each reward, but not its noise."
NO_TEXT = "This world {}, so it cannot be edited as text. You can still open a file, or start anew."


class TransitionEditor:
    def __init__(self, desk: Desk, form: Form) -> None:
        self._session, self._mailbox, self._form = desk.session, desk.mailbox, form
        self._made = SettingControls()
        self._written: tuple[World, OwnProblem | str] | None = None
        self._upload: object = None  # the latest, which alone counts
        self._refuse = desk.sharing.refuse
        self.chooser = file_button("Open a CSV of transitions", LONGEST_TEXT, self._receive)

    @property
    def _problem(self) -> OwnProblem | str:
        """The world as text, or why it has none."""
        world = self._session.work.current.world
        if not self._written or self._written[0] is not world:
            self._written = world, _as_text(world)
        return self._written[1]

    def controls(self) -> list[Control]:
        world, problem = self._session.work.current.world, self._problem
        if isinstance(problem, str):
            anew = button("Start your own problem", lambda: self._session.choose_world(OwnProblem))
            return [remark("help", NO_TEXT.format(problem)), anew]
        words = [HELP]
        if problem is not world:
            words += [BECOMES, LOST] if world.table.outcomes.noise.any() else [BECOMES]
        table, start = self._made.of(KEY, problem, ("transitions", "start"), self._set_world)
        table = replace(table, choose=lambda text: self._set_world(problem.retyped(text)))
        notes = [remark("notes", " ".join(problem.notes()))] if problem.notes() else []
        return [remark("help", " ".join(words)), table, *notes, start]

    def _set_world(self, world: World) -> None:
        if world != self._problem:
            self._session.adjust(replace(self._session.work.current, world=world))

    def _receive(self, contents: bytes) -> None:
        """It is read on a thread of its own, as a large file would hold up every tab."""
        self._upload = upload = object()

        def soon(callback: Callable[..., None], *arguments: object) -> None:
            def deliver() -> None:
                if self._upload is upload:
                    callback(*arguments)

            self._mailbox.post(self._mailbox.once_loaded, deliver)

        def work() -> None:
            text = ""
            try:
                if len(contents) > LONGEST_TEXT:
                    raise ValueError(f"a file of transitions can take {LONGEST_TEXT // 1000} kB")
                soon(self._open, OwnProblem(text := csv_text(contents)))
            except ValueError as error:
                soon(self._hand_back, text, error)

        threading.Thread(target=work, name="tdlab table reader", daemon=True).start()

    def _open(self, world: OwnProblem) -> None:
        try:
            self._session.adjust(replace(self._session.work.current, world=world))
        except ValueError as error:
            self._hand_back(world.transitions, error)
        else:
            self._form.discard(TABLE)

    def _hand_back(self, text: str, error: ValueError) -> None:
        """Into the box, where there is one, so that it can be mended there."""
        if not (text and self._form.refuse(TABLE, text, sentence(error))):
            self._refuse(error)


def _as_text(world: World) -> OwnProblem | str:
    if isinstance(world, OwnProblem):
        return world
    if not world.dynamics.solvable:
        return "has no table of transitions"
    if world.dynamics.drawn:
        return "is drawn afresh for each seed"
    if world.outcome_count > MOST_SHOWN:
        return f"has over {MOST_SHOWN:,} transitions"
    try:
        return as_problem(world)
    except ValueError as error:
        return f"has names that a table cannot hold ({error})"
