"""The controls that turn an experiment into a study."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tdcore import Experiment, Study
from tdcore.experiments.files import plain_value, read_swept
from tdcore.measures import MEASURES
from tdcore.schedules import Rate
from tdcore.settings import Choice, Number, Pair, Setting, Switch
from tdlab import limits
from tdlab.page.widgets.controls import Control, menu, switch
from tdlab.page.widgets.setting_controls import SettingControls
from tdlab.playback.work import StudyChoices, Work, measures_of
from tdlab.typed_values import many_values, typed

NOTHING = "Nothing"
SWEEPS = ("Sweep", "Second sweep")
LEAVE_OUT = "Leave out the run's changes"
Choose = Callable[[StudyChoices], None]


def _usual_values(setting: Setting) -> Sequence[Any]:
    if isinstance(setting, Choice):
        return list(setting.options)
    if isinstance(setting, Number):
        values = np.linspace(*setting.softbounds, 5)
        whole = isinstance(setting.clean(setting.softbounds[0]), int)
        return sorted({round(each) if whole else float(f"{each:.3g}") for each in values})
    return [False, True] if isinstance(setting, Switch) else [0.05, 0.1, 0.2, 0.5, 1]


def _sweepable(experiment: Experiment, swept: Sequence[str]) -> dict[str, Setting]:
    return {
        name: setting
        for part in (*experiment.agents, experiment.world, experiment.settings)
        for name, setting in part.declared().items()
        if name in swept
        or (
            setting.sweepable
            and name in part.relevant()
            and isinstance(setting, Number | Rate | Choice | Switch)
            and not isinstance(setting, Pair)
        )
    }


def _sweep(index: int, now: Experiment, choices: StudyChoices, choose: Choose) -> list[Control]:
    label, sweeps = SWEEPS[index], list(choices.sweep.items())
    name, values = sweeps[index] if index < len(sweeps) else ("", ())
    settings = _sweepable(now, list(choices.sweep))
    others = choices.sweep.keys() - {name}

    def put(*new: tuple[str, Sequence[Any]]) -> None:
        sweep = dict([*sweeps[:index], *new, *sweeps[index + 1 :]])
        choose(replace(choices.unframed(), sweep=sweep))

    def choose_name(new: str) -> None:
        put(*([(new, _usual_values(settings[new]))] if new else []))

    def type_values(text: str) -> None:
        if not (found := read_swept(settings[name], many_values(text))):
            raise ValueError("type the values to sweep, with commas between them")
        try:
            limits.fit_study(Study(now, choices.settings.replace(runs=1), {name: found}))
        except ValueError as error:  # which names the setting as a program would
            raise ValueError(str(error).replace(f"{name} must", "each value must")) from None
        put((name, found))

    options = {NOTHING: ""} | {str(s.label): n for n, s in settings.items() if n not in others}
    options |= {name: name} if name not in options.values() else {}  # two may share a label
    about = "Every agent is run at each value of this setting."
    controls = [menu(label, label, about, options, name, choose_name)]
    if name:
        text, about = typed(list(map(plain_value, values))), "With commas or spaces between them."
        controls.append(
            Control("line", f"{label} values", f"{label}: values", about, text, type_values)
        )
    return controls


def study_controls(work: Work, choose: Choose) -> list[Control]:
    """Only what makes sense for this experiment."""
    choices, now = work.study or StudyChoices(), work.current
    settings = choices.settings

    def choose_measure(name: str) -> None:
        plain = choices.unframed()
        choose(replace(plain, settings=plain.settings.replace(measure=name)))

    controls = SettingControls().of(
        "study", settings, ["runs"], lambda new: choose(replace(choices, settings=new))
    )
    measures = {MEASURES[name].title: name for name in measures_of(now)}
    measure = settings.measure or ("cumulative_reward" if now.settings.step_limit else "return")
    controls.append(
        menu("measure", "Measure", "What is plotted.", measures, measure, choose_measure)
    )
    for index in range(min(len(choices.sweep) + 1, len(SWEEPS))):
        controls += _sweep(index, now, choices, choose)
    if work.experiment.events:
        controls.append(
            switch(
                "leave out",
                LEAVE_OUT,
                "Study the sidebar's settings from the first step. The run keeps its changes.",
                choices.leave_out_changes,
                lambda on: choose(replace(choices, leave_out_changes=on)),
            )
        )
    return controls
