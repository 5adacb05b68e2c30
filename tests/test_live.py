"""The parts behind the page that need no browser."""

import gc
import time
import weakref

import holoviews as hv
import numpy as np
import pytest
from bokeh.document import Document
from bokeh.io.doc import patch_curdoc
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import tdcore as td
from tdlab import materials
from tdlab.display import Display
from tdlab.frames import marks
from tdlab.page.mailbox import Mailbox
from tdlab.playback import activities, crowding, pacing
from tdlab.playback.work import Work
from tdlab.plots import rendering
from tdlab.plots.binning import Binner
from tdlab.summary import summarise
from viewer import Viewer

DEFAULT = materials.first_experiment()


@given(st.lists(st.integers(0, 300), min_size=1, max_size=8))
def test_bins_hold_the_mean_and_range_however_the_history_arrives(bursts):
    values, binner = np.random.default_rng(0).normal(size=sum(bursts)), Binner(("x",), bins=10)
    for done in np.cumsum(bursts):
        curves = binner.reduce({"x": values[:done]}, planned=5000)
        groups = [values[:done][at : at + curves.width] for at in range(0, done, curves.width)]
        assert len(groups) <= 10
        for name, reduce in [("x", np.mean), ("x_low", np.min), ("x_high", np.max)]:
            assert_allclose(curves.columns[name], [reduce(group) for group in groups], rtol=1e-6)


@pytest.mark.parametrize("scale", [1, 1e-12])
def test_arrows_rank_negative_and_tiny_values(scale):
    (learning,) = activities.start(DEFAULT).lanes()
    learning.q[0], learning.visits[0] = scale * np.array([-1, -3, -2, -3]), [1, 1, 1, 0]
    codes = marks.arrow_codes(learning)
    assert (codes[0] & marks.GREEDY > 0).tolist() == [True, False, False, False]
    assert (codes[0] & marks.TRIED > 0).tolist() == [True, True, True, False]
    left, down, right, _ = codes[0] & marks.LONGEST
    assert left > right > down > 0
    assert not (codes[1] & (marks.GREEDY | marks.TRIED)).any()
    assert not codes[3].any()


def test_a_segment_takes_the_age_of_its_newest_path():
    paths = [np.array([0, 1, 16]), np.array([0, 0, 1, 0, 15])]
    segments, ages = marks.path_segments(paths, DEFAULT.world.grid)
    assert (segments.tolist(), ages.tolist()) == ([[1, 16], [0, 1], [0, 15]], [1, 0, 0])


def test_the_pacer_waits_for_the_browser_and_recovers_from_a_lost_answer():
    now = [0.0]
    pacer = pacing.Pacer(lambda: now[0])
    for _ in range(pacing.IN_FLIGHT):
        assert pacer.has_room()
        pacer.send()
    assert (pacer.has_room(), pacer.has_room(urgent=True), pacer.watched) == (False, True, True)
    now[0] = pacing.PATIENCE_SECONDS
    assert (pacer.watched, pacer.resend_due()) == (False, False)
    now[0] = pacing.RESEND_SECONDS
    assert pacer.resend_due()
    pacer.acknowledge(pacer.send())
    assert (pacer.has_room(), pacer.watched, pacer.resend_due()) == (True, True, False)


def test_watching_at_any_pace_learns_what_the_library_does():
    with Viewer(DEFAULT, pace="step") as viewer:
        viewer.until("step 5")
        viewer.session.set_display(Display(interval=10, paths=0))
        viewer.until("Episode 5 of")
        viewer.session.step()
        viewer.session.next_episode()
        viewer.session.set_display(Display(pace="fast"))
        viewer.session.play()
        viewer.until("Finished")
        assert_array_equal(viewer.q(), DEFAULT.start().finish().q)


def test_an_unwatched_run_stands_still():
    DEFAULT.start()
    with Viewer(DEFAULT) as viewer:
        sent = [viewer.next_frame() for _ in range(pacing.IN_FLIGHT + 1)]
        assert sent[-1].picture["status"] == sent[-2].picture["status"]


def test_a_failure_is_shown_and_another_experiment_recovers():
    class Broken(td.agents.Sarsa):
        def initial_tables(self, world, random):
            raise MemoryError("no room")

    with Viewer(type(DEFAULT)(DEFAULT.world, Broken(), DEFAULT.settings)) as viewer:
        viewer.until("no room")
        viewer.session.open(td.Document(DEFAULT))
        viewer.until("Episode 2 of")


def test_the_default_shows_a_route_within_twenty_seconds():
    episodes = 20_000 // Display().interval
    lengths = DEFAULT.start().finish().history["length"]
    assert lengths[:10].mean() > 150
    assert lengths[episodes - 20 : episodes].mean() < 26


def test_optimism_crosses_the_moat():
    run = materials.presets()["Optimism crosses the moat"].experiment.start().finish()
    assert run.history["terminated"][-50:].all()


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("episodes", [0, 1, 500])
def test_the_summary_renders_outside_the_page(episodes):
    run = DEFAULT.start()
    run.advance(episodes=episodes)
    layout = summarise(run)
    assert hv.render(layout) is not None
    image = layout.traverse(specs=[hv.Image])[0]
    assert_allclose(image[0, 0], run.q[0].max() if episodes else np.nan)


def test_a_crowd_is_slowed_until_there_is_time_to_spare():
    now = worked = 0.0
    crowd = crowding.Crowd(lambda: now, lambda: worked)

    def live(tabs, frame_cost, other_load=0.0, wait=0.0):
        """Ten seconds, and then the frames a second in all."""
        nonlocal now, worked
        end = now + 10
        while now < end:
            gap = max(max(crowd.interval, 1 / 20) / tabs, frame_cost)
            now, worked = now + gap, worked + frame_cost + other_load * gap
            crowd.note_wait(wait)
        return 1 / gap

    assert live(1, 0.002, other_load=0.9) == pytest.approx(20)
    assert live(40, 0.002) == pytest.approx(crowding.TOLERABLE_LOAD / 0.002, rel=0.2)
    assert live(40, 0.002, wait=0.5) < 50
    assert live(10, 0.002) == pytest.approx(200)
    rests = [crowd.rest_after_hurrying(tab, 1) for tab in range(3 * crowding.HURRYING_CORES)]
    assert (rests[0], rests[-1]) == (0, 2)


@pytest.mark.parametrize(("rivals", "shared"), [(0, False), (1, False), (1, True)])
def test_a_run_is_freed_without_the_garbage_collector(rivals, shared):
    agent, runs = td.agents.Sarsa(), []
    experiment = td.Experiment(
        td.worlds.Cliff(), agent, td.RunSettings(episodes=20), (), (agent,) * rivals, shared
    )

    def note(activity):
        runs.extend(weakref.ref(run.q.base) for run in activity.runs)

    def all_freed():
        return all(each() is None for each in runs)

    experiment.start()  # compiling leaves cycles of its own
    gc.disable()
    try:
        with Viewer(experiment, pace="fast", exact_curves=True, routes=True) as viewer:
            viewer.player.look(selected=36, inspecting=True)
            for _ in range(2):
                viewer.until("Finished")
                viewer.player.inspect(note)
                viewer.session.restart()
            viewer.player.inspect(note)
        assert len(runs) >= 3
        assert any(all_freed() or time.sleep(0.1) for _ in range(100))
    finally:
        gc.enable()


def test_rendering_leaves_the_current_tabs_document_alone():
    someones = Document()
    theme = someones.theme
    with patch_curdoc(someones):
        (figure,) = rendering.render(lambda: [hv.Curve([1, 2])])
    assert (someones.theme, someones.session_destroyed_callbacks) == (theme, set())
    assert figure.document is None


def test_calls_reach_the_page_in_order_however_bokeh_orders_its_ticks():
    document, calls = Document(), []
    mailbox = Mailbox(document)
    for count in range(5):
        mailbox.post(calls.append, count)
    for tick in list(document.session_callbacks):  # which come from a set
        tick.callback()
    mailbox.close()
    mailbox.post(calls.append, 5)
    assert (calls, list(document.session_callbacks)) == ([0, 1, 2, 3, 4], [])


def test_studies_take_turns_to_redraw_and_rest_between():
    now = 0.0
    crowd = crowding.Crowd(lambda: now)
    with crowd.turn_to_redraw() as first, crowd.turn_to_redraw() as meanwhile:
        now = 1.0
    with crowd.turn_to_redraw() as soon_after:
        now += crowding.REDRAWING_REST
    with crowd.turn_to_redraw() as later:
        assert (first, meanwhile, soon_after, later) == (True, False, False, True)


def test_next_episode_can_be_interrupted_and_each_press_counts():
    def planning(sweeps):
        planner = td.planning.PolicyIteration(evaluation_sweeps=sweeps, most_sweeps=10**7)
        return td.Experiment(
            td.worlds.Cliff(), planner.replace(theta=1e-12), td.RunSettings(gamma=1)
        )

    with Viewer(planning(10**7)) as viewer:
        session = viewer.session
        for interrupt, status in [(session.pause, "Paused · Sweep"), (session.restart, "Sweep 0")]:
            session.next_episode()
            viewer.until(lambda frame: viewer.work.position > 2000)
            interrupt()
            assert "1 time" not in viewer.until(status).picture["status"]
        session.take_up(Work(planning(500), playing=False))
        session.next_episode(), session.next_episode()
        sweeps = planning(500).agent.sweeps(td.worlds.Cliff(), 1)
        second = next(each.number for each in sweeps if each.improvements == 2)
        viewer.until(f"Paused · Sweep {second} · policy changed 2 times")
        session.take_up(Work(planning(10**7), playing=False))
        session.next_episode()
