"""The Race group: who races, and whose settings the Agent menu and Learning group show."""

from collections.abc import Callable
from dataclasses import replace

import panel as pn
import panel_material_ui as pmui

from tdcore import Experiment, agents
from tdlab.limits import MOST_RACERS
from tdlab.page.widgets.fields import Field, button, column, menu, remark

USUAL_RIVALS = (agents.Sarsa, agents.QLearning, agents.ExpectedSarsa, agents.MonteCarlo)
PREDICTING_RIVALS = (
    agents.TDPrediction,
    agents.MonteCarloPrediction,
    agents.NStepTD,
    agents.TDLambda,
)
SHARING = "The first agent acts, and all of them learn from its steps."


class Lineup:
    _experiment: Experiment

    def __init__(
        self, changed: Callable[[Experiment], None], reselected: Callable[[], None]
    ) -> None:
        self._changed, self._reselected = changed, reselected
        self.selected = 0
        self._built = False
        self.view = column()

    def _build(self) -> None:
        self._built = True
        self._add = button("Add a rival", self._add_rival)
        self._remove = button("Remove", self._remove_racer)
        about = "The Agent menu and the Learning group belong to this racer."
        self._racer = Field(self._select, menu("Racer to set up", about, {"1": 0}, 0))
        self._sharing = Field(
            lambda on: self._changed(replace(self._experiment, same_experience=on)),
            pmui.Switch(label="Same experience", description=SHARING, size="small"),
        )
        intro = remark("Up to four agents learn side by side, in one world and from one seed.")
        buttons = pn.Row(self._add, self._remove, margin=0)
        self.view.objects = [intro, buttons, self._racer.view, self._sharing.view]

    def racers(self, experiment: Experiment) -> list[agents.Agent]:
        self.selected = min(self.selected, len(experiment.rivals))
        return [experiment.agent, *experiment.rivals]  # type: ignore[list-item]

    def with_racers(self, experiment: Experiment, racers: list[agents.Agent]) -> Experiment:
        sharing = experiment.same_experience and len(racers) > 1
        return replace(
            experiment, agent=racers[0], rivals=tuple(racers[1:]), same_experience=sharing
        )

    def show(self, experiment: Experiment) -> None:
        if not self._built:
            self._build()
        self._experiment, racers = experiment, self.racers(experiment)
        options = {f"{index + 1}. {each.title}": index for index, each in enumerate(racers)}
        self._racer.show_options(options, self.selected)
        self._sharing.show(experiment.same_experience)
        self._add.disabled = len(racers) == MOST_RACERS
        for widget in (self._remove, self._racer.view, self._sharing.view):
            widget.visible = len(racers) > 1

    def _select(self, index: int) -> None:
        self.selected = index
        self._reselected()

    def _add_rival(self) -> None:
        """It starts on equal terms with the first."""
        racers = self.racers(self._experiment)
        first = racers[0]
        kinds = PREDICTING_RIVALS if isinstance(first, agents.PredictionAgent) else USUAL_RIVALS
        kind = next(each for each in kinds if each not in map(type, racers))
        shared = {name: value for name, value in first.values().items() if name in kind.declared()}
        self.selected = len(racers)
        self._changed(self.with_racers(self._experiment, [*racers, kind(**shared)]))

    def _remove_racer(self) -> None:
        racers = self.racers(self._experiment)
        del racers[self.selected]
        self._changed(self.with_racers(self._experiment, racers))
