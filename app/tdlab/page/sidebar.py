"""The controls beside the grid, which describe what is playing."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from tdcore import agents
from tdcore.experiments.experiment import methods
from tdcore.experiments.user_worlds import worlds
from tdcore.planning import Planner, PolicyIteration, ValueIteration
from tdcore.settings import Settings
from tdcore.worlds import TextGrid, World, retyped
from tdcore.worlds.base import USERS_OWN
from tdcore.worlds.own_problem import OwnProblem
from tdlab import limits, materials
from tdlab.display import kind_of_scene
from tdlab.page.widgets import controls
from tdlab.page.widgets.controls import Choose, Control, button, headed, menu, remark, switch
from tdlab.page.widgets.setting_controls import SettingControls, with_map_typed, with_text_typed
from tdlab.playback.adjusting import carried
from tdlab.playback.session import Session
from tdlab.playback.work import Work
from tdlab.plots.words import capitalised

CUSTOM = "Your own settings"
GROUPS = ("World", "Pace", "Rewards", "Learning", "Run", "Race", "Exact answer", "Display")
OPEN_AT_FIRST = ("World", "Pace")
USUAL_RIVALS = (agents.Sarsa, agents.QLearning, agents.ExpectedSarsa, agents.MonteCarlo)
PREDICTING_RIVALS = (
    agents.TDPrediction,
    agents.MonteCarloPrediction,
    agents.NStepTD,
    agents.TDLambda,
)
BANDIT_RIVALS = (
    agents.ActionValues(ucb=2),
    agents.GradientBandit(),
    agents.ActionValues(alpha=0.1, epsilon=0, initial_q=5),
    agents.ActionValues(epsilon=0.1),
)
PLANNING_RIVALS = (ValueIteration, PolicyIteration, *USUAL_RIVALS[1:])
CHAPTERS = {
    0: "First worlds",
    2: "2. Bandits",
    3: "3. Markov decision processes",
    4: "4. Dynamic programming",
    5: "5. Monte Carlo",
    6: "6. Temporal differences",
    7: "7. n-step methods",
    8: "8. Planning and learning",
    12: "12. Eligibility traces",
    USERS_OWN: "Your own",
}
HELP = {
    "preset": "A ready-made experiment, which you can then change.",
    "world": "Choosing one also sets its usual γ and horizon.",
    "agent": "The algorithm. Value and policy iteration plan with the world's table.",
    "race": "Up to four agents learn side by side, in one world and from one seed.",
    "study": "A planner cannot race. Its rivals are compared with it under Study.",
    "racer": "The Agent menu and the Learning group belong to this racer.",
    "sharing": "The first agent acts, and all of them learn from its steps.",
}


def _preset_of(work: Work) -> str | None:
    """Driving leaves the settings a preset's, but a change on the way does not."""
    unchanged = not work.experiment.changes and materials.title_of(work.current)
    return unchanged or materials.title_of(work.experiment)


def _by_title(kinds: Mapping[str, Any], chosen: Settings) -> dict[str, type]:
    options: dict[str, type] = {}
    for name, kind in kinds.items():
        options[f"{kind.title} ({name})" if kind.title in options else kind.title] = kind
    if type(chosen) not in options.values():  # its file has been loaded again since
        options[f"{chosen.title} (before its edit)"] = type(chosen)
    return options


def _chapter(kind: Any) -> int:
    """A user's class would inherit that of ours."""
    return USERS_OWN if getattr(kind, "source", None) else kind.chapter


def _presets_chapter(title: str) -> int:
    if not materials.is_built_in(title):
        return USERS_OWN
    return _chapter(type(materials.presets()[title].experiment.world))


def _long_menu(
    key: str, options: Mapping[str, Any], chapter: Callable[[Any], int], value: Any, choose: Choose
) -> Control:
    """Grouped by the book's chapters."""
    chapters = {text: chapter(each) for text, each in options.items()}
    ordered = {text: options[text] for text in sorted(options, key=chapters.__getitem__)}
    headings = [CHAPTERS.get(chapters[text], f"Chapter {chapters[text]}") for text in ordered]
    return headed(menu(key, key.capitalize(), HELP[key], ordered, value, choose), headings)


def _with_retyping(made: list[Control], world: World, set_world: Choose) -> list[Control]:
    if isinstance(world, TextGrid):
        return with_map_typed(made, lambda text: set_world(retyped(world, text)))
    if isinstance(world, OwnProblem):
        return with_text_typed(made, "transitions", lambda text: set_world(world.retyped(text)))
    return made


class Sidebar:
    def __init__(self, session: Session) -> None:
        self._session, self._made = session, SettingControls()

    def controls(self, work: Work) -> list[Control]:
        groups: dict[str, list[Control]] = {title: [] for title in GROUPS}
        for title, control in self._settings(work):
            groups.setdefault(title, []).append(control)
        groups["World"].append(remark("rules", work.current.world.rules()))
        groups["Race"] = self._race(work)
        shown = (
            controls.group(t, parts, t in OPEN_AT_FIRST) for t, parts in groups.items() if parts
        )
        return [*self._menus(work), *shown]

    def _menus(self, work: Work) -> list[Control]:
        session, now, preset = self._session, work.current, _preset_of(work)
        titles = [title for title, each in materials.presets().items() if not each.study]
        if not preset or session.drafts.own:
            titles.append(CUSTOM)
        words = filter(None, (capitalised(work.title), work.about))
        own_words = "" if work.studying else ". ".join(words)
        world, racer, presets = (
            now.world,
            now.agents[work.racer],
            {title: title for title in titles},
        )
        usable = {
            name: kind
            for name, kind in methods().items()
            if not issubclass(kind, Planner) or world.dynamics.solvable or kind is type(racer)
        }
        places, kinds = _by_title(worlds(), world), _by_title(usable, racer)
        return [
            _long_menu("preset", presets, _presets_chapter, preset or CUSTOM, self._open_preset),
            remark("about", materials.presets()[preset].about if preset else own_words),
            _long_menu("world", places, _chapter, type(world), session.choose_world),
            _long_menu("agent", kinds, _chapter, type(racer), session.choose_agent),
        ]

    def _open_preset(self, title: str) -> None:
        if preset := materials.presets().get(title):
            self._session.open(replace(preset, title="", about=""))  # the menu has its words
        elif self._session.drafts.own:
            self._session.open(self._session.drafts.own)

    def _settings(self, work: Work) -> list[tuple[str, Control]]:
        """Each with its group: its owner's usual one, unless it names another."""
        session, now = self._session, work.current
        racer, run = now.agents[work.racer], now.settings
        of_run = run.relevant()
        if kind_of_scene(now.world) == "bars":  # every episode is one step
            of_run = [name for name in of_run if name != "horizon"]
        if all(isinstance(each, Planner) for each in now.agents):
            of_run = ["gamma", "seed"] if now.world.dynamics.drawn else ["gamma"]

        def set_world(world: World) -> None:
            session.adjust(replace(now, world=world))

        def set_racer(agent: Any) -> None:
            racers = now.agents
            racers[work.racer] = agent
            session.set_agents(racers, work.racer)

        initial_last = sorted(racer.relevant(), key=lambda name: name.startswith("initial"))
        owners: list[tuple[str, Settings, list[str], Choose]] = [
            ("World", now.world, now.world.relevant(), set_world),
            ("Learning", racer, initial_last, set_racer),
            ("Run", run, of_run, lambda settings: session.adjust(replace(now, settings=settings))),
            ("Display", work.display, work.display.relevant_to(now, racer), session.set_display),
        ]
        placed = []
        for usual, owner, names, choose in owners:
            key = f"{usual}.{type(owner).__name__}" if isinstance(owner, World) else usual
            for name in names:
                made = self._made.of(key, owner, [name], choose)
                if isinstance(owner, World):
                    made = _with_retyping(made, owner, set_world)
                placed += [(owner.declared()[name].group or usual, each) for each in made]
        return placed

    def _race(self, work: Work) -> list[Control]:
        session, now = self._session, work.current
        racers, full = now.agents, len(now.agents) == limits.MOST_RACERS

        def add() -> None:
            session.set_agents([*racers, _rival_for(racers, now.world)], len(racers))

        def remove() -> None:
            rest = racers[: work.racer] + racers[work.racer + 1 :]
            session.set_agents(rest, min(work.racer, len(rest) - 1))

        def share(on: bool) -> None:
            session.adjust(replace(now, same_experience=on))

        intro = remark("race", HELP["study" if now.planner else "race"])
        adding = button("Add a rival", add, disabled=full)
        if not now.rivals:
            return [intro, controls.row("racers", adding)]
        options = {f"{index + 1}. {each.title}": index for index, each in enumerate(racers)}
        sharing = switch("sharing", "Same experience", HELP["sharing"], now.same_experience, share)
        return [
            intro,
            controls.row("racers", adding, button("Remove", remove)),
            menu(
                "racer", "Racer to set up", HELP["racer"], options, work.racer, session.choose_racer
            ),
            *([] if now.planner else [sharing]),
        ]


def _rival_for(racers: list[Any], world: World) -> Any:
    """It starts on equal terms with the first, but in a bandit it would then do just the same."""
    first = racers[0]
    if kind_of_scene(world) == "bars" and not isinstance(first, Planner | agents.PredictionAgent):
        return next(each for each in BANDIT_RIVALS if each not in racers)
    kinds: tuple[type[Settings], ...]
    kinds = PREDICTING_RIVALS if isinstance(first, agents.PredictionAgent) else USUAL_RIVALS
    if isinstance(first, Planner):
        kinds = PLANNING_RIVALS
    kind = next(each for each in kinds if each not in map(type, racers))
    return carried(kind, first.values())
