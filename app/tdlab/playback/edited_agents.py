"""Taking up a user's agent files after they have been edited."""

import threading
from collections.abc import Callable
from typing import Any

from tdcore import Experiment
from tdcore.backend.stopping import stoppable
from tdcore.experiments.agent_files import AgentFileError
from tdcore.experiments.experiment import AGENT_FILES, load_agents
from tdlab.playback.adjusting import carried, with_agents


def all_loaded() -> bool:
    return all(file.is_current() for file in AGENT_FILES)


def load_again(done: Callable[[], None], failed: Callable[[str], None]) -> None:
    """On a thread of its own, as a user's file can take any time to run."""

    def work() -> None:
        try:
            with stoppable(threading.Event()):  # under which an endless loop becomes an error
                for file in AGENT_FILES:
                    load_agents(file.path)
        except AgentFileError as error:
            failed(str(error))
        else:
            done()

    threading.Thread(target=work, name="tdlab agent loader", daemon=True).start()


def _successor(old: Any) -> Any:
    """The class of the same name in the agent's file, or else the same title, or else its first."""
    source = getattr(old, "source", None)
    for file in AGENT_FILES:
        if source and str(file.path) == source.filename:
            return max(
                file.agents.values(),
                key=lambda kind: (kind.__name__ == old.__name__, kind.title == old.title),
            )
    return old


def brought_up_to_date(experiment: Experiment) -> tuple[Experiment, str]:
    """With its agents as their files were last loaded, and a remark on any that has gone."""
    agents, remarks = [], []
    for agent in experiment.agents:
        old, new = type(agent), _successor(type(agent))
        agents.append(agent if new is old else carried(new, agent.chosen()))
        if new.__name__ != old.__name__:
            remarks.append(f"{old.__name__} is no longer in its file, so {new.__name__} plays.")
    return with_agents(experiment, agents), " ".join(remarks)
