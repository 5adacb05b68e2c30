"""The controls that turn an experiment into a study."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import panel_material_ui as pmui

from tdcore import Experiment, Study, StudySettings
from tdcore.experiments.files import plain_value, read_swept
from tdcore.measures import MEASURES
from tdcore.schedules import Rate
from tdcore.settings import Choice, Number, Pair, Setting, Switch
from tdlab.page.widgets.fields import Field, column, menu
from tdlab.page.widgets.forms import Form
from tdlab.typed_values import many_values, typed

NOTHING = "Nothing"


def _usual_values(setting: Setting) -> Sequence[Any]:
    if isinstance(setting, Choice):
        return list(setting.options)
    if isinstance(setting, Number):
        values = np.linspace(*setting.softbounds, 5)
        whole = isinstance(setting.clean(setting.softbounds[0]), int)
        return sorted({round(each) if whole else float(f"{each:.3g}") for each in values})
    return [False, True] if isinstance(setting, Switch) else [0.05, 0.1, 0.2, 0.5, 1]


class SweepField:
    def __init__(self, label: str, changed: Callable[[], None]) -> None:
        self._settings: dict[str, Setting] = {}
        self.name = ""
        about = "Every agent is run at each value of this setting."
        self._menu = Field(self._choose, menu(label, about, {NOTHING: ""}, ""))
        self._values = pmui.TextInput(
            label=f"{label}: values",
            size="small",
            visible=False,
            sizing_mode="stretch_width",
            margin=8,
        )
        self._changed = changed
        self._text = Field(lambda _: changed(), self._values)
        self.view = column(self._menu.view, self._values)

    def offer(self, settings: dict[str, Setting]) -> None:
        self._settings = settings
        self.name = self.name if self.name in settings else ""
        options = {NOTHING: ""} | {str(each.label): name for name, each in settings.items()}
        self._menu.show_options(options, self.name)
        self._values.visible = bool(self.name)

    def set(self, name: str, values: Sequence[Any]) -> None:
        self.name = name
        self._text.show(typed(list(map(plain_value, values))))

    def _choose(self, name: str) -> None:
        self.set(name, _usual_values(self._settings[name]) if name else [])
        self._values.visible = bool(name)
        self._changed()

    def values(self) -> list[Any]:
        if not (values := many_values(self._values.value)):
            raise ValueError("type the values to sweep, with commas between them")
        return read_swept(self._settings.get(self.name), values)


class StudyForm:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._settings, self._changed = StudySettings(runs=30), changed
        self._fields = Form(self._accept)
        self._measure = Field(
            lambda name: self._accept(
                self._settings.replace(measure=name, plot_from=None, plot_to=None)
            ),
            menu("Measure", "What is plotted.", {"": ""}, ""),
        )
        self._sweeps = [SweepField(label, changed) for label in ("Sweep", "Second sweep")]
        self.view = column(
            self._fields.view, self._measure.view, *(each.view for each in self._sweeps)
        )

    def _accept(self, settings: StudySettings) -> None:
        self._settings = settings
        self._fields.show(settings, ["runs"])
        self._changed()

    def offer(self, experiment: Experiment) -> None:
        """Only what makes sense for this experiment."""
        run, swept = experiment.settings, [each.name for each in self._sweeps]
        parts = (*experiment.agents, experiment.world, run)
        sweepable = {
            name: setting
            for part in parts
            for name, setting in part.declared().items()
            if name in swept
            or (
                name in part.relevant()
                and isinstance(setting, Number | Rate | Choice | Switch)
                and not isinstance(setting, Pair)
                and setting.sweepable
            )
        }
        for each in self._sweeps:
            each.offer(sweepable)
        measures = {
            each.title: name
            for name, each in MEASURES.items()
            if (each.probe or not run.step_limit)
            and (run.test_episodes or "test" not in name)
            and (experiment.world.knows_success or name != "success")
        }
        if self._settings.measure not in (None, *measures.values()):
            self._settings = self._settings.replace(measure=None, plot_from=None, plot_to=None)
        usual = "cumulative_reward" if run.step_limit else "return"
        self._measure.show_options(measures, self._settings.measure or usual)
        self._fields.show(self._settings, ["runs"])

    def adopt(self, study: Study) -> None:
        self._settings, sweeps = study.settings, [*study.sweep.items(), ("", ()), ("", ())]
        for field, (name, values) in zip(self._sweeps, sweeps, strict=False):
            field.set(name, values)
        self.offer(study.experiment)

    def plan(self, experiment: Experiment) -> Study:
        names = [each.name for each in self._sweeps if each.name]
        if len(set(names)) < len(names):
            raise ValueError("the two sweeps must be of different settings")
        sweep = {each.name: each.values() for each in self._sweeps if each.name}
        return Study(experiment, self._settings, sweep)
