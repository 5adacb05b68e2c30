"""Whatever a user does, in whatever order and however quickly, the session keeps its promises.

Most rules do not wait for the player, so commands overtake its reports as on a slow server.
"""

import contextlib
from dataclasses import replace

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule
from numpy.testing import assert_array_equal

import tdcore as td
from tdcore.agents import QLearning, Sarsa
from tdcore.planning import Planner, ValueIteration
from tdlab.page.tabs import TABS
from tdlab.page.tabs.study.choices import study_controls
from tdlab.playback import addresses
from viewer import Viewer

ROOM = td.worlds.from_text("S...\n.#..\n...G", step_reward=-1)
SHORT = td.RunSettings(episodes=6, horizon=30)
PLAIN = td.Experiment(ROOM, Sarsa(alpha=0.5, epsilon=0.2), SHORT)
CHANGED = replace(PLAIN, events=(td.Action(2, 1), td.Change(9, ROOM, Sarsa(alpha=0.25))))
RACE = replace(PLAIN, rivals=(QLearning(alpha=0.5),))
DOCUMENTS = [
    td.Document(PLAIN, title="Mine"),
    td.Document(CHANGED, position=5),
    td.Document(CHANGED, position=20, display={"keep_learning": True}),
    td.Document(RACE, position=2),
    td.Document(replace(RACE, same_experience=True), position=7),
    td.Document(replace(PLAIN, agent=ValueIteration()), position=2),
    td.Document(RACE, study=td.Study(RACE, td.StudySettings(runs=2), {"alpha": [0.1, 1]})),
]
CHOICES = {
    "World": ["Cliff", "Your own map"],
    "Agent": ["SARSA", "Q-learning", "Value iteration"],
    "Preset": ["Your own settings"],
    "α value": ["0.1", "0,75", "3"],
    "Exploration ε schedule": ["Constant", "Linear"],
    "Horizon": ["22", "40"],
    "Episodes": ["4", "9"],
    "Seed": ["1", "-5"],
    "Step reward": ["-2"],
    "Map": ["S..H\n.#.G", "S#\nG"],
    "Keep learning": [True, False],
    "Keep earlier runs": [True],
    "Update": ["After every step", "As fast as possible"],
    "Add a rival": [True],
    "Remove": [True],
    "Same experience": [True, False],
}
choices = st.sampled_from([(label, each) for label, all_ in CHOICES.items() for each in all_])
commands = ["play", "pause", "toggle", "step", "step_back", "next_episode", "restart", "extend"]


def numbers_in(activity):
    if isinstance(activity.experiment.agent, Planner):
        return [activity.sweep.number, activity.sweep.v.copy()]
    return [each for run in activity.runs for each in (run.step_count, run.q.copy())]


def numbers_by_the_library(document):
    experiment, position = document.experiment, document.position
    if isinstance(experiment.agent, Planner):
        sweeps = experiment.agent.sweeps(experiment.world, experiment.settings.gamma)
        sweep = next(each for each in sweeps if each.number == position)
        return [sweep.number, sweep.v]
    if not experiment.rivals:
        runs = [document.resume()]
    elif experiment.same_experience:
        (race := experiment.race()).advance(steps=position)
        runs = race.runs
    else:
        runs = experiment.race().runs
        for run, steps in zip(runs, np.broadcast_to(position, len(runs)), strict=True):
            run.advance(steps=int(steps))
    return [each for run in runs for each in (run.step_count, run.q)]


def assert_same(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        assert_array_equal(one, other)


class User(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.viewer = Viewer(PLAIN, pace="step").__enter__()
        self.session = self.viewer.session

    def teardown(self):
        try:
            self.the_link_reopens_it_and_the_controls_describe_it()
        finally:
            self.viewer.__exit__()

    def stand_still(self):
        self.session.pause()
        self.viewer.settle()
        if self.session.work.experiment.rivals:
            self.session.step()  # a race that was opened at an episode now has each racer's steps
            self.viewer.settle()
        return self.viewer.look(numbers_in)

    @rule(choice=choices)
    def choose(self, choice):
        control, before = self.viewer.controls.get(choice[0]), self.session.work
        if control and not control.look.get("disabled"):
            try:
                control.choose(choice[1])
            except ValueError:
                assert self.session.work is before

    @rule(name=st.sampled_from([*commands, "undo", "redo"]))
    def press(self, name):
        getattr(self.session, name)()

    @rule(step=st.integers(0, 40))
    def wind(self, step):
        self.session.seek(step)

    @rule(actions=st.lists(st.integers(0, 4), min_size=1, max_size=3))
    def drive(self, actions):
        for action in actions:
            self.session.act(action)

    @rule(x=st.integers(0, 1), brush=st.sampled_from(["wall", "free", "start", -3.0]))
    def paint(self, x, brush):
        now = self.session.work.current
        self.session.adjust(replace(now, world=td.worlds.paint(now.world, [(x, 1)], brush)))

    @rule(document=st.sampled_from(DOCUMENTS))
    def open(self, document):
        self.session.open(document)

    @rule(tab=st.sampled_from(list(TABS)))
    def open_tab(self, tab):
        self.session.open_tab(tab)

    @rule(
        choice=st.sampled_from(
            [("Sweep", "Step size α"), ("Runs", "3"), ("Leave out the run's changes", True)]
        ),
        watching=st.booleans(),
    )
    def study(self, choice, watching):
        session = self.session
        session.open_tab("Study")
        for control in study_controls(session.work, session.set_study):
            if control.label == choice[0]:
                control.choose(choice[1])
        with contextlib.suppress(ValueError):  # a planner has no study
            session.conduct()
            if watching:
                session.watch(session.work.plan().cells[-1].experiment)

    @rule()
    def let_a_frame_arrive(self):
        self.viewer.player.look()
        self.viewer.until(lambda frame: True)

    @rule(label=st.sampled_from(["α value", "Step reward"]), wound_back=st.booleans())
    def a_change_holds_in_every_later_frame(self, label, wound_back):
        viewer, session = self.viewer, self.session
        session.step()
        if wound_back:
            session.step()
            session.step_back()
        viewer.settle()
        if label not in viewer.controls:
            return
        viewer.leave_a_frame_on_its_way()
        value = 0.375 if viewer.controls[label].value == 0.125 else 0.125
        viewer.choose(label, str(value))

        def has_caught_up(frame):
            assert viewer.controls[label].value == value
            return session.reported == session.revision

        viewer.until(has_caught_up)

    @rule()
    def reload(self):
        self.viewer.reload()

    @rule()
    def the_link_reopens_it_and_the_controls_describe_it(self):
        numbers, viewer, work = self.stand_still(), self.viewer, self.session.work
        assert_same(numbers, numbers_by_the_library(td.load(viewer.address())))
        reopened = addresses.read(viewer.address())
        for name in ("experiment", "position", "furthest", "display", "tab", "racer", "title"):
            assert getattr(reopened, name) == getattr(work, name), name
        if work.study and not isinstance(work.current.agent, Planner):
            assert reopened.plan() == work.plan()
            assert bool(reopened.row_of) == bool(work.row_of)

        def playing(activity):
            if isinstance(activity.experiment.agent, Planner):
                return activity.world, activity.planner, None
            run = activity.runs[work.racer]
            return run.world, run.agent, run.settings

        world, agent, run = viewer.look(playing)
        shown = {label: control.value for label, control in viewer.controls.items()}
        assert (shown["World"], shown["Agent"]) == (world.title, agent.title)
        assert shown.get("Map") == getattr(world, "map", None)
        assert shown.get("Step reward") == getattr(world, "step_reward", None)
        if run:
            assert [shown[each] for each in ("Horizon", "Episodes", "Seed", "Discount γ")] == [
                *(run.horizon, run.episodes, run.seed, run.gamma)
            ]
            assert shown["Exploration ε schedule"] == agent.epsilon.title
            assert shown.get("α value") == getattr(agent.alpha, "value", None)

    @rule(document=st.sampled_from(DOCUMENTS), choice=choices, by_document=st.booleans())
    def undo_restores(self, document, choice, by_document):
        numbers, session = self.stand_still(), self.session
        before, key = session.work, session.history.key
        self.open(document) if by_document else self.choose(choice)
        if session.history.key == key:  # so the run must not have been touched
            assert (session.work.experiment, session.work.position) == (
                before.experiment,
                before.position,
            )
            return
        session.next_episode()
        session.undo()
        self.viewer.settle()
        assert session.work == before
        assert_same(self.viewer.look(numbers_in), numbers)


TestUser = User.TestCase
TestUser.settings = settings(
    max_examples=60, stateful_step_count=25, suppress_health_check=list(HealthCheck)
)
