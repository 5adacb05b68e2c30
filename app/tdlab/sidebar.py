"""The controls beside the grid, and the experiment and display that they describe."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import panel_material_ui as pmui

from tdcore.agents import AGENTS, Agent
from tdcore.experiment import Experiment
from tdcore.settings import Settings
from tdlab import resources
from tdlab.display import Display
from tdlab.forms import Field, Form, column, menu

CUSTOM = "Your own settings"
OPEN_AT_FIRST = ("World", "Pace")
COMPACT = {
    "& .MuiAccordionSummary-root": {"minHeight": "36px", "px": 1.25},
    "& .MuiAccordionSummary-content, & .MuiAccordionSummary-content.Mui-expanded": {"my": 0},
    "& .MuiAccordionDetails-root": {"p": 0, "pb": 0.5},
    "& .title": {"fontSize": "0.9rem", "fontWeight": 700},
}


class Sidebar:
    def __init__(
        self, on_experiment: Callable[[Experiment], None], on_display: Callable[[Display], None]
    ) -> None:
        presets = resources.presets()
        self.experiment, self.display = next(iter(presets.values())), Display()
        self._on_experiment, self._on_display = on_experiment, on_display
        self._own = self.experiment  # kept, so that trying a preset loses nothing
        self._agent_values: dict[str, Any] = {}

        titles = {title: title for title in [*presets, CUSTOM]}
        self._preset = Field(
            lambda title: self.set_experiment(presets.get(title, self._own)),
            menu("Preset", "A ready-made experiment, which you can then change.", titles, CUSTOM),
        )
        agents = {kind.title: kind for kind in AGENTS.values()}
        self._agent = Field(
            self._choose_agent,
            menu("Agent", "The learning algorithm.", agents, type(self.experiment.agent)),
        )
        self._forms = {title: Form(self._accept) for title in self._groups()}
        self._accordion = pmui.Accordion(
            *((title, form.view) for title, form in self._forms.items()),
            active=[list(self._forms).index(title) for title in OPEN_AT_FIRST],
            disable_gutters=True,
            elevation=0,
            square=True,
            sx=COMPACT,
            margin=0,
            sizing_mode="stretch_width",
        )
        self._accordion.param.watch(lambda _: self._refresh(), "active")
        self.view = column(self._preset.view, self._agent.view, self._accordion)
        self._refresh()

    def _groups(self) -> dict[str, tuple[Settings, Iterable[str]]]:
        world, agent = self.experiment.world, self.experiment.agent
        others = [name for name in world.declared() if name not in world.main_settings]
        initial_last = sorted(agent.declared(), key=lambda name: name.startswith("initial"))
        return {
            "World": (world, world.main_settings),
            "Pace": (self.display, ("pace", "interval")),
            "Rewards": (world, others),
            "Learning": (agent, initial_last),
            "Run": (self.experiment.settings, ("episodes", "horizon", "gamma", "seed")),
            "Display": (self.display, ("paths", "arrows")),
        }

    def _refresh(self) -> None:
        """A group's widgets are made when it is first opened, which keeps a new tab cheap."""
        matches = (title for title, each in resources.presets().items() if each == self.experiment)
        preset = next(matches, CUSTOM)
        if preset == CUSTOM:
            self._own = self.experiment
        self._preset.show(preset)
        self._agent.show(type(self.experiment.agent))
        for index, (title, contents) in enumerate(self._groups().items()):
            if index in self._accordion.active:
                self._forms[title].show(*contents)

    def set_experiment(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._on_experiment(experiment)
        self._refresh()

    def _accept(self, settings: Settings) -> None:
        if isinstance(settings, Display):
            self.display = settings
            self._on_display(settings)
            self._refresh()
            return
        parts = vars(self.experiment)
        name = next(name for name, part in parts.items() if type(part) is type(settings))
        self.set_experiment(replace(self.experiment, **{name: settings}))  # type: ignore[arg-type]

    def _choose_agent(self, kind: type[Agent]) -> None:
        """Settings carry over, so that two agents are compared on equal terms."""
        self._agent_values |= self.experiment.agent.values()
        shared = {name: v for name, v in self._agent_values.items() if name in kind.declared()}
        self.set_experiment(replace(self.experiment, agent=kind(**shared)))
