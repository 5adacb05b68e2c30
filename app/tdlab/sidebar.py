"""The controls beside the grid, and the experiment and display that they describe."""

import contextlib
import html
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import panel as pn
import panel_material_ui as pmui

from tdcore import RunSettings
from tdcore.agents import PredictionAgent
from tdcore.experiment import METHODS, Experiment
from tdcore.planning import Planner
from tdcore.settings import Settings
from tdcore.worlds import WORLDS, World
from tdlab import resources
from tdlab.display import Display
from tdlab.forms import Field, Form, column, menu

LARGEST_SIDE = 100
CUSTOM = "Your own settings"
OPEN_AT_FIRST = ("World", "Pace")
COMPACT = {
    "& .MuiAccordionSummary-root": {"minHeight": "36px", "px": 1.25},
    "& .MuiAccordionSummary-content, & .MuiAccordionSummary-content.Mui-expanded": {"my": 0},
    "& .MuiAccordionDetails-root": {"p": 0, "pb": 0.5},
    "&.Mui-disabled": {"display": "none"},
    "& .title": {"fontSize": "0.9rem", "fontWeight": 700},
}


def _remark() -> pn.pane.HTML:
    styles = [resources.text("remark.css")]
    return pn.pane.HTML(stylesheets=styles, sizing_mode="stretch_width", margin=(0, 10))


class Sidebar:
    def __init__(
        self, on_experiment: Callable[[Experiment], None], on_display: Callable[[Display], None]
    ) -> None:
        self.experiment, self.display = resources.first_experiment(), Display()
        self._on_experiment, self._on_display = on_experiment, on_display
        # What the user has set is kept, so that trying a preset, world or agent loses nothing.
        self._own = self.experiment
        self._own_display: dict[str, Any] = {}
        self._own_worlds: dict[type, World] = {}
        self._agent_values: dict[str, Any] = {}

        titles = {title: title for title in [*resources.presets(), CUSTOM]}
        self._preset = Field(
            self._choose_preset,
            menu("Preset", "A ready-made experiment, which you can then change.", titles, CUSTOM),
        )
        worlds = {kind.title: kind for kind in WORLDS.values()}
        about_worlds = "Choosing one also sets its usual γ and horizon."
        self._world = Field(
            self._choose_world, menu("World", about_worlds, worlds, type(self.experiment.world))
        )
        agents = {kind.title: kind for kind in METHODS.values()}
        about_agents = "The algorithm. The last two are given the world's table, and plan."
        self._agent = Field(
            self._choose_agent, menu("Agent", about_agents, agents, type(self.experiment.agent))
        )
        self._about, self._rules = _remark(), _remark()
        self._forms = {title: Form(self._accept) for title in self._groups()}
        views = {title: form.view for title, form in self._forms.items()}
        self._accordion = pmui.Accordion(
            *(views | {"World": column(self._rules, views["World"])}).items(),
            active=[list(self._forms).index(title) for title in OPEN_AT_FIRST],
            disable_gutters=True,
            elevation=0,
            square=True,
            sx=COMPACT,
            margin=0,
            sizing_mode="stretch_width",
        )
        self._accordion.param.watch(lambda _: self._refresh(), "active")
        menus = (self._preset.view, self._about, self._world.view, self._agent.view)
        self.view = column(*menus, self._accordion)
        self._refresh()

    def _groups(self) -> dict[str, tuple[Settings, Iterable[str]]]:
        world, agent = self.experiment.world, self.experiment.agent
        main = [name for name in world.relevant() if name in (world.main_settings or (name,))]
        initial_last = sorted(agent.relevant(), key=lambda name: name.startswith("initial"))
        run = ["episodes", "horizon", "gamma", "seed", "test_episodes", "step_limit"]
        exact = ["layer", "truth", "routes", "mistakes", "exact_curves"]
        shown = ["paths", "arrows", "measure", "keep_runs", "policy_maps"]
        if isinstance(agent, Planner):
            run, exact, shown = ["gamma"], ["layer", "routes", "mistakes"], ["arrows"]
        elif isinstance(agent, PredictionAgent):
            exact = ["layer"]
        return {
            "World": (world, main),
            "Pace": (self.display, ("pace", "interval")),
            "Rewards": (world, [name for name in world.relevant() if name not in main]),
            "Learning": (agent, initial_last),
            "Run": (self.experiment.settings, run),
            "Exact answer": (self.display, exact),
            "Display": (self.display, shown),
        }

    def _refresh(self) -> None:
        """A group's widgets are made when it is first opened, which keeps a new tab cheap."""
        title, world = resources.title_of(self.experiment), self.experiment.world
        if title is None:
            self._own, self._own_worlds[type(world)] = self.experiment, world
        self._preset.show(title or CUSTOM)
        self._about.object = html.escape(resources.presets()[title].about) if title else ""
        self._world.show(type(world))
        self._rules.object = html.escape(world.rules())
        self._agent.show(type(self.experiment.agent))
        groups = list(self._groups().items())
        for index, (name, contents) in enumerate(groups):
            if index in self._accordion.active:
                self._forms[name].show(*contents)
        empty = [index for index, (_, (_, names)) in enumerate(groups) if index and not names]
        self._accordion.disabled = empty

    def set_experiment(self, experiment: Experiment, display: Display | None = None) -> None:
        self.experiment = experiment
        self._on_experiment(experiment)
        if display and display != self.display:
            self.display = display
            self._on_display(display)
        self._refresh()

    def _accept(self, settings: Settings) -> None:
        if isinstance(settings, Display):
            self._own_display |= dict(settings.values().items() - self.display.values().items())
            self.display = settings
            self._on_display(settings)
            self._refresh()
            return
        grid = settings.grid if isinstance(settings, World) else None
        if grid and max(grid.width, grid.height) > LARGEST_SIDE:
            raise ValueError(
                f"the page shows at most {LARGEST_SIDE} × {LARGEST_SIDE} cells, "
                f"not {grid.width} × {grid.height}"
            )
        parts = vars(self.experiment)
        name = next(name for name, part in parts.items() if type(part) is type(settings))
        self.set_experiment(replace(self.experiment, **{name: settings}))  # type: ignore[arg-type]

    def _choose_preset(self, title: str) -> None:
        experiment, needs, _ = resources.presets().get(title) or (self._own, {}, "")
        self.set_experiment(experiment, Display(**self._own_display | needs))

    def _choose_world(self, kind: type[World]) -> None:
        world = self._own_worlds.get(kind) or kind()
        settings = self.experiment.settings.replace(
            gamma=world.usual_gamma, horizon=world.time_limit or RunSettings.horizon
        )
        self.set_experiment(replace(self.experiment, world=world, settings=settings))

    def _choose_agent(self, kind: type[Settings]) -> None:
        """Settings that are not defaults carry over, so two agents are compared on equal terms."""
        old = self.experiment.agent
        for name, setting in old.declared().items():
            self._agent_values[name] = getattr(old, name)
            if getattr(old, name) == setting.default:
                del self._agent_values[name]
        agent: Any = kind()
        for name, value in self._agent_values.items():
            with contextlib.suppress(ValueError):  # this agent has no such setting or value
                agent = agent.replace(**{name: value})

        display = self.display
        if isinstance(agent, Planner | PredictionAgent) and display.layer == "reward":
            display = display.replace(layer="learned")  # or there would be little to watch
        self.set_experiment(replace(self.experiment, agent=agent), display)
