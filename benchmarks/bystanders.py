"""One tab does its worst, while others watch a lesson on the same server."""

import asyncio
import os
import tempfile
import time
from pathlib import Path

import tdcore as td
from students import LESSON, Student, busyness, gather, memory
from tdcore.agents import Sarsa
from tdcore.experiments.experiment import methods
from tdcore.worlds import FrozenLake, GaussianGrid, paint

SECONDS, PATIENCE = 10, 30  # for which the bystanders' frames are counted, and their waits
BYSTANDERS = int(os.environ.get("BYSTANDERS", "20"))
LAKE = FrozenLake(size=100, slippery=True)
STUCK = """
from tdcore.agents import ControlAgent
class Stuck(ControlAgent):
    def learn(learner, step):
        while step.episode == 3:
            str(step)
"""


def stuck_agent_file():
    path = Path(tempfile.mkdtemp()) / "stuck.py"
    path.write_text(STUCK)
    td.load_agents(path)
    return str(path)


def changed(worlds, agents):
    events = tuple(
        td.Change(5 * k + 5, *each) for k, each in enumerate(zip(worlds, agents, strict=True))
    )
    experiment = td.Experiment(LAKE, Sarsa(), td.RunSettings(episodes=100_000), events)
    return td.Document(experiment, position=events[-1].step)


def edited(count):
    worlds = [LAKE]
    for k in range(count):
        worlds.append(paint(worlds[-1], [(5 + k % 90, 20 + k // 90)], "wall"))
        worlds[-2].release()
    return changed(worlds[1:], [Sarsa()] * count)


def opening(document):
    fragment = document.fragment()

    async def deed(student):
        began = time.perf_counter()
        student.open(fragment)
        await student.until(lambda: student.state == "Paused")
        return f"resumes in {time.perf_counter() - began:.1f} s"

    return deed


def slow_to_solve(number):
    world = GaussianGrid(width=100, height=100, goal_bonus=10 + number)
    return td.Document(td.Experiment(world, Sarsa(), td.RunSettings(gamma=1, horizon=20_000)))


async def solving(student):
    for number in range(10):
        student.open(slow_to_solve(number).fragment())
        await asyncio.sleep(0.4)
    return "ten new worlds"


def pausing(experiment, key):
    async def deed(student):
        student.open(td.Document(experiment).fragment())
        await asyncio.sleep(3)
        if key:
            student.say("key", f"0:{key}")
        await asyncio.sleep(3)
        return f"Pause takes {await student.time_a_pause(0):.2f} s"

    return deed


def cases():
    lakes = [LAKE.replace(map_seed=k + 1) for k in range(1000)]
    endless = td.planning.PolicyIteration(
        policy="first-action", evaluation_sweeps=10**7, most_sweeps=100_000
    )
    maze = td.worlds.from_text(["S" + "F" * 99, *98 * ["F" * 100], "F" * 99 + "G"], step_reward=-1)
    stuck = methods()["stuck"]()
    return {
        "1,000 new 100×100 lakes": opening(changed(lakes, [Sarsa()] * 1000)),
        "1,000 painted cells": opening(edited(1000)),
        "1,000 changes of α": opening(
            changed([LAKE] * 1000, [Sarsa(alpha=k / 1000) for k in range(1000)])
        ),
        "slow solves": solving,
        "a planner's endless Next episode": pausing(
            td.Experiment(maze, endless, td.RunSettings(gamma=1)), "n"
        ),
        "an agent in an endless loop": pausing(td.Experiment(LAKE, stuck, td.RunSettings()), ""),
    }


async def beside_a_class(server):
    print("| one tab | there | the slowest bystander's frames a second | longest wait |")
    print("|---" * 4 + "|")
    deeds, students = cases(), await gather(server, BYSTANDERS)
    for name, deed in deeds.items():
        culprit = await Student().arrive(server.url, LESSON)
        await asyncio.sleep(3)
        began, before = time.perf_counter(), [each.frames for each in students]
        for each in students:
            each.longest_wait = 0
        acting = asyncio.create_task(deed(culprit))
        await asyncio.wait([acting], timeout=SECONDS)
        await asyncio.sleep(max(began + 3 - time.perf_counter(), 0))
        frames = min(each.frames - old for each, old in zip(students, before, strict=True))
        rate = frames / (time.perf_counter() - began)
        await asyncio.wait([acting], timeout=PATIENCE - SECONDS)
        remark = f"not done after {PATIENCE} s" if acting.cancel() else acting.result()
        wait = max(each.longest_wait for each in students)
        print(f"| {name} | {remark} | {rate:.1f} | {wait:.2f} s |", flush=True)
        culprit.leave()
    for each in students:
        each.leave()


async def leavings(server):
    student = await Student().arrive(server.url, LESSON)
    await solving(student)
    student.leave()
    await asyncio.sleep(0.5)
    print(
        f"0.5 s after the solving tab has closed, the server uses {await busyness(server, 1):.0%}."
    )

    async def cost(document):
        before = memory(server)
        students = await gather(server, 10, LESSON)
        await asyncio.gather(*map(opening(document), students))
        await asyncio.sleep(3)
        return (memory(server) - before) / 10, students

    (_, warm), (one, few), (many, lots) = [await cost(edited(count)) for count in (1, 1, 51)]
    print(f"50 more edits of a 100×100 lake cost {many - one:.1f} MB a student.")
    for each in (*warm, *few, *lots):
        each.leave()

    finished = td.Document(
        LESSON.experiment.with_settings({"episodes": 2_000_000}),
        display={"pace": "fast", "policy_maps": True},
    )
    student = await Student().arrive(server.url, finished)
    await student.until(lambda: student.state == "Finished")
    await asyncio.sleep(15)  # until the other tabs have been cleared away
    before = memory(server)
    student.leave()
    await asyncio.sleep(1)
    print(f"Closing a long run that shows policy maps gives back {before - memory(server):.0f} MB.")
