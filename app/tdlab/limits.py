"""What a server accepts from a page, a link or an upload. The library's own limits are wider."""

import math
from dataclasses import replace

from tdcore import Change, Document, Experiment, RunSettings, Study
from tdcore.experiments.file_limits import FROM_BROWSER
from tdcore.settings import Settings
from tdcore.worlds import World
from tdcore.worlds.grid import PAGE_SIDE
from tdcore.worlds.own_problem import OwnProblem
from tdlab.display import Display

MOST_STATES, MOST_WORLD_ACTIONS = 100_000, 200
MOST_PAIRS, MOST_OUTCOMES, MOST_TYPED_ROWS = 1_000_000, 3_000_000, 10_000
MOST_RACERS = 4
CHECKPOINT_BYTES = 300_000_000  # for rewinding, shared by every tab
MOST_ACTIONS = 20_000  # that were taken by hand
# The rest of a file is left for those actions, and for a study.
ROOM_FOR_CHANGES = FROM_BROWSER._replace(bytes=FROM_BROWSER.bytes // 2)
MOST_EXPORTED = 200_000  # episodes in a CSV
MOST_STUDY_CELLS = 200
MOST_STUDY_POINTS = 500  # more episodes than this are averaged in bins
MOST_STUDY_EPISODES = 200_000_000  # or steps, under a step limit: settings × runs × length
LONGEST_STUDY_RUN = 20  # seconds
MOST_EPISODES = RunSettings.declared()["episodes"].page_limit or 0
MOST_STEPS = RunSettings.declared()["step_limit"].page_limit or 0


def check_settings(settings: Settings) -> None:
    for name, setting in settings.declared().items():
        value, most = getattr(settings, name), setting.page_limit
        if most is not None and isinstance(value, int | float) and value > most:
            raise ValueError(f"on this server {name} can be at most {most:,}, not {value:,}")
    if isinstance(settings, World):
        _check_size(settings)


def _check_size(world: World) -> None:
    """A world that can be large answers these questions without building its table."""
    if isinstance(world, OwnProblem):
        _require(world.outcome_count, MOST_TYPED_ROWS, "rows of transitions")
    states, actions, shape, _ = world.outline
    if shape and max(shape) > PAGE_SIDE:
        raise ValueError(
            f"the page shows at most {PAGE_SIDE} × {PAGE_SIDE} cells, not {shape[1]} × {shape[0]}"
        )
    _require(states, MOST_STATES, "states")
    _require(actions, MOST_WORLD_ACTIONS, "actions")
    _require(states * actions, MOST_PAIRS, "pairs of a state and an action")
    _require(world.outcome_count, MOST_OUTCOMES, "outcomes")


def _require(count: int, most: int, what: str) -> None:
    if count > most:
        raise ValueError(f"this server allows at most {most:,} {what}, not {count:,}")


def check_experiment(experiment: Experiment) -> None:
    _require(len(experiment.agents), MOST_RACERS, "agents")
    _require(len(experiment.events), MOST_ACTIONS, "changes and actions")
    all_episodes = experiment.settings.episodes * len(experiment.agents)
    _require(all_episodes, MOST_EPISODES, "episodes, for all the agents together")
    changed = (part for each in experiment.events if isinstance(each, Change) for part in each[1:])
    for settings in (experiment.settings, experiment.world, *experiment.agents, *changed):
        check_settings(settings)


def extended(experiment: Experiment) -> Experiment | None:
    """Twice as long, or as long as is allowed. None if it cannot be made longer."""
    settings = experiment.settings
    episodes = min(2 * settings.episodes, MOST_EPISODES // len(experiment.agents))
    steps = settings.step_limit and min(2 * settings.step_limit, MOST_STEPS)
    longer = settings.replace(episodes=max(episodes, settings.episodes), step_limit=steps)
    if longer == settings or experiment.planner:
        return None
    return replace(experiment, settings=longer)


def check_room(changed: Experiment) -> None:
    """A run may take on only what its own link would still open with."""
    try:
        _require(len(changed.events), MOST_ACTIONS, "changes and actions")
        Document(changed).text(ROOM_FOR_CHANGES)
    except ValueError as error:
        raise ValueError(f"{error}. Restart makes room") from None


def fit_study(study: Study) -> Study:
    """The study with curves that the page can hold, if it is within the limits."""
    check_settings(study.settings)
    _require(math.prod(study.shape), MOST_STUDY_CELLS, "settings in a study")
    unit = "steps" if study.by_steps else "episodes"
    _require(study.total_runs * study.length, MOST_STUDY_EPISODES, f"{unit} in a study")
    _require(study.length, MOST_EPISODES, f"{unit} in each run of a study")
    for cell in study.cells:
        check_experiment(cell.experiment)
    if study.points <= MOST_STUDY_POINTS:
        return study
    return replace(study, settings=study.settings.replace(points=MOST_STUDY_POINTS))


def check_document(document: Document) -> None:
    check_experiment(document.experiment)
    document.experiment.check_events()
    Display(**document.display)
    if document.study:
        fit_study(document.study)
