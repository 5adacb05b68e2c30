"""A tab's player stays in charge, whatever it is given to play, and lets go of it afterwards."""

import gc
import sys
import threading
import time
import weakref

import pytest

import tdcore as td
from tdcore import worlds
from tdcore.agents import Sarsa
from tdcore.backend import watchdog
from tdcore.backend.caching import cached_property
from tdcore.experiments import files
from tdlab import limits
from test_users_code import ROOM, Spinning, agent_with
from viewer import Viewer


@pytest.mark.long
@pytest.mark.parametrize("compiled", [True, False])
def test_pause_restart_and_closing_reach_a_stuck_agent(compiled, monkeypatch):
    def uncompiled(learner, step):
        while step.episode == 3:
            sys.intern("")

    monkeypatch.setattr(watchdog, "LONGEST_STALL", 1000)  # so only the commands can end it
    agent = Spinning() if compiled else agent_with(learn=uncompiled)()
    td.Run(ROOM, agent, compiled=True)
    with Viewer(td.Experiment(ROOM, agent, td.RunSettings())) as viewer:

        def get_stuck():
            viewer.session.play()
            viewer.until("Playing · Episode 3 ")
            time.sleep(0.3)

        get_stuck()
        viewer.session.pause()
        viewer.until("Paused · Episode 3 ")
        assert viewer.look(lambda activity: activity.run.compiled) == compiled
        viewer.session.act(0)
        viewer.session.pause()
        assert viewer.look(lambda activity: activity.run.episode) == 3
        viewer.session.step()
        viewer.session.restart()
        viewer.until("Paused · Episode 0 ")
        get_stuck()


def test_exiting_stops_the_run_and_not_the_tab():
    agent = agent_with(learn=lambda learner, step: sys.exit())()
    with Viewer(td.Experiment(ROOM, agent, td.RunSettings())) as viewer:
        viewer.until("cannot exit")
        viewer.session.open(td.Document(td.Experiment(ROOM, Sarsa(), td.RunSettings())))
        viewer.until("Playing · Episode")


def test_the_page_takes_no_change_that_its_link_could_not_hold():
    most = files.FROM_BROWSER.changes
    events = tuple(td.Change(k, ROOM, Sarsa(alpha=k / 2000)) for k in range(most - 1))
    experiment = td.Experiment(ROOM, Sarsa(), td.RunSettings(episodes=10**5), events)
    with Viewer(experiment, keep_learning=True) as viewer:
        viewer.session.open(td.Document(experiment, most, display={"keep_learning": True}))
        viewer.settle()
        viewer.choose("α value", "0.9")
        viewer.session.step()
        viewer.settle()
        with pytest.raises(ValueError, match=r"at most 1,000 changes.*Restart makes room"):
            viewer.choose("α value", "1")
        assert viewer.look(lambda activity: activity.run.agent) == Sarsa(alpha=0.9)
        link = viewer.address()
    limits.check_document(document := files.read_fragment(link))
    assert len(document.experiment.events) == most


def test_what_the_page_keeps_of_a_frame_does_not_keep_the_run():
    experiment = td.Experiment(worlds.Cliff(), Sarsa(), td.RunSettings(episodes=3))
    with Viewer(experiment, policy_maps=True, exact_curves=True) as viewer:
        frame = viewer.until("Finished")
        run = viewer.look(lambda activity: weakref.ref(activity.run))
    gc.collect()
    assert frame.closing
    assert run() is None


def test_one_objects_slow_property_does_not_hold_up_anothers():
    both_inside = threading.Barrier(2, timeout=30)

    class Slow:
        @cached_property
        def answer(self):
            return both_inside.wait()

    first, second = Slow(), Slow()
    thread = threading.Thread(target=lambda: first.answer)
    thread.start()
    assert second.answer in (0, 1)
    thread.join()
    assert first.answer + second.answer == 1
