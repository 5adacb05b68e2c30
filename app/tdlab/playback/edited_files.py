"""Taking up a user's files of agents and worlds after they have been edited."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tdcore import Experiment
from tdcore.backend.stopping import stoppable
from tdcore.experiments.experiment import AGENT_FILES, load_agents
from tdcore.experiments.user_files import UserFile, UserFileError
from tdcore.experiments.user_worlds import WORLD_FILES, load_worlds
from tdlab.playback.adjusting import carried, check, with_agents


def all_loaded() -> bool:
    return all(file.is_current() for file in (*AGENT_FILES, *WORLD_FILES))


def load_again(done: Callable[[], None], failed: Callable[[str], None]) -> None:
    """On a thread of its own, as a user's file can take any time to run."""

    def work() -> None:
        try:
            with stoppable(threading.Event()):  # under which an endless loop becomes an error
                for file in AGENT_FILES:
                    load_agents(file.path)
                for file in WORLD_FILES:
                    load_worlds(file.path)
        except UserFileError as error:
            failed(str(error))
        else:
            done()

    threading.Thread(target=work, name="tdlab file loader", daemon=True).start()


def _successor(old: Any, files: list[UserFile]) -> Any:
    """The class of the same name in its file, or else the same title, or else the file's first."""
    source = getattr(old, "source", None)
    for file in files:
        if source and str(file.path) == source.filename:
            return max(
                file.defined.values(),
                key=lambda kind: (kind.__name__ == old.__name__, kind.title == old.title),
            )
    return old


def brought_up_to_date(experiment: Experiment) -> tuple[Experiment, str]:
    """With its agents and world as their files were last loaded, and a remark on what has gone."""
    remarks = []

    def renewed(part: Any, files: list[UserFile]) -> Any:
        old, new = type(part), _successor(type(part), files)
        if new.__name__ != old.__name__:
            remarks.append(f"{old.__name__} is no longer in its file, so {new.__name__} plays.")
        return part if new is old else carried(new, part.chosen())

    latest = with_agents(experiment, [renewed(each, AGENT_FILES) for each in experiment.agents])
    if (world := renewed(experiment.world, WORLD_FILES)) is not experiment.world:
        try:
            check(replace(latest, world=world))
        except ValueError as error:
            remarks.append(f"The world is as it was before its file changed: {error}.")
        else:
            latest = replace(latest, world=world)
    return latest, " ".join(remarks)
