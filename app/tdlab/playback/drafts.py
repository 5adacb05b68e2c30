"""What the user has set, so that trying a preset, lesson, world or agent loses none of it."""

from dataclasses import replace
from typing import Any

from tdcore import Document, Experiment, RunSettings
from tdcore.settings import Settings, Text
from tdcore.worlds import World
from tdlab import materials
from tdlab.display import Display
from tdlab.playback.adjusting import carried, misfits
from tdlab.playback.work import Work


def is_users_own(work: Work) -> bool:
    """As opposed to a preset's, a lesson's or a study's experiment, just as it came."""
    offered = (document.experiment for _, document in materials.everything())
    return not work.row_of and work.experiment not in offered


class Drafts:
    def __init__(self) -> None:
        self.own: Document | None = None  # the latest experiment that the user made or brought
        self._worlds: dict[type[World], World] = {}
        self._agent_values: dict[str, Any] = {}
        self._display: dict[str, Any] = {}

    def note_leaving(self, work: Work) -> None:
        if is_users_own(work):
            self.own = replace(work.run_document(), display={})

    def note_world(self, world: World) -> None:
        self._worlds[type(world)] = world

    def typed_worlds(self, apart_from: World) -> list[World]:
        """Those with a table or a map of the user's, which would be laborious to make again."""
        return [
            world
            for kind, world in self._worlds.items()
            if kind is not type(apart_from)
            and any(isinstance(kind.declared()[name], Text) for name in world.chosen())
        ]

    def recover(self, world: World) -> None:
        """One from before a reload, which gives way to any that was made since."""
        self._worlds.setdefault(type(world), world)

    def note_display(self, old: Display, new: Display) -> None:
        self._display |= dict(new.values().items() - old.values().items())

    def display_for(self, document: Document) -> Display:
        """Its own display settings come before the user's."""
        return Display(**self._display | dict(document.display))

    def in_world(self, experiment: Experiment, kind: type[World]) -> Experiment:
        """The user's latest world of this kind, with its usual γ and horizon."""
        world = self._worlds.get(kind) or kind()
        settings = experiment.settings.replace(
            gamma=world.usual_gamma, horizon=world.time_limit or RunSettings.horizon
        )
        return replace(experiment, world=world, settings=settings)

    def agent_after(self, old: Settings, kind: type[Settings], world: World) -> Any:
        """Settings that are not defaults carry over, so two agents are compared on equal terms."""
        others = {name: v for name, v in self._agent_values.items() if name not in old.declared()}
        self._agent_values = others | old.chosen()
        agent = carried(kind, self._agent_values)
        return agent.replace(
            **{name: kind.declared()[name].default for name in misfits(agent, world)}
        )
