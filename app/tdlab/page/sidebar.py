"""The controls beside the grid, and the experiment and display that they describe."""

import contextlib
import html
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import panel_material_ui as pmui

from tdcore import Document, RunSettings
from tdcore.agents import PredictionAgent
from tdcore.exact.solver import policy_table
from tdcore.experiments.experiment import Experiment, methods
from tdcore.planning import Planner
from tdcore.settings import Settings
from tdcore.worlds import WORLDS, World
from tdlab import limits, materials
from tdlab.display import Display
from tdlab.page.lineup import Lineup
from tdlab.page.widgets.fields import Field, column, menu, remark
from tdlab.page.widgets.forms import Form

CUSTOM = "Your own settings"
MISFIT = "your table of a policy is for other states or actions, so choose a named policy first"
OPEN_AT_FIRST = ("World", "Pace")
COMPACT = {
    "& .MuiAccordionSummary-root": {"minHeight": "36px", "px": 1.25},
    "& .MuiAccordionSummary-content, & .MuiAccordionSummary-content.Mui-expanded": {"my": 0},
    "& .MuiAccordionDetails-root": {"p": 0, "pb": 0.5},
    "&.Mui-disabled": {"display": "none"},
    "& .title": {"fontSize": "0.9rem", "fontWeight": 700},
}


def _carry(kind: type[Settings], values: dict[str, Any]) -> Any:
    agent = kind()
    for name, value in values.items():
        with contextlib.suppress(ValueError):  # this agent has no such setting or value
            agent = agent.replace(**{name: value})
    return agent


def _fits(agent: Settings, world: World) -> bool:
    """A policy that is given as a table suits only worlds with the same states and actions."""
    try:
        if isinstance(policy := agent.values().get("policy"), tuple):
            policy_table(world, policy)
    except ValueError:
        return False
    return True


class Sidebar:
    def __init__(
        self,
        on_experiment: Callable[[Experiment, bool], None],
        on_display: Callable[[Display], None],
        on_refusal: Callable[[str], None],
    ) -> None:
        """`on_experiment` also hears whether a fresh start is meant, as when a preset is chosen."""
        self.experiment, self.display = materials.first_experiment(), Display()
        self._on_experiment, self._on_display = on_experiment, on_display
        self._on_refusal = on_refusal
        # What the user has set is kept, so that trying a preset, world or agent loses nothing.
        self._own, self._opened = self.experiment, Document(self.experiment)
        self._own_display: dict[str, Any] = {}
        self._own_worlds: dict[type, World] = {}
        self._agent_values: dict[str, Any] = {}

        titles = {title: title for title, each in materials.presets().items() if not each.study}
        titles[CUSTOM] = CUSTOM
        self._preset = Field(
            self._choose_preset,
            menu("Preset", "A ready-made experiment, which you can then change.", titles, CUSTOM),
        )
        worlds = {kind.title: kind for kind in WORLDS.values()}
        about_worlds = "Choosing one also sets its usual γ and horizon."
        self._world = Field(
            self._choose_world, menu("World", about_worlds, worlds, type(self.experiment.world))
        )
        agents = self._agent_options()
        about_agents = "The algorithm. Value and policy iteration plan with the world's table."
        self._agent = Field(
            self._choose_agent, menu("Agent", about_agents, agents, type(self.experiment.agent))
        )
        self._about, self._rules = remark(), remark()
        self._lineup = Lineup(lambda each: self.set_experiment(each, fresh=True), self._refresh)
        self._forms = {title: Form(self._accept) for title in self._groups()}
        views = {title: form.view for title, form in self._forms.items()}
        self._accordion = pmui.Accordion(
            *(
                views | {"World": column(self._rules, views["World"]), "Race": self._lineup.view}
            ).items(),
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

    def _agent_options(self) -> dict[str, type]:
        options: dict[str, type] = {}
        for name, kind in methods().items():
            if not (issubclass(kind, Planner) and self.experiment.rivals):
                options[f"{kind.title} ({name})" if kind.title in options else kind.title] = kind
        return options

    @property
    def _racer(self) -> Any:
        """The agent whose settings are shown."""
        return self._lineup.racers(self.experiment)[self._lineup.selected]

    def _with_racer(self, agent: Any) -> Experiment:
        racers = self._lineup.racers(self.experiment)
        racers[self._lineup.selected] = agent
        return self._lineup.with_racers(self.experiment, racers)

    def _groups(self) -> dict[str, tuple[Settings, Iterable[str]]]:
        world, agent = self.experiment.world, self._racer
        main = [name for name in world.relevant() if not world.declared()[name].group]
        initial_last = sorted(agent.relevant(), key=lambda name: name.startswith("initial"))
        run = ["episodes", "horizon", "gamma", "seed", "test_episodes", "step_limit"]
        exact = ["layer", "truth", "routes", "mistakes", "exact_curves"]
        shown = ["paths", "arrows", "measure", "keep_runs", "policy_maps"]
        if isinstance(agent, Planner):
            run, exact, shown = ["gamma"], ["layer", "routes", "mistakes"], ["arrows"]
        elif isinstance(agent, PredictionAgent):
            exact = ["layer"]
        elif self.experiment.rivals:
            exact = ["layer", "routes", "mistakes"]
        if self.experiment.rivals:
            shown = ["paths", "arrows", "measure"]
        return {
            "World": (world, main),
            "Pace": (self.display, ("pace", "interval", "keep_learning")),
            "Rewards": (world, [name for name in world.relevant() if name not in main]),
            "Learning": (agent, initial_last),
            "Run": (self.experiment.settings, run),
            "Race": (self.display, [] if isinstance(agent, Planner) else ["pace"]),
            "Exact answer": (self.display, exact),
            "Display": (self.display, shown),
        }

    def _refresh(self) -> None:
        """A group's widgets are made when it is first opened, which keeps a new tab cheap."""
        title, world = materials.title_of(self.experiment), self.experiment.world
        if title is None:
            self._own, self._own_worlds[type(world)] = self.experiment, world
        self._preset.show(title or CUSTOM)
        own_words = (
            "" if self._opened.study else ". ".join(filter(None, self.words_for(self.experiment)))
        )
        self._about.object = html.escape(materials.presets()[title].about if title else own_words)
        self._world.show(type(world))
        self._rules.object = html.escape(world.rules())
        options = self._agent_options()
        if type(self._racer) not in options.values():  # another tab has reloaded its file
            options[f"{self._racer.title} (before its edit)"] = type(self._racer)
        self._agent.show_options(options, type(self._racer))
        groups = list(self._groups().items())
        for index, (name, contents) in enumerate(groups):
            if index in self._accordion.active and name == "Race":
                self._lineup.show(self.experiment)
            elif index in self._accordion.active:
                self._forms[name].show(*contents)
        empty = [index for index, (_, (_, names)) in enumerate(groups) if index and not names]
        self._accordion.disabled = empty

    def set_experiment(
        self, experiment: Experiment, display: Display | None = None, fresh: bool = False
    ) -> None:
        try:
            limits.check_experiment(experiment)
            if not all(_fits(agent, experiment.world) for agent in experiment.agents):
                raise ValueError(MISFIT)
        except ValueError as error:
            self._on_refusal(str(error))
            self._refresh()
            return
        self.experiment = replace(experiment, events=())
        self._on_experiment(experiment, fresh)
        if display and display != self.display:
            self.display = display
            self._on_display(display)
        self._refresh()

    def open(self, document: Document) -> None:
        """Show a document's settings. Its own display settings come before the user's."""
        self.experiment, self._opened = replace(document.experiment, events=()), document
        self.display = Display(**self._own_display | dict(document.display))
        self._on_display(self.display)
        self._refresh()

    def words_for(self, experiment: Experiment) -> tuple[str, str]:
        """The title and description of the file or link that was opened, while they still apply."""
        opened = self._opened
        unchanged = experiment in (opened.experiment, replace(opened.experiment, events=()))
        return (opened.title, opened.about) if unchanged else ("", "")

    def follow(self, experiment: Experiment) -> None:
        """Show settings that the player already has."""
        if experiment is not self.experiment:
            changed, self.experiment = experiment != self.experiment, experiment
            if changed:
                self._refresh()

    def set_world(self, world: World) -> None:
        limits.check_settings(world)
        self.set_experiment(replace(self.experiment, world=world))

    def take_up_edited_agents(self) -> bool:
        """Start afresh if the file of an agent in play has been loaded again."""
        latest = {
            (kind.source.filename, kind.__name__): kind
            for kind in methods().values()
            if getattr(kind, "source", None)
        }
        old = self._lineup.racers(self.experiment)
        new = list(old)
        for index, agent in enumerate(old):
            if source := getattr(agent, "source", None):
                kind = latest.get((source.filename, type(agent).__name__), type(agent))
                new[index] = agent if kind is type(agent) else _carry(kind, agent.chosen())
        if new != old:
            self.set_experiment(self._lineup.with_racers(self.experiment, new), fresh=True)
        self._refresh()
        return new != old

    def _accept(self, settings: Settings) -> None:
        if isinstance(settings, Display):
            self._own_display |= dict(settings.values().items() - self.display.values().items())
            self.display = settings
            self._on_display(settings)
            self._refresh()
            return
        if isinstance(settings, World):
            self.set_world(settings)
        elif isinstance(settings, RunSettings):
            self.set_experiment(replace(self.experiment, settings=settings))
        else:
            self.set_experiment(self._with_racer(settings))

    def _choose_preset(self, title: str) -> None:
        preset = materials.presets().get(title) or Document(self._own)
        display = Display(**self._own_display | dict(preset.display))
        self.set_experiment(preset.experiment, display, fresh=True)

    def _choose_world(self, kind: type[World]) -> None:
        world = self._own_worlds.get(kind) or kind()
        settings = self.experiment.settings.replace(
            gamma=world.usual_gamma, horizon=world.time_limit or RunSettings.horizon
        )
        self.set_experiment(replace(self.experiment, world=world, settings=settings), fresh=True)

    def _choose_agent(self, kind: type[Settings]) -> None:
        """Settings that are not defaults carry over, so two agents are compared on equal terms."""
        old = self._racer
        others = {name: v for name, v in self._agent_values.items() if name not in old.declared()}
        self._agent_values = others | old.chosen()
        agent = _carry(kind, self._agent_values)
        if not _fits(agent, self.experiment.world):
            agent = agent.replace(policy=kind.declared()["policy"].default)

        display = self.display
        if isinstance(agent, Planner | PredictionAgent) and display.layer == "reward":
            display = display.replace(layer="learned")  # or there would be little to watch
        self.set_experiment(self._with_racer(agent), display, fresh=True)
