"""Workers that die, hang or are told to stop."""

import os
import signal
import sys
import threading
import time
from functools import partial
from pathlib import Path

import gymnasium as gym
import loky
import psutil
import pytest
from numpy.testing import assert_array_equal

import tdcore as td
from tdcore.backend.stopping import stop_point, stoppable
from tdcore.settings import Choice
from tdcore.studies import conduct, growing_pool, hire
from tdcore.studies.failures import WorkerDied
from tdcore.studies.pools import ProcessPool

SARSA = td.agents.Sarsa()


def worker_processes(parent=None):
    family = psutil.Process(parent).children()
    return [each for each in family if not has_ended(each) and "LokyProcess" in str(each.cmdline())]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


class Trap(td.worlds.Cliff):
    fate = Choice("safe", options={"safe": "Safe", "die": "Die", "exit": "Exit"}, label="Fate")

    def instance(self):
        if self.fate == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fate == "exit":
            sys.exit()
        return super().instance()


def test_killed_workers_jobs_are_redone_with_the_same_bits():
    field = td.Experiment(td.worlds.Cliff(), SARSA, td.RunSettings(episodes=20))
    plan, killed_at = td.Study(field, td.StudySettings(runs=6000)), None
    with hire(2) as hired:
        for result in conduct(plan, hired):
            if killed_at is None and result.progress[0] > 100:
                killed_at, victims = result.progress[0], worker_processes()
                for each in victims:
                    each.kill()
    alone = td.study(field.world, [SARSA], episodes=20, horizon=200, runs=6000, workers=1)
    assert victims
    assert killed_at < 6000 == result.progress[0]
    assert_array_equal(result.mean(), alone.mean())
    assert_array_equal(result.margin(), alone.margin())


def test_a_job_that_always_kills_its_worker_is_named_and_the_rest_is_kept():
    with pytest.raises(WorkerDied, match=r"in a row died \(Killed.*SARSA, die") as caught:
        td.study(Trap(), [SARSA], sweep={"fate": ["safe", "die"]}, runs=1, workers=2)
    kept = caught.value.partial_result
    assert kept.runs.tolist() == [[1, 0]]
    assert_array_equal(kept.mean()[0, 0], td.Run(Trap(), SARSA).finish().history["return"])


@pytest.mark.parametrize("workers", [1, 2])
def test_sys_exit_in_a_job_is_an_ordinary_error(workers):
    with pytest.raises(RuntimeError, match=r"sys\.exit"):
        td.study(Trap(fate="exit"), [SARSA], workers=workers)


def spin(marker, heeds_stop):
    Path(marker).touch()
    while True:
        if heeds_stop:
            stop_point()


def test_a_pools_job_is_stopped_or_killed_and_harms_no_other(tmp_path):
    pool, never = ProcessPool(2), threading.Event()
    bystanders_stop = threading.Event()
    bystander = pool.submit(partial(spin, tmp_path / "bystander", True), bystanders_stop)
    first = pool.submit(os.getpid, never).result(60)
    for heeds_stop in (True, False):
        marker, stop = tmp_path / str(heeds_stop), threading.Event()
        future = pool.submit(partial(spin, marker, heeds_stop), stop)
        wait_until(marker.exists)
        stop.set()
        assert future.result(60) is None
    assert not psutil.pid_exists(first)
    with pytest.raises(WorkerDied, match="exit status 3"):
        pool.submit(partial(os._exit, 3), never).result(60)
    assert not bystander.done()
    bystanders_stop.set()
    assert bystander.result(60) is None


def test_a_job_that_never_ends_does_not_keep_a_shared_worker(tmp_path):
    pool = ProcessPool(1, longest_job=0.2)
    with pytest.raises(ValueError, match="gave no answer"):
        pool.submit(partial(spin, tmp_path / "begun", False), threading.Event()).result(60)


class Corridor(gym.Env):
    """It never ends, is slow, and tells how far it has been walked."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(1)
    steps = 0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        Corridor.steps += 1
        time.sleep(0.001)
        return 0, 0.0, False, False, {}


def test_a_thread_stops_in_the_middle_of_a_slow_run():
    world, stop = td.worlds.from_gymnasium(Corridor()), threading.Event()
    others = set(threading.enumerate())
    threading.Thread(target=lambda: (wait_until(lambda: Corridor.steps > 50), stop.set())).start()
    with stoppable(stop):
        td.study(world, [SARSA], episodes=10**4, workers=1)
        pytest.fail("it ran to the end")
    wait_until(lambda: set(threading.enumerate()) <= others)
    assert Corridor.steps < 2000


def whereabouts(seconds):
    time.sleep(seconds)
    return os.getpid()


@pytest.mark.parametrize("cores", [1, 2])
def test_default_workers_begin_here_and_get_help_only_with_much_left(cores, monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: cores)
    monkeypatch.setattr(growing_pool, "any_under_way", lambda: False)
    monkeypatch.setattr(growing_pool, "SAMPLE_SHARE", 0)
    never = threading.Event()

    def places(count):
        jobs = [hired.submit(partial(whereabouts, 0.05), never) for _ in range(count)]
        return {each.result() for each in jobs}

    with hire() as hired:
        assert places(2) == {os.getpid()}
        hired.hear_progress(99, 100)
        assert hired.slots() == 2
        hired.hear_progress(1, 10**6)
        assert hired.slots() == 2 * cores
        wait_until(lambda: len(places(4)) == cores)
        unsendable = partial(lambda lock: whereabouts(0.05), threading.Lock())
        jobs = [hired.submit(unsendable, never) for _ in range(4)]
        assert {each.result() for each in jobs} == {os.getpid()}
