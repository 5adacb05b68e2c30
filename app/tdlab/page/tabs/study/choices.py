"""The controls that turn an experiment into a study."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tdcore import Experiment, Study
from tdcore.experiments.files import plain_value, read_swept
from tdcore.experiments.study_plan import default_measure, has_learner
from tdcore.experiments.sweeping import is_joint
from tdcore.experiments.user_measures import measures
from tdcore.naming import told_apart
from tdcore.schedules import Rate
from tdcore.settings import Choice, Number, Pair, Setting, Switch
from tdlab import limits
from tdlab.page.widgets.controls import Control, menu, switch
from tdlab.page.widgets.setting_controls import SettingControls
from tdlab.playback.work import StudyChoices, Work, measures_of
from tdlab.typed_values import many_values, typed

NOTHING = "Nothing"
SWEEPS = ("Sweep", "Second sweep")
HINT = "With commas or spaces between them."
LEAVE_OUT = "Leave out the run's changes"
Choose = Callable[[StudyChoices], None]


def _usual_values(setting: Setting) -> Sequence[Any]:
    if setting.name == "seed":
        return list(range(5))
    if isinstance(setting, Choice):
        return list(setting.options)
    if isinstance(setting, Number):
        values = np.linspace(*setting.softbounds, 5)
        whole = isinstance(setting.clean(setting.softbounds[0]), int)
        return sorted({round(each) if whole else float(f"{each:.3g}") for each in values})
    return [False, True] if isinstance(setting, Switch) else [0.05, 0.1, 0.2, 0.5, 1]


def _sweepable(experiment: Experiment, swept: Sequence[str]) -> dict[str, Setting]:
    # Of the run's settings, a planner reads only the discount.
    unread = set() if has_learner(experiment) else experiment.settings.declared().keys() - {"gamma"}
    return {
        name: setting
        for part in (*experiment.agents, experiment.world, experiment.settings)
        for name, setting in part.declared().items()
        if name in swept
        or (
            setting.sweepable
            and name in part.relevant()
            and name not in unread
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
        if new != name:
            put(*([(new, _usual_values(settings[new]))] if new else []))

    def type_values(text: str) -> None:
        if not (found := read_swept(settings.get(name), many_values(text))):
            raise ValueError("type the values to sweep, with commas between them")
        try:
            limits.fit_study(Study(now, choices.settings.replace(runs=1), {name: found}))
        except ValueError as error:  # which names the setting as a program would
            raise ValueError(str(error).replace(f"{name} must", "each value must")) from None
        put((name, found))

    options = {NOTHING: ""} | {str(s.label): n for n, s in settings.items() if n not in others}
    if name not in options.values():  # a joint sweep, or one of two that share a label
        options["Each agent's own setting" if is_joint(name) else name] = name
    about = "Every agent is run at each value of this setting."
    hint = f"A list for each value, with each agent's entry: {name}." if is_joint(name) else HINT
    controls = [menu(label, label, about, options, name, choose_name)]
    if name:
        text = typed(list(map(plain_value, values)))
        controls.append(
            Control("line", f"{label} values", f"{label}: values", hint, text, type_values)
        )
    return controls


def study_controls(work: Work, choose: Choose) -> list[Control]:
    """Only what makes sense for this experiment."""
    choices, now = work.study or StudyChoices(), work.current
    settings = choices.settings

    def choose_measure(name: str) -> None:
        plain = choices.unframed()
        choose(replace(plain, settings=plain.settings.replace(measure=name)))

    repeats = has_learner(now) or now.world.dynamics.drawn
    controls = SettingControls().of(
        "study",
        settings,
        ["runs"] if repeats else [],
        lambda new: choose(replace(choices, settings=new)),
    )
    known, offered = measures(), measures_of(now)
    titles = dict(zip(told_apart([known[name].title for name in offered]), offered, strict=True))
    measure = settings.measure or default_measure(now)
    controls.append(menu("measure", "Measure", "What is plotted.", titles, measure, choose_measure))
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
